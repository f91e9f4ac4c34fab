//! A small file beside the streams that says how far the muscle had come, and what must outlast the
//! loss of those records. A log that has been cut at a commit looks whole, so only this can tell.

use std::io;

use rickbrain_events::{Account, Checkpoint, Command, Event, RecordId};
use rickbrain_journal::Log;
use serde::{Deserialize, Serialize};

const FILE: &str = "witness.json";
const TEMPORARY: &str = "witness.tmp";
const BYTES_MAX: u64 = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Witness {
    pub(crate) written: RecordId,
    /// Real orders may go to these, so a muscle without its log guards them at once.
    pub(crate) admitted: Vec<Account>,
    pub(crate) checkpoint: Checkpoint,
    pub(crate) flatten: Option<Command>,
}

impl Witness {
    pub(crate) fn cares_about(event: &Event) -> bool {
        matches!(
            event,
            Event::Started(_)
                | Event::TerminalConnected(_)
                | Event::ShadowWaived(_)
                | Event::AccountLeft(_)
                | Event::Checkpoint(_)
                | Event::PeakRaised(_)
                | Event::Halted(_)
                | Event::HaltLifted(_)
                | Event::Commanded(_)
                | Event::OrderRequested(_)
                | Event::Deal(_)
        )
    }

    /// One that cannot be read is none: the log is the record, and this only a check on it.
    pub(crate) fn load(log: &Log) -> Option<Self> {
        let mut file = log.storage().open(FILE).ok()?;
        let mut bytes = vec![0; file.size_bytes().ok().filter(|&size| size <= BYTES_MAX)? as usize];
        file.read_exact_at(0, &mut bytes).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    pub(crate) fn save(&self, log: &Log) -> io::Result<()> {
        let storage = log.storage();
        storage.create_directory("")?;
        let mut file = storage.create(TEMPORARY)?;
        file.append(&serde_json::to_vec(self)?)?;
        file.sync()?;
        drop(file);
        storage.rename(TEMPORARY, FILE)?;
        storage.sync_directory("")
    }
}
