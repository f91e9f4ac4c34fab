//! From when to when each obstacle to entries stood. It follows the bridge's own reading of these
//! records.

use rickbrain_events::{ConfigHash, ExecutionMode, HaltKind, RecordId, Strategy, Timestamp};

use crate::index::{Turn, Turning};

/// The weightiest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    AccountLost,
    Halt(HaltKind),
    ExecutionOff,
    GuardOnly,
    MuscleDown,
    OtherAccount,
    BrokerAway,
    TradingDisabled,
    ConfigDoubted,
    SelfCheckFailed,
    CalendarMissing,
    StrategyHalted(Strategy),
    Suspended(Strategy),
    BrainUnheard,
    OtherConfig(Strategy),
    Shadow,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Spell {
    pub(crate) obstacle: Obstacle,
    pub(crate) began_by: RecordId,
    pub(crate) since: Timestamp,
    pub(crate) until: Option<Timestamp>,
}

impl Obstacle {
    /// Whom it holds back, unless that is everybody.
    pub(crate) fn strategy(self) -> Option<Strategy> {
        match self {
            Self::StrategyHalted(one) | Self::Suspended(one) | Self::OtherConfig(one) => Some(one),
            Self::BrainUnheard => Some(Strategy::BRAIN),
            _ => None,
        }
    }

    /// The real account and the simulated one each have their own.
    fn is_of_one_account(self) -> bool {
        matches!(self, Self::AccountLost | Self::Halt(_))
    }
}

impl Spell {
    pub(crate) fn covers(&self, time: Timestamp) -> bool {
        self.since <= time && self.until.is_none_or(|until| time < until)
    }
}

#[derive(Default)]
struct Course {
    ended: Vec<Spell>,
    standing: Vec<Spell>,
    /// Those of the account that is not in use, and its login.
    set_aside: (Vec<Spell>, Option<u64>),
    login: Option<u64>,
    is_active: bool,
    config: Option<ConfigHash>,
    heard: Vec<(Strategy, ConfigHash)>,
    has_brain: bool,
}

/// `turnings` are those of one stream.
pub(crate) fn spells(turnings: &[Turning]) -> Vec<Spell> {
    let is_the_brain = |one: &Turning| matches!(one.turn, Turn::Heard(Strategy::BRAIN, _));
    let mut course = Course { has_brain: turnings.iter().any(is_the_brain), ..Course::default() };
    turnings.iter().for_each(|turning| course.take(turning));
    course.ended.retain(|spell| spell.until != Some(spell.since));
    [course.ended, course.standing].concat()
}

