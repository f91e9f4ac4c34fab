//! A file as rows of text cells, whatever it was saved as.

mod delimited;
mod html;
mod workbook;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rickbrain_market_data::files::decoded;

use crate::error::Fault;
use crate::limits::{BYTES_MAX, CELL_CHARACTERS_MAX, CELLS_MAX, COLUMNS_MAX, ROWS_MAX};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Container {
    Html,
    Workbook,
    Delimited,
}

pub(crate) struct Sheet {
    pub(crate) container: Container,
    /// Without the empty ones.
    pub(crate) rows: Vec<Row>,
    cells: usize,
}

#[derive(Debug)]
pub(crate) struct Row {
    /// As a spreadsheet would show it.
    pub(crate) number: u32,
    pub(crate) cells: Vec<String>,
}

impl Row {
    pub(crate) fn text(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    pub(crate) fn filled(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.cells.iter().map(String::as_str).enumerate().filter(|(_, text)| !text.is_empty())
    }

    /// Up to its last cell that is not empty.
    pub(crate) fn width(&self) -> usize {
        self.filled().next_back().map_or(0, |(column, _)| column + 1)
    }

    /// So that `S / L` and `sl` are one, and `Open Time` and `open_time`.
    pub(crate) fn word(&self, column: usize) -> String {
        let letters = self.text(column).chars().filter(|letter| letter.is_alphanumeric());
        letters.flat_map(char::to_lowercase).collect()
    }
}

impl Sheet {
    fn new(container: Container) -> Self {
        Self { container, rows: Vec::new(), cells: 0 }
    }

    fn push(&mut self, number: u32, mut cells: Vec<String>) -> Result<(), Fault> {
        cells.truncate(COLUMNS_MAX);
        self.cells += cells.len();
        if self.rows.len() >= ROWS_MAX || self.cells > CELLS_MAX {
            return Err(Fault::new(format_args!(
                "it has more than {ROWS_MAX} rows or {CELLS_MAX} cells; save a shorter period"
            )));
        }
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.rows.push(Row { number, cells });
        }
        Ok(())
    }
}

fn cell(text: &str) -> String {
    text.trim().chars().take(CELL_CHARACTERS_MAX).collect()
}

pub(crate) fn read(path: &Path) -> Result<Sheet, Fault> {
    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > BYTES_MAX {
        return Err(too_large());
    }
    let bytes = bounded(file)?;
    if bytes.starts_with(b"PK\x03\x04") {
        return workbook::read(&bytes);
    }
    let text = text_of(bytes.as_slice())?;
    if text.trim_start().starts_with('<') { html::read(&text) } else { delimited::read(&text) }
}

/// MT4 writes in Windows' code page, which spoils only words that nothing here reads.
fn text_of(bytes: impl Read) -> Result<String, Fault> {
    Ok(String::from_utf8_lossy(&bounded(decoded(bytes))?).into_owned())
}

fn bounded(source: impl Read) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    source.take(BYTES_MAX + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > BYTES_MAX { Err(too_large()) } else { Ok(bytes) }
}

fn unreadable(error: impl std::fmt::Display) -> Fault {
    Fault::new(format_args!("it cannot be read: {error}"))
}

fn too_large() -> Fault {
    Fault::new(format_args!("it holds more than {} MiB; save a shorter period", BYTES_MAX >> 20))
}
