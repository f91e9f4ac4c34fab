//! Finds the table in a file and walks its rows.

use std::ops::ControlFlow;
use std::path::Path;

use rickbrain_events::{Zone, counted};

use crate::files::error::{Fault, FileError, Place};
use crate::files::head::{self, Head};
use crate::files::header::{Header, Names};
use crate::files::input::{Container, Input};
use crate::files::limits::{HELD_ROWS_MAX, SAMPLE_ROWS};
use crate::files::row::{Row, Splitter};
use crate::files::text::{self, Text};
use crate::files::{json_rows, parquet_rows};

/// What a reader looks for.
pub(crate) struct Wanted {
    pub(crate) columns: &'static [Names],
    /// What to tell someone whose file lacks them.
    pub(crate) needed: &'static str,
    /// The column names for a row of data, if it has a known layout.
    pub(crate) layout: fn(&[String]) -> Option<Vec<String>>,
}

impl Wanted {
    pub(crate) fn unknown(&self, line: &str) -> Fault {
        Fault::of(line, format_args!("is not a known header or layout; {}", self.needed))
    }
}

pub(crate) type Step = Result<ControlFlow<()>, FileError>;

enum Source {
    Text(Head),
    Json,
    /// For each column of UTC instants, the zone in which its owner sees them.
    Parquet(Vec<Option<Zone>>),
}

pub(crate) struct Table<'a> {
    pub(crate) path: &'a Path,
    pub(crate) header: Header,
    input: &'a Input,
    source: Source,
}

impl<'a> Table<'a> {
    pub(crate) fn open(input: &'a Input, wanted: &Wanted) -> Result<Self, FileError> {
        let path = input.path.as_path();
        let table = |header, source| Ok(Self { path, header, input, source });
        if input.container == Container::Parquet {
            let (titles, zones) = parquet_rows::columns(path)?.into_iter().unzip();
            return table(Header::new(titles), Source::Parquet(zones));
        }
        let start = text::start(input, 512)?;
        let cause = if Container::of(&start) != Container::Plain {
            "this is Parquet, a workbook or an archive inside another archive; unpack the outer one"
        } else if start.contains(&0) {
            "this is binary data; give CSV (UTF-8, or UTF-16 with a byte-order mark) or Parquet"
        } else if json_rows::is_json(&start) {
            return table(json_header(input, wanted)?, Source::Json);
        } else {
            let (header, head) = head::find(input, wanted)?;
            return table(header, Source::Text(head));
        };
        Err(FileError::new(path, cause))
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.source, Source::Text(_))
    }

    /// Otherwise the names of the columns are ours.
    pub(crate) fn has_header(&self) -> bool {
        match &self.source {
            Source::Text(head) => !head.header_lines.is_empty(),
            Source::Json => false,
            Source::Parquet(_) => true,
        }
    }

    /// If Parquet flags the column as UTC instants: the zone in which pandas shows it, or UTC.
    pub(crate) fn flagged_zone(&self, column: usize) -> Option<Zone> {
        let Source::Parquet(zones) = &self.source else { return None };
        *zones.get(column)?
    }

    pub(crate) fn place(&self, number: u32) -> Place {
        if self.is_text() { Place::Line(number) } else { Place::Row(number) }
    }

    pub(crate) fn refuse(&self, number: u32, fault: &Fault) -> FileError {
        FileError::at(self.path, self.place(number), fault)
    }

    pub(crate) fn refuse_header(&self, fault: &Fault) -> FileError {
        match &self.source {
            Source::Text(head) => self.refuse(head.line, fault),
            Source::Json | Source::Parquet(_) => FileError::new(self.path, &fault.cause),
        }
    }

    /// Reads the file from its first row. Cells outside `columns` may be left empty.
    pub(crate) fn walk(
        &self,
        columns: &[usize],
        mut visit: impl FnMut(&Row) -> Step,
    ) -> Result<(), FileError> {
        let head = match &self.source {
            Source::Text(head) => head,
            Source::Json => return json_rows::walk(self.input, visit),
            Source::Parquet(_) => return parquet_rows::walk(self.path, columns, visit),
        };
        Text::read(self.input, |mut text| {
            let (mut row, mut splitter) = (Row::default(), Splitter::new(head.separator));
            while let Some((number, line)) = text.next_line()? {
                row.number = number;
                splitter.split(line, &mut row);
                let is_data = number >= head.line && row.filled_width() > 0;
                let is_header = || head.header_lines.iter().any(|cells| row.starts_with(cells));
                if is_data && !is_header() && visit(&row)?.is_break() {
                    break;
                }
            }
            Ok(())
        })
    }

    /// As [`Self::walk`], for a reader that holds its rows in memory.
    pub(crate) fn walk_to_hold(
        &self,
        columns: &[usize],
        mut visit: impl FnMut(&Row) -> Result<ControlFlow<()>, Fault>,
    ) -> Result<(), FileError> {
        self.walk(columns, |row| {
            let step = match row.number > HELD_ROWS_MAX {
                true => Err(Fault::new(format!(
                    "the file has more than {HELD_ROWS_MAX} rows; split it"
                ))),
                false => visit(row),
            };
            step.map_err(|fault| self.refuse(row.number, &fault))
        })
    }

    /// These cells of the first rows that have the right width.
    pub(crate) fn sample(&self, columns: &[usize]) -> Result<Vec<Vec<String>>, FileError> {
        let (mut sample, mut rows) = (Vec::new(), 0);
        self.walk(columns, |row| {
            if self.check_width(row).is_ok() {
                sample.push(columns.iter().map(|&column| row.text(column).to_owned()).collect());
            }
            rows += 1;
            Ok(if rows < SAMPLE_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        Ok(sample)
    }

    /// With a cell too few or too many, the others may be in the wrong columns.
    #[inline]
    pub(crate) fn check_width(&self, row: &Row) -> Result<(), Fault> {
        if row.width() == self.header.titles.len() { Ok(()) } else { self.check_odd_width(row) }
    }

    fn check_odd_width(&self, row: &Row) -> Result<(), Fault> {
        let (expected, found) = (self.header.titles.len(), row.width());
        let advice = if found < expected {
            "complete it or remove it"
        } else if row.filled_width() > expected {
            "put quotes round any value that contains the separator"
        } else {
            return Ok(());
        };
        let cells = counted(found, "cell");
        Err(Fault::new(format!("the row has {cells} instead of {expected}; {advice}")))
    }

    /// Reads one cell, naming its column in any fault.
    pub(crate) fn cell<T>(
        &self,
        row: &Row,
        column: usize,
        read: impl FnOnce(&str) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        read(row.text(column)).map_err(|fault| fault.in_field(self.header.title(column)))
    }
}

/// The first row's width decides.
fn json_header(input: &Input, wanted: &Wanted) -> Result<Header, FileError> {
    let mut first: Option<Vec<String>> = None;
    json_rows::walk(input, |row| {
        first = Some((0..row.width()).map(|index| row.text(index).to_owned()).collect());
        Ok(ControlFlow::Break(()))
    })?;
    let cells = first.ok_or_else(|| {
        FileError::new(&input.path, "the array has no rows; export a period that has data")
    })?;
    let unknown = || FileError::at(&input.path, Place::Row(1), &wanted.unknown(&cells.join(",")));
    (wanted.layout)(&cells).map(Header::new).ok_or_else(unknown)
}
