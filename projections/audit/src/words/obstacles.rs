//! What stood in the way of entries, in words.

use rickbrain_config::Config;
use rickbrain_events::{Alert, Command, Event, HaltKind, Span, Timestamp};

use super::and_quoted;
use crate::why_not::{Obstacle, Spell};

/// As the tables write it, with seconds if there are any.
pub(crate) fn time_in_words(time: Timestamp) -> String {
    let is_whole = time.floor_to(Span::seconds(1)) == time.floor_to(Span::minutes(1));
    let time = time.to_utc();
    format!("{} {:.*}", time.date_naive(), if is_whole { 5 } else { 8 }, time.time().to_string())
}

impl Obstacle {
    /// A stable name.
    pub(crate) fn code(self) -> &'static str {
        match self {
            Self::AccountLost => "account_lost",
            Self::Halt(HaltKind::Overall) => "overall_halt",
            Self::Halt(HaltKind::Daily) => "daily_halt",
            Self::Halt(HaltKind::Target) => "target_halt",
            Self::Halt(HaltKind::Operator) => "operator_halt",
            Self::ExecutionOff => "execution_off",
            Self::GuardOnly => "guard_only",
            Self::MuscleDown => "muscle_down",
            Self::OtherAccount => "other_account",
            Self::BrokerAway => "broker_away",
            Self::TradingDisabled => "trading_disabled",
            Self::ConfigDoubted | Self::SelfCheckFailed => "in_doubt",
            Self::CalendarMissing => "calendar_missing",
            Self::StrategyHalted(_) => "strategy_halted",
            Self::Suspended(_) => "suspended",
            Self::BrainUnheard => "brain_unheard",
            Self::OtherConfig(_) => "config_mismatch",
            Self::Shadow => "shadow",
        }
    }

    pub(crate) fn clause(self) -> String {
        let plain = match self {
            Self::Halt(kind) => return format!("trading was halted by {kind}"),
            Self::StrategyHalted(one) => return format!("the operator had halted {one}"),
            Self::Suspended(one) => return format!("{one} was suspended"),
            Self::OtherConfig(one) => return format!("{one} ran another config than the muscle"),
            Self::AccountLost => "the account had ended at the firm's overall floor",
            Self::ExecutionOff => "execution was off",
            Self::GuardOnly => "the host only guarded, as strategies.yaml listed nothing",
            Self::MuscleDown => "the muscle was not running",
            Self::OtherAccount => "the terminal was on another account",
            Self::BrokerAway => "the broker was away",
            Self::TradingDisabled => "algo trading was switched off",
            Self::ConfigDoubted => "an edit of the config had stopped entries",
            Self::SelfCheckFailed => "a failed self-check had stopped entries",
            Self::CalendarMissing => "the news calendar was missing or out of date",
            Self::BrainUnheard => "the brain had not been heard since the muscle started",
            Self::Shadow => "the host was in shadow mode, where every fill is simulated",
        };
        plain.to_owned()
    }
}

/// `grounds` is the record that tells most of why it began.
pub(crate) fn spell_in_words(spell: &Spell, grounds: &Event, config: &Config) -> String {
    let (clause, since) = (spell.obstacle.clause(), time_in_words(spell.since));
    // A strategy's name is kept as it is spelled.
    let clause = match spell.obstacle {
        Obstacle::Suspended(_) | Obstacle::OtherConfig(_) => format!("Strategy {clause}"),
        _ => clause
            .chars()
            .take(1)
            .flat_map(char::to_uppercase)
            .chain(clause.chars().skip(1))
            .collect(),
    };
    let span = match (spell.until, spell.obstacle) {
        (Some(until), _) => format!("from {since} until {}", time_in_words(until)),
        (None, Obstacle::Halt(HaltKind::Daily)) => {
            let midnight = config.rules.reset_zone().next_midnight(spell.since);
            format!("from {since} until the firm's next day, at {}", time_in_words(midnight))
        }
        (None, _) => format!("from {since} to the end of this log"),
    };
    let detail = detail(spell, grounds).filter(|detail| !detail.trim().is_empty());
    format!("{clause}, {span}{}", detail.map_or(".".to_owned(), |detail| format!(": {detail}.")))
}

fn detail(spell: &Spell, grounds: &Event) -> Option<String> {
    Some(match grounds {
        Event::Halted(halted) => {
            let is_final = spell.until.is_none() && halted.kind == HaltKind::Overall;
            let end = if is_final { ", which ended trading on this account" } else { "" };
            format!("equity was {:.2}{end}", halted.equity)
        }
        Event::Breached(one) => format!("equity {:.2} reached {:.2}", one.equity, one.floor),
        Event::Commanded(order) => {
            let what = if let Command::HaltStrategy(_) = order.command {
                Command::Halt
            } else {
                order.command
            };
            format!("command {what} by {}{}", order.by, and_quoted(&order.reason))
        }
        Event::Suspended(lost) if lost.lagging => "it was behind the market".to_owned(),
        Event::Suspended(_) => "it had failed or fallen silent".to_owned(),
        Event::BrokerLost(lost) => lost.reason.clone(),
        Event::Started(_) if spell.obstacle == Obstacle::BrokerAway => {
            "it had not shown the account since the muscle started".to_owned()
        }
        Event::Alert(Alert::InDoubt(doubt)) => doubt.to_string(),
        _ => return None,
    })
}
