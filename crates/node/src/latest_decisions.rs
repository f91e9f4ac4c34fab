//! The latest word on each symbol and on the account, from either stream, for a status screen.

use std::collections::BTreeMap;

use rickbrain_events::{Event, ExitPlanned, ExitReason, Origin, Record, Standing, Symbol};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Topic {
    Account,
    /// What the scientist made of the last bar.
    Bar(Symbol),
    /// What the bridge made of the last signal.
    Signal(Symbol),
}

impl Topic {
    pub(crate) fn of(record: &Record) -> Option<Self> {
        match record.event {
            _ if record.origin != Origin::Decided => None,
            Event::Standing(_) => Some(Self::Account),
            Event::GateEvaluated(_) | Event::Forecast(_) | Event::Fusion(_) => {
                record.event.symbol().map(Self::Bar)
            }
            Event::SignalRefused(_)
            | Event::SignalIgnored(_)
            | Event::InstructionRefused(_)
            | Event::EntryWaiting(_)
            | Event::EntryDropped(_)
            | Event::RiskApproved(_)
            | Event::ExitPlanned(ExitPlanned { reason: ExitReason::TightStop, .. }) => {
                record.event.symbol().map(Self::Signal)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct LatestDecisions {
    by_topic: BTreeMap<Topic, Record>,
    changes: u64,
}

impl LatestDecisions {
    pub(crate) fn note(&mut self, record: &Record) {
        if let Some(topic) = Topic::of(record) {
            self.by_topic.insert(topic, record.clone());
            self.changes += 1;
        }
    }

    /// While it stays the same, so do the decisions.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn standing(&self) -> Option<Standing> {
        match self.by_topic.get(&Topic::Account)?.event {
            Event::Standing(standing) => Some(standing),
            _ => None,
        }
    }

    /// Each symbol's last judged bar, and then each symbol's last answered signal.
    pub fn decisions(&self) -> impl Iterator<Item = &Record> {
        self.by_topic
            .iter()
            .filter(|(topic, _)| **topic != Topic::Account)
            .map(|(_, record)| record)
    }
}
