//! What became of each outside instruction, so that a caller who asks again causes no second order.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_bridge::Bridge;
use rickbrain_events::{
    Directive, DropReason, Event, ExitPlanned, Instruction, Origin, Record, Refusal, RiskApproved,
    Strategy, Symbol, Ticket, Timestamp, TraceId, Verb, WaitsFor,
};
use serde::{Deserialize, Serialize};

use crate::answers::{ANSWERS_MAX, RETRY_MAX};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub trace: TraceId,
    pub taken: Taken,
    symbol: Symbol,
    directive: Directive,
    asked_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Taken {
    Nothing,
    Waiting(WaitsFor),
    /// With the position's ticket, once the broker has filled it.
    OrderSent(Box<RiskApproved>, Option<Ticket>),
    Planned(ExitPlanned),
    Cancelled,
    Dropped(DropReason),
    Refused(Refusal),
}

/// How an instruction stands to what came under its id before.
#[derive(PartialEq, Eq)]
pub(crate) enum Novelty {
    New,
    Repeat,
    /// An entry under the id of another.
    Conflict,
}

/// An id belongs to its sender and its symbol. An exit may bear that of the entry.
type Key = (Strategy, String, Symbol, Verb);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Receipts {
    traces: BTreeMap<Key, TraceId>,
    receipts: BTreeMap<TraceId, Receipt>,
    /// Oldest first.
    recent: VecDeque<(Key, TraceId)>,
    /// The instruction of the present step.
    latest: Option<TraceId>,
}

fn key(told: &Instruction) -> Option<Key> {
    let verb = told.directive.verb();
    Some((
        told.strategy,
        told.alias.clone()?,
        told.symbol,
        if verb.opens() { Verb::Buy } else { verb },
    ))
}

impl Receipts {
    pub(crate) fn of(&self, told: &Instruction) -> Option<&Receipt> {
        self.receipts.get(self.traces.get(&key(told)?)?)
    }

    /// An old id never blocks an exit, and a retry never closes a second half.
    pub(crate) fn judge(&self, told: &Instruction, bridge: &Bridge, now: Timestamp) -> Novelty {
        let Some(first) = self.of(told) else { return Novelty::New };
        let is_same = first.directive == told.directive;
        if told.directive.verb().opens() {
            let is_later = told.time != Timestamp::NEVER && told.time > first.asked_at + RETRY_MAX;
            return if is_same && !is_later { Novelty::Repeat } else { Novelty::Conflict };
        }
        let is_recent = now - first.asked_at <= RETRY_MAX;
        let is_repeat = match first.taken {
            Taken::Planned(plan) => {
                is_recent || bridge.position_of(told.symbol, told.strategy) == Some(plan.position)
            }
            Taken::Cancelled => is_recent,
            _ => !bridge.lowers_risk(told),
        };
        if is_same && is_repeat { Novelty::Repeat } else { Novelty::New }
    }

    pub(crate) fn note(&mut self, record: &Record) {
        if let Event::Instruction(told) = &record.event {
            self.latest = Some(record.trace);
            if record.origin == Origin::Input {
                self.open(told, record);
            }
            return;
        }
        // It is recorded in the trace of the entry that it ends.
        if let Event::EntryDropped(dropped) = record.event
            && dropped.reason == DropReason::Cancelled
            && let Some(receipt) = self.latest.and_then(|trace| self.receipts.get_mut(&trace))
        {
            receipt.taken = Taken::Cancelled;
        }
        let about_it = |receipt: &&mut Receipt| record.event.symbol() == Some(receipt.symbol);
        let Some(receipt) = self.receipts.get_mut(&record.trace).filter(about_it) else { return };
        let is_entry = receipt.directive.verb().opens();
        receipt.taken = match (&record.event, &receipt.taken) {
            (Event::ExitPlanned(plan), _) if record.cause == Some(record.trace.root()) => {
                Taken::Planned(*plan)
            }
            (Event::InstructionRefused(refused), _) => Taken::Refused(refused.reason.clone()),
            _ if !is_entry => return,
            (Event::EntryWaiting(waiting), _) => Taken::Waiting(waiting.waits_for),
            (Event::EntryDropped(dropped), _) => Taken::Dropped(dropped.reason),
            (Event::RiskApproved(approved), _) => Taken::OrderSent(approved.clone(), None),
            (Event::PositionOpened(opened), Taken::OrderSent(approved, None)) => {
                Taken::OrderSent(approved.clone(), Some(opened.position))
            }
            _ => return,
        };
    }

    fn open(&mut self, told: &Instruction, record: &Record) {
        let (Some(key), trace) = (key(told), record.trace) else { return };
        let Instruction { symbol, directive, .. } = *told;
        let receipt =
            Receipt { trace, taken: Taken::Nothing, symbol, directive, asked_at: record.at };
        self.receipts.insert(trace, receipt);
        self.traces.insert(key.clone(), trace);
        self.recent.push_back((key, trace));
        let may_trade =
            |old: &Receipt| matches!(old.taken, Taken::OrderSent(..) | Taken::Waiting(_));
        if self.recent.len() > ANSWERS_MAX
            && let Some((oldest, trace)) = self.recent.pop_front()
            && !self.receipts.get(&trace).is_some_and(may_trade)
        {
            self.receipts.remove(&trace);
            if self.traces.get(&oldest) == Some(&trace) {
                self.traces.remove(&oldest);
            }
        }
    }
}
