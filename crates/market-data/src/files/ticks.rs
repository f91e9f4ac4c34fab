//! Tick files. Every tick is kept, except the second copy where two files overlap.

use std::collections::BTreeMap;

use rickbrain_events::{Price, Span, Symbol, Tick, Timestamp};

use crate::files::cells::NEGATIVE_PRICE;
use crate::files::error::{Fault, FileError};
use crate::files::layout::TickColumns;
use crate::files::market_file::{MarketFile, Tally};
use crate::files::notes::Notes;
use crate::files::sequence::{Placed, Timed, merge, sort_by_time};

/// A shorter pause cannot leave an M5 bar without ticks.
const GAP: Span = Span::minutes(5);
/// Fewer leaps of over 1% between files may be the market's own.
const LEAPS_MIN: usize = 5;
/// Stands for an empty cell until the rows are in order. No price can be this large.
const UNCHANGED: Price = Price::MAX;

impl Timed for Tick {
    fn time(&self) -> Timestamp {
        self.time
    }

    fn set_time(&mut self, time: Timestamp) {
        self.time = time;
    }
}

/// Each file's rows, sorted.
pub(crate) fn read(
    files: &mut [MarketFile],
    columns: &[TickColumns],
    symbol: Symbol,
) -> Result<Vec<Vec<Placed<Tick>>>, FileError> {
    let (mut parts, mut count) = (Vec::new(), 0);
    for (file, columns) in files.iter_mut().zip(columns) {
        let mut rows = file.read(count, |cells, time| {
            let side = |column| {
                let is_unchanged = columns.empty_is_unchanged && cells.text(column).is_empty();
                if is_unchanged { Ok(UNCHANGED) } else { cells.price(column) }
            };
            Ok(Tick { symbol, time, bid: side(columns.bid)?, ask: side(columns.ask)? })
        })?;
        fill_unchanged(&mut rows, &mut file.tally);
        // Feeds write -1 on one side or both where they have no quote, which is no crash.
        let is_negative = |tick: Tick| tick.bid < tick.ask && tick.ask < Price::ZERO;
        if let Some(row) = rows.iter().find(|row| is_negative(row.value)) {
            let fault = Fault::of(&row.value.bid.to_string(), NEGATIVE_PRICE);
            return Err(file.table.refuse(row.number, &fault));
        }
        sort_by_time(&mut rows);
        count += rows.len();
        parts.push(rows);
    }
    Ok(parts)
}

pub(crate) fn join(
    mut parts: Vec<Vec<Placed<Tick>>>,
    files: &[MarketFile],
    notes: &mut Notes,
) -> Result<Vec<Tick>, FileError> {
    // Within a millisecond the earlier file's ticks come first, however the files were named.
    let key = |row: &Placed<Tick>| (row.value.time, row.value.bid, row.value.ask);
    let start = |part: &[Placed<Tick>]| part.first().map(|row| row.value.time);
    let end = |part: &[Placed<Tick>]| part.last().map(|row| row.value.time);
    parts.sort_by(|one, other| {
        let by_period = (start(one), end(one)).cmp(&(start(other), end(other)));
        by_period.then_with(|| one.iter().map(key).cmp(other.iter().map(key)))
    });
    let mut rows = merge(parts);
    if files.len() > 1 {
        let count = rows.len();
        drop_overlap(&mut rows);
        notes.repeats_dropped = (count - rows.len()) as u64;
        check_one_market(&rows, files)?;
    }
    let ticks: Vec<Tick> = rows.into_iter().map(|row| row.value).collect();
    notes.bad_quotes = ticks.iter().filter(|tick| !tick.is_usable()).count() as u64;
    for pair in ticks.windows(2) {
        notes.repeats_kept += u64::from(pair[0].time == pair[1].time);
        if pair[1].time - pair[0].time > GAP {
            notes.add_gap(pair[0].time, pair[1].time);
        }
    }
    Ok(ticks)
}

/// Ticks of two symbols would merge without a clash, but the price would leap from file to file.
fn check_one_market(rows: &[Placed<Tick>], files: &[MarketFile]) -> Result<(), FileError> {
    let (mut changes, mut leaps) = (0, 0);
    let mut leap = None;
    for (before, row) in rows.iter().zip(rows.iter().skip(1)) {
        let (one, next) = (before.value, row.value);
        if before.file_index == row.file_index || next.time - one.time > GAP {
            continue;
        }
        changes += 1;
        if one.is_usable()
            && next.is_usable()
            && (next.bid - one.bid).abs().raw() > one.bid.raw() / 100
        {
            leaps += 1;
            leap.get_or_insert((before, row));
        }
    }
    let Some((before, row)) = leap.filter(|_| leaps >= LEAPS_MIN && leaps * 2 > changes) else {
        return Ok(());
    };
    let (other, bid) = (files[before.file_index as usize].table.path.display(), before.value.bid);
    let complaint =
        format!("is far from the {bid} that {other} has then; take one symbol at a time");
    let fault = Fault::of(&row.value.bid.to_string(), complaint);
    Err(files[row.file_index as usize].table.refuse(row.number, &fault))
}

fn fill_unchanged(rows: &mut Vec<Placed<Tick>>, tally: &mut Tally) {
    let mut last = [UNCHANGED; 2];
    rows.retain_mut(|row| {
        for (side, last) in [&mut row.value.bid, &mut row.value.ask].into_iter().zip(&mut last) {
            if *side == UNCHANGED {
                *side = *last;
            }
            *last = *side;
        }
        let is_known = !last.contains(&UNCHANGED);
        if !is_known {
            let fault = Fault::new("an empty cell means unchanged, but no price comes before it");
            tally.reject(
                row.number,
                fault.in_field(if last[0] == UNCHANGED { "bid" } else { "ask" }),
            );
        }
        is_known
    });
}

/// Keeps as many of each tick as the file with the most of them has, so real repeats survive.
fn drop_overlap(rows: &mut Vec<Placed<Tick>>) {
    #[derive(Default)]
    struct Copies {
        kept: u32,
        file_index: u32,
        in_file: u32,
    }
    let (mut now, mut quotes) = (Timestamp::EPOCH, BTreeMap::<_, Copies>::new());
    rows.retain(|&Placed { value: tick, file_index, .. }| {
        if std::mem::replace(&mut now, tick.time) != tick.time {
            quotes.clear();
        }
        let copies = quotes.entry((tick.bid, tick.ask)).or_default();
        let in_file = if copies.file_index == file_index { copies.in_file + 1 } else { 1 };
        let is_new = in_file > copies.kept;
        *copies = Copies { kept: copies.kept.max(in_file), file_index, in_file };
        is_new
    });
}
