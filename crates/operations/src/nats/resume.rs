//! Where a relay goes on. It keeps no state of its own: what was published says it all.

use rickbrain_events::StreamId;
use rickbrain_journal::{Head, Log};

use crate::nats::Result;
use crate::nats::batch::Batch;

#[derive(Debug, PartialEq)]
pub(crate) enum Resume {
    /// Seals up to `sealed_seq` have been published.
    After { head: Head, sealed_seq: u64 },
    /// This log holds nothing new: it is an old copy, or another relay is quicker.
    Behind,
    /// The host has left the published history. Both histories share this head.
    Fork(Head),
}

/// `first_from` gives the subject's first message from a number on: its own number, and its batch
/// if it is sound. `last_seq` is the number of the last one.
pub(crate) fn resume(
    log: &Log,
    stream: StreamId,
    last_seq: u64,
    first_from: impl Fn(u64) -> Result<Option<(u64, Option<Batch>)>>,
) -> Result<Resume> {
    let own = log.head(&stream.into())?;
    let holds = |head: Head| match log.head_at(&stream.into(), head.seq) {
        // What was pruned is long settled.
        Err(rickbrain_journal::Error::Pruned { .. }) => Ok(true),
        found => found.map(|found| head.seq <= own.seq && found == Some(head)),
    };
    // Bisects for the last batch that starts on this log's chain. It is nearly always the last one.
    let (mut low, mut high, mut probe, mut shared) = (1, last_seq, last_seq, None);
    while low <= high {
        match first_from(probe)? {
            Some((seq, Some(batch))) if seq <= high && holds(batch.after)? => {
                (low, shared) = (seq + 1, Some(batch));
            }
            _ => high = probe - 1,
        }
        probe = low.midpoint(high);
    }
    Ok(match shared {
        None => Resume::After { head: Head::genesis(stream), sealed_seq: 0 },
        Some(batch) if holds(batch.head)? => {
            let sealed_seq = batch.seal().map_or(0, |seal| seal.head().seq);
            Resume::After { head: batch.head, sealed_seq }
        }
        Some(batch) if batch.heads().any(|head| head == own) => Resume::Behind,
        Some(batch) => Resume::Fork(batch.after),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nats::samples::{STREAM, batches, written};

    #[test]
    fn a_log_is_ahead_of_what_was_published_or_behind_it_or_forked() {
        let source = written("ab|cd|ef|gh|");
        let published = batches(&source, 0);
        let head = |seq| source.head_at(&STREAM.into(), seq).unwrap().unwrap();
        // Other subjects' messages lie between: these are the numbers 3, 6, 9 and 12.
        let first_from = |seq: u64| {
            let place = seq.div_ceil(3);
            Ok(Some((place * 3, published.get(place as usize - 1).cloned())))
        };
        let after = |seq| Resume::After { head: head(seq), sealed_seq: seq };
        let cases = [
            ("abcdefghij", 12, after(8)),
            ("abcdefghij", 0, after(0)),
            // The message at 15 is no batch.
            ("abcdefghij", 15, after(8)),
            ("", 12, Resume::Behind),
            ("abc", 12, Resume::Behind),
            ("abcd", 12, Resume::Behind),
            ("abcX", 12, Resume::Fork(head(2))),
            ("abcdXYZXYZ", 12, Resume::Fork(head(4))),
            ("X", 12, Resume::Fork(head(0))),
        ];
        for (history, last_seq, wanted) in cases {
            let found = resume(&written(history), STREAM, last_seq, first_from).unwrap();
            assert_eq!(found, wanted, "{history}");
        }
    }
}
