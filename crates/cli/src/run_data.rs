//! What a backtest or a lab run trades on, as the command line names it.

use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_audit::Warning;
use rickbrain_config::Config;
use rickbrain_events::{Event, Record, Span, Symbol, Timestamp, Zone};
use rickbrain_journal::Log;
use rickbrain_market_data::files::{Stamped, read_calendar, read_vix};
use rickbrain_market_data::{BACKFILL, Spill, Stored, Survey, stored_of};
use rickbrain_replay::{Backtest, Whereabouts};

use crate::SYNTHETIC_MARKET;
use crate::failure::{Failure, Outcome};
use crate::options::ConfigOption;
use crate::statement::PriceOptions;
use crate::strategies::StrategyOptions;
use crate::variation::Variation;
use crate::{inputs, scripts};

const JUMPS_SHOWN: usize = 10;

#[derive(Args)]
pub(crate) struct DataOptions {
    /// Bar or tick files, or folders of them: CSV or Parquet, and zip, gzip or zstd
    #[arg(value_name = "FILE", required_unless_present = "from_log", requires = "symbol")]
    files: Vec<PathBuf>,
    /// The files' symbol; repeat it for each file to trade several. With --from-log, a filter
    #[arg(long)]
    symbol: Vec<Symbol>,
    /// What the files' clock digits mean: an IANA zone, an offset or ny+7; once, or for each file
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Vec<Zone>,
    /// Whether a bar's time is its `start` or its `end`; once, or for each file
    #[arg(long, value_name = "WHEN")]
    stamped: Vec<Stamped>,
    /// Take the prices from a log: its imports or, if it has none, what its muscle saw
    #[arg(long, value_name = "DIR", conflicts_with_all = ["files", "tz", "stamped"])]
    pub(crate) from_log: Option<PathBuf>,
    /// Start trading here; up to 1,500 earlier hours warm the indicators up
    #[arg(long, value_name = "TIME")]
    from: Option<Timestamp>,
    /// Stop before this time; a bare date is its first instant
    #[arg(long, value_name = "TIME")]
    to: Option<Timestamp>,
    /// A calendar of ForexFactory's or FTMO's, for news blackouts; may be repeated
    #[arg(long, value_name = "FILE")]
    calendar: Vec<PathBuf>,
    /// A CSV of VIX closes, for the macro agent; a day's close counts from the next day on
    #[arg(long, value_name = "FILE", conflicts_with = "signals")]
    vix: Option<PathBuf>,
    /// Replace the scientist with a CSV of timestamp,symbol,state,confidence
    #[arg(long, value_name = "FILE")]
    pub(crate) signals: Option<PathBuf>,
    /// Replace it with a CSV of instructions: timestamp,symbol,action,stop,target and so on
    #[arg(long, value_name = "FILE", conflicts_with = "vix")]
    orders: Option<PathBuf>,
    /// The clock of those two files' times that have no offset [default: that of their prices]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true, visible_alias = "orders-tz")]
    signals_tz: Option<Zone>,
    #[command(flatten)]
    pub(crate) strategies: StrategyOptions,
}

impl DataOptions {
    /// As a statement takes them.
    pub(crate) fn prices(&self) -> PriceOptions {
        PriceOptions {
            files: self.files.clone(),
            symbol: self.symbol.clone(),
            tz: self.tz.clone(),
            stamped: self.stamped.clone(),
            calendar: self.calendar.clone(),
        }
    }

    /// Also says which rows of signals or orders the run cannot use.
    pub(crate) fn read(
        &self,
        config: Config,
        from: &ConfigOption,
        variation: &Variation,
    ) -> Outcome<(Backtest, Vec<Warning>)> {
        let read = match self.from_log {
            Some(_) => Vec::new(),
            None => inputs::read_all(&self.files, &self.symbol, &self.tz, &self.stamped, &config)?,
        };
        let relabelled = read.iter().filter(|one| one.zones.iter().any(|used| used.delays_utc));
        let relabelled: Vec<Symbol> = relabelled.map(|one| one.source.about.symbol).collect();
        let Stored { sources, mut calendars } = match &self.from_log {
            Some(directory) => from_log(directory, &self.symbol)?,
            None => Stored {
                sources: read.into_iter().map(|one| one.source).collect(),
                calendars: Vec::new(),
            },
        };
        let config = config.covering(sources.iter().map(|source| source.about.symbol))?;
        let mut symbols: Vec<Symbol> = sources.iter().map(|source| source.about.symbol).collect();
        symbols.sort();
        symbols.dedup();
        let files =
            [(&self.signals, Backtest::SIGNALS_FILE), (&self.orders, Backtest::ORDERS_FILE)];
        let senders: Vec<_> =
            files.iter().filter_map(|&(file, name)| file.as_ref().map(|_| name)).collect();
        let mut whereabouts = Whereabouts {
            config_directory: from.config.clone().unwrap_or_default(),
            served_at: notebook()?,
            ..Whereabouts::default()
        };
        let config = self.strategies.choose(&config, &symbols, &senders, &mut whereabouts)?;
        let config = variation.apply_to_strategies(&config)?;
        for file in &self.calendar {
            calendars.push(read_calendar(file, &config.rules)?);
        }
        let mut series: Vec<String> = sources
            .iter()
            .map(|one| format!("{} {}", one.about.symbol, inputs::timeframe_name(&one.about)))
            .collect();
        series.sort();
        series.dedup();
        let mut backtest = Backtest::new(config, sources);
        backtest.label = series.join(", ");
        (backtest.from, backtest.to) = (self.from, self.to);
        (backtest.calendars, backtest.whereabouts) = (calendars, whereabouts);
        backtest.stamped_in = self.signals_tz;
        let left_out = scripts::read(
            self.signals.as_deref(),
            self.orders.as_deref(),
            &relabelled,
            &mut backtest,
        )?;
        adjust_for_splits(&mut backtest)?;
        inputs::require_traded(&backtest)?;
        inputs::require_rates(&backtest)?;
        if let Some(file) = &self.vix {
            backtest.vix = vix(file, &backtest)?;
        }
        Ok((backtest, left_out))
    }
}

