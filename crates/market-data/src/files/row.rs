//! One row's cells, in a buffer that every row of a file reuses.

use std::borrow::Cow;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Row {
    /// The line of a text file, or the row of any other.
    pub(crate) number: u32,
    text: String,
    cells: Vec<Range<usize>>,
}

impl Row {
    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.cells.clear();
    }

    pub(crate) fn push(&mut self, cell: &str) {
        let start = self.text.len();
        self.text.push_str(cell);
        self.cells.push(start..self.text.len());
    }

    pub(crate) fn width(&self) -> usize {
        self.cells.len()
    }

    /// The width without the empty cells that spreadsheets leave at the end.
    pub(crate) fn filled_width(&self) -> usize {
        (0..self.width()).rfind(|&index| !self.text(index).is_empty()).map_or(0, |last| last + 1)
    }

    /// Trimmed; empty past the end of the row.
    #[inline]
    pub(crate) fn text(&self, index: usize) -> &str {
        let cell = self.cells.get(index).and_then(|range| self.text.get(range.clone()));
        cell.unwrap_or_default().trim_ascii()
    }

    pub(crate) fn starts_with(&self, cells: &[String]) -> bool {
        cells.iter().enumerate().all(|(index, cell)| self.text(index) == cell)
    }

    pub(crate) fn texts(&self) -> Vec<String> {
        (0..self.filled_width()).map(|index| self.text(index).to_owned()).collect()
    }
}

/// The strict check comes first only because it is several times quicker.
pub(crate) fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Looks at eight bytes at a time. Cells are too short to repay a call of `memchr` for each.
#[inline]
fn for_each_place(wanted: u8, bytes: &[u8], mut visit: impl FnMut(usize)) {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([wanted; 8]);
        // The high bit of each byte that does not differ.
        let mut found = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        while found != 0 {
            visit(index * 8 + found.trailing_zeros() as usize / 8);
            found &= found - 1;
        }
    }
    let places = (words.len() * 8..).zip(rest).filter(|&(_, &byte)| byte == wanted);
    places.for_each(|(place, _)| visit(place));
}

/// Splits lines into cells. A cell never runs on to the next line, so a stray quote spoils only
/// its own row.
pub(crate) struct Splitter {
    pub(crate) separator: u8,
    reader: csv_core::Reader,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
}

impl Splitter {
    pub(crate) fn new(separator: u8) -> Self {
        let reader = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Self { separator, reader, unquoted: Vec::new(), ends: Vec::new() }
    }

    pub(crate) fn split(&mut self, line: &[u8], row: &mut Row) {
        row.clear();
        if memchr::memchr(b'"', line).is_some() {
            self.split_quoted(line, row);
            // A spreadsheet that took the whole row for one cell saves it in quotes.
            if row.filled_width() == 1 && row.text.as_bytes().contains(&self.separator) {
                let inner = std::mem::take(&mut row.text);
                row.clear();
                self.split_quoted(inner.as_bytes(), row);
            }
            return;
        }
        // Files joined end to end have a byte-order mark in the middle.
        row.text.push_str(lossy(line).trim_start_matches('\u{feff}'));
        let mut start = 0;
        for_each_place(self.separator, row.text.as_bytes(), |end| {
            row.cells.push(start..end);
            start = end + 1;
        });
        row.cells.push(start..row.text.len());
    }

    fn split_quoted(&mut self, line: &[u8], row: &mut Row) {
        let Self { reader, unquoted, ends, .. } = self;
        // Unquoting only shrinks a line, and every cell but the last takes a byte of it.
        unquoted.resize(line.len() + 1, 0);
        ends.resize(line.len() + 1, 0);
        reader.reset();
        let (.., cells) = reader.read_record(line, unquoted, ends);
        let (.., last) = reader.read_record(&[], &mut [], &mut ends[cells..]);
        let mut start = 0;
        for &end in &ends[..cells + last] {
            row.push(&lossy(&unquoted[start..end]));
            start = end;
        }
    }
}
