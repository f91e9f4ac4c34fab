//! Sorts records into tables, and puts each in its file.
//!
//! Every table is fed by one host, so its rows do not depend on when the other's records arrived,
//! and following a log gives the same files as exporting it afterwards.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rickbrain_audit::{History, Timeline, host_streams, pruned_until};
use rickbrain_events::{
    Bar, Event, Origin, Record, Role, Span, StreamId, Symbol, Tick, Timeframe, Timestamp,
};
use rickbrain_journal::storage::patient;
use rickbrain_journal::{Log, StreamName};

use crate::export::table::{Cell, Table};
use crate::export::{Error, Format, rows};

const DAY: Span = Span::days(1);

#[derive(Debug, Clone, Copy)]
pub struct Filter {
    pub symbol: Option<Symbol>,
    pub from: Timestamp,
    /// The first instant that is left out.
    pub to: Timestamp,
}

/// Files since the last flush.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Written {
    pub changed: u64,
    pub unchanged: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Series {
    Ticks(Symbol),
    Metadata(Symbol),
    Decisions(Role),
    Bars(Symbol, Timeframe),
    Trades,
}

#[derive(Default)]
struct Draft {
    /// None for a series that has one file for all time.
    day: Option<Timestamp>,
    table: Table,
    rows_saved: usize,
}

pub struct Export {
    /// Branches too: a new one means that a stream was replaced.
    listed: Vec<StreamName>,
    timeline: Timeline,
    history: History,
    filter: Filter,
    /// Part of a pruned day must not replace the whole one that was exported earlier.
    ticks_from: Timestamp,
    folder: Folder,
    drafts: BTreeMap<Series, Draft>,
    /// The last price of each series, so that where two imports overlap only one is taken.
    covered: BTreeMap<Series, (StreamId, Timestamp)>,
}

/// A run, or where there is none the imports.
fn streams_of(log: &Log) -> Result<Vec<StreamName>, Error> {
    let mut streams = host_streams(log)?;
    if streams.is_empty() {
        streams = log.streams()?;
        streams.retain(|name| name.id().role() == Role::Import);
    }
    Ok(streams)
}

impl Export {
    pub fn new(log: &Log, directory: &Path, format: Format, filter: Filter) -> Result<Self, Error> {
        let (listed, streams) = (log.streams()?, streams_of(log)?);
        let cuts = streams.iter().map(|name| pruned_until(log, name));
        let cut = cuts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().max();
        Ok(Self {
            ticks_from: cut.map_or(Timestamp::EPOCH, |cut| cut.floor_to(DAY) + DAY),
            timeline: Timeline::open(log, &streams, Timestamp::EPOCH, Timestamp::NEVER)?,
            listed,
            history: History::default(),
            filter,
            folder: Folder { path: directory.to_owned(), format, written: Written::default() },
            drafts: BTreeMap::new(),
            covered: BTreeMap::new(),
        })
    }

    /// False once the log has other streams, which takes a new export.
    pub fn fits(&self, log: &Log) -> Result<bool, Error> {
        Ok(log.streams()? == self.listed)
    }

    /// Brings every file up to the end of the log.
    pub fn catch_up(&mut self) -> Result<Written, Error> {
        self.timeline.look_again()?;
        while let Some(record) = self.timeline.next_record()? {
            self.take(&record)?;
        }
        for (&series, draft) in &mut self.drafts {
            self.folder.save(series, draft)?;
        }
        Ok(std::mem::take(&mut self.folder.written))
    }

    fn take(&mut self, record: &Record) -> Result<(), Error> {
        let (role, trades_before) = (record.id.stream.role(), self.history.trades().len());
        self.history.observe(record).map_err(rickbrain_journal::Error::from)?;
        let symbols = self.filter.symbol.zip(record.event.symbol());
        if record.origin == Origin::Peer || symbols.is_some_and(|(wanted, its)| wanted != its) {
            return Ok(());
        }
        if let Some(&trade) = self.history.trades().get(trades_before) {
            self.add(Series::Trades, trade.closed_at, rows::trade(&trade))?;
        }
        match &record.event {
            Event::Tick(tick) => self.add_tick(record, tick),
            // The hosts' own bars are those that they closed. Shorter ones are what they were fed.
            Event::Bar(bar) if role == Role::Import || bar.timeframe < Timeframe::M5 => {
                self.add_bar(record, bar)
            }
            Event::BarClosed(closed) => {
                if closed.bar.timeframe == Timeframe::M5 {
                    let row = rows::metadata(record, closed, self.history.config.hash());
                    self.add(Series::Metadata(closed.bar.symbol), closed.bar.time, row)?;
                }
                self.add_bar(record, &closed.bar)
            }
            Event::Bar(_)
            | Event::PathQuote(_)
            | Event::Timer(_)
            | Event::PeerNoted(_)
            | Event::Imported(_) => Ok(()),
            _ => self.add(Series::Decisions(role), record.at, rows::decision(record)),
        }
    }

