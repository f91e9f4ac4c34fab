//! What the readers give, as plain rows.

use std::path::PathBuf;

use rickbrain_events::{Bar, Tick};
use rickbrain_market_data::files::{self, FileError, Notes, ReadOptions, ZoneUsed};
use rickbrain_market_data::{Budget, Row, Series, Source, Spill};

/// So small that a dozen rows need the file, several pages, and merges of merges.
pub(crate) const TINY: Budget =
    Budget { memory_pages: 1, page_bytes: 120, run_rows: 3, merge_ways: 2 };

#[derive(Debug, PartialEq)]
pub(crate) struct PriceSeries {
    pub(crate) rows: Rows,
    pub(crate) digest: u64,
    pub(crate) zones: Vec<ZoneUsed>,
    pub(crate) notes: Notes,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Rows {
    Ticks(Vec<Tick>),
    Bars(Vec<Bar>),
}

pub(crate) fn rows_of(source: &Source) -> Vec<Row> {
    Series::read(source.clone()).unwrap().unwrap().rows().to_vec()
}

pub(crate) fn read_into(
    spill: &Spill,
    paths: &[PathBuf],
    options: &ReadOptions,
) -> Result<PriceSeries, FileError> {
    let files::PriceSeries { source, last_price, zones, notes, .. } =
        files::read_market(paths, options, spill)?;
    let (mut ticks, mut bars, rows) = (Vec::new(), Vec::new(), rows_of(&source));
    let (first, last) = (rows[0], rows[rows.len() - 1]);
    assert_eq!(
        (source.about.rows, source.about.first, source.about.last, last_price),
        (rows.len() as u64, first.time(), last.time(), last.close())
    );
    for row in rows {
        match row {
            Row::Tick(tick) => ticks.push(tick),
            Row::Bar(bar) => bars.push(bar),
        }
    }
    let rows = if bars.is_empty() { Rows::Ticks(ticks) } else { Rows::Bars(bars) };
    Ok(PriceSeries { rows, digest: source.digest, zones, notes })
}
