//! Several tick files as one. Where they overlap, one copy is kept, and they must be of one market.

use std::collections::BTreeMap;

use rickbrain_events::{Price, Tick};

use crate::files::error::{Fault, FileError};
use crate::files::limits::QUOTES_AT_ONCE_MAX;
use crate::files::market_file::MarketFile;
use crate::files::notes::Notes;
use crate::files::sequence::{Part, Placed};
use crate::files::ticks::GAP;
use crate::spill::{Packed, Spill, SpillError, Spooler, merge};

/// Fewer leaps of over 1% between files may be the market's own.
const LEAPS_MIN: u64 = 5;

/// Takes each file's rows, sorted.
pub(crate) fn join(
    mut parts: Vec<Part<Tick>>,
    files: &[MarketFile],
    spill: &Spill,
    notes: &mut Notes,
) -> Result<Part<Tick>, FileError> {
    put_in_order(&mut parts)?;
    let (mut kept, mut instant, mut leaps) =
        (Spooler::<Placed<Tick>>::new(spill), Instant::default(), Leaps::default());
    for row in merge(parts, spill)? {
        let row = row?;
        if !instant.is_new(&row, kept.last()) {
            notes.repeats_dropped += 1;
            continue;
        }
        if instant.quotes.len() > QUOTES_AT_ONCE_MAX {
            let cause = format!(
                "the files have more than {QUOTES_AT_ONCE_MAX} different quotes at {}; export them \
                 with their times",
                row.time()
            );
            return Err(files[row.file_index as usize]
                .table
                .refuse(row.number, &Fault::new(cause)));
        }
        if let Some(before) = kept.last() {
            leaps.add(before, &row);
        }
        kept.push(row)?;
    }
    leaps.check(files)?;
    Ok(kept.finish()?)
}

/// Within a millisecond the earlier file's ticks come first, however the files were named.
fn put_in_order(parts: &mut [Part<Tick>]) -> Result<(), SpillError> {
    let period = |part: &Part<Tick>| part.ends().map(|(first, last)| (first.time(), last.time()));
    parts.sort_by_key(period);
    // By insertion, because the library's sort has no way for a comparison to fail.
    for alike in parts.chunk_by_mut(|one, next| period(one) == period(next)) {
        for index in 1..alike.len() {
            let (mut low, mut high) = (0, index);
            while low < high {
                let middle = low.midpoint(high);
                match precedes(&alike[index], &alike[middle])? {
                    true => high = middle,
                    false => low = middle + 1,
                }
            }
            alike[low..=index].rotate_right(1);
        }
    }
    Ok(())
}

/// As words in a dictionary do.
fn precedes(one: &Part<Tick>, other: &Part<Tick>) -> Result<bool, SpillError> {
    let key = |Placed { value: tick, .. }: Placed<Tick>| (tick.time, tick.bid, tick.ask);
    for (ours, theirs) in one.rows().zip(other.rows()) {
        let (ours, theirs) = (key(ours?), key(theirs?));
        if ours != theirs {
            return Ok(ours < theirs);
        }
    }
    Ok(one.len() < other.len())
}

/// The quotes of one millisecond. As many of each are kept as the file with the most of them has,
/// so real repeats survive.
#[derive(Default)]
struct Instant {
    /// Empty while there has been only one row, as there mostly is.
    quotes: BTreeMap<(Price, Price), Copies>,
}

#[derive(Default)]
struct Copies {
    kept: u32,
    file_index: u32,
    in_file: u32,
}

impl Instant {
    fn is_new(&mut self, row: &Placed<Tick>, last_kept: Option<&Placed<Tick>>) -> bool {
        let Some(last) = last_kept.filter(|last| last.time() == row.time()) else {
            if !self.quotes.is_empty() {
                self.quotes.clear();
            }
            return true;
        };
        if self.quotes.is_empty() {
            self.count(last);
        }
        self.count(row)
    }

    fn count(&mut self, &Placed { value: tick, file_index, .. }: &Placed<Tick>) -> bool {
        let copies = self.quotes.entry((tick.bid, tick.ask)).or_default();
        let in_file = if copies.file_index == file_index { copies.in_file + 1 } else { 1 };
        let is_new = in_file > copies.kept;
        *copies = Copies { kept: copies.kept.max(in_file), file_index, in_file };
        is_new
    }
}

/// Ticks of two symbols would merge without a clash, but the price would leap from file to file.
#[derive(Default)]
struct Leaps {
    changes_of_file: u64,
    count: u64,
    first: Option<(Placed<Tick>, Placed<Tick>)>,
}

impl Leaps {
    fn add(&mut self, before: &Placed<Tick>, row: &Placed<Tick>) {
        let (one, next) = (before.value, row.value);
        if before.file_index == row.file_index || next.time - one.time > GAP {
            return;
        }
        self.changes_of_file += 1;
        if one.is_usable()
            && next.is_usable()
            && (next.bid - one.bid).abs().raw() > one.bid.raw() / 100
        {
            self.count += 1;
            self.first.get_or_insert((*before, *row));
        }
    }

    fn check(self, files: &[MarketFile]) -> Result<(), FileError> {
        let are_usual = self.count >= LEAPS_MIN && self.count * 2 > self.changes_of_file;
        let Some((before, row)) = self.first.filter(|_| are_usual) else { return Ok(()) };
        let table = |row: &Placed<Tick>| &files[row.file_index as usize].table;
        let (other, bid) = (table(&before).path.display(), before.value.bid);
        let complaint =
            format!("is far from the {bid} that {other} has then; take one symbol at a time");
        Err(table(&row).refuse(row.number, &Fault::of(&row.value.bid.to_string(), complaint)))
    }
}
