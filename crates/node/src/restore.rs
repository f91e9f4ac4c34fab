//! A stream's state from its records. It only evolves, so it cannot repeat an order.

use rickbrain_events::engine::Engine;
use rickbrain_events::{Part, Record, Timestamp, UnreadableConfig};
use rickbrain_journal::{Log, StreamName};

use crate::marks::Marks;
use crate::snapshot::{self, Build};
use crate::{Bookkeeping, Error, FoldError, Host, Skimmer};

/// At the stream's end.
pub fn fold<H: Host>(log: &Log, name: &StreamName, build: Build) -> Result<Engine<H>, Error> {
    Ok(restore::<H>(log, name, build)?.0)
}

/// With the last record that the snapshot which it started from had seen.
type Restored<H> = (Engine<H>, Marks<<H as Host>::Bookkeeping>, u64);

pub(crate) fn restore<H: Host>(
    log: &Log,
    name: &StreamName,
    build: Build,
) -> Result<Restored<H>, Error> {
    let fresh = || (Engine::new(name.id(), H::default()), Marks::default());
    let (mut engine, mut marks) =
        snapshot::load_with_bookkeeping(log, name, build).unwrap_or_else(fresh);
    let snapshot_seq = engine.last().seq;
    catch_up(log, name, Timestamp::NEVER, &mut engine, &mut marks)?;
    Ok((engine, marks, snapshot_seq))
}

/// Counts of records.
pub struct CaughtUp {
    pub records: u64,
    /// Those that came in stretches, and those of them that had to be read after all.
    pub outlined: u64,
    pub unfolded: u64,
}

/// Brings both to the state that folding each record before `before` gives. Ticks are read only where
/// one of them needs more than their outline.
pub fn catch_up<H: Host>(
    log: &Log,
    name: &StreamName,
    before: Timestamp,
    engine: &mut Engine<H>,
    bookkeeping: &mut impl Bookkeeping,
) -> Result<CaughtUp, FoldError> {
    let mut parts = log.parts(name, engine.last().seq + 1, before)?.on_all_cores();
    let (mut skimmer, mut singles, mut outlined) = (Skimmer::new(log, name)?, 0, 0);
    while let Some(part) = parts.next_part()?.filter(|part| part.until() < before) {
        match &part {
            Part::Record(record) => {
                skimmer.prepare(engine, record)?;
                take(record, engine, bookkeeping)?;
                singles += 1;
            }
            Part::Stretch(stretch) => {
                if bookkeeping.can_skim(stretch) && skimmer.skim(engine, stretch)? {
                    stretch.closes.iter().try_for_each(|close| bookkeeping.note(close))?;
                    bookkeeping.skim(stretch);
                } else {
                    skimmer.unfold(stretch, |record| take(record, engine, bookkeeping))?;
                }
                outlined += stretch.records();
            }
        }
    }
    skimmer.settle(engine)?;
    Ok(CaughtUp { records: singles + outlined, outlined, unfolded: skimmer.unfolded() })
}

#[inline]
fn take<H: Host>(
    record: &Record,
    engine: &mut Engine<H>,
    bookkeeping: &mut impl Bookkeeping,
) -> Result<(), UnreadableConfig> {
    engine.restore(record)?;
    bookkeeping.note(record)
}
