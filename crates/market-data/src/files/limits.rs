//! What a file may ask of us. Each limit is far above real use; `docs/market-files.md` lists them.

use std::ops::RangeInclusive;

use rickbrain_events::Price;

pub(crate) const LINE_BYTES_MAX: usize = 64 << 10;
pub(crate) const COLUMNS_MAX: usize = 2_000;
/// Lines in one file, and rows in all files together. A busy symbol makes this many ticks in 20 years.
pub(crate) const ROWS_MAX: u32 = 2_000_000_000;
/// Of signals, orders, releases or VIX, which are held in memory.
pub(crate) const HELD_ROWS_MAX: u32 = 120_000_000;
/// Different ones in one millisecond, which are held to tell where several files overlap.
pub(crate) const QUOTES_AT_ONCE_MAX: usize = 1_000_000;
/// After decompression.
pub(crate) const TEXT_BYTES_MAX: u64 = 256 << 30;
/// Prices pack to about a tenth. Far beyond that, a small file would only keep us busy.
pub(crate) const PACKING_RATIO_MAX: u64 = 200;
/// Up to this, any ratio is harmless.
const ANY_RATIO_BYTES: u64 = 64 << 20;
/// In one folder or zip archive. Ten years in a file an hour are fewer.
pub(crate) const FILES_MAX: usize = 100_000;
pub(crate) const FOLDER_DEPTH_MAX: usize = 8;
/// Enough rows to show a file's layout and its decimal mark.
pub(crate) const SAMPLE_ROWS: usize = 1_000;
/// The table must start within this many lines that are not empty.
pub(crate) const HEAD_LINES_MAX: usize = 100;
/// Past this, the rest of the file is not read to see whether it makes up for them.
pub(crate) const UNUSABLE_ROWS_MAX: u64 = 100_000;
pub const CALENDAR_JSON_BYTES_MAX: u64 = 32 << 20;
/// 1970 is left out because it is where times read in too small a unit end up.
pub(crate) const YEARS: RangeInclusive<i32> = 1971..=2099;
pub(crate) const PRICE_MAX: Price = Price::new(1_000_000_000, 0);

pub(crate) fn unpacked_bytes_max(packed_bytes: u64) -> u64 {
    packed_bytes.saturating_mul(PACKING_RATIO_MAX).clamp(ANY_RATIO_BYTES, TEXT_BYTES_MAX)
}
