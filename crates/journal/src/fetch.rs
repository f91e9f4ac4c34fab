//! Single records by their numbers.

use std::collections::BTreeSet;

use rickbrain_events::Record;

use crate::{Error, Log, RecordReader, StreamName};

/// Reading on this far costs about as much as seeking.
const NEAR_RECORDS: u64 = 8_192;

impl Log {
    /// In order. Those that the stream lacks, or that were pruned, are left out.
    pub fn fetch(&self, stream: &StreamName, seqs: &BTreeSet<u64>) -> Result<Vec<Record>, Error> {
        let log = self.listed_once(std::slice::from_ref(stream))?;
        let mut found = Vec::new();
        // With the last record that it gave.
        let mut open: Option<(RecordReader, u64)> = None;
        for &seq in seqs {
            let near = open.take().filter(|&(_, at)| at < seq && seq - at <= NEAR_RECORDS);
            let (mut records, mut at) = match near {
                Some(near) => near,
                None => (log.records(stream, seq)?, seq.saturating_sub(1)),
            };
            while at < seq {
                records.take_ticks((seq - at - 1) as usize, drop)?;
                let Some(record) = records.next_record()? else { return Ok(found) };
                at = record.id.seq;
                found.extend((at == seq).then_some(record));
            }
            open = Some((records, at));
        }
        Ok(found)
    }
}
