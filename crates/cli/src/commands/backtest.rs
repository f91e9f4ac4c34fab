//! `rickbrain backtest`

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rickbrain_audit::History;
use rickbrain_config::{Config, STRATEGY_KEYS, read_text};
use rickbrain_events::{Instruction, Role, Span, State, Symbol, Timestamp, Zone};
use rickbrain_journal::Log;
use rickbrain_market_data::files::{OrderRow, read_calendar, read_orders, read_signals, read_vix};
use rickbrain_market_data::{Source, Stored, stored};
use rickbrain_replay::{Backtest, ScriptedSignal, Whereabouts};
use rickbrain_report::{html, summary_text, write_equity, write_trades};
use rickbrain_research::{Change, Period, training_flags};

use crate::failure::{Failure, Outcome};
use crate::options::ConfigOption;
use crate::output::{Output, ResultFile};
use crate::strategies::StrategyOptions;
use crate::{VERSION, inputs};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    data: DataOptions,
    /// Record the run in this directory, for replay and trace
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Record nothing, as without --log
    #[arg(long, conflicts_with = "log")]
    no_record: bool,
    /// Stress: fill stops and the kill switch at the bar's worst price
    #[arg(long)]
    stops_at_low: bool,
    /// Write a CSV with a row for each position
    #[arg(long, value_name = "FILE")]
    trades: Option<PathBuf>,
    /// Write a CSV of balance and equity: daily, after deals, and hourly while exposed
    #[arg(long, value_name = "FILE")]
    equity: Option<PathBuf>,
    /// Write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    variation: Variation,
}

/// What to trade on. The lab takes the same.
#[derive(Args)]
pub(crate) struct DataOptions {
    /// Bar or tick files: CSV, gzipped CSV or Parquet
    #[arg(value_name = "FILE", required_unless_present = "from_log", requires = "symbol")]
    files: Vec<PathBuf>,
    /// The files' symbol; repeat it for each file to trade several. With --from-log, a filter
    #[arg(long)]
    symbol: Vec<Symbol>,
    /// What the files' clock digits mean: an IANA zone, an offset or ny+7; once, or for each file
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    tz: Vec<Zone>,
    /// Take the prices from a log: its imports or, if it has none, what its muscle saw
    #[arg(long, value_name = "DIR", conflicts_with_all = ["files", "tz"])]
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
    signals: Option<PathBuf>,
    /// Replace it with a CSV of instructions: timestamp,symbol,action,stop,target and so on
    #[arg(long, value_name = "FILE", conflicts_with = "vix")]
    orders: Option<PathBuf>,
    #[command(flatten)]
    strategies: StrategyOptions,
}

/// Changes to the config, for this run alone.
#[derive(Args)]
pub(crate) struct Variation {
    /// Change a key of either config file, as in gate.awake_bars=6; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = rickbrain_research::change)]
    pub(crate) set: Vec<Change>,
    /// Use this model from `lab train`; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
}

impl Variation {
    pub(crate) fn is_given(&self) -> bool {
        !self.set.is_empty() || !self.model.is_empty()
    }

    fn set_where(&self, config: &Config, is_wanted: fn(&str) -> bool) -> Outcome<Config> {
        let changes: Vec<Change> =
            self.set.iter().filter(|(key, _)| is_wanted(key)).cloned().collect();
        config.with(&changes).map_err(|error| Failure::Input(error.without_line()))
    }

    /// The rest of the changes, once it is known which strategies run.
    pub(crate) fn apply_to_strategies(&self, config: &Config) -> Outcome<Config> {
        self.set_where(config, |key| key.starts_with(STRATEGY_KEYS))
    }

