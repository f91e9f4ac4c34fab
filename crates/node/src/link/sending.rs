//! One stream on its way to one follower. It is read from disk, so a slow follower costs no memory.

use rickbrain_events::{StreamId, Timestamp};
use rickbrain_journal::{Entry, Error, Head, Log, Reader};

use crate::link::Tip;
use crate::link::message::{Batch, Message};

/// Large enough to share an fsync, small enough to hold up trading for about a millisecond.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_COMMITS: usize = 16_384;

pub(crate) struct Sending {
    pub(crate) stream: StreamId,
    sent: Head,
    /// The last seal that the follower is known to have.
    sealed_seq: u64,
    progress: Progress,
}

enum Progress {
    /// The follower's head cannot be judged until this host has that many records, or all there are.
    Unchecked,
    Reading(Box<Reader>),
    Refused,
}

impl Sending {
    pub(crate) fn new(stream: StreamId, after: Head) -> Self {
        Self { stream, sent: after, sealed_seq: 0, progress: Progress::Unchecked }
    }

    pub(crate) fn is_caught_up(&self, tip: Tip) -> bool {
        self.sent.seq >= tip.head.seq && !self.is_seal_due(tip)
    }

    /// A segment is sealed while later commits go out, so its seal may follow them.
    fn is_seal_due(&self, tip: Tip) -> bool {
        self.sealed_seq < tip.sealed_seq && tip.sealed_seq <= self.sent.seq
    }

    /// Never reads past `tip`: what lies beyond may not be durable.
    pub(crate) fn next(
        &mut self,
        log: &Log,
        tip: Tip,
        is_whole: bool,
        clock: Timestamp,
    ) -> Result<Option<Message>, Error> {
        let is_ahead = self.sent.seq > tip.head.seq;
        if matches!(self.progress, Progress::Unchecked) && (is_whole || !is_ahead) {
            let name = self.stream.into();
            if is_ahead || log.head_at(&name, self.sent.seq)? != Some(self.sent) {
                self.progress = Progress::Refused;
                return Ok(Some(Message::NotOnChain(self.stream)));
            }
            self.progress = Progress::Reading(Box::new(log.reader(&name, self.sent.seq + 1)?));
        }
        let (stream, head) = (self.stream, self.sent);
        let mut batch =
            Batch { stream, commits: Vec::new(), payloads: Vec::new(), head, seal: None, clock };
        if self.is_seal_due(tip)
            && let Progress::Reading(reader) = &mut self.progress
        {
            reader.renew();
            self.sealed_seq = tip.sealed_seq;
            if let Some(Entry::Seal(seal)) =
                log.reader(&stream.into(), tip.sealed_seq + 1)?.next_entry()?
            {
                batch.seal = Some(seal.to_bytes().to_vec());
            }
        }
        while !self.is_caught_up(tip)
            && batch.seal.is_none()
            && batch.payloads.len() < BATCH_BYTES
            && batch.commits.len() < BATCH_COMMITS
            && let Progress::Reading(reader) = &mut self.progress
        {
            match reader.next_entry()? {
                Some(Entry::Commit { commit, .. }) => {
                    batch.commits.push((commit.records, commit.payload.len() as u32));
                    batch.payloads.extend_from_slice(commit.payload);
                }
                Some(Entry::Seal(seal)) => {
                    self.sealed_seq = self.sealed_seq.max(seal.head().seq);
                    batch.seal = Some(seal.to_bytes().to_vec());
                }
                None => break,
            }
            self.sent = reader.head();
        }
        batch.head = self.sent;
        Ok((!batch.commits.is_empty() || batch.seal.is_some()).then_some(Message::Commits(batch)))
    }
}
