//! The one writer of a stream.

use ed25519_dalek::SigningKey;

use crate::close::close;
use crate::format::block::BlockBuilder;
use crate::log::Claim;
use crate::reader::head_at;
use crate::recovery::OpenSegment;
use crate::{Commit, Error, Head, MAX_APPEND_BYTES, MAX_APPEND_COMMITS, MAX_COMMIT_BYTES, Seal};

#[derive(Clone)]
pub struct WriterOptions {
    /// Signs the seals. Without it they are unsigned.
    pub key: Option<SigningKey>,
    /// The size at which [`Writer::close_if_full`] closes the open segment.
    pub segment_bytes: u64,
}

impl Default for WriterOptions {
    fn default() -> Self {
        Self { key: None, segment_bytes: 4 << 20 }
    }
}

/// How [`Writer::install`] ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Installed {
    New,
    /// The log already had the stream, and is unchanged.
    Already,
}

/// Holds the stream's lock until it is dropped.
///
/// After a failed write or sync nobody knows what the disk holds, so it refuses everything.
pub struct Writer {
    // Declared first so that its file closes before the claim removes a staged directory.
    open: OpenSegment,
    claim: Claim,
    options: WriterOptions,
    builder: BlockBuilder,
    has_failed: bool,
}

impl Writer {
    pub(crate) fn new(claim: Claim, open: OpenSegment, options: WriterOptions) -> Self {
        Self { open, claim, options, builder: BlockBuilder::default(), has_failed: false }
    }

    /// The head after the last successful append.
    pub fn head(&self) -> Head {
        self.open.head
    }

    /// The last record of the closed segments.
    pub fn sealed_seq(&self) -> u64 {
        self.open.previous.seq
    }

    /// Appends all of `commits` or none, durably, with one write and one sync. A staged stream
    /// becomes durable only when it is installed.
    pub fn append(&mut self, commits: &[Commit<'_>]) -> Result<Head, Error> {
        self.check_usable()?;
        if commits.is_empty() {
            return Ok(self.open.head);
        }
        let head = self.gather(commits)?;
        let (stream, file) = (self.claim.directory.stream.id(), &mut self.open.file);
        let block = self.builder.finish(stream, file.size_bytes(), head, None);
        let block = block.map_err(|cause| file.failed("write", cause))?;
        self.has_failed = true;
        file.check_in_place()?;
        file.append(block)?;
        if !self.claim.is_staged {
            file.sync()?;
        }
        self.has_failed = false;
        self.open.head = head;
        Ok(head)
    }

    /// Each write checks this too, but an idle writer makes none.
    pub fn check_in_place(&self) -> Result<(), Error> {
        self.open.file.check_in_place()
    }

    /// Closes the open segment if it is full. Appending never does, since closing takes a while.
    pub fn close_if_full(&mut self) -> Result<Option<Seal>, Error> {
        self.check_usable()?;
        if self.open.file.size_bytes() < self.options.segment_bytes {
            return Ok(None);
        }
        self.close_segment()
    }

    /// Compresses and seals the open segment, unless it is empty.
    pub fn close_segment(&mut self) -> Result<Option<Seal>, Error> {
        self.check_usable()?;
        if self.open.head == self.open.previous {
            return Ok(None);
        }
        let stream = self.claim.directory.stream.id();
        let seal = Seal::new(stream, self.open.head, self.options.key.as_ref());
        self.close_at(seal)?;
        Ok(Some(seal))
    }

    /// Closes a mirror's segment where the source closed its own, even if later commits have been
    /// appended. A seal for records that are already closed is checked, and changes nothing.
    pub fn close_with(&mut self, seal: Seal) -> Result<(), Error> {
        self.check_usable()?;
        let (directory, seq) = (&self.claim.directory, seal.head().seq);
        if seal.is_forged(directory.stream.id()) {
            return Err(Error::SealForged { stream: directory.stream.clone(), seq });
        }
        if seal.head() != self.open.head && head_at(directory.clone(), seq)? != Some(seal.head()) {
            return Err(Error::SealMismatch { stream: directory.stream.clone(), seq });
        }
        if seq <= self.open.previous.seq { Ok(()) } else { self.close_at(seal) }
    }

    /// Closes a staged stream and makes all of it visible and durable at once.
    pub fn install(mut self) -> Result<Installed, Error> {
        if !self.claim.is_staged {
            return Err(Error::NotStaged(self.claim.directory.stream.clone()));
        }
        self.close_segment()?;
        // Windows does not rename a directory that has an open file.
        drop(self.open);
        self.claim.install()
    }

    fn check_usable(&self) -> Result<(), Error> {
        if self.has_failed { Err(self.refusal()) } else { Ok(()) }
    }

    fn refusal(&self) -> Error {
        Error::WriterFailed(self.claim.directory.stream.clone())
    }

    fn gather(&mut self, commits: &[Commit<'_>]) -> Result<Head, Error> {
        if commits.len() > MAX_APPEND_COMMITS {
            return Err(Error::AppendTooLarge);
        }
        self.builder.clear();
        let mut head = self.open.head;
        for &commit in commits {
            if commit.records == 0 {
                return Err(Error::EmptyCommit);
            }
            if commit.payload.len() > MAX_COMMIT_BYTES {
                return Err(Error::CommitTooLarge { bytes: commit.payload.len() });
            }
            self.builder.push(commit);
            if self.builder.raw_bytes() > MAX_APPEND_BYTES {
                return Err(Error::AppendTooLarge);
            }
            head = head.after(commit);
        }
        Ok(head)
    }

    fn close_at(&mut self, seal: Seal) -> Result<(), Error> {
        self.has_failed = true;
        self.open.file.check_in_place()?;
        // Closing replaces files by name, and without the lock they may be another writer's.
        if !self.claim.is_held() {
            return Err(self.refusal());
        }
        self.open = close(&self.claim.directory, &self.open, seal)?;
        self.has_failed = false;
        Ok(())
    }
}
