//! What a replay needs to know of the records before its period.

use rickbrain_events::{Event, Record, Skim, Started, Stretch, UnreadableConfig};
use rickbrain_node::Bookkeeping;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Earlier {
    /// Its build wrote the first of the period's records.
    pub(super) last_start: Option<Started>,
}

impl Bookkeeping for Earlier {
    fn note(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        if let Event::Started(started) = &record.event {
            self.last_start = Some(started.clone());
        }
        Ok(())
    }
}

impl Skim for Earlier {
    fn can_skim(&self, _: &Stretch) -> bool {
        true
    }
}
