//! One row's cells, in a buffer that every row of a file reuses.

use std::borrow::Cow;
use std::ops::Range;

const BYTE_ORDER_MARK: char = '\u{feff}';
/// Follows a line's text, so that eight bytes can be read at any place in it.
const SLACK: &str = "\0\0\0\0\0\0\0\0";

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
    #[inline]
    pub(crate) fn filled_width(&self) -> usize {
        let is_filled = |cell: &Range<usize>| {
            self.text.as_bytes()[cell.clone()].iter().any(|byte| !byte.is_ascii_whitespace())
        };
        self.cells.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    /// The bytes from a cell's start on, and how many of them are the cell's.
    #[inline]
    pub(crate) fn onwards(&self, index: usize) -> Option<(&[u8], usize)> {
        let cell = self.cells.get(index)?;
        Some((self.text.as_bytes().get(cell.start..)?, cell.end - cell.start))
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

/// The high bit of each byte that is `wanted`. Cells are too short to repay a call of `memchr`.
#[inline(always)]
fn places_of(wanted: u8, word: [u8; 8]) -> u64 {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let differences = u64::from_le_bytes(word) ^ u64::from_le_bytes([wanted; 8]);
    !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS)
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
        if self.split_plain(line, row) {
            return;
        }
        row.clear();
        self.split_quoted(line, row);
        // A spreadsheet that took the whole row for one cell saves it in quotes.
        if row.filled_width() == 1 && row.text.as_bytes().contains(&self.separator) {
            let inner = std::mem::take(&mut row.text);
            row.clear();
            self.split_quoted(inner.as_bytes(), row);
        }
    }

    /// Gives up at a quote.
    #[inline]
    fn split_plain(&self, line: &[u8], Row { text, cells, .. }: &mut Row) -> bool {
        match str::from_utf8(line) {
            Ok(line) if !line.starts_with(BYTE_ORDER_MARK) => text.push_str(line),
            // Files joined end to end have such a mark in the middle.
            _ => text.push_str(lossy(line).trim_start_matches(BYTE_ORDER_MARK)),
        }
        let (mut start, length) = (0, text.len());
        text.push_str(SLACK);
        for (index, &word) in text.as_bytes().as_chunks().0.iter().enumerate() {
            if places_of(b'"', word) != 0 {
                return false;
            }
            let mut separators = places_of(self.separator, word);
            while separators != 0 {
                let end = index * 8 + separators.trailing_zeros() as usize / 8;
                cells.push(start..end);
                (start, separators) = (end + 1, separators & (separators - 1));
            }
        }
        cells.push(start..length);
        true
    }

    #[inline(never)]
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
