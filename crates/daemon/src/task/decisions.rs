//! The latest decisions in words. A status is made on every turn, and most turns change none.

use rickbrain_api::{LastDecision, LastDecisions};
use rickbrain_audit::describe;
use rickbrain_events::{Record, RecordId};
use rickbrain_node::LatestDecisions;

#[derive(Default)]
pub(super) struct Wording {
    changes: u64,
    /// In the order in which they were given.
    worded: Vec<(RecordId, LastDecision)>,
    sorted: LastDecisions,
}

impl Wording {
    pub(super) fn of(&mut self, latest: &LatestDecisions) -> LastDecisions {
        if std::mem::replace(&mut self.changes, latest.changes()) != latest.changes() {
            let mut former = std::mem::take(&mut self.worded).into_iter();
            let reword = |record: &Record| {
                former.next().filter(|(id, _)| *id == record.id).or_else(|| word(record))
            };
            self.worded = latest.decisions().filter_map(reword).collect();
            let mut sorted: Vec<_> = self.worded.iter().map(|(_, one)| one.clone()).collect();
            sorted.sort_by_key(|decision| (decision.symbol, decision.at));
            self.sorted = sorted.into();
        }
        self.sorted.clone()
    }
}

fn word(record: &Record) -> Option<(RecordId, LastDecision)> {
    let (symbol, text) = (record.event.symbol()?, describe(&record.event));
    Some((record.id, LastDecision { symbol, at: record.at, text, trace_id: record.trace }))
}
