//! Records in and out of commits. Only this and pruning look inside one.

use std::ops::Range;

use rickbrain_events::{Bar, DecodeError, Decoder, Encoder, Record, Tick};

use crate::prune::{Remains, decode};
use crate::{Commit, Entry, Error, Head, Log, Reader, StreamName, Writer};

/// Small enough to seek into.
const BATCH_BYTES: usize = 256 << 10;
/// Enough that syncing is a small share of a backtest.
const BATCHES_A_SYNC: usize = 8;

/// Gathers records into the next commit.
pub struct RecordWriter {
    writer: Writer,
    encoder: Encoder,
    /// Earlier commits that wait for the same sync: the records of each, and its part of `payloads`.
    waiting: Vec<(u32, Range<usize>)>,
    payloads: Vec<u8>,
}

impl RecordWriter {
    pub fn new(writer: Writer) -> Self {
        Self { writer, encoder: Encoder::default(), waiting: Vec::new(), payloads: Vec::new() }
    }

    /// The records must follow on from the last. They are not durable until [`Self::commit`].
    pub fn push(&mut self, records: &[Record]) {
        for record in records {
            debug_assert_eq!(record.id.seq, self.last_seq() + 1);
            self.encoder.push(record);
        }
    }

    fn last_seq(&self) -> u64 {
        let unwritten =
            self.waiting.iter().map(|(records, _)| *records).chain([self.encoder.records()]);
        self.head().seq + unwritten.map(u64::from).sum::<u64>()
    }

    /// The head on disk.
    pub fn head(&self) -> Head {
        self.writer.head()
    }

    pub fn sealed_seq(&self) -> u64 {
        self.writer.sealed_seq()
    }

    pub fn is_batch_full(&self) -> bool {
        self.encoder.payload().len() >= BATCH_BYTES
    }

    pub fn commit(&mut self) -> Result<Head, Error> {
        let mut commits = [Commit { records: 0, payload: &[] }; BATCHES_A_SYNC];
        for (commit, (records, part)) in commits.iter_mut().zip(&self.waiting) {
            *commit = Commit { records: *records, payload: &self.payloads[part.clone()] };
        }
        let (records, payload) = (self.encoder.records(), self.encoder.payload());
        commits[self.waiting.len()] = Commit { records, payload };
        let count = self.waiting.len() + usize::from(records > 0);
        if count > 0 {
            self.writer.append(&commits[..count])?;
            self.encoder.clear();
            self.waiting.clear();
            self.payloads.clear();
        }
        Ok(self.head())
    }

    pub fn check_in_place(&self) -> Result<(), Error> {
        self.writer.check_in_place()
    }

    pub fn close_if_full(&mut self) -> Result<(), Error> {
        self.writer.close_if_full().map(drop)
    }

    pub fn begin_close(&mut self) -> Result<(), Error> {
        self.writer.begin_close().map(drop)
    }

    pub fn close_segment(&mut self) -> Result<(), Error> {
        self.writer.close_segment().map(drop)
    }

    /// For a run with no real effects, which need not sync until several batches are full.
    pub fn push_batched(&mut self, records: &[Record]) -> Result<(), Error> {
        self.push(records);
        if !self.is_batch_full() {
            return Ok(());
        }
        if self.waiting.len() == BATCHES_A_SYNC - 1 || !self.writer.syncs_each_append() {
            return self.commit().and_then(|_| self.close_if_full());
        }
        let start = self.payloads.len();
        self.payloads.reserve((BATCHES_A_SYNC * BATCH_BYTES).saturating_sub(start));
        self.payloads.extend_from_slice(self.encoder.payload());
        self.waiting.push((self.encoder.records(), start..self.payloads.len()));
        self.encoder.clear();
        Ok(())
    }

    /// Commits what is left and closes the segment.
    pub fn finish(mut self) -> Result<Writer, Error> {
        self.commit()?;
        self.writer.close_segment()?;
        Ok(self.writer)
    }
}

/// A stream's records in order. After the end, it goes on with whatever has been written since.
/// Of pruned segments it gives what was kept, so there the numbers have gaps.
pub struct RecordReader {
    remains: Option<Remains>,
    reader: Reader,
    decoder: Decoder,
    from_seq: u64,
}

impl Log {
    pub fn records(&self, stream: &StreamName, from_seq: u64) -> Result<RecordReader, Error> {
        let from_seq = from_seq.max(1);
        let remains = Remains::open(self.directory(stream), from_seq);
        let remains = remains.map_err(|error| self.explain(error))?;
        let reader =
            self.reader(stream, remains.as_ref().map_or(from_seq, |old| old.through_seq() + 1))?;
        Ok(RecordReader { remains, reader, decoder: Decoder::new(stream.id()), from_seq })
    }
}

impl RecordReader {
    /// The head after the commit that is being read.
    pub fn head(&self) -> Head {
        self.reader.head()
    }

    /// As [`Reader::renew`].
    pub fn renew(&mut self) {
        self.reader.renew();
    }

    /// Whether the last record returned was the last of its commit.
    pub fn is_between_commits(&self) -> bool {
        self.remains.is_none() && self.decoder.is_exhausted()
    }

    /// As [`Decoder::take_ticks`], within the commit that [`Self::next_record`] last read from.
    #[inline]
    pub fn take_ticks(&mut self, count_max: usize, take: impl FnMut(Tick)) -> Result<(), Error> {
        self.take_with(|decoder| decoder.take_ticks(count_max, take))
    }

    /// As [`Self::take_ticks`], for bars.
    #[inline]
    pub fn take_bars(&mut self, count_max: usize, take: impl FnMut(Bar)) -> Result<(), Error> {
        self.take_with(|decoder| decoder.take_bars(count_max, take))
    }

    #[inline(always)]
    fn take_with(
        &mut self,
        take: impl FnOnce(&mut Decoder) -> Result<(), DecodeError>,
    ) -> Result<(), Error> {
        if self.decoder.next_id().seq < self.from_seq {
            return Ok(());
        }
        take(&mut self.decoder)
            .map_err(|cause| Error::Undecodable { record: self.decoder.next_id(), cause })
    }

    pub fn next_record(&mut self) -> Result<Option<Record>, Error> {
        loop {
            while self.decoder.is_exhausted() {
                if let Some(remains) = &mut self.remains {
                    match remains.next_commit()? {
                        Some((seq, payload)) => self.decoder.load(seq, &payload),
                        None => self.remains = None,
                    }
                    continue;
                }
                match self.reader.next_entry()? {
                    Some(Entry::Commit { first_seq, commit }) => {
                        self.decoder.load(first_seq, commit.payload)
                    }
                    Some(Entry::Seal(_)) => {}
                    None => return Ok(None),
                }
            }
            let record = decode(&mut self.decoder)?;
            if record.id.seq >= self.from_seq {
                return Ok(Some(record));
            }
        }
    }
}

impl Iterator for RecordReader {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}
