//! The engine joined to its stream: inputs go in, and records come out once they are on disk.

use crate::link::Tip;
use rickbrain_events::engine::{Committed, Engine, Outbox};
use rickbrain_events::{Cause, Event, Record, Span, StreamId, Timestamp};
use rickbrain_journal::{Chore, Log, RecordWriter, WriterOptions};

use crate::marks::Marks;
use crate::restore::restore;
use crate::snapshot::{self, Build};
use crate::{Bookkeeping, Error, Host, Setup};

/// Prices that cause nothing share a commit. With the shell's own period, this is under a second.
const PRICES_WAIT_MAX: Span = Span::from_millis(800);
/// A start folds this many records in about a tenth of a second.
const SNAPSHOT_RECORDS: u64 = 500_000;

pub(crate) struct Sequencer<H: Host> {
    pub(crate) engine: Engine<H>,
    pub(crate) marks: Marks<H::Bookkeeping>,
    /// Declared before the writer, so that it ends while the stream is still locked.
    saving: Option<Chore<()>>,
    writer: RecordWriter,
    outbox: Outbox<Record>,
    waiting_since: Option<Timestamp>,
    log: Log,
    build: Build,
    /// The last record and the time of the latest snapshot.
    snapshot: (u64, Timestamp),
}

impl<H: Host> Sequencer<H> {
    pub(crate) fn open(setup: &Setup, stream: StreamId) -> Result<Self, Error> {
        let (log, build) = (setup.log.clone(), setup.build);
        let options =
            WriterOptions { key: Some(setup.key.clone()), segment_bytes: setup.segment_bytes };
        let writer = RecordWriter::new(log.writer(&stream.into(), options)?.0);
        let (engine, marks, snapshot_seq) = restore::<H>(&log, &stream.into(), build)?;
        let (outbox, snapshot) = (Outbox::default(), (snapshot_seq, engine.now()));
        let (saving, waiting_since) = (None, None);
        Ok(Self { engine, marks, saving, writer, outbox, waiting_since, log, build, snapshot })
    }

    pub(crate) fn tip(&self) -> Tip {
        let (head, sealed_seq) = (self.writer.head(), self.writer.sealed_seq());
        Tip { stream: self.engine.last().stream, head, sealed_seq }
    }

    /// One input with all that it causes. No timer is fired first.
    pub(crate) fn step(
        &mut self,
        at: Timestamp,
        original: Option<Cause>,
        event: Event,
    ) -> Result<(), Error> {
        let records = match original {
            Some(original) => self.engine.receive(at, original, event)?,
            None => self.engine.input(at, event)?,
        };
        self.writer.push(records);
        for record in records {
            self.marks.note(record)?;
            if record.event.quote().is_none() {
                self.outbox.hold(record.id.seq, record.clone());
            }
        }
        Ok(())
    }

    pub(crate) fn is_batch_full(&self) -> bool {
        self.writer.is_batch_full()
    }

    fn is_synced(&self) -> bool {
        self.writer.head().seq == self.engine.last().seq
    }

    /// Syncs at once, unless only prices are waiting and they have not waited long.
    pub(crate) fn commit(&mut self, wall: Timestamp) -> Result<(), Error> {
        if self.is_synced() {
            return Ok(());
        }
        let waited = wall - *self.waiting_since.get_or_insert(wall);
        if !self.outbox.is_empty() || self.is_batch_full() || waited >= PRICES_WAIT_MAX {
            self.sync()?;
        }
        Ok(())
    }

    pub(crate) fn sync(&mut self) -> Result<(), Error> {
        self.writer.commit()?;
        self.waiting_since = None;
        Ok(())
    }

    /// Every record but a price, in order.
    pub(crate) fn next_committed(&mut self) -> Option<Committed<Record>> {
        self.outbox.release(self.writer.head().seq)
    }

    /// The slow chores. A day's records are sealed as it ends, so that they can be vouched for.
    pub(crate) fn upkeep(&mut self) -> Result<(), Error> {
        self.writer.check_in_place()?;
        let day = |time: Timestamp| time.floor_to(Span::days(1));
        let (snapshot_seq, snapshot_at) = self.snapshot;
        let is_new_day = day(self.engine.now()) > day(snapshot_at);
        if is_new_day || self.engine.last().seq - snapshot_seq >= SNAPSHOT_RECORDS {
            // To wait for the next commit would be to wait for a busy moment.
            self.sync()?;
            if is_new_day {
                self.writer.begin_close()?;
            }
            self.save_snapshot();
        }
        Ok(self.writer.close_if_full()?)
    }

    pub(crate) fn seal(&mut self) -> Result<(), Error> {
        self.sync()?;
        self.writer.close_segment()?;
        self.save_snapshot();
        self.saving.take().map(Chore::finish);
        Ok(())
    }

    fn save_snapshot(&mut self) {
        let head = self.writer.head();
        if head.seq > self.snapshot.0 {
            self.saving.take().map(Chore::finish);
            let (log, build) = (self.log.clone(), self.build);
            let (engine, marks) = (self.engine.clone(), self.marks.clone());
            // Without it the next start is slower. A failing disk stops the next commit anyway.
            let save = move || drop(snapshot::save(&log, build, head, &engine, &marks));
            self.saving = Some(self.log.chores().start(save));
        }
        self.snapshot = (head.seq, self.engine.now());
    }
}
