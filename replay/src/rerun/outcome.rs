//! What one run decided and how it fared, whether it was recorded or simulated.

use std::collections::BTreeMap;
use std::ops::Range;

use rickbrain_audit::History;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::{
    Action, Event, Money, Origin, PositionOpened, Record, Refusal, Role, Strategy, StreamId,
    Symbol, Timestamp,
};
use rickbrain_muscle::Muscle;

use crate::Reuse;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct RunOutcome {
    pub history: History,
    /// Signals, refusals and orders, as the muscle recorded them.
    pub decisions: Vec<Record>,
    /// At the end, with what is still open.
    pub equity: Money,
    pub open: Vec<PositionOpened>,
    /// Of the questions that a simulation put to outside services.
    pub answers: Reuse,
    /// When a host, the link or the broker was away. One that has not ended lasts for ever.
    pub(crate) outages: Vec<(Range<Timestamp>, Outage)>,
    /// Entries that the broker turned down or never carried out.
    pub(crate) failed_entries: Vec<(Timestamp, Symbol)>,
    last_seen: BTreeMap<StreamId, Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outage {
    Host(Role),
    Strategy(Strategy),
    Broker,
}

impl RunOutcome {
    pub(crate) fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.history.observe(record)?;
        let (at, role) = (record.at, record.id.stream.role());
        let before = self.last_seen.insert(record.id.stream, at);
        match &record.event {
            // Every start loads its config first.
            Event::ConfigLoaded(_) => {
                self.outages.extend(before.map(|from| (from..at, Outage::Host(role))))
            }
            _ if role != Role::Muscle => {}
            Event::Suspended(lost) => {
                self.outages.push((at..Timestamp::NEVER, Outage::Strategy(lost.strategy)))
            }
            Event::Heartbeat(beat) => self.end(Outage::Strategy(beat.strategy), at),
            Event::BrokerLost(_) => self.outages.push((at..Timestamp::NEVER, Outage::Broker)),
            Event::BrokerSnapshot(_) => self.end(Outage::Broker, at),
            Event::Signal(_) | Event::OrderRequested(_) => self.decisions.push(record.clone()),
            Event::SignalRefused(refused) if record.origin == Origin::Decided => {
                match refused.reason {
                    Refusal::Broker(_) | Refusal::NeverExecuted => {
                        self.failed_entries.push((at, refused.symbol))
                    }
                    Refusal::StaleSignal { age, .. } => {
                        self.outages.push((at - age..at, Outage::Strategy(refused.strategy)))
                    }
                    _ => {}
                }
                self.decisions.push(record.clone());
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, ended: Outage, at: Timestamp) {
        let open = self
            .outages
            .iter_mut()
            .filter(|(span, what)| *what == ended && span.end == Timestamp::NEVER);
        open.for_each(|(span, _)| span.end = at);
    }

    pub(crate) fn finish(&mut self, muscle: &Muscle) {
        self.equity =
            muscle.bridge().standing().map(|standing| standing.equity).unwrap_or_default();
        self.open = muscle.bridge().open_trades().map(|open| open.opened).collect();
    }

    /// How many decisions both made alike, before the first that differs.
    pub fn decisions_shared_with(&self, other: &Self) -> usize {
        let pairs = self.decisions.iter().zip(&other.decisions);
        pairs
            .take_while(|(ours, theirs)| {
                ours.at == theirs.at && is_alike(&ours.event, &theirs.event)
            })
            .count()
    }
}

/// Ids, tickets, config hashes and a refusal's figures make no decision a different one.
fn is_alike(one: &Event, other: &Event) -> bool {
    one.symbol() == other.symbol()
        && match (one, other) {
            (Event::Signal(a), Event::Signal(b)) => {
                (a.state, a.confidence) == (b.state, b.confidence)
            }
            (Event::SignalRefused(a), Event::SignalRefused(b)) => {
                a.reason.code() == b.reason.code()
            }
            (Event::OrderRequested(a), Event::OrderRequested(b)) => match (a.action, b.action) {
                (Action::Close { volume: a, .. }, Action::Close { volume: b, .. }) => a == b,
                (Action::MoveStop { stop: a, .. }, Action::MoveStop { stop: b, .. }) => a == b,
                (a, b) => a == b,
            },
            _ => false,
        }
}
