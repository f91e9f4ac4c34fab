//! The one writer of a stream.

use std::collections::VecDeque;

use ed25519_dalek::SigningKey;

use crate::close::{Packed, pack, put_in_place};
use crate::format::block::BlockBuilder;
use crate::log::Claim;
use crate::reader::head_at;
use crate::recovery::OpenSegment;
use crate::{
    Chore, Commit, Error, Head, MAX_APPEND_BYTES, MAX_APPEND_COMMITS, MAX_COMMIT_BYTES, Seal,
};

/// A source's seal comes a few commits late. One that is later still is looked for on the disk.
const RECENT_HEADS: usize = 256;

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
    // Declared first so that their files close before the claim removes a staged directory.
    closing: Option<Chore<Result<Packed, Error>>>,
    open: OpenSegment,
    claim: Claim,
    options: WriterOptions,
    builder: BlockBuilder,
    recent_heads: VecDeque<Head>,
    has_failed: bool,
}

impl Writer {
    pub(crate) fn new(claim: Claim, open: OpenSegment, options: WriterOptions) -> Self {
        let (builder, recent_heads) =
            (BlockBuilder::default(), VecDeque::with_capacity(RECENT_HEADS));
        Self { closing: None, open, claim, options, builder, recent_heads, has_failed: false }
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
        self.recent_heads.truncate(RECENT_HEADS - 1);
        self.recent_heads.push_front(head);
        self.open.head = head;
        Ok(head)
    }

    pub(crate) fn syncs_each_append(&self) -> bool {
        !self.claim.is_staged
    }

    /// Each write checks this too, but an idle writer makes none.
    pub fn check_in_place(&self) -> Result<(), Error> {
        self.open.file.check_in_place()
    }

    /// Ends a close whose chore is done, and begins one if the open segment is full. Appending never
    /// does either. Returns the seal of a close that it has begun.
    pub fn close_if_full(&mut self) -> Result<Option<Seal>, Error> {
        self.end_close_if_ready()?;
        if self.closing.is_some() || self.open.file.size_bytes() < self.options.segment_bytes {
            return Ok(None);
        }
        self.begin_close()
    }

    /// Compresses and seals the open segment, unless it is empty.
    pub fn close_segment(&mut self) -> Result<Option<Seal>, Error> {
        let seal = self.begin_close()?;
        self.end_close()?;
        Ok(seal)
    }

    /// As [`Self::close_segment`], but leaves the compressing to the log's chores. The seal appears
    /// with a later [`Self::end_close_if_ready`]; a crash before that leaves the segment open.
    pub fn begin_close(&mut self) -> Result<Option<Seal>, Error> {
        self.end_close()?;
        if self.open.head == self.open.previous {
            return Ok(None);
        }
        let stream = self.claim.directory.stream.id();
        let seal = Seal::new(stream, self.open.head, self.options.key.as_ref());
        self.begin_close_at(seal)?;
        Ok(Some(seal))
    }

    /// Closes a mirror's segment where the source closed its own, even if later commits have been
    /// appended. A seal for records that are already closed is checked, and changes nothing.
    pub fn close_with(&mut self, seal: Seal) -> Result<(), Error> {
        self.begin_close_with(seal)?;
        self.end_close()
    }

    /// Is to [`Self::close_with`] what [`Self::begin_close`] is to [`Self::close_segment`].
    pub fn begin_close_with(&mut self, seal: Seal) -> Result<(), Error> {
        self.end_close()?;
        let (directory, head) = (&self.claim.directory, seal.head());
        if seal.is_forged(directory.stream.id()) {
            return Err(Error::SealForged { stream: directory.stream.clone(), seq: head.seq });
        }
        let is_recent = head == self.open.head || self.recent_heads.contains(&head);
        if !is_recent && head_at(directory.clone(), head.seq)? != Some(head) {
            return Err(Error::SealMismatch { stream: directory.stream.clone(), seq: head.seq });
        }
        if head.seq <= self.open.previous.seq { Ok(()) } else { self.begin_close_at(seal) }
    }

    /// Never waits for a chore.
    pub fn end_close_if_ready(&mut self) -> Result<(), Error> {
        self.check_usable()?;
        if self.closing.as_ref().is_some_and(Chore::is_done) { self.end_close() } else { Ok(()) }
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

    fn begin_close_at(&mut self, seal: Seal) -> Result<(), Error> {
        self.check_may_close().inspect_err(|_| self.has_failed = true)?;
        let (directory, previous) = (self.claim.directory.clone(), self.open.previous);
        self.closing =
            Some(self.claim.log.chores().start(move || pack(&directory, previous, seal)));
        self.end_close_if_ready()
    }

    fn end_close(&mut self) -> Result<(), Error> {
        self.check_usable()?;
        let Some(closing) = self.closing.take() else { return Ok(()) };
        self.has_failed = true;
        let packed = closing.finish().ok_or_else(|| self.refusal())?;
        // Files that went from under the chore explain its failure better than it can.
        self.check_may_close()?;
        self.open = put_in_place(&self.claim.directory, &self.open, packed?)?;
        self.has_failed = false;
        Ok(())
    }

    fn check_may_close(&self) -> Result<(), Error> {
        self.open.file.check_in_place()?;
        // Closing replaces files by name, and without the lock they may be another writer's.
        if self.claim.is_held() { Ok(()) } else { Err(self.refusal()) }
    }
}
