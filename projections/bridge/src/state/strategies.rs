//! Whether each strategy is alive, in step with our config, and within its rate.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_config::Compliance;
use rickbrain_events::{ConfigHash, Span, Strategy, Symbol, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) type Strategies = BTreeMap<Strategy, Watch>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Watch {
    /// When the present trouble began. A strategy that keeps dropping out does not restart it.
    away_since: Option<Timestamp>,
    back_since: Option<Timestamp>,
    pub(crate) alerted: bool,
    /// From its latest heartbeat.
    pub(crate) config_hash: Option<ConfigHash>,
    pub(crate) is_halted: bool,
    /// Each symbol has its own allowance, since a strategy speaks for all of them at one close.
    admitted: BTreeMap<Symbol, VecDeque<Timestamp>>,
    /// Whether its latest signal or instruction was one too many.
    pub(crate) over_rate: bool,
}

impl Watch {
    /// When the clocks for the alert and the panic close started, if it is suspended now.
    pub(crate) fn suspended_since(&self) -> Option<Timestamp> {
        self.away_since.filter(|_| self.back_since.is_none())
    }

    pub(crate) fn suspend(&mut self, now: Timestamp, rules: &Compliance) {
        let recovery = Span::minutes(rules.suspend_recovery_minutes);
        let recovered = self.back_since.take().is_some_and(|since| now - since >= recovery);
        if recovered || self.away_since.is_none() {
            (self.away_since, self.alerted) = (Some(now), false);
        }
    }

    pub(crate) fn set_back(&mut self, now: Timestamp) {
        self.away_since = self.away_since.min(Some(now));
        self.back_since = self.back_since.min(Some(now));
        self.admitted.values_mut().for_each(|times| times.retain(|&time| time <= now));
    }

    pub(crate) fn hear(&mut self, config_hash: ConfigHash, now: Timestamp) {
        self.back_since = self.back_since.or(Some(now));
        self.config_hash = Some(config_hash);
    }

    pub(crate) fn is_at_rate_limit(&self, on: Symbol, now: Timestamp, rules: &Compliance) -> bool {
        let times = self.admitted.get(&on).into_iter().flatten();
        let recent = times.filter(|&&time| now - time < Span::minutes(1));
        recent.count() >= rules.max_signals_per_minute as usize
    }

    pub(crate) fn count(&mut self, on: Symbol, now: Timestamp, rules: &Compliance) {
        self.over_rate = self.is_at_rate_limit(on, now, rules);
        if !self.over_rate {
            let times = self.admitted.entry(on).or_default();
            times.retain(|&time| now - time < Span::minutes(1));
            times.push_back(now);
        }
    }
}
