//! Small streams for the tests, written as text: a letter is a commit, and `|` a seal.

use std::sync::Arc;

use rickbrain_events::{Role, StreamId};
use rickbrain_journal::{Commit, Log, MemoryStorage, SigningKey, WriterOptions};

use crate::nats::batch::Batch;

pub(crate) const STREAM: StreamId = StreamId::new(Role::Muscle, 7);

pub(crate) fn key() -> SigningKey {
    SigningKey::from_bytes(&[1; 32])
}

pub(crate) fn empty() -> Log {
    Log::new(Arc::new(MemoryStorage::new(1)))
}

pub(crate) fn written(history: &str) -> Log {
    let (log, options) = (empty(), WriterOptions { key: Some(key()), ..Default::default() });
    let mut writer = log.writer(&STREAM.into(), options).unwrap().0;
    for letter in history.bytes() {
        match letter {
            b'|' => drop(writer.close_segment().unwrap()),
            _ => drop(writer.append(&[Commit { records: 1, payload: &[letter] }]).unwrap()),
        }
    }
    log
}

/// What a relay would publish of the records after `seq`.
pub(crate) fn batches(log: &Log, seq: u64) -> Vec<Batch> {
    let mut reader = log.reader(&STREAM.into(), seq + 1).unwrap();
    let all = std::iter::repeat_with(|| Batch::read(STREAM, &mut reader, seq).unwrap());
    all.take_while(|batch| !batch.is_empty()).collect()
}
