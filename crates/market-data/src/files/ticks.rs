//! Tick files. Every tick is kept, except the second copy where two files overlap.

use rickbrain_events::{Price, Span, Symbol, Tick};

use crate::digest::Description;
use crate::files::cells::NEGATIVE_PRICE;
use crate::files::error::{Fault, FileError};
use crate::files::layout::TickColumns;
use crate::files::market_file::{MarketFile, Tally};
use crate::files::notes::Notes;
use crate::files::overlap;
use crate::files::sequence::{Part, Placed, Timed};
use crate::spill::Spill;
use crate::{Row, Source};

/// A shorter pause cannot leave an M5 bar without ticks.
pub(crate) const GAP: Span = Span::minutes(5);
/// Stands for an empty cell until the rows are in order. No price can be this large.
const UNCHANGED: Price = Price::MAX;

impl Timed for Tick {}

/// Each file's rows, sorted.
pub(crate) fn read(
    files: &mut [MarketFile],
    columns: &[TickColumns],
    symbol: Symbol,
    spill: &Spill,
) -> Result<Vec<Part<Tick>>, FileError> {
    let (mut parts, mut count) = (Vec::new(), 0);
    for (file, columns) in files.iter_mut().zip(columns) {
        let mut are_plain = true;
        let rows = file.read(count, spill, |cells, time| {
            let side = |column| {
                let is_unchanged = columns.empty_is_unchanged && cells.text(column).is_empty();
                if is_unchanged { Ok(UNCHANGED) } else { cells.price(column) }
            };
            let (bid, ask) = (side(columns.bid)?, side(columns.ask)?);
            are_plain &= bid != UNCHANGED && ask != UNCHANGED && ask >= Price::ZERO;
            Ok(Tick { symbol, time, bid, ask })
        })?;
        let mut last = [UNCHANGED; 2];
        let amend = |row| match fill_unchanged(row, &mut last, &mut file.tally) {
            // Feeds write -1 on one side or both where they have no quote, which is no crash.
            Some(Placed { value: Tick { bid, ask, .. }, number, .. })
                if bid < ask && ask < Price::ZERO =>
            {
                Err(file.table.refuse(number, &Fault::of(&bid.to_string(), NEGATIVE_PRICE)))
            }
            filled => Ok(filled),
        };
        let part = if are_plain { rows.sorted()? } else { rows.sorted_after(amend)? };
        count += part.len();
        parts.push(part);
    }
    Ok(parts)
}

/// With the last bid. None if no tick is left.
pub(crate) fn join(
    parts: Vec<Part<Tick>>,
    files: &[MarketFile],
    spill: &Spill,
    notes: &mut Notes,
) -> Result<Option<(Source, Price)>, FileError> {
    let rows = match <[_; 1]>::try_from(parts) {
        Ok([only]) => only,
        Err(parts) => overlap::join(parts, files, spill, notes)?,
    };
    let (mut description, mut before) = (Description::default(), None);
    for row in rows.rows() {
        let tick = row?.value;
        description.add(Row::Tick(tick));
        notes.bad_quotes += u64::from(!tick.is_usable());
        if let Some(before) = before.replace(tick.time) {
            notes.repeats_kept += u64::from(before == tick.time);
            if tick.time - before > GAP {
                notes.add_gap(before, tick.time);
            }
        }
    }
    Ok(description.finish().zip(rows.ends()).map(|((about, digest), (_, last))| {
        (Source::of_spool(about, digest, rows, |row| Row::Tick(row.value)), last.value.bid)
    }))
}

/// `last` is the bid and the ask so far.
fn fill_unchanged(
    mut row: Placed<Tick>,
    last: &mut [Price; 2],
    tally: &mut Tally,
) -> Option<Placed<Tick>> {
    for (side, last) in [&mut row.value.bid, &mut row.value.ask].into_iter().zip(&mut *last) {
        if *side == UNCHANGED {
            *side = *last;
        }
        *last = *side;
    }
    if last.contains(&UNCHANGED) {
        let fault = Fault::new("an empty cell means unchanged, but no price comes before it");
        tally.reject(row.number, fault.in_field(if last[0] == UNCHANGED { "bid" } else { "ask" }));
        return None;
    }
    Some(row)
}
