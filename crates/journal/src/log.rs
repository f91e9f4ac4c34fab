//! A directory of streams.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use rickbrain_events::StreamId;

use crate::close::create_first;
use crate::directory::{Directory, Listing, io_error};
use crate::outlines::pause_outlining;
use crate::recovery::{OpenSegment, recover};
use crate::storage::{Disk, Lock, Storage};
use crate::{
    Chores, Error, Head, Installed, Reader, Recovery, StreamName, Verified, Writer, WriterOptions,
};

/// A directory of streams. Only a writer creates or changes anything in it.
#[derive(Clone)]
pub struct Log {
    storage: Arc<dyn Storage>,
    listings: BTreeMap<StreamName, Arc<Listing>>,
    chores: Chores,
}

impl Log {
    pub fn new(storage: Arc<dyn Storage>) -> Self {
        Self { storage, listings: BTreeMap::new(), chores: Chores::default() }
    }

    /// Its writers then compress their segments there, and go on appending meanwhile.
    pub fn with_chores(self, chores: Chores) -> Self {
        Self { chores, ..self }
    }

    pub fn chores(&self) -> &Chores {
        &self.chores
    }

    pub fn on_disk(path: impl AsRef<Path>) -> Self {
        Self::new(Arc::new(Disk::new(path)))
    }

    /// For opening many readers in a short time: it lists these streams' files now, and never again.
    /// Its readers still go on into later segments. It is not for writing.
    pub fn listed_once(&self, streams: &[StreamName]) -> Result<Self, Error> {
        let mut log = self.clone();
        for stream in streams {
            let listing = self.directory(stream).listing().map_err(|error| self.explain(error))?;
            log.listings.insert(stream.clone(), listing);
        }
        Ok(log)
    }

    /// For caches that live beside the streams.
    pub fn storage(&self) -> &dyn Storage {
        &*self.storage
    }

