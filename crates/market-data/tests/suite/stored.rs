//! The prices that a muscle saw.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rickbrain_events::{
    Bar, Event, Price, Record, RecordId, Role, StreamId, Symbol, Tick, Timeframe, Timestamp, Volume,
};
use rickbrain_journal::storage::{Listed, Lock, ReadFile, WriteFile};
use rickbrain_journal::{Log, MemoryStorage, RecordWriter, Storage, WriterOptions};
use rickbrain_market_data::{Row, Spill, stored_of};

use crate::read_back::{TINY, rows_of};

const SYMBOLS: usize = 500;

/// Counts the files that are opened for reading.
struct Counting(MemoryStorage, AtomicUsize);

impl Storage for Counting {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadFile>> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.open(path)
    }
    fn describe(&self, path: &str) -> String {
        self.0.describe(path)
    }
    fn list(&self, directory: &str) -> io::Result<Vec<Listed>> {
        self.0.list(directory)
    }
    fn create_directory(&self, path: &str) -> io::Result<()> {
        self.0.create_directory(path)
    }
    fn sync_directory(&self, path: &str) -> io::Result<()> {
        self.0.sync_directory(path)
    }
    fn create(&self, path: &str) -> io::Result<Box<dyn WriteFile>> {
        self.0.create(path)
    }
    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        self.0.rename(from, to)
    }
    fn remove(&self, path: &str) -> io::Result<()> {
        self.0.remove(path)
    }
    fn try_lock(&self, path: &str) -> io::Result<Option<Box<dyn Lock>>> {
        self.0.try_lock(path)
    }
}

fn symbol(number: usize) -> Symbol {
    format!("S{number}").parse().unwrap()
}

/// Each minute has every symbol's tick, and then its M1 bar or, now and then, an M5 one.
fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for minute in 0..12 {
        let time = Timestamp::from_millis(1_735_689_600_000 + minute * 60_000);
        let priced = |number| (symbol(number), Price::new(1 + number as i64 * 7 + minute, 2));
        let tick = |(symbol, bid)| Row::Tick(Tick { symbol, time, bid, ask: bid + bid });
        let bar = |(symbol, open): (Symbol, Price)| {
            let timeframe = if minute % 5 == 0 { Timeframe::M5 } else { Timeframe::M1 };
            let (high, volume) = (open + open, Volume::from_raw(minute));
            let (low, close, spread) = (open, high, Price::new(minute, 4));
            Row::Bar(Bar { symbol, timeframe, time, open, high, low, close, volume, spread })
        };
        rows.extend((0..SYMBOLS).map(priced).map(tick).chain((0..SYMBOLS).map(priced).map(bar)));
    }
    rows
}

fn muscles_log(rows: &[Row]) -> (Log, Arc<Counting>) {
    let storage = Arc::new(Counting(MemoryStorage::new(0), AtomicUsize::new(0)));
    let (log, stream) = (Log::new(storage.clone()), StreamId::new(Role::Muscle, 7));
    let mut writer =
        RecordWriter::new(log.staged_writer(stream, WriterOptions::default()).unwrap());
    for (seq, &row) in (1..).zip(rows) {
        let event = match row {
            Row::Tick(tick) => Event::Tick(tick),
            Row::Bar(bar) => Event::Bar(bar),
        };
        writer.push_batched(&[Record::root(RecordId { stream, seq }, row.time(), event)]).unwrap();
    }
    writer.finish().unwrap().install().unwrap();
    (log, storage)
}

#[test]
fn a_muscles_stream_is_read_once_however_many_symbols_and_runs() {
    let rows = rows();
    let (log, storage) = muscles_log(&rows);
    let opened = || storage.1.swap(0, Ordering::Relaxed);
    opened();
    assert_eq!(log.records(&log.streams().unwrap()[0], 1).unwrap().count(), rows.len());
    let one_reading = opened();
    assert!(one_reading > 0);

    let sources = stored_of(&log, &[], &Spill::new(TINY, None)).unwrap().sources;
    assert_eq!(sources.len(), 3 * SYMBOLS);
    let mut expected = BTreeMap::<_, Vec<Row>>::new();
    for row in rows {
        let minutes = if let Row::Bar(bar) = row { Some(bar.timeframe) } else { None };
        expected.entry((row.symbol(), minutes)).or_default().push(row);
    }
    for source in sources.iter().chain(&sources) {
        let about = &source.about;
        let own = &expected[&(about.symbol, about.minutes)][..];
        let described = (own.len() as u64, own[0].time(), own[own.len() - 1].time());
        assert_eq!((about.rows, about.first, about.last), described);
        assert_eq!(rows_of(source), own);
    }
    assert_eq!(opened(), one_reading);
}

#[test]
fn symbols_that_are_not_wanted_take_no_room() {
    let (log, _) = muscles_log(&rows());
    let budget = rickbrain_market_data::Budget { memory_pages: 3, ..Default::default() };
    let spill = Spill::new(budget, Some("gone".into()));
    let sources = stored_of(&log, &[symbol(41)], &spill).unwrap().sources;
    assert_eq!(Vec::from_iter(sources.iter().map(|one| one.about.symbol)), [symbol(41); 3]);
    let refusal = stored_of(&log, &[], &spill).err().unwrap().to_string();
    assert!(refusal.contains("temporary file in gone"), "{refusal}");
}
