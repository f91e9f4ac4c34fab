//! Several files of one symbol as one series.

use std::path::PathBuf;

use rickbrain_events::{Bar, Price, Symbol, Tick, Zone};

use crate::files::clock::ZoneUsed;
use crate::files::error::FileError;
use crate::files::layout::Kind;
use crate::files::market_file::MarketFile;
use crate::files::notes::Notes;
use crate::files::{bars, ticks};

#[derive(Debug, Clone, Copy)]
pub struct ReadOptions {
    pub symbol: Symbol,
    /// `--tz`: what the clock digits mean, whatever they are labelled.
    pub zone: Option<Zone>,
    /// The zone of MT5's own exports, unless `zone` is given.
    pub server_zone: Zone,
    /// Turns a spread in points into a price. If unknown, it is the prices' last decimal place.
    pub point: Option<Price>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PriceSeries {
    pub rows: Rows,
    /// One for each file, in the order given.
    pub zones: Vec<ZoneUsed>,
    pub notes: Notes,
}

/// Sorted by time, and never empty. Bars all have the same timeframe.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rows {
    Ticks(Vec<Tick>),
    Bars(Vec<Bar>),
}

/// Reads bar or tick files of one symbol. The rows do not depend on the order of `paths`.
pub fn read_market(paths: &[PathBuf], options: &ReadOptions) -> Result<PriceSeries, FileError> {
    let files = paths.iter().zip(0..).map(|(path, index)| MarketFile::open(path, index, options));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    let (mut bar_columns, mut tick_columns) = (Vec::new(), Vec::new());
    for file in &files {
        match file.layout.kind {
            Kind::Bars(columns) => bar_columns.push(columns),
            Kind::Ticks(columns) => tick_columns.push(columns),
        }
        if !bar_columns.is_empty() && !tick_columns.is_empty() {
            let cause = "bars and ticks cannot be read together; take one kind at a time";
            return Err(FileError::new(file.table.path, cause));
        }
    }
    let mut notes = Notes::default();
    let rows = if !bar_columns.is_empty() {
        Rows::Bars(bars::read(&mut files, &bar_columns, options, &mut notes)?)
    } else if !tick_columns.is_empty() {
        Rows::Ticks(ticks::read(&mut files, &tick_columns, options.symbol, &mut notes)?)
    } else {
        return Err(FileError::no_files());
    };
    for file in &files {
        file.check()?;
        file.add_notes(&mut notes);
    }
    let zones = files.iter().map(|file| file.clock.used(file.table.path)).collect();
    Ok(PriceSeries { rows, zones, notes })
}
