//! Holds a start from outlines to the fold of every record.

use rickbrain_events::engine::Engine;
use rickbrain_events::{Timestamp, binary};
use rickbrain_journal::{Log, StreamName};
use rickbrain_node::{Bookkeeping, FoldError, Host, catch_up};

/// A host's whole state before some time, as bytes.
#[derive(PartialEq, Eq)]
pub struct Restored(Vec<u8>);

impl Restored {
    /// With the number of ticks that were never read.
    pub fn in_outline<H: Host>(
        log: &Log,
        name: &StreamName,
        before: Timestamp,
    ) -> Result<(Self, u64), FoldError> {
        let (mut engine, mut books) = blank::<H>(name);
        let caught_up = catch_up(log, name, before, &mut engine, &mut books)?;
        Ok((Self::of(&engine, &books), caught_up.outlined.saturating_sub(caught_up.unfolded)))
    }

    /// Before each of these rising times.
    pub fn in_full<H: Host>(
        log: &Log,
        name: &StreamName,
        times: &[Timestamp],
    ) -> Result<Vec<Self>, FoldError> {
        let (mut engine, mut books) = blank::<H>(name);
        let (mut records, mut all) = (log.records(name, 1)?.peekable(), Vec::new());
        for &before in times {
            while let Some(record) =
                records.next_if(|it| !it.as_ref().is_ok_and(|it| it.at >= before))
            {
                let record = record?;
                engine.restore(&record)?;
                books.note(&record)?;
            }
            all.push(Self::of(&engine, &books));
        }
        Ok(all)
    }

    fn of<H: Host>(engine: &Engine<H>, books: &H::Bookkeeping) -> Self {
        let mut bytes = Vec::new();
        binary::append(engine, &mut bytes);
        binary::append(books, &mut bytes);
        Self(bytes)
    }
}

fn blank<H: Host>(name: &StreamName) -> (Engine<H>, H::Bookkeeping) {
    (Engine::new(name.id(), H::default()), H::Bookkeeping::default())
}
