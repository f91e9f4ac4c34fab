//! Storing a source as a stream of its own.

use rickbrain_events::{Event, Record, RecordId, Role, StreamId};
use rickbrain_journal::{Error, Installed, Log, RecordWriter, WriterOptions};

use crate::{Row, Source};

/// The stream is named by the rows' digest and appears whole or not at all, so importing the same
/// rows again adds nothing.
pub fn import(source: Source, log: &Log) -> Result<(StreamId, Installed), Error> {
    let stream = StreamId::new(Role::Import, source.digest);
    let mut writer = RecordWriter::new(log.staged_writer(stream, WriterOptions::default())?);
    let (first, rows) = (source.about.first, source.rows()?);
    writer.push(&[Record::root(RecordId { stream, seq: 1 }, first, Event::Imported(source.about))]);
    for (seq, row) in (2..).zip(rows) {
        let (at, event) = match row? {
            Row::Tick(tick) => (tick.time, Event::Tick(tick)),
            Row::Bar(bar) => (bar.end(), Event::Bar(bar)),
        };
        writer.push_batched(&[Record::root(RecordId { stream, seq }, at, event)])?;
    }
    Ok((stream, writer.finish()?.install()?))
}
