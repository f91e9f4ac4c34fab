//! Bar files: one timeframe, and one sound bar for each time.

use rickbrain_events::{Bar, Factor, Price, Symbol, Timeframe, Timestamp, Volume, Zone};

use crate::files::cells::{Cells, NEGATIVE_PRICE, is_missing};
use crate::files::error::{Fault, FileError};
use crate::files::layout::BarColumns;
use crate::files::market::ReadOptions;
use crate::files::market_file::MarketFile;
use crate::files::notes::Notes;
use crate::files::sequence::{Placed, Timed, merge, sort_by_time};
use crate::files::stamped::{Stamped, move_to_starts};
use crate::files::timeframe::{self, Grid};
use crate::files::whole_days;

const ONE: Price = Price::new(1, 0);

impl Timed for Bar {
    fn time(&self) -> Timestamp {
        self.time
    }

    fn set_time(&mut self, time: Timestamp) {
        self.time = time;
    }

    fn excludes(&self, other: &Self) -> bool {
        self != other
    }
}

/// Each file's rows, sorted. Those without prices are still among them, as they show the timeframe.
pub(crate) fn read(
    files: &mut [MarketFile],
    columns: &[BarColumns],
    symbol: Symbol,
    notes: &mut Notes,
) -> Result<Vec<Vec<Placed<Bar>>>, FileError> {
    let (mut parts, mut count) = (Vec::new(), 0);
    for (file, columns) in files.iter_mut().zip(columns) {
        let mut rows =
            file.read(count, |cells, time| build(cells, columns, symbol, time, notes))?;
        file.tally.leave_out(rows.iter().filter(|row| is_gap(&row.value)).count());
        file.check()?;
        sort_by_time(&mut rows);
        count += rows.len();
        parts.push(rows);
    }
    Ok(parts)
}

pub(crate) fn join(
    mut parts: Vec<Vec<Placed<Bar>>>,
    files: &mut [MarketFile],
    columns: &[BarColumns],
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Vec<Bar>, FileError> {
    let timeframe = common_timeframe(files, &parts)?;
    for (rows, file) in parts.iter_mut().zip(&*files) {
        stamp_at_start(rows, file, timeframe, options.stamped);
        rows.retain(|row| !is_gap(&row.value));
    }
    price_spreads(&mut parts, columns, options.point, notes);
    let mut rows = merge(parts);
    let grid = Grid::of(rows.iter().map(|row| row.value.time), timeframe);
    rows.retain(|row| {
        let is_on_grid = grid.has(row.value.time);
        if !is_on_grid {
            let cause = format!("{} is not the start of a bar of {timeframe}", row.value.time);
            files[row.file_index as usize].tally.reject(row.number, Fault::new(cause));
        }
        is_on_grid
    });
    keep_one_for_each_time(&mut rows, files, notes);
    let mut bars: Vec<Bar> = rows.into_iter().map(|row| Bar { timeframe, ..row.value }).collect();
    let daily = whole_days::drop_from(&mut bars);
    (notes.daily_bars_dropped, notes.first_daily_bar) =
        (daily.len() as u64, daily.first().copied());
    for pair in bars.windows(2).filter(|pair| pair[1].time > pair[0].end()) {
        notes.add_gap(pair[0].end(), pair[1].time);
    }
    Ok(bars)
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

fn stamp_at_start(
    rows: &mut [Placed<Bar>],
    file: &MarketFile,
    timeframe: Timeframe,
    given: Option<Stamped>,
) {
    if given == Some(Stamped::Start) || !file.has_times_of_day {
        return;
    }
    let zone = file.clock.seen().unwrap_or(Zone::UTC);
    if timeframe >= Timeframe::D1 && file.layout.origin.dates_its_days() {
        rows.iter_mut().for_each(|row| row.value.time = zone.start_of(zone.date(row.value.time)));
    } else if given == Some(Stamped::End) || file.layout.stamps_the_end {
        move_to_starts(rows, timeframe, zone);
    }
}

fn common_timeframe(
    files: &[MarketFile],
    parts: &[Vec<Placed<Bar>>],
) -> Result<Timeframe, FileError> {
    let mut common: Option<(Timeframe, &MarketFile)> = None;
    for (file, rows) in files.iter().zip(parts) {
        let Some(spacing) = timeframe::spacing(rows) else { continue };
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

/// MT5 counts spreads in whole points; a column with fractions is in price already.
fn price_spreads(
    parts: &mut [Vec<Placed<Bar>>],
    columns: &[BarColumns],
    known_point: Option<Price>,
    notes: &mut Notes,
) {
    if !parts.iter().flatten().any(|row| row.value.spread.is_positive()) {
        return;
    }
    let point = known_point.unwrap_or_else(|| last_decimal_place(parts));
    for (rows, _) in parts.iter_mut().zip(columns).filter(|(_, named)| !named.spread_is_price) {
        if rows.iter().any(|row| row.value.spread.floor_to(ONE) != row.value.spread) {
            notes.spread_unit_assumed = Some(ONE);
            continue;
        }
        if known_point.is_none() {
            notes.spread_unit_assumed = Some(point);
        }
        for row in rows {
            row.value.spread = point * Factor::from_raw(row.value.spread.raw());
        }
    }
}

fn last_decimal_place(parts: &[Vec<Placed<Bar>>]) -> Price {
    let mut place = ONE.raw();
    for Placed { value: bar, .. } in parts.iter().flatten() {
        while [bar.open, bar.high, bar.low, bar.close].iter().any(|price| price.raw() % place != 0)
        {
            place /= 10;
        }
    }
    Price::from_raw(place)
}

/// Where bars for one time differ, nothing tells which is right, so none of them is used.
fn keep_one_for_each_time(
    rows: &mut Vec<Placed<Bar>>,
    files: &mut [MarketFile],
    notes: &mut Notes,
) {
    let (mut kept, mut start) = (0, 0);
    while let Some(&first) = rows.get(start) {
        let count =
            rows[start..].iter().take_while(|row| row.value.time == first.value.time).count();
        let group = &rows[start..start + count];
        start += count;
        let Some(rival) = group.iter().find(|row| row.value != first.value) else {
            notes.repeats_dropped += count as u64 - 1;
            rows[kept] = first;
            kept += 1;
            continue;
        };
        for row in group {
            let other = if row.value == first.value { rival } else { &first };
            let table = &files[other.file_index as usize].table;
            let mut place = table.place(other.number).to_string();
            if other.file_index != row.file_index {
                place = format!("{place} of {}", table.path.display());
            }
            let cause =
                format!("{place} has a different bar for the same time, {}", row.value.time);
            files[row.file_index as usize].tally.reject(row.number, Fault::new(cause));
        }
    }
    rows.truncate(kept);
}