impl Course {
    fn take(&mut self, now: &Turning) {
        match now.turn {
            Turn::Started { is_live } => {
                self.heard.clear();
                self.end_all(now, |one| {
                    matches!(one, Obstacle::OtherConfig(_) | Obstacle::SelfCheckFailed)
                });
                self.set(now, Obstacle::BrokerAway, is_live);
                self.set(now, Obstacle::BrainUnheard, is_live && self.has_brain);
            }
            Turn::Configured { hash, only_guards } => {
                if self.config.replace(hash) != Some(hash) {
                    // If the new rules need a calendar too, their first refusal says so again.
                    self.set(now, Obstacle::CalendarMissing, false);
                    self.set(now, Obstacle::ConfigDoubted, false);
                }
                self.set(now, Obstacle::GuardOnly, only_guards);
                for (strategy, theirs) in self.heard.clone() {
                    self.set(now, Obstacle::OtherConfig(strategy), theirs != hash);
                }
            }
            Turn::ModeChosen(mode) => {
                self.set(now, Obstacle::ExecutionOff, mode == ExecutionMode::Off);
                self.set(now, Obstacle::Shadow, false);
                if mode.is_active() != self.is_active {
                    self.change_accounts(now);
                }
            }
            Turn::TerminalConnected(mode) => {
                self.set(now, Obstacle::Shadow, mode == ExecutionMode::Shadow);
            }
            Turn::BrokerLost => self.set(now, Obstacle::BrokerAway, true),
            Turn::AccountShown { login, trading_allowed } => {
                self.set(now, Obstacle::BrokerAway, self.login.is_none());
                self.set(now, Obstacle::OtherAccount, self.login.is_some_and(|ours| ours != login));
                self.set(now, Obstacle::TradingDisabled, !trading_allowed);
            }
            Turn::AccountOpened { login } => {
                self.login = Some(login);
                self.end_all(now, |one| {
                    matches!(one, Obstacle::BrokerAway | Obstacle::OtherAccount)
                });
            }
            Turn::AccountLeft => {
                self.login = None;
                let outlives_it = Obstacle::Halt(HaltKind::Operator);
                self.end_all(now, |one| one.is_of_one_account() && one != outlives_it);
            }
            Turn::Halted(kind) => self.set(now, Obstacle::Halt(kind), true),
            Turn::HaltLifted(kind) => self.set(now, Obstacle::Halt(kind), false),
            Turn::OverallFloorReached => self.set(now, Obstacle::AccountLost, true),
            Turn::StrategyHalted(one) => self.set(now, Obstacle::StrategyHalted(one), true),
            Turn::StrategyResumed(one) => self.set(now, Obstacle::StrategyHalted(one), false),
            Turn::Suspended(one) => self.set(now, Obstacle::Suspended(one), true),
            Turn::Heard(strategy, theirs) => {
                self.heard.retain(|&(other, _)| other != strategy);
                self.heard.push((strategy, theirs));
                self.set(now, Obstacle::Suspended(strategy), false);
                let differs = self.config.is_some_and(|ours| ours != theirs);
                self.set(now, Obstacle::OtherConfig(strategy), differs);
                if strategy == Strategy::BRAIN {
                    self.set(now, Obstacle::BrainUnheard, false);
                }
            }
            Turn::ConfigDoubted => self.set(now, Obstacle::ConfigDoubted, true),
            Turn::SelfCheckFailed => self.set(now, Obstacle::SelfCheckFailed, true),
            Turn::CalendarMissed => self.set(now, Obstacle::CalendarMissing, true),
            Turn::CalendarLoaded => self.set(now, Obstacle::CalendarMissing, false),
            // These two have no record of their end, but an approval proves it.
            Turn::EntryApproved => self.end_all(now, |one| {
                matches!(one, Obstacle::ConfigDoubted | Obstacle::CalendarMissing)
            }),
            Turn::Flatten => {}
        }
    }

    /// One that stands already keeps its beginning.
    fn set(&mut self, now: &Turning, obstacle: Obstacle, stands: bool) {
        if !stands {
            self.end_all(now, |one| one == obstacle);
        } else if self.standing.iter().all(|spell| spell.obstacle != obstacle) {
            self.standing.push(Spell {
                obstacle,
                began_by: now.record,
                since: now.at,
                until: None,
            });
        }
    }

    fn end_all(&mut self, now: &Turning, is_over: impl Fn(Obstacle) -> bool) {
        let over = self.standing.extract_if(.., |spell| is_over(spell.obstacle));
        self.ended.extend(over.map(|spell| Spell { until: Some(now.at), ..spell }));
    }

    fn change_accounts(&mut self, now: &Turning) {
        let left = self.standing.iter().filter(|spell| spell.obstacle.is_of_one_account());
        let left = (left.copied().collect(), self.login);
        self.end_all(now, Obstacle::is_of_one_account);
        let (resumed, login) = std::mem::replace(&mut self.set_aside, left);
        self.standing.extend(resumed.into_iter().map(|spell| Spell { since: now.at, ..spell }));
        (self.login, self.is_active) = (login, !self.is_active);
    }
}

#[cfg(test)]
mod tests {
    use rickbrain_events::{Role, StreamId};

    use super::*;

    const LIVE: Turn = Turn::Started { is_live: true };
    const OPERATOR: HaltKind = HaltKind::Operator;
    const CRON: Strategy = Strategy::literal("cron");