    /// In order. Whatever else lies in the directory is ignored.
    pub fn streams(&self) -> Result<Vec<StreamName>, Error> {
        let listed = self.storage.list("").map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Error::NoLog { path: self.storage.describe("") },
            _ => self.failed("list", "", cause),
        })?;
        let directories = listed.iter().filter(|entry| entry.is_directory);
        let mut streams: Vec<_> = directories.filter_map(|entry| entry.name.parse().ok()).collect();
        streams.sort();
        Ok(streams)
    }

    /// Locks the stream, and creates or recovers it. Only its last segment is read in full.
    pub fn writer(
        &self,
        stream: &StreamName,
        options: WriterOptions,
    ) -> Result<(Writer, Recovery), Error> {
        self.create()?;
        let mut claim = self.claim(stream)?;
        if self.streams()?.contains(stream) {
            // The process that created the stream may have died before it synced the name.
            self.sync()?;
        } else {
            drop(claim.stage()?);
            claim.install()?;
        }
        let (open, recovery) = recover(&claim.directory)?;
        Ok((Writer::new(claim, open, options), recovery))
    }

    /// A writer of a new stream that nobody sees until [`Writer::install`].
    pub fn staged_writer(&self, id: StreamId, options: WriterOptions) -> Result<Writer, Error> {
        self.create()?;
        let mut claim = self.claim(&id.into())?;
        let open = claim.stage()?;
        Ok(Writer::new(claim, open, options))
    }

    /// Starts at the commit that holds `from_seq`, which need not be written yet. If a segment was
    /// sealed just before that record, its seal comes first.
    pub fn reader(&self, stream: &StreamName, from_seq: u64) -> Result<Reader, Error> {
        Reader::open(self.directory(stream), from_seq).map_err(|error| self.explain(error))
    }

    pub fn head(&self, stream: &StreamName) -> Result<Head, Error> {
        Ok(self.reader(stream, u64::MAX)?.head())
    }

    /// The head at `seq`, or `None` if no commit ends there. At 0 it is the genesis.
    pub fn head_at(&self, stream: &StreamName, seq: u64) -> Result<Option<Head>, Error> {
        crate::reader::head_at(self.directory(stream), seq).map_err(|error| self.explain(error))
    }

    /// Checks every checksum, hash and signature of the stream. It may run beside a writer.
    pub fn verify(&self, stream: &StreamName) -> Result<Verified, Error> {
        crate::verify::verify(&self.directory(stream)).map_err(|error| self.explain(error))
    }

    /// Moves a stream to another branch of the same id. Drop its writer and readers first.
    pub fn rename_stream(&self, from: &StreamName, to: &StreamName) -> Result<(), Error> {
        if from.id() != to.id() {
            return Err(Error::OtherStream { from: from.clone(), to: to.clone() });
        }
        if !self.streams()?.contains(from) {
            return Err(Error::NoStream(from.clone()));
        }
        let _target = self.claim(to)?;
        if self.streams()?.contains(to) {
            return Err(Error::StreamExists(to.clone()));
        }
        let (_source, _paused) = (self.claim(from)?, pause_outlining());
        self.rename(&from.to_string(), to)
    }

    /// Removes a stream, whole or not at all. Drop its writer and readers first.
    pub fn remove_stream(&self, stream: &StreamName) -> Result<(), Error> {
        let mut claim = self.claim(stream)?;
        let (hidden, _paused) = (claim.clear_staging()?, pause_outlining());
        let renamed = self.storage.rename(&stream.to_string(), &hidden);
        renamed.map_err(|cause| self.failed("rename", &stream.to_string(), cause))?;
        self.sync()
    }

    pub(crate) fn directory(&self, stream: &StreamName) -> Directory {
        let storage = Arc::clone(&self.storage);
        let listed = self.listings.get(stream).cloned();
        Directory { storage, stream: stream.clone(), path: stream.to_string(), listed }
    }

    /// A stream may be missing because the whole log is.
    pub(crate) fn explain(&self, error: Error) -> Error {
        match error {
            Error::NoStream(_) => self.streams().err().unwrap_or(error),
            _ => error,
        }
    }

    fn failed(&self, action: &'static str, path: &str, cause: std::io::Error) -> Error {
        io_error(&*self.storage, action, path, cause)
    }

    fn create(&self) -> Result<(), Error> {
        self.storage.create_directory("").map_err(|cause| self.failed("create", "", cause))
    }

    fn sync(&self) -> Result<(), Error> {
        self.storage.sync_directory("").map_err(|cause| self.failed("sync", "", cause))
    }

    fn rename(&self, from: &str, to: &StreamName) -> Result<(), Error> {
        let renamed = self.storage.rename(from, &to.to_string());
        renamed.map_err(|cause| self.failed("rename", from, cause))?;
        self.sync()
    }

    fn claim(&self, stream: &StreamName) -> Result<Claim, Error> {
        // Beside the stream's directory, so that the lock holds while that is created or renamed.
        let path = format!(".{stream}.lock");
        let lock = self.storage.try_lock(&path).map_err(|cause| self.failed("lock", &path, cause));
        let lock = lock?.ok_or_else(|| Error::Locked(stream.clone()))?;
        Ok(Claim { log: self.clone(), directory: self.directory(stream), is_staged: false, lock })
    }
}

/// The sole right to change a stream. Dropping it removes what was staged and not installed.
pub(crate) struct Claim {
    pub(crate) log: Log,
    pub(crate) directory: Directory,
    pub(crate) is_staged: bool,
    lock: Box<dyn Lock>,
}

impl Claim {
    pub(crate) fn is_held(&self) -> bool {
        self.lock.is_held()
    }

    /// Takes the stream's hidden name, and frees it of whatever a crash left there.
    fn clear_staging(&mut self) -> Result<String, Error> {
        self.directory.path = format!(".{}.staging", self.directory.stream);
        self.is_staged = true;
        let (log, path) = (&self.log, &self.directory.path);
        // Unsynced, an earlier install could be undone and bring its directory back to this name.
        log.sync()?;
        match log.storage.remove(path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => {
                Err(log.failed("remove", path, cause))
            }
            _ => Ok(path.clone()),
        }
    }

    /// Starts an empty stream under the hidden name.
    fn stage(&mut self) -> Result<OpenSegment, Error> {
        let path = self.clear_staging()?;
        let created = self.log.storage.create_directory(&path);
        created.map_err(|cause| self.log.failed("create", &path, cause))?;
        create_first(&self.directory)
    }

    pub(crate) fn install(&mut self) -> Result<Installed, Error> {
        let stream = self.directory.stream.clone();
        if !self.is_held() {
            return Err(Error::WriterFailed(stream));
        }
        if self.log.streams()?.contains(&stream) {
            return Ok(Installed::Already);
        }
        self.log.rename(&self.directory.path, &stream)?;
        self.directory = self.log.directory(&stream);
        self.is_staged = false;
        Ok(Installed::New)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_staged && self.is_held() {
            // If this fails the directory stays hidden, and the next staging replaces it.
            let _ = self.log.storage.remove(&self.directory.path);
        }
    }
}
