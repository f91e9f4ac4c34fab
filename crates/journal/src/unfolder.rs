//! The records of stretches, for state that cannot do without them.

use std::ops::RangeInclusive;

use rickbrain_events::Record;

use crate::{Error, Log, RecordReader, StreamName};

/// Reading on this far costs about as much as seeking.
const NEAR_RECORDS: u64 = 4_096;

pub struct Unfolder {
    log: Log,
    stream: StreamName,
    /// With the last record that it gave.
    open: Option<(RecordReader, u64)>,
    records_given: u64,
}

impl Unfolder {
    pub fn new(log: &Log, stream: &StreamName) -> Result<Self, Error> {
        let log = log.listed_once(std::slice::from_ref(stream))?;
        Ok(Self { log, stream: stream.clone(), open: None, records_given: 0 })
    }

    /// It fails unless it can give them all.
    pub fn unfold<E: From<Error>>(
        &mut self,
        seqs: RangeInclusive<u64>,
        mut take: impl FnMut(&Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let first = *seqs.start();
        let near = self.open.take().filter(|&(_, at)| at < first && first - at <= NEAR_RECORDS);
        let mut records = match near {
            Some((records, _)) => records,
            None => self.log.records(&self.stream, first)?,
        };
        while let Some(record) = records.next_record()? {
            if seqs.contains(&record.id.seq) {
                take(&record)?;
                self.records_given += 1;
            }
            if record.id.seq == *seqs.end() {
                self.open = Some((records, record.id.seq));
                return Ok(());
            }
        }
        Err(Error::Vanished { path: self.log.storage().describe(&self.stream.to_string()) }.into())
    }

    pub fn records_given(&self) -> u64 {
        self.records_given
    }
}