    /// Each turn comes at the millisecond of its position.
    fn spans(turns: &[Turn], of: Obstacle) -> Vec<(i64, Option<i64>)> {
        let record = RecordId { stream: StreamId::new(Role::Muscle, 1), seq: 1 };
        let turning = |(at, &turn)| Turning { record, at: Timestamp::from_millis(at), turn };
        let all = spells(&(0..).zip(turns).map(turning).collect::<Vec<_>>());
        let wanted = all.iter().filter(|spell| spell.obstacle == of);
        wanted.map(|spell| (spell.since.millis(), spell.until.map(Timestamp::millis))).collect()
    }

    fn shown(login: u64, trading_allowed: bool) -> Turn {
        Turn::AccountShown { login, trading_allowed }
    }

    #[test]
    fn a_halt_outlasts_a_restart_and_ends_when_lifted() {
        let halt = Turn::Halted(OPERATOR);
        let turns = [LIVE, halt, LIVE, halt, Turn::HaltLifted(OPERATOR), LIVE, halt];
        assert_eq!(spans(&turns, Obstacle::Halt(OPERATOR)), [(1, Some(4)), (6, None)]);
    }

    #[test]
    fn another_account_keeps_only_the_operators_halt() {
        let turns = [Turn::Halted(HaltKind::Overall), Turn::Halted(OPERATOR), Turn::AccountLeft];
        assert_eq!(spans(&turns, Obstacle::Halt(HaltKind::Overall)), [(0, Some(2))]);
        assert_eq!(spans(&turns, Obstacle::Halt(OPERATOR)), [(1, None)]);
    }

    #[test]
    fn a_spell_of_shadow_lifts_no_halt_of_the_real_account() {
        let [active, shadow] = [ExecutionMode::Active, ExecutionMode::Shadow];
        let (chosen, connected) = (Turn::ModeChosen, Turn::TerminalConnected);
        let halt = Turn::Halted(OPERATOR);
        let turns = [chosen(active), halt, chosen(shadow), connected(shadow), chosen(active)];
        assert_eq!(spans(&turns, Obstacle::Halt(OPERATOR)), [(1, Some(2)), (4, None)]);
        assert_eq!(spans(&turns, Obstacle::Shadow), [(3, Some(4))]);
    }

    #[test]
    fn the_broker_is_back_once_it_shows_our_account() {
        let (opened, lost) = (Turn::AccountOpened { login: 1 }, Turn::BrokerLost);
        let turns = [LIVE, shown(1, true), opened, lost, shown(2, false), shown(1, true)];
        assert_eq!(spans(&turns, Obstacle::BrokerAway), [(0, Some(2)), (3, Some(4))]);
        assert_eq!(spans(&turns, Obstacle::OtherAccount), [(4, Some(5))]);
        assert_eq!(spans(&turns, Obstacle::TradingDisabled), [(4, Some(5))]);
    }

    #[test]
    fn a_calendar_is_missed_only_under_the_rules_that_needed_it() {
        let configured =
            |byte| Turn::Configured { hash: ConfigHash([byte; 6]), only_guards: false };
        let turns = [configured(1), Turn::CalendarMissed, configured(1), configured(2)];
        assert_eq!(spans(&turns, Obstacle::CalendarMissing), [(1, Some(3))]);
    }

    #[test]
    fn a_heartbeat_ends_a_suspension_and_may_name_another_config() {
        let [ours, theirs] = [1, 2].map(|byte| ConfigHash([byte; 6]));
        let configured = |hash| Turn::Configured { hash, only_guards: false };
        let heard = Turn::Heard(CRON, theirs);
        let turns = [configured(ours), Turn::Suspended(CRON), LIVE, heard, configured(theirs)];
        assert_eq!(spans(&turns, Obstacle::Suspended(CRON)), [(1, Some(3))]);
        assert_eq!(spans(&turns, Obstacle::OtherConfig(CRON)), [(3, Some(4))]);
    }
}
