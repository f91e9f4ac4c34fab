//! Several files of one symbol as one series.

use std::path::PathBuf;

use rickbrain_events::{Price, Symbol, Zone};

use crate::files::clock::ZoneUsed;
use crate::files::error::FileError;
use crate::files::layout::Kind;
use crate::files::market_file::MarketFile;
use crate::files::notes::Notes;
use crate::files::stamped::Stamped;
use crate::files::{bars, folder, one_symbol, ticks};
use crate::{Row, Source, Spill};

#[derive(Debug, Clone, Copy)]
pub struct ReadOptions {
    pub symbol: Symbol,
    /// `--tz`: what the clock digits mean, whatever they are labelled, but for Parquet's UTC flag.
    pub zone: Option<Zone>,
    /// The zone of the layouts that only MetaTrader writes, unless `zone` is given.
    pub server_zone: Zone,
    /// Turns a spread in points into a price. If unknown, it is the prices' last decimal place.
    pub point: Option<Price>,
    /// `--stamped`. If not given, the layout decides, and else it is the start.
    pub stamped: Option<Stamped>,
}

#[derive(Clone)]
#[non_exhaustive]
pub struct PriceSeries {
    /// Sorted by time, and never empty. Bars all have the same timeframe.
    pub source: Source,
    pub last_price: Price,
    /// One for each file, in the order given. A folder or zip has one for each table in it.
    pub zones: Vec<ZoneUsed>,
    pub notes: Notes,
}

/// Reads bar or tick files of one symbol, or folders and zips of them. The rows do not depend on
/// the order of `paths`, and are kept in `spill`.
pub fn read_market(
    paths: &[PathBuf],
    options: &ReadOptions,
    spill: &Spill,
) -> Result<PriceSeries, FileError> {
    let groups = paths.iter().map(|path| folder::inputs(path)).collect::<Result<Vec<_>, _>>()?;
    let inputs = groups.iter().flat_map(|group| group.iter().map(|input| (input, group.len() > 1)));
    let files = inputs.zip(0..);
    let files =
        files.map(|((input, is_part), index)| MarketFile::open(input, index, is_part, options));
    let mut files = files.collect::<Result<Vec<_>, _>>()?;
    let (mut bar_columns, mut tick_columns) = (Vec::new(), Vec::new());
    for file in &files {
        match file.layout.kind {
            Kind::Bars(columns) => bar_columns.push(columns),
            Kind::Ticks(_) if options.stamped == Some(Stamped::End) => {
                let cause = "these are ticks, which have no start and end; leave out --stamped end";
                return Err(FileError::new(file.table.path, cause));
            }
            Kind::Ticks(columns) => tick_columns.push(columns),
        }
        if !bar_columns.is_empty() && !tick_columns.is_empty() {
            let cause = "bars and ticks cannot be read together; take one kind at a time";
            return Err(FileError::new(file.table.path, cause));
        }
    }
    let sizes = Vec::from_iter(paths.iter().zip(groups.iter().map(Vec::len)));
    let mut notes = Notes::default();
    let joined = if !bar_columns.is_empty() {
        let read = bars::read(&mut files, &bar_columns, options.symbol, spill, &mut notes)?;
        one_symbol::check(&files, &read.parts, Row::Bar, &sizes)?;
        bars::join(read, &mut files, &bar_columns, options, spill, &mut notes)?
    } else if !tick_columns.is_empty() {
        let parts = ticks::read(&mut files, &tick_columns, options.symbol, spill)?;
        one_symbol::check(&files, &parts, Row::Tick, &sizes)?;
        ticks::join(parts, &files, spill, &mut notes)?
    } else {
        return Err(FileError::no_files());
    };
    for file in &files {
        file.check()?;
        file.add_notes(&mut notes);
    }
    let (mut source, last_price) = joined.ok_or_else(|| files[0].no_rows())?;
    let zones: Vec<_> = files.iter().map(|file| file.clock.used(file.table.path)).collect();
    let clock = zones.first().and_then(|first| first.clock);
    source.about.clock = clock.filter(|_| zones.iter().all(|used| used.clock == clock));
    Ok(PriceSeries { source, last_price, zones, notes })
}