    /// All but the keys of strategies.
    pub(crate) fn apply(&self, config: &Config) -> Outcome<Config> {
        let changed = self.set_where(config, |key| !key.starts_with(STRATEGY_KEYS))?;
        self.model.iter().try_fold(changed, |config, path| {
            let file = path.display().to_string();
            if !path.is_file() {
                return Err(Failure::input(format_args!(
                    "{file} is not a file; `lab train` writes a model"
                )));
            }
            Ok(config.with_model(&read_text(path)?, &file)?)
        })
    }
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    // Everything is read and checked before the log is touched.
    let backtest = prepare(options)?;
    options.log.as_deref().map_or(Ok(()), require_no_run)?;
    let trades = options.trades.as_deref().map(ResultFile::claim).transpose()?;
    let equity = options.equity.as_deref().map(ResultFile::claim).transpose()?;
    let report = options.report.as_deref().map(ResultFile::claim).transpose()?;
    let history = execute(backtest, options.log.as_deref())?;
    let summary = history.summary();
    for flag in training_flags(&history.config, Period { from: summary.from, to: summary.to }) {
        eprintln!("warning: {flag}");
    }
    if let Some(file) = trades {
        file.write(|file| write_trades(history.trades(), file))?;
    }
    if let Some(file) = equity {
        file.write(|file| write_equity(&history, file))?;
    }
    if let Some(file) = report {
        file.write(|file| file.write_all(html(&history).as_bytes()))?;
    }
    if out.json {
        return out.json_line(&summary);
    }
    out.line(summary_text(&history).trim_end())?;
    match (&options.log, history.trades().last()) {
        (Some(log), Some(last)) => out.line(format_args!(
            "The last trade's story: rickbrain trace {} --log {}",
            last.position,
            log.display()
        )),
        (None, _) if !options.no_record => {
            out.line("Not recorded; add --log DIR to replay it and trace its trades.")
        }
        _ => Ok(()),
    }
}

fn prepare(options: &Options) -> Outcome<Backtest> {
    let config = options.variation.apply(&options.config.load()?)?;
    let mut backtest = options.data.read(config, &options.config, &options.variation)?;
    backtest.stops_at_low = options.stops_at_low;
    for (applies, remark) in [
        (backtest.signals.is_some(), ", on signals from a file"),
        (backtest.orders.is_some(), ", on orders from a file"),
        (options.stops_at_low, ", with stops filled at the bar's low"),
    ] {
        backtest.label += if applies { remark } else { "" };
    }
    Ok(backtest)
}

