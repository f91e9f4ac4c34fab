//! The muscle's records that can begin or end an obstacle to entries, cut down to fit in a key.

use rickbrain_config::Config;
use rickbrain_events::{
    Alert, Command, CommandObstacle, CommandRefused, ConfigHash, Doubt, Event, ExecutionMode,
    HaltKind, Mode, RecordId, Strategy, Timestamp, binary,
};
use serde::{Deserialize, Serialize};

/// Its bytes are stored, so a change here needs a new version of the index.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Turn {
    Started { is_live: bool },
    Configured { hash: ConfigHash, only_guards: bool },
    ModeChosen(ExecutionMode),
    TerminalConnected(ExecutionMode),
    BrokerLost,
    AccountShown { login: u64, trading_allowed: bool },
    AccountOpened { login: u64 },
    AccountLeft,
    Halted(HaltKind),
    HaltLifted(HaltKind),
    OverallFloorReached,
    Flatten,
    StrategyHalted(Strategy),
    StrategyResumed(Strategy),
    Suspended(Strategy),
    Heard(Strategy, ConfigHash),
    ConfigDoubted,
    SelfCheckFailed,
    CalendarMissed,
    CalendarLoaded,
    EntryApproved,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Turning {
    pub(crate) record: RecordId,
    pub(crate) at: Timestamp,
    pub(crate) turn: Turn,
}

impl Turn {
    pub(super) fn all_of(event: &Event) -> impl Iterator<Item = Self> {
        let inherited = match event {
            Event::Inherited(taken) => taken.checkpoint.halted_strategies.as_slice(),
            _ => &[],
        };
        inherited.iter().copied().map(Self::StrategyHalted).chain(Self::of(event))
    }

    fn of(event: &Event) -> Option<Self> {
        Some(match event {
            Event::Started(started) => Self::Started { is_live: started.mode == Mode::Live },
            Event::ConfigLoaded(loaded) => {
                let config = Config::recorded(loaded).ok()?;
                Self::Configured { hash: config.hash(), only_guards: config.only_guards() }
            }
            Event::ExecutionChosen(chosen) => Self::ModeChosen(chosen.mode),
            Event::TerminalConnected(terminal) => Self::TerminalConnected(terminal.mode),
            Event::BrokerLost(_) => Self::BrokerLost,
            Event::BrokerSnapshot(shown) => Self::AccountShown {
                login: shown.account.login,
                trading_allowed: shown.trading_allowed,
            },
            Event::AccountOpened(opened) => Self::AccountOpened { login: opened.account.login },
            Event::AccountLeft(_) => Self::AccountLeft,
            Event::Halted(halted) => Self::Halted(halted.kind),
            Event::HaltLifted(lifted) => Self::HaltLifted(lifted.kind),
            Event::Breached(one) if one.kind == HaltKind::Overall => Self::OverallFloorReached,
            Event::Commanded(order) => match order.command {
                Command::HaltStrategy(strategy) => Self::StrategyHalted(strategy),
                Command::ResumeStrategy(strategy) => Self::StrategyResumed(strategy),
                command => command.flattens().then_some(Self::Flatten)?,
            },
            Event::CommandRefused(CommandRefused {
                command: Command::HaltStrategy(strategy),
                reason: CommandObstacle::NoSuchStrategy,
            }) => Self::StrategyResumed(*strategy),
            Event::Suspended(lost) => Self::Suspended(lost.strategy),
            Event::Heartbeat(beat) => Self::Heard(beat.strategy, beat.config_hash),
            Event::Alert(Alert::InDoubt(doubt)) => match doubt {
                Doubt::SelfCheckFailed(_) => Self::SelfCheckFailed,
                // No record says when this one is over.
                Doubt::EquityDiffers { .. } => return None,
                Doubt::InitialBalanceEdited { .. }
                | Doubt::EditWouldLiquidate { .. }
                | Doubt::StrategiesMissing => Self::ConfigDoubted,
            },
            Event::Alert(Alert::CalendarMissing) => Self::CalendarMissed,
            Event::Calendar(_) | Event::CalendarAdded(_) => Self::CalendarLoaded,
            Event::RiskApproved(_) => Self::EntryApproved,
            _ => return None,
        })
    }

    /// These come all day, and say nothing new until a turn of another kind has come between.
    pub(super) fn is_routine(self) -> bool {
        matches!(
            self,
            Self::AccountShown { .. }
                | Self::Heard(..)
                | Self::CalendarLoaded
                | Self::EntryApproved
        )
    }

    /// Whether it makes `earlier` untrue.
    pub(super) fn supersedes(self, earlier: Self) -> bool {
        match (self, earlier) {
            (Self::AccountShown { .. }, Self::AccountShown { .. }) => true,
            (Self::Heard(one, _), Self::Heard(other, _)) => one == other,
            _ => !self.is_routine(),
        }
    }

    pub(super) fn to_hex(self) -> String {
        let mut bytes = Vec::new();
        binary::append(&self, &mut bytes);
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    pub(super) fn from_hex(text: &str) -> Option<Self> {
        let byte = |at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok();
        binary::decode(&(0..text.len()).step_by(2).map(byte).collect::<Option<Vec<_>>>()?).ok()
    }
}
