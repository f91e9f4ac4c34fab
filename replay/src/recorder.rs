//! Writes a backtest's streams. They are unsigned, and are synced in large batches.

use rickbrain_events::{Record, StreamId};
use rickbrain_journal::{Log, RecordWriter, WriterOptions};

use crate::Error;

pub struct Recorder {
    log: Log,
    writers: Vec<(StreamId, RecordWriter)>,
}

impl Recorder {
    pub fn new(log: Log) -> Self {
        Self { log, writers: Vec::new() }
    }

    pub fn write(&mut self, step: &[Record]) -> Result<(), Error> {
        let Some(stream) = step.first().map(|record| record.id.stream) else { return Ok(()) };
        if let Some((_, writer)) = self.writers.iter_mut().find(|(id, _)| *id == stream) {
            return Ok(writer.push_batched(step)?);
        }
        let (writer, _) = self.log.writer(&stream.into(), WriterOptions::default())?;
        if writer.head().seq > 0 {
            return Err(rickbrain_journal::Error::StreamExists(stream.into()).into());
        }
        self.writers.push((stream, RecordWriter::new(writer)));
        self.write(step)
    }

    pub fn finish(self) -> Result<(), Error> {
        Ok(self.writers.into_iter().try_for_each(|(_, writer)| writer.finish().map(drop))?)
    }
}
