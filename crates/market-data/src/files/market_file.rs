//! One market file: reads its rows and keeps count of those that cannot be used.

use std::ops::ControlFlow;
use std::path::Path;

use rickbrain_events::{Price, Timestamp};

use crate::files::clock::Clock;
use crate::files::error::{Fault, FileError, quoted};
use crate::files::layout::{Layout, MARKET};
use crate::files::limits::{PRICE_MAX, ROWS_MAX, UNUSABLE_ROWS_MAX};
use crate::files::market::ReadOptions;
use crate::files::notes::Notes;
use crate::files::number::DecimalMark;
use crate::files::row::Row;
use crate::files::sequence::{Placed, Sequence, Timed};
use crate::files::spelling::Spelling;
use crate::files::stamp::StampReader;
use crate::files::table::Table;

const FAULTS_SHOWN: usize = 5;
const THOUSANDTH: Price = Price::new(1, 3);

pub(crate) struct MarketFile<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) layout: Layout,
    pub(crate) clock: Clock,
    pub(crate) tally: Tally,
    index: u32,
    /// The symbol's last decimal place, if it has a spec.
    point: Option<Price>,
    /// A price like `150.123` that was taken to have a decimal point, with nothing to confirm it.
    point_assumed: Option<String>,
}

#[derive(Default)]
pub(crate) struct Tally {
    rows: u64,
    unusable: u64,
    /// Sorted by line.
    first: Vec<(u32, Fault)>,
}

impl Tally {
    pub(crate) fn reject(&mut self, number: u32, fault: Fault) {
        self.unusable += 1;
        self.first
            .insert(self.first.partition_point(|(other, _)| *other < number), (number, fault));
        self.first.truncate(FAULTS_SHOWN);
    }
}

/// One row, with the file's spelling of numbers.
pub(crate) struct Cells<'a> {
    table: &'a Table<'a>,
    row: &'a Row,
    mark: DecimalMark,
}

impl Cells<'_> {
    pub(crate) fn is_empty(&self, column: usize) -> bool {
        self.row.text(column).is_empty()
    }

    pub(crate) fn fault(&self, column: usize, complaint: impl std::fmt::Display) -> Fault {
        Fault::of(self.row.text(column), complaint).in_field(self.table.header.title(column))
    }

    pub(crate) fn price(&self, column: usize) -> Result<Price, Fault> {
        let price =
            Price::from_raw(self.table.cell(self.row, column, |text| self.mark.read(text))?);
        if price.abs() > PRICE_MAX {
            return Err(
                self.fault(column, format_args!("is beyond the price limit of {PRICE_MAX}"))
            );
        }
        Ok(price)
    }

    /// Digits that are too many for a volume, or that have lost their `0.00`, as in `0999`.
    pub(crate) fn is_garbled_amount(&self, column: usize) -> bool {
        let bytes = self.row.text(column).as_bytes();
        let (whole, rest) =
            bytes.split_at(bytes.iter().take_while(|byte| byte.is_ascii_digit()).count());
        match (whole, rest) {
            ([b'0', _, ..], []) => true,
            (_, [] | [b'.' | b',', ..]) => whole.len() > 10 && self.amount(Some(column)).is_err(),
            _ => false,
        }
    }

    /// A volume or spread in hundred-millionths; zero where the feed has none.
    pub(crate) fn amount(&self, column: Option<usize>) -> Result<i64, Fault> {
        let Some(column) = column.filter(|&column| !matches!(self.row.text(column), "" | "NaN"))
        else {
            return Ok(0);
        };
        match self.table.cell(self.row, column, |text| self.mark.read(text))? {
            ..0 => Err(self.fault(column, "is negative")),
            amount => Ok(amount),
        }
    }
}

impl<'a> MarketFile<'a> {
    pub(crate) fn open(
        path: &'a Path,
        index: u32,
        options: &ReadOptions,
    ) -> Result<Self, FileError> {
        let table = Table::open(path, &MARKET)?;
        let layout = Layout::of(&table.header).map_err(|fault| table.refuse_header(&fault))?;
        let clock = Clock::new(options.zone, layout.is_mt5_export.then_some(options.server_zone));
        Ok(Self {
            table,
            layout,
            clock,
            tally: Tally::default(),
            index,
            point: options.point,
            point_assumed: None,
        })
    }

