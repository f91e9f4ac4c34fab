//! Small logs for the tests.

use std::ops::Range;
use std::sync::Arc;

use rickbrain_events::{BrokerLost, Event, Record, RecordId, Role, Span, StreamId, Timestamp};
use rickbrain_journal::{Log, MemoryStorage, RecordWriter, SigningKey, WriterOptions};

pub(crate) const STREAM: StreamId = StreamId::new(Role::Muscle, 7);

pub(crate) fn hour(count: u32) -> Timestamp {
    Timestamp::EPOCH + Span::hours(count)
}

pub(crate) fn key(seed: u8) -> SigningKey {
    SigningKey::from_bytes(&[seed; 32])
}

pub(crate) fn empty() -> Log {
    Log::new(Arc::new(MemoryStorage::new(1)))
}

/// A commit each hour, and a seal at each midnight. The writer is still open, as a host's is.
pub(crate) fn write(
    log: &Log,
    key: Option<SigningKey>,
    hours: Range<u32>,
    text: &str,
) -> RecordWriter {
    let options = WriterOptions { key, ..WriterOptions::default() };
    let mut writer = RecordWriter::new(log.writer(&STREAM.into(), options).unwrap().0);
    for count in hours {
        if count % 24 == 0 {
            writer.close_segment().unwrap();
        }
        let id = RecordId { stream: STREAM, seq: writer.head().seq + 1 };
        let event = Event::BrokerLost(BrokerLost { reason: text.to_owned() });
        writer.push(&[Record::root(id, hour(count), event)]);
        writer.commit().unwrap();
    }
    writer
}
