//! A stream's directory: the names of its files, and I/O whose errors say which file.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use crate::storage::{ReadFile, Storage, WriteFile};
use crate::{Damage, Error, StreamName};

/// A file that is being written, and will replace another by rename.
pub(crate) const TEMPORARY: &str = "writing.tmp";

pub(crate) fn segment_name(first_seq: u64) -> String {
    format!("{first_seq:020}.seg")
}

/// The name of an open segment until the one before it is closed.
pub(crate) fn successor_name(first_seq: u64) -> String {
    format!("{first_seq:020}.next")
}

/// What is left of a pruned segment.
pub(crate) fn remnant_name(first_seq: u64) -> String {
    format!("{first_seq:020}.kept")
}

fn first_seqs(files: &[String], name_of: fn(u64) -> String) -> impl Iterator<Item = u64> {
    let first_seq = move |name: &String| {
        name.split_once('.')?.0.parse().ok().filter(|seq| name_of(*seq) == *name)
    };
    files.iter().filter_map(first_seq)
}

pub(crate) fn io_error(
    storage: &dyn Storage,
    action: &'static str,
    path: &str,
    cause: io::Error,
) -> Error {
    Error::Io { action, path: storage.describe(path), cause }
}

#[derive(Clone)]
pub(crate) struct Directory {
    pub(crate) storage: Arc<dyn Storage>,
    pub(crate) stream: StreamName,
    pub(crate) path: String,
    pub(crate) listed: Option<Arc<Listing>>,
}

/// The first sequence number of each file, in order.
pub(crate) struct Listing {
    segments: Vec<u64>,
    remnants: Vec<u64>,
}

impl Directory {
    fn path_of(&self, file: &str) -> String {
        format!("{}/{file}", self.path)
    }

    pub(crate) fn failed(&self, action: &'static str, file: &str, cause: io::Error) -> Error {
        io_error(&*self.storage, action, &self.path_of(file), cause)
    }

    pub(crate) fn corrupt(&self, file: &str, offset: u64, seq: u64, damage: Damage) -> Error {
        Error::Corrupt { stream: self.stream.clone(), segment: file.into(), offset, seq, damage }
    }

    pub(crate) fn files(&self) -> Result<Vec<String>, Error> {
        match self.storage.list(&self.path) {
            Ok(listed) => {
                let mut names: Vec<_> = listed.into_iter().map(|entry| entry.name).collect();
                names.sort();
                Ok(names)
            }
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                Err(Error::NoStream(self.stream.clone()))
            }
            Err(cause) => Err(self.failed("list", "", cause)),
        }
    }

    pub(crate) fn listing(&self) -> Result<Arc<Listing>, Error> {
        if let Some(listed) = &self.listed {
            return Ok(Arc::clone(listed));
        }
        let files = self.files()?;
        let [segments, remnants] =
            [segment_name, remnant_name].map(|name_of| first_seqs(&files, name_of).collect());
        Ok(Arc::new(Listing { segments, remnants }))
    }

    /// The first sequence number of each segment, in order.
    pub(crate) fn segments(&self) -> Result<Vec<u64>, Error> {
        Ok(self.listing()?.segments.clone())
    }

    /// The first sequence number of each remnant whose segment is gone, and the last of them all.
    pub(crate) fn remnants(&self) -> Result<(Vec<u64>, u64), Error> {
        let listing = self.listing()?;
        let oldest = listing.segments.first().copied().unwrap_or(1);
        let remnants: Vec<u64> =
            listing.remnants.iter().copied().filter(|&seq| seq < oldest).collect();
        let through_seq = if remnants.is_empty() { 0 } else { oldest - 1 };
        Ok((remnants, through_seq))
    }

    pub(crate) fn open(&self, file: &str) -> Result<Option<Box<dyn ReadFile>>, Error> {
        match self.storage.open(&self.path_of(file)) {
            Ok(opened) => Ok(Some(opened)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(self.failed("open", file, cause)),
        }
    }

    pub(crate) fn create(&self, file: &str) -> Result<Output, Error> {
        let created = self.storage.create(&self.path_of(file));
        let created = created.map_err(|cause| self.failed("create", file, cause))?;
        Ok(Output { directory: self.clone(), name: file.to_owned(), file: created, size_bytes: 0 })
    }

    pub(crate) fn remove(&self, file: &str) -> Result<(), Error> {
        self.storage.remove(&self.path_of(file)).map_err(|cause| self.failed("remove", file, cause))
    }

    pub(crate) fn sync(&self) -> Result<(), Error> {
        self.storage.sync_directory(&self.path).map_err(|cause| self.failed("sync", "", cause))
    }
}

/// A file that is being written.
pub(crate) struct Output {
    directory: Directory,
    name: String,
    file: Box<dyn WriteFile>,
    size_bytes: u64,
}

impl Output {
    pub(crate) fn size_bytes(&self) -> u64 {
        self.size_bytes
    }

    pub(crate) fn failed(&self, action: &'static str, cause: io::Error) -> Error {
        self.directory.failed(action, &self.name, cause)
    }

    /// A system lets a file that has been deleted or cut be written on as if nothing had happened.
    pub(crate) fn check_in_place(&self) -> Result<(), Error> {
        let size = self.directory.open(&self.name)?.map(|file| file.size_bytes()).transpose();
        if size.map_err(|cause| self.failed("read", cause))? == Some(self.size_bytes) {
            return Ok(());
        }
        Err(Error::Vanished {
            path: self.directory.storage.describe(&self.directory.path_of(&self.name)),
        })
    }

    pub(crate) fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.file.append(bytes).map_err(|cause| self.failed("write", cause))?;
        self.size_bytes += bytes.len() as u64;
        Ok(())
    }

    pub(crate) fn sync(&mut self) -> Result<(), Error> {
        self.file.sync().map_err(|cause| self.failed("sync", cause))
    }

    /// Gives a synced file its final name, durably.
    pub(crate) fn rename(&mut self, name: String) -> Result<(), Error> {
        let (from, to) = (self.directory.path_of(&self.name), self.directory.path_of(&name));
        self.directory.storage.rename(&from, &to).map_err(|cause| self.failed("rename", cause))?;
        self.name = name;
        self.directory.sync()
    }
}
