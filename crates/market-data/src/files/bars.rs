//! Bar files: one timeframe, and one sound bar for each time.

use rickbrain_events::{Bar, Factor, Price, Span, Symbol, Timeframe, Timestamp, Volume, Zone};

use crate::digest::Description;
use crate::files::cells::{Cells, NEGATIVE_PRICE, is_missing};
use crate::files::error::{Fault, FileError};
use crate::files::layout::BarColumns;
use crate::files::market::ReadOptions;
use crate::files::market_file::MarketFile;
use crate::files::notes::Notes;
use crate::files::rivals::OneForEachTime;
use crate::files::sequence::{Part, Timed};
use crate::files::spreads::{self, Spreads};
use crate::files::stamped::{Ends, Stamped};
use crate::files::timeframe::{self, Grid, Steps};
use crate::files::whole_days::{Runs, Search};
use crate::spill::{Packed, Sorter, Spill, SpillError, Spool, Spooler, merge};
use crate::{Row, Source};

impl Timed for Bar {
    fn excludes(&self, other: &Self) -> bool {
        self != other
    }
}

/// Each list has an entry for each file.
#[derive(Default)]
pub(crate) struct BarFiles {
    /// Sorted. Rows without prices are still among them, as they show the timeframe.
    pub(crate) parts: Vec<Part<Bar>>,
    spacings: Vec<Option<Span>>,
    spreads: Vec<Spreads>,
}

pub(crate) fn read(
    files: &mut [MarketFile],
    columns: &[BarColumns],
    symbol: Symbol,
    spill: &Spill,
    notes: &mut Notes,
) -> Result<BarFiles, FileError> {
    let (mut read, mut count) = (BarFiles::default(), 0);
    for (file, columns) in files.iter_mut().zip(columns) {
        let (mut gaps, mut spreads, mut steps) = (0, Spreads::default(), Steps::default());
        let rows = file.read(count, spill, |cells, time| {
            let bar = build(cells, columns, symbol, time, notes)?;
            gaps += u64::from(is_gap(&bar));
            spreads.add(bar.spread);
            steps.add(time);
            Ok(bar)
        })?;
        file.tally.leave_out(gaps);
        file.check()?;
        let (came_sorted, part) = (rows.came_sorted(), rows.sorted()?);
        count += part.len();
        read.spacings.push(if came_sorted { steps } else { Steps::of(&part)? }.usual());
        read.spreads.push(spreads);
        read.parts.push(part);
    }
    Ok(read)
}

/// With the last close. None if no bar is left.
pub(crate) fn join(
    BarFiles { parts, spacings, spreads }: BarFiles,
    files: &mut [MarketFile],
    columns: &[BarColumns],
    options: &ReadOptions,
    spill: &Spill,
    notes: &mut Notes,
) -> Result<Option<(Source, Price)>, FileError> {
    let timeframe = common_timeframe(files, &spacings)?;
    let points = spreads::points(&parts, &spreads, columns, options.point, notes)?;
    let at_starts = |(part, file)| stamp_at_start(part, file, timeframe, options.stamped, spill);
    let parts = parts.into_iter().zip(&*files).map(at_starts).collect::<Result<Vec<_>, _>>()?;
    let grid = Grid::of(&parts, timeframe, |bar| (!is_gap(bar)).then_some(bar.time))?;
    let (mut kept, mut summary, mut daily) =
        (Spooler::new(spill), Summary::default(), Search::default());
    let mut sound = OneForEachTime::new(spill, |bar: &Bar| {
        summary.add(bar);
        daily.add(bar);
        kept.push(*bar)
    });
    merge(parts, spill)?.visit(|mut row| {
        if is_gap(&row.value) {
            return Ok(());
        }
        row.value.timeframe = timeframe;
        if let Some(point) = points[row.file_index as usize] {
            row.value.spread = point * Factor::from_raw(row.value.spread.raw());
        }
        if grid.has(row.value.time) {
            sound.push(row, files)?;
        } else {
            let cause = format!("{} is not the start of a bar of {timeframe}", row.value.time);
            files[row.file_index as usize].tally.reject(row.number, Fault::new(cause));
        }
        Ok(())
    })?;
    notes.repeats_dropped = sound.finish()?;
    Ok(source(kept.finish()?, summary, &daily.finish(), spill, notes)?)
}

fn source(
    mut bars: Spool<Bar>,
    mut summary: Summary,
    daily: &Runs,
    spill: &Spill,
    notes: &mut Notes,
) -> Result<Option<(Source, Price)>, SpillError> {
    if !daily.is_empty() {
        summary = Summary::default();
        bars = daily.drop_from(bars, spill, notes, |bar| summary.add(bar))?;
    }
    (notes.gaps, notes.longest_gap) = (summary.notes.gaps, summary.notes.longest_gap);
    Ok(summary.description.finish().zip(bars.ends()).map(|((about, digest), (_, last))| {
        (Source::of_spool(about, digest, bars, Row::Bar), last.close)
    }))
}

#[derive(Default)]
struct Summary {
    description: Description,
    /// Of gaps alone.
    notes: Notes,
    last_end: Option<Timestamp>,
}

impl Summary {
    fn add(&mut self, bar: &Bar) {
        self.description.add(Row::Bar(*bar));
        if let Some(end) = self.last_end.replace(bar.end()).filter(|&end| bar.time > end) {
            self.notes.add_gap(end, bar.time);
        }
    }
}

