//! One market file: reads its rows and keeps count of those that cannot be used.

use std::ops::ControlFlow;

use rickbrain_events::{Price, Timestamp};

use crate::files::cells::Cells;
use crate::files::clock::Clock;
use crate::files::error::{Fault, FileError, quoted};
use crate::files::input::Input;
use crate::files::layout::{Layout, MARKET};
use crate::files::limits::{ROWS_MAX, UNUSABLE_ROWS_MAX};
use crate::files::market::ReadOptions;
use crate::files::notes::Notes;
use crate::files::origin::Origin;
use crate::files::row::Row;
use crate::files::sequence::{Placed, Sequence, Timed};
use crate::files::spelling::Spelling;
use crate::files::stamp::StampReader;
use crate::files::table::Table;
use crate::spill::Spill;

const FAULTS_SHOWN: usize = 5;
const THOUSANDTH: Price = Price::new(1, 3);

pub(crate) struct MarketFile<'a> {
    pub(crate) table: Table<'a>,
    pub(crate) layout: Layout,
    pub(crate) clock: Clock,
    pub(crate) tally: Tally,
    /// The first that its rows name.
    pub(crate) symbol: Option<String>,
    /// Whether any row had more than a bare date.
    pub(crate) has_times_of_day: bool,
    /// It is one of several in a folder or zip, so it may be empty.
    is_part: bool,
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
    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Rows without prices must not make the unusable ones look few.
    pub(crate) fn leave_out(&mut self, gaps: u64) {
        self.rows -= gaps;
    }

    pub(crate) fn reject(&mut self, number: u32, fault: Fault) {
        self.unusable += 1;
        self.first
            .insert(self.first.partition_point(|(other, _)| *other < number), (number, fault));
        self.first.truncate(FAULTS_SHOWN);
    }
}

impl<'a> MarketFile<'a> {
    pub(crate) fn open(
        input: &'a Input,
        index: u32,
        is_part: bool,
        options: &ReadOptions,
    ) -> Result<Self, FileError> {
        let mut table = Table::open(input, &MARKET)?;
        let layout = Layout::of(&mut table)?;
        let clock = Clock::new(options, layout.origin, table.flagged_zone(layout.times.time));
        Ok(Self {
            table,
            layout,
            clock,
            tally: Tally::default(),
            symbol: None,
            has_times_of_day: false,
            is_part,
            index,
            point: options.point,
            point_assumed: None,
        })
    }

    /// The usable rows.
    pub(crate) fn read<T: Timed>(
        &mut self,
        rows_before: u64,
        spill: &Spill,
        mut build: impl FnMut(&Cells, Timestamp) -> Result<T, Fault>,
    ) -> Result<Sequence<T>, FileError> {
        let Self { table, layout, clock, tally, symbol, index, point, point_assumed, .. } = self;
        let columns = layout.numbers();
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
        let (mut stamps, mut rows) = (StampReader::new(order), Sequence::new(spill));
        let prices_are_billionths = layout.origin == Origin::DatabentoRaw;
        let mut read_row = |row: &Row| {
            table.check_width(row)?;
            let stamp = layout.times.read(table, row, &mut stamps)?;
            let time_title = table.header.title(layout.times.time);
            let (first, last) =
                clock.instants(stamp).map_err(|fault| fault.in_field(time_title))?;
            let value = build(&Cells { table, row, mark, prices_are_billionths }, first)?;
            self.has_times_of_day |= !stamp.is_date_only;
            if let Some(column) = layout.symbol {
                table.cell(row, column, |text| check_symbol(text, symbol))?;
            }
            Ok::<_, Fault>(Placed {
                value,
                number: row.number,
                file_index: *index,
                repeat: last - first,
            })
        };
        table.walk(&layout.columns(), |row| {
            tally.rows += 1;
            if rows_before + tally.rows > ROWS_MAX.into() {
                let cause =
                    format!("the files have more than {ROWS_MAX} rows; take fewer at a time");
                return Err(table.refuse(row.number, &Fault::new(cause)));
            }
            match read_row(row) {
                Ok(placed) => rows.push(placed)?,
                Err(fault) if fault.spoils_file => return Err(table.refuse(row.number, &fault)),
                Err(fault) => tally.reject(row.number, fault),
            }
            let gives_up = tally.unusable > UNUSABLE_ROWS_MAX;
            Ok(if gives_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        self.check()?;
        Ok(rows)
    }

    /// Refuses the file if it has no rows, or too many that are unusable.
    pub(crate) fn check(&self) -> Result<(), FileError> {
        let Tally { rows, unusable, ref first } = self.tally;
        if rows == 0 && !self.is_part {
            return Err(self.no_rows());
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

    pub(crate) fn no_rows(&self) -> FileError {
        let cause = "there is a header but no rows with prices; export a period that has data";
        FileError::new(self.table.path, cause)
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