    /// The usable rows, oldest first as far as the file's order goes.
    pub(crate) fn read<T: Timed + Copy>(
        &mut self,
        rows_before: usize,
        mut build: impl FnMut(&Cells, Timestamp) -> Result<T, Fault>,
    ) -> Result<Vec<Placed<T>>, FileError> {
        let Self { table, layout, clock, tally, index, point, point_assumed } = self;
        let mut columns = layout.numbers();
        let Spelling { mark, order, doubtful_point, .. } =
            Spelling::survey(table, layout.times, &columns)?;
        match (doubtful_point, *point) {
            (Some((number, text)), Some(point)) if point > THOUSANDTH => {
                let complaint = format!(
                    "may have a thousands point, since the symbol moves in steps of {point}; save the \
                     file without marks between thousands, or set the symbol's `digits` to 3"
                );
                let fault = Fault::of(&text, complaint).in_field(table.header.title(columns[0]));
                return Err(table.refuse(number, &fault));
            }
            (Some((_, text)), None) => *point_assumed = Some(text),
            _ => {}
        }
        columns.extend(layout.times.indexes().chain(layout.symbol));
        let (mut stamps, mut rows, mut symbol) = (StampReader::new(order), Sequence::new(), None);
        let mut read_row = |row: &Row| {
            table.check_width(row)?;
            let stamp = layout.times.read(table, row, &mut stamps)?;
            let time_title = table.header.title(layout.times.time);
            let (first, last) =
                clock.instants(stamp).map_err(|fault| fault.in_field(time_title))?;
            let value = build(&Cells { table, row, mark }, first)?;
            if let Some(column) = layout.symbol {
                table.cell(row, column, |text| check_symbol(text, &mut symbol))?;
            }
            rows.push(Placed { value, number: row.number, file_index: *index }, last);
            Ok::<(), Fault>(())
        };
        table.walk(&columns, |row| {
            tally.rows += 1;
            if rows_before as u64 + tally.rows > ROWS_MAX.into() {
                let cause =
                    format!("the files have more than {ROWS_MAX} rows; take fewer at a time");
                return Err(table.refuse(row.number, &Fault::new(cause)));
            }
            match read_row(row) {
                Ok(()) => {}
                Err(fault) if fault.spoils_file => return Err(table.refuse(row.number, &fault)),
                Err(fault) => tally.reject(row.number, fault),
            }
            let gives_up = tally.unusable > UNUSABLE_ROWS_MAX;
            Ok(if gives_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        self.check()?;
        Ok(rows.oldest_first())
    }

    /// Refuses the file if it has no rows, or too many that are unusable.
    pub(crate) fn check(&self) -> Result<(), FileError> {
        let Tally { rows, unusable, ref first } = self.tally;
        if rows == 0 {
            let cause = "there is a header but no rows; export a period that has data";
            return Err(FileError::new(self.table.path, cause));
        }
        let Some((number, fault)) = first.first() else { return Ok(()) };
        let limit = if unusable * 100 > rows {
            "1%".to_owned()
        } else if unusable > UNUSABLE_ROWS_MAX {
            UNUSABLE_ROWS_MAX.to_string()
        } else {
            return Ok(());
        };
        let cause = format!(
            "{}. Unusable rows: {unusable} of {rows} read, which is over {limit}; correct or remove them",
            fault.cause
        );
        Err(self.table.refuse(*number, &Fault { cause, ..fault.clone() }))
    }

    pub(crate) fn add_notes(&self, notes: &mut Notes) {
        notes.decimal_point_assumed =
            notes.decimal_point_assumed.take().or(self.point_assumed.clone());
        notes.unusable_rows += self.tally.unusable;
        let shown = |(number, fault): &(u32, Fault)| self.table.refuse(*number, fault).to_string();
        notes.first_unusable.extend(self.tally.first.iter().map(shown));
    }
}

/// Vendors spell symbols their own way, so only a change of symbol is held against a file.
fn check_symbol(text: &str, first: &mut Option<String>) -> Result<(), Fault> {
    if text.is_empty() {
        return Ok(());
    }
    let first = first.get_or_insert_with(|| text.to_owned());
    if first.eq_ignore_ascii_case(text) {
        return Ok(());
    }
    let complaint = format!("follows rows of {}; give each symbol its own file", quoted(first));
    Err(Fault::of(text, complaint).spoiling_file())
}
