//! Finds the table in a file and walks its rows.

use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::path::Path;

use rickbrain_events::counted;

use crate::files::error::{Fault, FileError, Place};
use crate::files::header::{Header, Names};
use crate::files::limits::{COLUMNS_MAX, HEAD_LINES_MAX};
use crate::files::parquet_rows;
use crate::files::row::{Row, Splitter};
use crate::files::text::{self, Container, Text};

/// Commas come last: where another separator fits as well, they are decimal commas.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];

/// What a reader looks for.
pub(crate) struct Wanted {
    pub(crate) columns: &'static [Names],
    /// What to tell someone whose file lacks them.
    pub(crate) needed: &'static str,
    /// The column names for a row of data, if it has a known layout.
    pub(crate) layout: fn(&[String]) -> Option<Vec<String>>,
}

pub(crate) type Step = Result<ControlFlow<()>, FileError>;

enum Source {
    Text { separator: u8, first_line: u32 },
    Parquet,
}

pub(crate) struct Table<'a> {
    pub(crate) path: &'a Path,
    pub(crate) header: Header,
    source: Source,
}

/// One of the file's first lines, split in one way.
struct Split {
    line: u32,
    separator: u8,
    cells: Header,
}

impl Split {
    fn has_numbers(&self) -> bool {
        self.cells.titles.iter().any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()))
    }
}

impl<'a> Table<'a> {
    pub(crate) fn open(path: &'a Path, wanted: &Wanted) -> Result<Self, FileError> {
        if text::open(path)?.1 == Container::Parquet {
            let header = Header::new(parquet_rows::titles(path)?);
            return Ok(Self { path, header, source: Source::Parquet });
        }
        let mut splits = head(path)?;
        let table = |header, separator, first_line| {
            Ok(Self { path, header, source: Source::Text { separator, first_line } })
        };
        let known = |split: &Split| split.cells.count(wanted.columns);
        let named = (0..splits.len()).filter(|&index| known(&splits[index]) >= 2);
        if let Some(best) = named.min_by_key(|&index| Reverse(known(&splits[index]))) {
            let Split { line, separator, cells } = splits.swap_remove(best);
            return table(cells, separator, line + 1);
        }

        let Some((data, titles)) =
            splits.iter().find_map(|split| Some((split, (wanted.layout)(&split.cells.titles)?)))
        else {
            let widest = splits.iter().min_by_key(|split| Reverse(split.cells.titles.len()));
            return Err(no_table(path, widest, wanted));
        };
        // A line of the same shape further up is a damaged row, or a header in words that we do
        // not know, whose columns may be in any order.
        let alike = |split: &&Split| {
            split.separator == data.separator && split.cells.titles.len() == titles.len()
        };
        match splits.iter().find(alike).unwrap_or(data) {
            first if first.has_numbers() => table(Header::new(titles), first.separator, first.line),
            first => Err(no_table(path, Some(first), wanted)),
        }
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.source, Source::Text { .. })
    }

    pub(crate) fn place(&self, number: u32) -> Place {
        match self.source {
            Source::Text { .. } => Place::Line(number),
            Source::Parquet => Place::Row(number),
        }
    }

    pub(crate) fn refuse(&self, number: u32, fault: &Fault) -> FileError {
        FileError::at(self.path, self.place(number), fault)
    }

    pub(crate) fn refuse_header(&self, fault: &Fault) -> FileError {
        match self.source {
            Source::Text { first_line, .. } => self.refuse(first_line.saturating_sub(1), fault),
            Source::Parquet => FileError::new(self.path, &fault.cause),
        }
    }

    /// Reads the file from its first row. Cells outside `columns` may be left empty.
    pub(crate) fn walk(
        &self,
        columns: &[usize],
        mut visit: impl FnMut(&Row) -> Step,
    ) -> Result<(), FileError> {
        let Source::Text { separator, first_line } = self.source else {
            return parquet_rows::walk(self.path, columns, visit);
        };
        let mut text = Text::open(self.path)?;
        let (mut row, mut splitter) = (Row::default(), Splitter::new(separator));
        while let Some((number, line)) = text.next_line()? {
            row.number = number;
            splitter.split(line, &mut row);
            let is_data = number >= first_line && row.filled_width() > 0 && !self.is_header(&row);
            if is_data && visit(&row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// Files joined end to end repeat their header.
    fn is_header(&self, row: &Row) -> bool {
        let mut titles = self.header.titles.iter().enumerate();
        titles.all(|(index, title)| row.text(index) == title)
    }

    /// With a cell too few or too many, the others may be in the wrong columns.
    pub(crate) fn check_width(&self, row: &Row) -> Result<(), Fault> {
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

/// The first lines, each split at every separator.
fn head(path: &Path) -> Result<Vec<Split>, FileError> {
    if Text::open(path)?.start(512)?.contains(&0) {
        let cause = "this is binary data; give CSV (UTF-8, or UTF-16 with a byte-order mark), \
                     gzipped CSV or Parquet";
        return Err(FileError::new(path, cause));
    }
    let mut text = Text::open(path)?;
    let mut splitters = SEPARATORS.map(Splitter::new);
    let (mut row, mut splits) = (Row::default(), Vec::new());
    for _ in 0..HEAD_LINES_MAX {
        let Some((line, bytes)) = text.next_line()? else { break };
        for splitter in &mut splitters {
            splitter.split(bytes, &mut row);
            if row.width() > COLUMNS_MAX {
                let cause = format!("the line has more than {COLUMNS_MAX} cells; give a CSV file");
                return Err(FileError::at(path, Place::Line(line), &Fault::new(cause)));
            }
            splits.push(Split {
                line,
                separator: splitter.separator,
                cells: Header::new(row.texts()),
            });
        }
    }
    Ok(splits)
}

fn no_table(path: &Path, likeliest: Option<&Split>, wanted: &Wanted) -> FileError {
    let Some(Split { line, separator, cells }) = likeliest else {
        return FileError::new(path, "the file is empty; export it again");
    };
    let text = cells.titles.join(&char::from(*separator).to_string());
    let complaint = format_args!("is not a known header or layout; {}", wanted.needed);
    FileError::at(path, Place::Line(*line), &Fault::of(&text, complaint))
}
