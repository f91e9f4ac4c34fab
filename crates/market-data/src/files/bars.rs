//! Bar files: one timeframe, and one sound bar for each time.

use rickbrain_events::{Bar, Factor, Price, Symbol, Timeframe, Timestamp, Volume, Zone};

use crate::files::cells::{Cells, NEGATIVE_PRICE, is_missing};
use crate::files::error::{Fault, FileError};
use crate::files::layout::BarColumns;
use crate::files::market::ReadOptions;
use crate::files::market_file::MarketFile;
use crate::files::notes::Notes;
use crate::files::rivals::OneForEachTime;
use crate::files::sequence::{Part, Placed, Timed};
use crate::files::spreads::{self, Spreads};
use crate::files::stamped::{Ends, Stamped};
use crate::files::timeframe::{self, Phases};
use crate::files::whole_days;
use crate::source::Description;
use crate::spill::{Sorter, Spill, SpillError, Spool};
use crate::{Row, Source};

impl Timed for Bar {
    fn excludes(&self, other: &Self) -> bool {
        self != other
    }
}

/// Each file's rows, sorted. Those without prices are still among them, as they show the timeframe.
pub(crate) fn read(
    files: &mut [MarketFile],
    columns: &[BarColumns],
    symbol: Symbol,
    spill: &Spill,
    notes: &mut Notes,
) -> Result<(Vec<Part<Bar>>, Vec<Spreads>), FileError> {
    let (mut parts, mut all_spreads, mut count) = (Vec::new(), Vec::new(), 0);
    for (file, columns) in files.iter_mut().zip(columns) {
        let (mut gaps, mut spreads) = (0, Spreads::default());
        let rows = file.read(count, spill, |cells, time| {
            let bar = build(cells, columns, symbol, time, notes)?;
            gaps += u64::from(is_gap(&bar));
            spreads.add(bar.spread);
            Ok(bar)
        })?;
        file.tally.leave_out(gaps);
        file.check()?;
        let part = rows.sorted()?;
        count += part.len();
        parts.push(part);
        all_spreads.push(spreads);
    }
    Ok((parts, all_spreads))
}

/// With the last close. None if no bar is left.
pub(crate) fn join(
    (parts, spreads): (Vec<Part<Bar>>, Vec<Spreads>),
    files: &mut [MarketFile],
    columns: &[BarColumns],
    options: &ReadOptions,
    spill: &Spill,
    notes: &mut Notes,
) -> Result<Option<(Source, Price)>, FileError> {
    let timeframe = common_timeframe(files, &parts)?;
    let points = spreads::points(&parts, &spreads, columns, options.point, notes)?;
    let (mut sorter, mut phases) = (Sorter::new(spill), Phases::new(timeframe));
    for ((part, file), point) in parts.into_iter().zip(&*files).zip(points) {
        let mut starts = Starts::of(&part, file, timeframe, options.stamped)?;
        for row in part.into_rows() {
            let row = row?;
            let (time, spread) = (starts.next(row.value.time), row.value.spread);
            if !is_gap(&row.value) {
                let spread = point.map_or(spread, |point| point * Factor::from_raw(spread.raw()));
                phases.add(time);
                sorter
                    .push(Placed { value: Bar { timeframe, time, spread, ..row.value }, ..row })?;
            }
        }
    }
    let (grid, mut sound) = (phases.grid(), OneForEachTime::new(spill));
    for row in sorter.finish()?.into_rows() {
        let row = row?;
        if grid.has(row.value.time) {
            sound.push(row, files)?;
        } else {
            let cause = format!("{} is not the start of a bar of {timeframe}", row.value.time);
            files[row.file_index as usize].tally.reject(row.number, Fault::new(cause));
        }
    }
    let bars;
    (bars, notes.repeats_dropped) = sound.finish()?;
    Ok(source(whole_days::drop_from(bars, spill, notes)?, notes)?)
}

fn source(bars: Spool<Bar>, notes: &mut Notes) -> Result<Option<(Source, Price)>, SpillError> {
    let (mut description, mut last_end) = (Description::default(), None);
    for bar in bars.rows() {
        let bar = bar?;
        description.add(Row::Bar(bar));
        if let Some(end) = last_end.replace(bar.end()).filter(|&end| bar.time > end) {
            notes.add_gap(end, bar.time);
        }
    }
    Ok(description.finish().zip(bars.ends()).map(|((about, digest), (_, last))| {
        (Source::of_spool(about, digest, bars, Row::Bar), last.close)
    }))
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
    if columns.prices.iter().all(|&column| is_missing(cells.text(column))) {
        return Ok(gap);
    }
    let [open_column, high_column, _, close_column] = columns.prices;
    let [open, high, low, close] = read_prices(cells, columns.prices)?;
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

/// All four are looked at before a zero is held against the row, since a crash passes through zero.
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

/// How one file's times become its bars' starts.
enum Starts {
    AsStamped,
    OfDates(Zone),
    Before(Ends),
}

impl Starts {
    fn of(
        rows: &Part<Bar>,
        file: &MarketFile,
        timeframe: Timeframe,
        given: Option<Stamped>,
    ) -> Result<Self, SpillError> {
        let zone = file.clock.seen().unwrap_or(Zone::UTC);
        Ok(if given == Some(Stamped::Start) || !file.has_times_of_day {
            Self::AsStamped
        } else if timeframe >= Timeframe::D1 && file.layout.origin.dates_its_days() {
            Self::OfDates(zone)
        } else if given == Some(Stamped::End) || file.layout.stamps_the_end {
            Self::Before(Ends::of(rows, timeframe, zone)?)
        } else {
            Self::AsStamped
        })
    }

    /// Takes each of the file's times in turn.
    fn next(&mut self, time: Timestamp) -> Timestamp {
        match self {
            Self::AsStamped => time,
            Self::OfDates(zone) => zone.start_of(zone.date(time)),
            Self::Before(ends) => ends.next_start(time),
        }
    }
}

fn common_timeframe(files: &[MarketFile], parts: &[Part<Bar>]) -> Result<Timeframe, FileError> {
    let mut common: Option<(Timeframe, &MarketFile)> = None;
    for (file, rows) in files.iter().zip(parts) {
        let Some(spacing) = timeframe::spacing(rows)? else { continue };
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
