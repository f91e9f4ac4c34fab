//! Reads the bar, tick, signal, order, calendar and VIX files that traders have.
//!
//! A file becomes a `table` of text cells, whatever its format. A first look settles its
//! `spelling` of numbers and dates; one pass then reads the rows, and a `Spill` keeps them.
//! What cannot be told for certain is refused with its cause.
//! `docs/market-files.md` gives the rules.

mod archive;
mod bars;
mod calendar;
mod cells;
mod clock;
mod date;
mod decision_times;
mod error;
mod folder;
mod head;
mod header;
mod headerless;
mod input;
mod json_rows;
mod layout;
mod limits;
mod market;
mod market_file;
mod notation;
mod notes;
mod number;
mod offsets;
mod one_symbol;
mod orders;
mod origin;
mod overlap;
mod parquet_pages;
mod parquet_rows;
mod parquet_values;
mod rivals;
mod row;
mod sequence;
mod signals;
mod spelling;
mod spreads;
mod stamp;
mod stamped;
mod steady_day;
mod table;
mod text;
mod ticks;
mod timeframe;
mod vix;
mod whole_days;

pub use calendar::{read_calendar, read_calendar_feed};
pub use clock::{ZoneReason, ZoneUsed};
pub use error::FileError;
pub use limits::CALENDAR_JSON_BYTES_MAX;
pub use market::{PriceSeries, ReadOptions, read_market};
pub use notation::{Notation, WrittenTime};
pub use notes::{Gap, Notes};
pub use orders::{OrderRow, read_orders};
pub use signals::{SignalRow, read_signals};
pub use stamped::Stamped;
pub use text::decoded;
pub use vix::read_vix;