/// The timeframe and the spread's unit are put right once all rows are known.
fn build(
    cells: &Cells,
    columns: &BarColumns,
    symbol: Symbol,
    time: Timestamp,
    notes: &mut Notes,
) -> Result<Bar, Fault> {
    let [open, high, low, close, spread] = [Price::ZERO; 5];
    let (timeframe, volume) = (Timeframe::M1, Volume::ZERO);
    let gap = Bar { symbol, timeframe, time, open, high, low, close, volume, spread };
    notes.dividends += u64::from(columns.dividends.is_some_and(|column| cells.is_nonzero(column)));
    let [open_column, high_column, _, close_column] = columns.prices;
    let [open, high, low, close] = match usual_prices(cells, columns.prices) {
        Some(prices) => prices,
        None if columns.prices.iter().all(|&column| is_missing(cells.text(column))) => {
            return Ok(gap);
        }
        None => read_prices(cells, columns.prices)?,
    };
    if high < low {
        return Err(cells.fault(high_column, format_args!("is below the low of {low}")));
    }
    for (price, column) in [(open, open_column), (close, close_column)] {
        if !(low..=high).contains(&price) {
            return Err(
                cells.fault(column, format_args!("is outside the bar's range, {low} to {high}"))
            );
        }
    }
    let spread = Price::from_raw(columns.spread.map_or(Ok(0), |column| cells.amount(column))?);
    let mut volume = Some(Volume::ZERO);
    for column in [columns.volume, columns.down_volume].into_iter().flatten() {
        let parts = volume.zip(cells.volume(column)?);
        volume =
            parts.and_then(|(sum, part)| sum.raw().checked_add(part.raw())).map(Volume::from_raw);
    }
    // Vendors' files have garbled volumes beside sound prices, and a bar can do without one.
    notes.volumes_dropped += u64::from(volume.is_none());
    Ok(Bar { open, high, low, close, volume: volume.unwrap_or(Volume::ZERO), spread, ..gap })
}

#[inline(always)]
fn usual_prices(cells: &Cells, columns: [usize; 4]) -> Option<[Price; 4]> {
    let mut prices = [Price::ZERO; 4];
    for (price, column) in prices.iter_mut().zip(columns) {
        *price = cells.usual_price(column).filter(|price| price.is_positive())?;
    }
    Some(prices)
}

/// All four are looked at before a zero is held against the row, since a crash passes through zero.
#[inline(never)]
fn read_prices(cells: &Cells, columns: [usize; 4]) -> Result<[Price; 4], Fault> {
    let mut prices = [Price::ZERO; 4];
    for (price, column) in prices.iter_mut().zip(columns) {
        *price = cells.price(column)?;
        if *price < Price::ZERO {
            return Err(cells.fault(column, NEGATIVE_PRICE).spoiling_file());
        }
    }
    match prices.iter().zip(columns).find(|(price, _)| !price.is_positive()) {
        Some((_, column)) => Err(cells.fault(column, "is not above zero")),
        None => Ok(prices),
    }
}

/// A time at which nothing traded.
fn is_gap(bar: &Bar) -> bool {
    bar.high == Price::ZERO
}

fn stamp_at_start(
    rows: Part<Bar>,
    file: &MarketFile,
    timeframe: Timeframe,
    given: Option<Stamped>,
    spill: &Spill,
) -> Result<Part<Bar>, SpillError> {
    if given == Some(Stamped::Start) || !file.has_times_of_day {
        return Ok(rows);
    }
    let zone = file.clock.seen().unwrap_or(Zone::UTC);
    if timeframe >= Timeframe::D1 && file.layout.origin.dates_its_days() {
        moved(rows, spill, |time| zone.start_of(zone.date(time)))
    } else if given == Some(Stamped::End) || file.layout.stamps_the_end {
        let mut ends = Ends::of(&rows, timeframe, zone)?;
        moved(rows, spill, |time| ends.next_start(time))
    } else {
        Ok(rows)
    }
}

fn moved(
    rows: Part<Bar>,
    spill: &Spill,
    mut new_time: impl FnMut(Timestamp) -> Timestamp,
) -> Result<Part<Bar>, SpillError> {
    let mut sorter = Sorter::new(spill);
    for row in rows.into_rows() {
        let row = row?;
        sorter.push(row.at(new_time(row.time())))?;
    }
    sorter.finish()
}

fn common_timeframe(
    files: &[MarketFile],
    spacings: &[Option<Span>],
) -> Result<Timeframe, FileError> {
    let mut common: Option<(Timeframe, &MarketFile)> = None;
    for (file, &spacing) in files.iter().zip(spacings) {
        let Some(spacing) = spacing else { continue };
        let refuse = |cause: String| FileError::new(file.table.path, cause);
        let timeframe = timeframe::of_spacing(spacing).ok_or_else(|| {
            refuse(format!("most bars are {spacing} apart, which is no timeframe; export M1 or M5"))
        })?;
        let (other_timeframe, other) = *common.get_or_insert((timeframe, file));
        if timeframe != other_timeframe {
            let other = other.table.path.display();
            return Err(refuse(format!(
                "its bars are {timeframe}, but those of {other} are {other_timeframe}; take one timeframe at a time"
            )));
        }
    }
    let cause = "all bars have the same time, so their timeframe is unknown; export at least two";
    common.map(|(timeframe, _)| timeframe).ok_or_else(|| {
        files
            .first()
            .map_or_else(FileError::no_files, |file| FileError::new(file.table.path, cause))
    })
}
