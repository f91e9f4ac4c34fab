//! The lab's stream, which short-lived commands write in turn.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rickbrain_events::{Event, Record, RecordId, Role, StreamId, Timestamp};
use rickbrain_journal::storage::private;
use rickbrain_journal::{Log, RecordWriter, StreamName, WriterOptions};

use crate::approvals::{Error, file_error};

const LOCK_FILE: &str = ".lab.lock";

#[derive(Clone)]
pub struct Ledger {
    directory: PathBuf,
    log: Log,
}

/// The sole right to write. What is read while it is held is still true at the next append.
pub struct Locked {
    // Declared first, so that the stream is free before the next in turn gets the lock.
    writer: RecordWriter,
    stream: StreamId,
    latest: Timestamp,
    _turn: File,
}

impl Ledger {
    pub fn in_log(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), log: Log::on_disk(directory) }
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// What a request is bound to, so that a copy of the log cannot spend it elsewhere.
    pub fn host(&self) -> Result<String, Error> {
        let log = fs::canonicalize(&self.directory);
        let log = log.map_err(|cause| file_error(&self.directory, cause))?;
        Ok(format!("{}:{}", gethostname::gethostname().display(), log.display()))
    }

    /// Hands over every record, in order.
    pub fn read(&self, mut observe: impl FnMut(Record)) -> Result<(), Error> {
        let Some(name) = lab_stream(&self.log)? else { return Ok(()) };
        Ok(self.log.records(&name, 1)?.try_for_each(|record| record.map(&mut observe))?)
    }

    /// Waits for whoever is writing.
    pub fn lock(&self) -> Result<Locked, Error> {
        let path = self.directory.join(LOCK_FILE);
        let turn = private::create_directory(&self.directory)
            .and_then(|()| private::options().create(true).append(true).read(true).open(&path))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|cause| file_error(&path, cause))?;
        let stream = match lab_stream(&self.log)? {
            Some(name) => name.id(),
            None => StreamId::new(Role::Lab, self.nonce()?),
        };
        let writer =
            RecordWriter::new(self.log.writer(&stream.into(), WriterOptions::default())?.0);
        let last = self.log.records(&stream.into(), writer.head().seq)?.next_record()?;
        let latest = last.map_or(Timestamp::EPOCH, |record| record.at);
        Ok(Locked { writer, stream, latest, _turn: turn })
    }

    pub(crate) fn nonce(&self) -> Result<u64, Error> {
        getrandom::u64().map_err(|cause| file_error(&self.directory, cause))
    }
}

pub(crate) fn lab_stream(log: &Log) -> Result<Option<StreamName>, Error> {
    let is_ours = |name: &StreamName| name.id().role() == Role::Lab && name.branch().is_none();
    Ok(log.streams()?.into_iter().find(is_ours))
}

impl Locked {
    /// A clock that was set back must not revive a request.
    pub(crate) fn not_before_latest(&self, now: Timestamp) -> Timestamp {
        self.latest.max(now)
    }

    /// One durable commit.
    pub fn append(
        &mut self,
        now: Timestamp,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<(), Error> {
        self.latest = self.not_before_latest(now);
        for (seq, event) in (self.writer.head().seq + 1..).zip(events) {
            let id = RecordId { stream: self.stream, seq };
            self.writer.push(&[Record::root(id, self.latest, event)]);
        }
        self.writer.commit()?;
        Ok(self.writer.close_if_full()?)
    }
}