    fn add_tick(&mut self, record: &Record, tick: &Tick) -> Result<(), Error> {
        let (series, stream) = (Series::Ticks(tick.symbol), record.id.stream);
        let last = self.covered.entry(series).or_insert((stream, tick.time));
        if (last.0 != stream && tick.time <= last.1) || tick.time < self.ticks_from {
            return Ok(());
        }
        *last = (stream, tick.time);
        // A tick with a wild time must not turn the day for those after it.
        self.add(series, tick.time.min(record.at), rows::tick(tick))
    }

    fn add_bar(&mut self, record: &Record, bar: &Bar) -> Result<(), Error> {
        let series = Series::Bars(bar.symbol, bar.timeframe);
        if self.covered.get(&series).is_some_and(|&(_, last)| bar.time <= last) {
            return Ok(());
        }
        self.covered.insert(series, (record.id.stream, bar.time));
        self.add(series, bar.time, rows::bar(bar))
    }

    /// A series' day never turns back, so a late row joins the open file and none is overwritten.
    fn add(
        &mut self,
        series: Series,
        time: Timestamp,
        row: impl IntoIterator<Item = (&'static str, Cell)>,
    ) -> Result<(), Error> {
        if !(self.filter.from..self.filter.to).contains(&time) {
            return Ok(());
        }
        let is_daily = !matches!(series, Series::Bars(..) | Series::Trades);
        let (day, draft) =
            (is_daily.then(|| time.floor_to(DAY)), self.drafts.entry(series).or_default());
        if day > draft.day {
            self.folder.save(series, draft)?;
            *draft = Draft { day, ..Draft::default() };
        }
        draft.table.push(row);
        Ok(())
    }
}

struct Folder {
    path: PathBuf,
    format: Format,
    written: Written,
}

impl Folder {
    fn save(&mut self, series: Series, draft: &mut Draft) -> Result<(), Error> {
        if draft.rows_saved == draft.table.rows {
            return Ok(());
        }
        let stem = match series {
            Series::Ticks(symbol) => format!("ticks_{}", in_a_name(symbol)),
            Series::Metadata(symbol) => format!("metadata_{}", in_a_name(symbol)),
            Series::Decisions(role) => format!("decisions_{}", role.name()),
            Series::Bars(symbol, timeframe) => format!("ohlcv_{}_{timeframe}", in_a_name(symbol)),
            Series::Trades => "trades".to_owned(),
        };
        let date =
            draft.day.map(|day| format!("_{}", day.to_utc().date_naive())).unwrap_or_default();
        let path = self.path.join(format!("{stem}{date}.{}", self.format.extension()));
        let saved = self.format.encode(&draft.table).and_then(|bytes| self.replace(&path, &bytes));
        saved.map_err(|cause| Error::Write { path, cause })?;
        draft.rows_saved = draft.table.rows;
        Ok(())
    }

    /// A reader sees the old file or the new one. One that is right already keeps its date.
    fn replace(&mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        if fs::read(path).is_ok_and(|held| held == bytes) {
            self.written.unchanged += 1;
            return Ok(());
        }
        fs::create_dir_all(&self.path)?;
        let mut file =
            tempfile::Builder::new().make_in(&self.path, |draft| File::create_new(draft))?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        patient::persist(file, path)?;
        self.written.changed += 1;
        Ok(())
    }
}

/// A broker may call a symbol `BTC/USD` or `#AAPL`.
fn in_a_name(symbol: Symbol) -> String {
    let spell = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'.' | b'-' | b'_' => {
            char::from(byte).to_string()
        }
        _ => format!("%{byte:02X}"),
    };
    symbol.as_str().bytes().map(spell).collect()
}