impl DataOptions {
    pub(crate) fn read(
        &self,
        config: Config,
        from: &ConfigOption,
        variation: &Variation,
    ) -> Outcome<Backtest> {
        let Stored { sources, mut calendars } = match &self.from_log {
            Some(directory) => from_log(directory, &self.symbol)?,
            None => Stored {
                sources: inputs::sources(&self.files, &self.symbol, &self.tz, &config)?,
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
        let signals =
            self.signals.as_deref().map(|file| scripted_signals(file, &sources)).transpose()?;
        let mut series: Vec<String> = sources
            .iter()
            .map(|one| format!("{} {}", one.about.symbol, inputs::timeframe_name(&one.about)))
            .collect();
        series.sort();
        series.dedup();
        let mut backtest = Backtest::new(config, sources);
        backtest.label = series.join(", ");
        (backtest.from, backtest.to) = (self.from, self.to);
        (backtest.calendars, backtest.signals) = (calendars, signals);
        backtest.orders = self.orders.as_deref().map(|file| orders(file, &symbols)).transpose()?;
        backtest.whereabouts = whereabouts;
        inputs::require_traded(&backtest)?;
        inputs::require_rates(&backtest)?;
        if let Some(file) = &self.vix {
            backtest.vix = vix(file, &backtest)?;
        }
        Ok(backtest)
    }
}

fn from_log(directory: &Path, symbols: &[Symbol]) -> Outcome<Stored> {
    let mut found = stored(&Log::on_disk(directory))?;
    let missing =
        symbols.iter().find(|&&symbol| found.sources.iter().all(|one| one.about.symbol != symbol));
    found.sources.retain(|source| symbols.is_empty() || symbols.contains(&source.about.symbol));
    if missing.is_some() || found.sources.is_empty() {
        let of = missing.map(|symbol| format!(" of {symbol}")).unwrap_or_default();
        let log = directory.display();
        return Err(Failure::input(format_args!(
            "{log} holds no prices{of}; `rickbrain import` adds some"
        )));
    }
    Ok(found)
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

fn period(backtest: &Backtest) -> (Timestamp, Timestamp) {
    let spans = backtest.sources.iter().map(|source| (source.about.first, source.about.last));
    let (first, last) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    (backtest.from.unwrap_or(first).max(first), backtest.to.unwrap_or(last).min(last))
}

fn scripted_signals(file: &Path, sources: &[Source]) -> Outcome<Vec<ScriptedSignal>> {
    let scripted = |row: rickbrain_market_data::files::SignalRow| {
        if sources.iter().all(|source| source.about.symbol != row.symbol) {
            return Err(unpriced(file, row.line, row.symbol));
        }
        let state = if row.long { State::Long } else { State::Flat };
        Ok(ScriptedSignal::new(row.time, row.symbol, state, row.confidence))
    };
    read_signals(file, None)?.into_iter().map(scripted).collect()
}

fn orders(file: &Path, symbols: &[Symbol]) -> Outcome<Vec<Instruction>> {
    let instruction = |OrderRow { line, time, symbol, directive }| {
        let strategy = Backtest::ORDERS_FILE;
        let told =
            Instruction { strategy, symbol, directive, time, config_hash: None, alias: None };
        if symbols.contains(&symbol) { Ok(told) } else { Err(unpriced(file, line, symbol)) }
    };
    read_orders(file)?.into_iter().map(instruction).collect()
}

fn unpriced(file: &Path, line: u64, symbol: Symbol) -> Failure {
    let file = file.display();
    Failure::input(format_args!(
        "{file}, line {line}, `symbol`: this run has no prices for {symbol}"
    ))
}

/// The Python module says here where a class from a notebook's cell is served, and with what key.
fn notebook() -> Outcome<Option<(std::net::SocketAddr, String)>> {
    let Ok(said) = std::env::var("RICKBRAIN_NOTEBOOK") else { return Ok(None) };
    let read = said.split_once(' ').and_then(|(port, key)| Some((port.parse::<u16>().ok()?, key)));
    let (port, key) =
        read.ok_or_else(|| Failure::input("RICKBRAIN_NOTEBOOK is not a port and a key"))?;
    Ok(Some(((std::net::Ipv4Addr::LOCALHOST, port).into(), key.to_owned())))
}

/// One log tells one account's story. Imports may share it.
pub(crate) fn require_no_run(directory: &Path) -> Outcome {
    let streams = if directory.exists() {
        Log::on_disk(directory).streams().map_err(Failure::input)?
    } else {
        Vec::new()
    };
    if streams.iter().any(|name| matches!(name.id().role(), Role::Muscle | Role::Brain)) {
        let log = directory.display();
        return Err(Failure::input(format_args!(
            "{log} already holds a run, and takes no second writer; choose another --log"
        )));
    }
    Ok(())
}

pub(crate) fn execute(mut backtest: Backtest, log: Option<&Path>) -> Outcome<History> {
    backtest.version = VERSION.to_owned();
    let (first, last) = period(&backtest);
    let elapsed_ms = |time: Timestamp| (time - first).millis().max(0) as u64;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta}");
    let progress = ProgressBar::new(elapsed_ms(last)).with_style(style.map_err(Failure::run)?);

    let history = backtest.trade(log.map(Log::on_disk), &mut |time| {
        progress.set_message(time.max(first).to_utc().date_naive().to_string());
        progress.set_position(elapsed_ms(time));
    });
    progress.finish_and_clear();
    Ok(history?)
}
