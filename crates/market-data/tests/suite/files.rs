//! The readers, on small files of our own.
mod archives;
mod bars;
mod calendar;
mod damage;
mod numbers;
mod orders;
mod parquet_files;
mod signals;
mod spellings;
mod spilling;
mod stamped;
mod ticks;
mod vendors;
mod vix;
mod whole_days;
mod zones;

use std::path::PathBuf;

use rickbrain_events::{Bar, Price, Symbol, Tick, Timestamp};
use rickbrain_market_data::files::{FileError, ReadOptions};
use rickbrain_market_data::{Budget, Spill};

use crate::read_back::{PriceSeries, Rows, TINY, read_into};

const SYMBOL: Symbol = rickbrain_events::constant!(Symbol, "XAUUSD");
const BAR_HEADER: &str = "time,open,high,low,close,volume\n";

/// Saves the contents as `0.csv`, `1.csv` and so on, for as long as `read` runs.
fn with_files<T>(contents: &[impl AsRef<[u8]>], read: impl FnOnce(&[PathBuf]) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let save = |(index, content): (usize, &[u8])| {
        let path = folder.path().join(format!("{index}.csv"));
        std::fs::write(&path, content).unwrap();
        path
    };
    read(&contents.iter().map(AsRef::as_ref).enumerate().map(save).collect::<Vec<_>>())
}

fn options(zone: Option<&str>) -> ReadOptions {
    let zone = zone.map(|zone| zone.parse().unwrap());
    ReadOptions {
        symbol: SYMBOL,
        zone,
        server_zone: "ny+7".parse().unwrap(),
        point: None,
        stamped: None,
    }
}

/// Every file of these tests must give the same in memory and spilled, be it rows or a refusal.
fn read_market(paths: &[PathBuf], options: &ReadOptions) -> Result<PriceSeries, FileError> {
    let in_memory = read_into(&Spill::default(), paths, options);
    assert_eq!(read_into(&Spill::new(TINY, None), paths, options), in_memory);
    in_memory
}

fn read_in(zone: Option<&str>, contents: &[impl AsRef<[u8]>]) -> Result<PriceSeries, FileError> {
    with_files(contents, |paths| read_market(paths, &options(zone)))
}

fn read(content: impl AsRef<[u8]>) -> Result<PriceSeries, FileError> {
    read_in(None, &[content])
}

fn bars_of(market: &PriceSeries) -> &[Bar] {
    let Rows::Bars(bars) = &market.rows else { panic!("ticks") };
    bars
}

fn ticks_of(market: &PriceSeries) -> &[Tick] {
    let Rows::Ticks(ticks) = &market.rows else { panic!("bars") };
    ticks
}

fn time(text: &str) -> Timestamp {
    text.parse().unwrap()
}

fn price(text: &str) -> Price {
    text.parse().unwrap()
}

/// Sound M5 rows, counted from 2025-01-01T00:00:00Z.
fn bar_rows(indexes: impl IntoIterator<Item = i64>) -> String {
    let row = |index| format!("{},10,12,9,11,5\n", 1_735_689_600 + index * 300);
    indexes.into_iter().map(row).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, FileError>, words: &[&str]) {
    let message = outcome.unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
}
