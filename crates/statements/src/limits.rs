//! How much is read. `docs/review.md` has the same table.

/// Of a file, and of each part of a workbook once it is unpacked.
pub(crate) const BYTES_MAX: u64 = 256 << 20;
pub(crate) const ROWS_MAX: usize = 500_000;
/// Those further right are passed over.
pub(crate) const COLUMNS_MAX: usize = 40;
/// Each close is held against all of them.
pub(crate) const OPEN_TRADES_MAX: usize = 2_000;
pub(crate) const SYMBOLS_MAX: usize = 2_000;
/// A workbook can name one text in every cell, so longer ones are cut.
pub(crate) const CELL_CHARACTERS_MAX: usize = 100;
/// So that cells which are nearly all empty or repeated cannot fill the memory.
pub(crate) const CELLS_MAX: usize = 8_000_000;