/// A file's orders were made from the same prices, and so are adjusted with them.
fn adjust_for_splits(backtest: &mut Backtest) -> Outcome {
    let survey = Survey::of(&backtest.sources, &backtest.symbols(), &backtest.config)?;
    // A program may read all history, and anything else only what warms it up.
    let from =
        backtest.from.filter(|_| !backtest.config.has_chart_readers()).map(|from| from - BACKFILL);
    let read = from.unwrap_or_default()..backtest.to.unwrap_or(Timestamp::NEVER);
    let jumps = survey.jumps.iter().filter(|jump| read.contains(&jump.time));
    let jumps: Vec<String> = jumps.take(JUMPS_SHOWN).map(ToString::to_string).collect();
    if !jumps.is_empty() {
        return Err(Failure::input(format_args!(
            "{}\nTo declare it for good, put the same under `symbols` in compliance.yaml.",
            jumps.join("\n")
        )));
    }
    if let Some((symbol, date)) = survey.unsettled.first() {
        return Err(Failure::input(format_args!(
            "{symbol}'s prices end before its split of {date}, so nothing tells whether they are \
             adjusted for it, and its dividends depend on that. Leave that split out, and give each \
             dividend for one share at these prices"
        )));
    }
    backtest.sources = backtest.sources.drain(..).map(|source| survey.adjusted(source)).collect();
    for told in backtest.orders.iter_mut().flatten() {
        told.directive.split(survey.ratio_since(told.symbol, told.time));
    }
    Ok(())
}

fn from_log(directory: &Path, symbols: &[Symbol]) -> Outcome<Stored> {
    let found = stored_of(&Log::on_disk(directory), symbols, &Spill::default())?;
    let missing =
        symbols.iter().find(|&&symbol| found.sources.iter().all(|one| one.about.symbol != symbol));
    if missing.is_some() || found.sources.is_empty() {
        let of = missing.map(|symbol| format!(" of {symbol}")).unwrap_or_default();
        let log = directory.display();
        return Err(Failure::input(format_args!(
            "{log} holds no prices{of}; `rickbrain import` adds some"
        )));
    }
    if is_synthetic(&Log::on_disk(directory)) {
        eprintln!(
            "{} holds {SYNTHETIC_MARKET}, which proves nothing about real ones",
            directory.display()
        );
    }
    Ok(found)
}

fn is_synthetic(log: &Log) -> bool {
    let says_so = |record: Record| matches!(record.event, Event::Started(started) if started.source.contains(SYNTHETIC_MARKET));
    let streams = log.streams().unwrap_or_default();
    let mut readers = streams.iter().filter_map(|name| log.records(name, 1).ok());
    // A stream begins with its config, its mode and its start.
    readers.any(|records| records.take(3).flatten().any(says_so))
}

/// Without a value in the period, the run would only be the plain one at a smaller size.
fn vix(file: &Path, backtest: &Backtest) -> Outcome<Vec<(Timestamp, f64)>> {
    let (values, (from, to)) = (read_vix(file)?, period(backtest));
    match values.first().zip(values.last()) {
        Some((&(first, _), &(last, _))) if first > to || last + Span::days(1) < from => {
            Err(Failure::input(format_args!(
                "{} is known from {first} to {last}, and the prices run from {from} to {to}",
                file.display()
            )))
        }
        _ => Ok(values),
    }
}

pub(crate) fn period(backtest: &Backtest) -> (Timestamp, Timestamp) {
    let spans = backtest.sources.iter().map(|source| (source.about.first, source.about.last));
    let (first, last) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    (backtest.from.unwrap_or(first).max(first), backtest.to.unwrap_or(last).min(last))
}

/// The Python module says here where a class from a notebook's cell is served, and with what key.
fn notebook() -> Outcome<Option<(std::net::SocketAddr, String)>> {
    let Ok(said) = std::env::var("RICKBRAIN_NOTEBOOK") else { return Ok(None) };
    let read = said.split_once(' ').and_then(|(port, key)| Some((port.parse::<u16>().ok()?, key)));
    let (port, key) =
        read.ok_or_else(|| Failure::input("RICKBRAIN_NOTEBOOK is not a port and a key"))?;
    Ok(Some(((std::net::Ipv4Addr::LOCALHOST, port).into(), key.to_owned())))
}
