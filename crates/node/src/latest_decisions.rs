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
pub struct LatestDecisions(BTreeMap<Topic, Record>);

impl LatestDecisions {
    pub(crate) fn note(&mut self, record: &Record) {
        self.0.extend(Topic::of(record).map(|topic| (topic, record.clone())));
    }

    pub fn standing(&self) -> Option<Standing> {
        match self.0.get(&Topic::Account)?.event {
            Event::Standing(standing) => Some(standing),
            _ => None,
        }
    }

    /// Each symbol's last judged bar, and then each symbol's last answered signal.
    pub fn decisions(&self) -> impl Iterator<Item = &Record> {
        self.0.iter().filter(|(topic, _)| **topic != Topic::Account).map(|(_, record)| record)
    }
}
