//! A follower's log. It takes a batch only where that joins a chain which it has verified.

use std::collections::btree_map::{BTreeMap, Entry};

use crate::archive::copy_stream;
use rickbrain_events::{Role, StreamId};
use rickbrain_journal::{Commit, Head, Log, PublicKey, StreamName, Writer, WriterOptions};
use rickbrain_node::link::branches;

use crate::nats::batch::Batch;
use crate::nats::{Error, Result};

/// Batches share a sync up to this size.
const PENDING_BYTES_MAX: usize = 1 << 20;

pub(crate) struct Copies {
    log: Log,
    /// If there are any, each seal of a host must bear one.
    keys: Vec<PublicKey>,
    say: fn(&str),
    open: BTreeMap<StreamId, OpenCopy>,
    pub(crate) records_added: u64,
}

struct OpenCopy {
    writer: Writer,
    pending: Vec<(u32, Vec<u8>)>,
    pending_bytes: usize,
    /// With what is pending.
    head: Head,
}

impl Copies {
    pub(crate) fn new(log: Log, keys: &[PublicKey], say: fn(&str)) -> Self {
        Self { log, keys: keys.to_vec(), say, open: BTreeMap::new(), records_added: 0 }
    }

    /// The batch must be sound. It is durable only after [`Self::sync`].
    pub(crate) fn store(&mut self, mut batch: Batch) -> Result<()> {
        self.check_signer(&batch)?;
        let (stream, seal) = (batch.stream, batch.seal());
        let held = self.join(&batch)?;
        let copy = self.copy(stream)?;
        let before_seq = copy.head.seq;
        for (records, payload) in batch.commits.drain(held..) {
            copy.head = copy.head.after(Commit { records, payload: &payload });
            copy.pending_bytes += payload.len() + size_of::<Commit<'_>>();
            copy.pending.push((records, payload));
        }
        if seal.is_some() || copy.pending_bytes >= PENDING_BYTES_MAX {
            copy.sync()?;
        }
        seal.map(|seal| copy.writer.close_with(seal)).transpose()?;
        self.records_added += copy.head.seq - before_seq;
        Ok(())
    }

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.open.values_mut().try_for_each(OpenCopy::sync)
    }

    /// The lab writes offline, and has no key.
    fn check_signer(&self, batch: &Batch) -> Result<()> {
        let is_trusted = |signer: Option<_>| signer.is_some_and(|key| self.keys.contains(&key));
        match batch.seal() {
            _ if self.keys.is_empty() || batch.stream.role() == Role::Lab => Ok(()),
            Some(seal) if !is_trusted(seal.signer()) => Err(Error::Failed(format!(
                "the seal at record {} of {} bears none of the keys given",
                seal.head().seq,
                batch.stream
            ))),
            _ => Ok(()),
        }
    }

    /// Makes the main stream one that the batch lies on, and says how many of its commits that has.
    fn join(&mut self, batch: &Batch) -> Result<usize> {
        let own = self.copy(batch.stream)?.head;
        if let Some(held) = batch.heads().position(|head| head == own) {
            return Ok(held);
        }
        self.sync()?;
        if self.passes_through(&batch.stream.into(), batch.head)? {
            return Ok(batch.commits.len());
        }
        self.branch_off(batch.stream, own, batch.after).map(|()| 0)
    }

    /// The source has forked. What is here is kept, and the main stream is made anew as far as `at`.
    fn branch_off(&mut self, stream: StreamId, own: Head, at: Head) -> Result<()> {
        let main = StreamName::from(stream);
        let mut source = self.history_through(stream, at)?;
        // A crash may have cut an earlier try short, and left a mere beginning of the source.
        if source == main || !self.passes_through(&source, own)? {
            self.open.remove(&stream);
            branches::keep_as_fork(&self.log, &main)?;
            source = self.history_through(stream, at)?;
            (self.say)(&format!("{stream} forks after record {}; both branches are kept", at.seq));
        }
        let log = self.log.clone();
        let copy = self.copy(stream)?;
        copy_stream(&log, &source, at.seq, &mut copy.writer)?;
        copy.head = copy.writer.head();
        Ok(())
    }

    fn history_through(&self, stream: StreamId, head: Head) -> Result<StreamName> {
        for name in self.log.streams()?.into_iter().filter(|name| name.id() == stream) {
            if !branches::is_damaged(&name) && self.passes_through(&name, head)? {
                return Ok(name);
            }
        }
        Err(Error::Failed(format!(
            "the chain of {stream} is broken before record {}: a message is missing or was altered",
            head.seq.saturating_add(1)
        )))
    }

    fn passes_through(&self, name: &StreamName, head: Head) -> Result<bool> {
        Ok(self.log.head_at(name, head.seq)? == Some(head))
    }

    fn copy(&mut self, stream: StreamId) -> Result<&mut OpenCopy> {
        let vacant = match self.open.entry(stream) {
            Entry::Occupied(open) => return Ok(open.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        if let Some(other) = branches::main_stream(&self.log, stream.role())?
            && other != stream
        {
            let cause = format!("the log here has {other}, and the account has {stream}");
            return Err(Error::Input(format!("{cause}; choose an empty directory")));
        }
        let writer = self.log.writer(&stream.into(), WriterOptions::default())?.0;
        let head = writer.head();
        Ok(vacant.insert(OpenCopy { writer, pending: Vec::new(), pending_bytes: 0, head }))
    }
}

impl OpenCopy {
    fn sync(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let commits =
            pending.iter().map(|(records, payload)| Commit { records: *records, payload });
        self.pending_bytes = 0;
        Ok(self.writer.append(&commits.collect::<Vec<_>>()).map(drop)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nats::samples::{STREAM, batches, empty, key, written};

    /// Each history is published from after the record given.
    fn follow(log: &Log, keys: &[PublicKey], published: &[(&str, u64)]) -> Result<()> {
        let mut copies = Copies::new(log.clone(), keys, |_| {});
        let mut all = published.iter().flat_map(|&(history, seq)| batches(&written(history), seq));
        let stored = all.try_for_each(|batch| copies.store(batch));
        copies.sync().and(stored)
    }

    fn facts(log: &Log, name: &StreamName) -> (Head, u64) {
        log.verify(name).map(|found| (found.head, found.signed_segments)).unwrap()
    }

    #[track_caller]
    fn assert_holds(log: &Log, histories: &[&str]) {
        let held = log.streams().unwrap().into_iter().map(|name| facts(log, &name));
        let wanted = histories.iter().map(|history| facts(&written(history), &STREAM.into()));
        assert_eq!(held.collect::<Vec<_>>(), wanted.collect::<Vec<_>>());
    }

    #[test]
    fn repeats_and_overlaps_add_nothing_twice() {
        let log = empty();
        let published = [("ab|cd", 0), ("ab|cd", 0), ("ab|cdef", 3), ("ab|cde|fg", 2)];
        follow(&log, &[], &published).unwrap();
        assert_holds(&log, &["ab|cde|fg"]);
    }

    #[test]
    fn a_fork_keeps_both_branches_and_can_be_left_again() {
        let log = empty();
        follow(&log, &[], &[("ab|cde", 0), ("ab|cX", 3)]).unwrap();
        assert_holds(&log, &["ab|cX", "ab|cde"]);
        follow(&log, &[], &[("ab|cdef", 5)]).unwrap();
        assert_eq!(facts(&log, &STREAM.into()), facts(&written("ab|cdef"), &STREAM.into()));
        assert_eq!(log.streams().unwrap().len(), 3);
    }

    #[test]
    fn a_gap_or_a_strangers_seal_stops_it_and_changes_nothing() {
        let (log, stranger) = (empty(), PublicKey::from_bytes([9; 32]));
        follow(&log, &[PublicKey::from(&key())], &[("ab|c", 0)]).unwrap();
        for gap in [("ab|cde", 4), ("ab|Xde", 3)] {
            let error = follow(&log, &[], &[gap]).unwrap_err().to_string();
            assert!(error.contains("is broken before record"), "{error}");
        }
        let error = follow(&log, &[stranger], &[("ab|cd|", 3)]).unwrap_err().to_string();
        assert!(error.contains("none of the keys"), "{error}");
        assert_holds(&log, &["ab|c"]);
    }
}
