//! Which strategies there are, and whether each is alive.

use rickbrain_events::{Mode, Strategy, Symbol, Timestamp};

use crate::Bridge;
use crate::state::strategies::Watch;

/// A strategy, as a status screen shows it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StrategyStatus {
    pub strategy: Strategy,
    pub suspended: bool,
    /// By the operator, and it alone.
    pub halted: bool,
    /// A heartbeat of its has been recorded since this host started.
    pub heard: bool,
    /// False only if that heartbeat named another config.
    pub config_matches: bool,
}

impl Bridge {
    pub fn strategies(&self) -> impl Iterator<Item = StrategyStatus> {
        self.strategies.iter().map(|(&strategy, watch)| {
            let heard = self.voucher(strategy).and_then(|voucher| voucher.config_hash);
            StrategyStatus {
                strategy,
                suspended: self.is_suspended(strategy),
                halted: watch.is_halted,
                heard: heard.is_some(),
                config_matches: heard.is_none_or(|theirs| theirs == self.config.hash()),
            }
        })
    }

    /// A live muscle opens nothing for the brain's strategies until it has heard the brain.
    pub fn awaits_brain(&self) -> bool {
        let brain = self.strategies.get(&Strategy::BRAIN);
        self.mode == Mode::Live && brain.is_none_or(|watch| watch.config_hash.is_none())
    }

    pub fn is_suspended(&self, strategy: Strategy) -> bool {
        self.suspended_since(strategy).is_some()
    }

    /// Whether its silence is timed here. What the brain hosts, the brain answers for.
    pub fn expects_heartbeat_of(&self, strategy: Strategy) -> bool {
        self.can_be_suspended(strategy)
            && (strategy == Strategy::BRAIN || !self.config.is_hosted(strategy))
    }

    /// Whether one more signal or instruction `on` a symbol would be one too many.
    pub fn is_at_rate_limit(&self, strategy: Strategy, on: Symbol, now: Timestamp) -> bool {
        let watch = self.strategies.get(&strategy);
        watch.is_some_and(|watch| watch.is_at_rate_limit(on, now, &self.config.rules))
    }

    /// One that has been taken off the list is not away, and its positions keep their stops. Nor is a
    /// brain missed where there is nothing for it to run.
    fn can_be_suspended(&self, strategy: Strategy) -> bool {
        (strategy == Strategy::BRAIN && !self.config.only_guards())
            || !self.has_had_roster
            || self.config.listed(strategy).is_some_and(|listed| listed.heartbeat)
    }

    /// When the clocks for the alert and the panic close started.
    pub(crate) fn suspended_since(&self, strategy: Strategy) -> Option<Timestamp> {
        let watches = [self.strategies.get(&strategy), self.voucher(strategy)];
        let since = watches.into_iter().flatten().filter_map(Watch::suspended_since).min();
        since.filter(|_| self.can_be_suspended(strategy))
    }

    /// Whose heartbeat says which config the strategy runs.
    pub(crate) fn voucher(&self, strategy: Strategy) -> Option<&Watch> {
        let is_hosted = self.config.is_hosted(strategy);
        self.strategies.get(&if is_hosted { Strategy::BRAIN } else { strategy })
    }
}
