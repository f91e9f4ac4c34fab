//! A host's sign of life: a small file in its log's folder, for whoever reads that log.
//!
//! A log cannot tell a dead host from a closed market. The file is no part of the log, and nothing
//! is decided by it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rickbrain_journal::storage::private;
use rickbrain_node::link::HostKind;
use serde::{Deserialize, Serialize};

use crate::Status;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vitals {
    /// It changes with each writing, so a reader need trust nobody's clock.
    pub beat: u64,
    /// Without the account, which the log has.
    pub status: Status,
}

impl Vitals {
    pub const PERIOD: Duration = Duration::from_millis(500);

    pub fn new(beat: u64, status: &Status) -> Self {
        let mut status = status.clone();
        (status.standing, status.decisions, status.streams) = Default::default();
        (status.positions, status.other_positions, status.waiting) = Default::default();
        Self { beat, status }
    }

    pub fn path(log: &Path, side: HostKind) -> PathBuf {
        log.join(format!("{}.vitals", side.name()))
    }

    /// In place: ext4 flushes a file that is emptied or renamed, and the log's own syncs would wait.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let bytes = serde_json::to_vec(self)?;
        let mut file = private::options().create(true).truncate(false).open(path)?;
        file.write_all(&bytes)?;
        file.set_len(bytes.len() as u64)
    }

    /// A file that is being written may give `InvalidData`.
    pub fn read(path: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&std::fs::read(path)?)?)
    }
}
