//! Keeping a copy of a relayed log.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use async_nats::jetstream::message::StreamMessage;
use rickbrain_events::Digest;
use rickbrain_journal::storage::private;
use rickbrain_journal::{Disk, Log, PublicKey};

use crate::nats::batch::Batch;
use crate::nats::copies::Copies;
use crate::nats::shelf::Shelf;
use crate::nats::{Account, Cluster, Error, Result};

/// A cache. Without it every message is read again, and found to be held.
const CURSOR_FILE: &str = ".nats-cursor";
/// How much one turn fetches, judged by its first message.
const TURN_BYTES: usize = 8 << 20;
const TURN_MESSAGES_MAX: usize = 512;

pub struct Follower {
    shelf: Shelf,
    copies: Copies,
    cursor_file: PathBuf,
    cursor: Option<Cursor>,
}

/// The last message taken. Its digest tells this stream from one that was made anew.
#[derive(Clone, Copy, PartialEq)]
struct Cursor {
    seq: u64,
    digest: Digest,
}

impl Cursor {
    fn at(message: &StreamMessage) -> Self {
        Self { seq: message.sequence, digest: Digest::of(&message.payload) }
    }

    fn read(file: &Path) -> Option<Self> {
        let text = fs::read_to_string(file).ok()?;
        let (seq, digest) = text.trim().split_once(' ')?;
        Some(Self { seq: seq.parse().ok()?, digest: digest.parse().ok()? })
    }
}

impl Follower {
    pub fn open(
        cluster: &Cluster,
        account: &Account,
        directory: &Path,
        keys: &[PublicKey],
    ) -> Result<Self> {
        if let Err(cause) = Disk::new(directory).make_private() {
            (cluster.say)(&format!("Other users may still be able to read {cause}"));
        }
        let (log, cursor_file) = (Log::on_disk(directory), directory.join(CURSOR_FILE));
        let has_streams = log.streams().is_ok_and(|streams| !streams.is_empty());
        let cursor = Cursor::read(&cursor_file).filter(|_| has_streams);
        let shelf = Shelf::new(cluster, account.stream())?;
        Ok(Self { shelf, copies: Copies::new(log, keys, cluster.say), cursor_file, cursor })
    }

    pub fn records_added(&self) -> u64 {
        self.copies.records_added
    }

    /// Stores some of what is new, and says whether more is waiting.
    pub fn turn(&mut self) -> Result<bool> {
        let all = self.shelf.subject('>');
        let last = self.shelf.last(&all)?.map(|message| Cursor::at(&message));
        let Some(last) = last.filter(|&last| Some(last) != self.cursor) else { return Ok(false) };
        if let Some(Cursor { seq, .. }) = self.cursor {
            let there = self.shelf.at(seq)?.map(|message| Cursor::at(&message));
            self.cursor = self.cursor.filter(|&cursor| Some(cursor) == there);
        }
        let next_seq = self.cursor.map_or(1, |cursor| cursor.seq + 1);
        let Some(first) = self.shelf.first_from(&all, next_seq)? else { return Ok(false) };
        let count = (TURN_BYTES / first.payload.len().max(1)).min(TURN_MESSAGES_MAX);
        let seqs = first.sequence + 1..=last.seq.min(first.sequence + count as u64);
        let mut messages = std::iter::once(first).chain(self.shelf.several(seqs, count / 8 + 1));
        let taken = messages.try_for_each(|message| self.take(&message));
        self.copies.sync()?;
        if let Some(Cursor { seq, digest }) = self.cursor {
            // A disk that fails here fails the next append too.
            let _ = private::create(&self.cursor_file)
                .and_then(|mut file| writeln!(file, "{seq} {digest}"));
        }
        taken.map(|()| self.cursor.is_some_and(|cursor| cursor.seq < last.seq))
    }

    fn take(&mut self, message: &StreamMessage) -> Result<()> {
        let seq = message.sequence;
        if !self.shelf.is_part(&message.subject) {
            match Batch::of_message(&self.shelf, &message.payload)? {
                Some(batch) => self.copies.store(batch).map_err(|error| match error {
                    Error::Failed(cause) => Error::Failed(format!("at message {seq}, {cause}")),
                    other => other,
                })?,
                // If it stands for a real one, the next will not join the chain.
                None => (self.shelf.cluster.say)(&format!(
                    "Message {seq} on {} is no sound batch, and is passed over",
                    message.subject
                )),
            }
        }
        self.cursor = Some(Cursor::at(message));
        Ok(())
    }
}
