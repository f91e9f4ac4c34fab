//! Records by their place, each read from the log once.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::{Record, RecordId, StreamId};
use rickbrain_journal::{Error, Log};

/// A cause stands shortly before its answer, and reading these too costs next to nothing.
const NEIGHBOURS: u64 = 16;

pub(crate) struct Shelf<'a> {
    pub(super) log: &'a Log,
    records: BTreeMap<RecordId, Record>,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(log: &'a Log) -> Self {
        Self { log, records: BTreeMap::new() }
    }

    /// Those that the log has, in each stream's order.
    pub(super) fn all(
        &mut self,
        places: impl IntoIterator<Item = RecordId>,
    ) -> Result<Vec<Record>, Error> {
        let places: BTreeSet<_> = places.into_iter().collect();
        self.read(places.iter().copied())?;
        Ok(places.iter().filter_map(|place| self.records.get(place)).cloned().collect())
    }

    pub(super) fn one(&mut self, place: RecordId) -> Result<Option<Record>, Error> {
        Ok(self.all([place])?.pop())
    }

    pub(super) fn cause_of(&mut self, record: &Record) -> Result<Option<Record>, Error> {
        let Some(cause) = record.cause else { return Ok(None) };
        if !self.records.contains_key(&cause) {
            // A muscle's log may be without the brain's stream.
            if !self.log.streams()?.contains(&cause.stream.into()) {
                return Ok(None);
            }
            let seqs = cause.seq.saturating_sub(NEIGHBOURS).max(1)..=cause.seq;
            self.read(seqs.map(|seq| RecordId { seq, ..cause }))?;
        }
        Ok(self.records.get(&cause).cloned())
    }

    fn read(&mut self, places: impl Iterator<Item = RecordId>) -> Result<(), Error> {
        let mut by_stream = BTreeMap::<StreamId, BTreeSet<u64>>::new();
        for place in places.filter(|place| !self.records.contains_key(place)) {
            by_stream.entry(place.stream).or_default().insert(place.seq);
        }
        for (stream, seqs) in by_stream {
            let found = self.log.fetch(&stream.into(), &seqs)?;
            self.records.extend(found.into_iter().map(|record| (record.id, record)));
        }
        Ok(())
    }
}
