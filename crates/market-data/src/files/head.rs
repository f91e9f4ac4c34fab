//! Finds where the table starts among a text's first lines, and what its columns are called.

use std::cmp::Reverse;
use std::path::Path;

use crate::files::error::{Fault, FileError, Place};
use crate::files::header::Header;
use crate::files::input::Input;
use crate::files::limits::{COLUMNS_MAX, HEAD_LINES_MAX};
use crate::files::row::{Row, Splitter};
use crate::files::spelling::TIME;
use crate::files::table::Wanted;
use crate::files::text::Text;

/// Commas come last: where another separator fits as well, they are decimal commas.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];

pub(crate) struct Head {
    pub(crate) separator: u8,
    /// The header's line, or the first row's if there is no header.
    pub(crate) line: u32,
    /// The header's lines as cells. Files joined end to end repeat them.
    pub(crate) header_lines: Vec<Vec<String>>,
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

    /// yfinance writes the ticker above or below the name of each column.
    fn is_tickers(&self) -> bool {
        let [first, .., before_last, last] = self.cells.titles.as_slice() else { return false };
        first == "Ticker" || (first.is_empty() && before_last == last && !self.has_numbers())
    }
}

pub(crate) fn find(input: &Input, wanted: &Wanted) -> Result<(Header, Head), FileError> {
    let splits = Text::read(input, |text| first_lines(&input.path, text))?;
    let known = |split: &&Split| split.cells.count(wanted.columns);
    let named = splits.iter().filter(|split| known(split) >= 2);
    if let Some(best) = named.min_by_key(|split| Reverse(known(split))) {
        return Ok(header_at(best, &splits));
    }

    let Some((data, titles)) =
        splits.iter().find_map(|split| Some((split, (wanted.layout)(&split.cells.titles)?)))
    else {
        let widest = splits.iter().min_by_key(|split| Reverse(split.cells.titles.len()));
        return Err(no_table(&input.path, widest, wanted));
    };
    // A line of the same shape further up is a damaged row, or a header in words that we do
    // not know, whose columns may be in any order.
    let alike = |split: &&Split| {
        split.separator == data.separator && split.cells.titles.len() == titles.len()
    };
    let first = splits.iter().find(alike).unwrap_or(data);
    if !first.has_numbers() {
        return Err(no_table(&input.path, Some(first), wanted));
    }
    let head = Head { separator: first.separator, line: first.line, header_lines: Vec::new() };
    Ok((Header::new(titles), head))
}

/// pandas gives each level of its columns a line, and then the name of its index another.
fn header_at(names: &Split, splits: &[Split]) -> (Header, Head) {
    let Split { line, separator, .. } = *names;
    let lines = || splits.iter().filter(|split| split.separator == separator);
    let above = lines().rfind(|split| split.line < line).filter(|split| split.is_tickers());
    let mut below = lines().filter(|split| split.line > line).peekable();
    let tickers = below.next_if(|split| split.is_tickers()).or(above);
    let is_index =
        |split: &&Split| split.cells.titles.len() == 1 && split.cells.count(&[TIME]) == 1;
    let index = below.next().filter(|split| tickers.is_some() && is_index(split));
    let mut titles = names.cells.titles.clone();
    if let (Some(title), Some(index)) = (titles.first_mut(), index) {
        *title = index.cells.title(0).to_owned();
    }
    let header_lines = [Some(names), tickers, index].into_iter().flatten();
    let header_lines = header_lines.map(|split| split.cells.titles.clone()).collect();
    (Header::new(titles), Head { separator, line, header_lines })
}

/// Each is split at every separator.
fn first_lines(path: &Path, mut text: Text) -> Result<Vec<Split>, FileError> {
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
    FileError::at(path, Place::Line(*line), &wanted.unknown(&text))
}
