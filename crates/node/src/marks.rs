//! What every host remembers of its own stream.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::UnreadableConfig;
use rickbrain_events::{Alert, Event, PeerNoted, Record, Skim, Started, Stretch};
use serde::{Deserialize, Serialize};

use crate::Bookkeeping;
use crate::latest_decisions::Topic;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Marks<M> {
    pub(crate) first_start: Option<Started>,
    /// How far the partner's stream has been taken.
    pub(crate) taken: Option<PeerNoted>,
    /// The branches whose halts this stream has taken over.
    pub(crate) forks: BTreeSet<String>,
    /// Where the records for the status screen stand.
    pub(crate) latest: BTreeMap<Topic, u64>,
    pub(crate) bookkeeping: M,
}

impl<M: Skim> Skim for Marks<M> {
    fn can_skim(&self, stretch: &Stretch) -> bool {
        self.bookkeeping.can_skim(stretch)
    }

    fn skim(&mut self, stretch: &Stretch) {
        self.bookkeeping.skim(stretch);
    }
}

impl<M: Bookkeeping> Bookkeeping for Marks<M> {
    fn note(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        match &record.event {
            Event::Started(started) => {
                self.first_start.get_or_insert_with(|| started.clone());
            }
            Event::PeerNoted(note) => self.taken = Some(*note),
            Event::Alert(Alert::Forked { branch, .. }) => {
                self.forks.insert(branch.clone());
            }
            _ => self.latest.extend(Topic::of(record).map(|topic| (topic, record.id.seq))),
        }
        self.bookkeeping.note(record)
    }
}
