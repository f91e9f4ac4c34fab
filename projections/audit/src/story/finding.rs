//! The sentences that answer a question, each with the way to its own story.

use rickbrain_events::{Event, Record, Strategy, Symbol, Ticket, Timestamp, TraceId};
use serde::Serialize;

use crate::printable;

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// An obstacle's code, or else its record's type.
    #[serde(rename = "type")]
    pub kind: &'static str,
    /// When it happened, or began.
    pub at: Timestamp,
    /// When it ended, if it lasted and the log shows its end.
    pub until: Option<Timestamp>,
    pub strategy: Option<Strategy>,
    pub symbol: Option<Symbol>,
    pub position: Option<Ticket>,
    pub text: String,
    #[serde(rename = "trace_id")]
    pub trace: TraceId,
}

impl Finding {
    pub(crate) fn of(record: &Record, text: &str) -> Self {
        let event = &record.event;
        let (at, position) = match event {
            Event::PositionOpened(opened) => (opened.time, Some(opened.position)),
            Event::PositionClosed(closed) => (closed.time, Some(closed.position)),
            Event::ExitPlanned(plan) => (record.at, Some(plan.position)),
            _ => (record.at, None),
        };
        Self {
            kind: event.name(),
            at,
            until: None,
            strategy: strategy_of(event),
            symbol: event.symbol(),
            position,
            text: printable(text),
            trace: event.opened_by().unwrap_or(record.trace),
        }
    }

    pub(crate) fn is_an_entry(&self) -> bool {
        self.kind == "position_opened"
    }
}

pub(crate) fn strategy_of(event: &Event) -> Option<Strategy> {
    Some(match event {
        Event::Signal(one) => one.strategy,
        Event::SignalRefused(one) => one.strategy,
        Event::SignalIgnored(one) => one.strategy,
        Event::Consulted(one) => one.strategy,
        Event::Instruction(one) => one.strategy,
        Event::InstructionRefused(one) => one.strategy,
        Event::InstructionIgnored(one) => one.strategy,
        Event::EntryWaiting(one) => one.strategy,
        Event::EntryDropped(one) => one.strategy,
        Event::RiskApproved(one) => one.strategy,
        Event::PositionOpened(one) => one.strategy,
        _ => return None,
    })
}
