//! The rows of a CSV file.

use csv::{Reader, ReaderBuilder, StringRecord};

use super::{Container, Sheet, cell, unreadable};
use crate::error::Fault;
use crate::limits::COLUMNS_MAX;

/// Of equal counts the last wins, since a comma may also be a number's.
const SEPARATORS: [u8; 4] = *b",|\t;";
const SAMPLE_LINES: usize = 100;
const LINE_BYTES_MAX: usize = 64 << 10;

pub(super) fn read(text: &str) -> Result<Sheet, Fault> {
    let lines = || text.split(['\n', '\r']).filter(|line| !line.is_empty());
    if lines().any(|line| line.len() > LINE_BYTES_MAX) {
        let kib = LINE_BYTES_MAX >> 10;
        return Err(Fault::new(format_args!(
            "a line is longer than {kib} KiB, so it is no statement"
        )));
    }
    let count = |&separator: &u8| {
        let of_line = |line: &str| line.bytes().filter(|&byte| byte == separator).count();
        // A heading has no numbers, so it has no commas but separators.
        let wordy = lines().take(SAMPLE_LINES).filter(|line| !line.contains(':'));
        wordy.map(of_line).max()
    };
    let separator = SEPARATORS.into_iter().max_by_key(count).unwrap_or(b',');
    let cells = |record: &StringRecord| record.iter().take(COLUMNS_MAX).map(cell).collect();
    let mut sheet = Sheet::new(Container::Delimited);
    for record in reader(text, separator).into_records() {
        let mut record = record.map_err(unreadable)?;
        let line = record.position().map_or(0, |place| place.line() as u32);
        // A spreadsheet that expected another separator puts the whole line in quotes.
        if let Some(whole) =
            record.get(0).filter(|whole| record.len() == 1 && whole.contains(char::from(separator)))
            && let Some(Ok(inner)) = reader(whole, separator).into_records().next()
        {
            record = inner;
        }
        sheet.push(line, cells(&record))?;
    }
    Ok(sheet)
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).from_reader(text.as_bytes())
}
