//! Market files as the command line names them.

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_config::{Config, SymbolSpec};
use rickbrain_events::{Imported, Price, Symbol, Timeframe, Zone};
use rickbrain_market_data::files::{
    Notes, PriceSeries, ReadOptions, Stamped, ZoneUsed, read_market,
};
use rickbrain_market_data::{Misfit, Source, Spill};

use crate::failure::{Failure, Outcome};

#[derive(Args, Clone, Copy, PartialEq)]
pub(crate) struct Reading {
    /// The symbol, as your broker spells it
    #[arg(long)]
    symbol: Symbol,
    /// What the clock digits mean: an IANA zone, an offset or ny+7
    #[arg(long = "tz", value_name = "ZONE", allow_hyphen_values = true)]
    zone: Option<Zone>,
    /// Whether a bar's time is its `start` or its `end`
    #[arg(long, value_name = "WHEN")]
    stamped: Option<Stamped>,
}

pub(crate) struct Read {
    pub(crate) source: Source,
    pub(crate) last_price: Price,
    pub(crate) zones: Vec<ZoneUsed>,
    pub(crate) notes: Notes,
}

/// Says on standard error how the files were understood.
pub(crate) fn read(files: &[PathBuf], reading: Reading, config: &Config) -> Outcome<Read> {
    read_into(&Spill::default(), files, reading, config)
}

fn read_into(spill: &Spill, files: &[PathBuf], reading: Reading, config: &Config) -> Outcome<Read> {
    let Reading { symbol, zone, stamped } = reading;
    let config = config.covering([symbol])?;
    let (point, server_zone) =
        (config.spec(symbol).map(SymbolSpec::point), config.rules.server_zone);
    let PriceSeries { source, last_price, zones, notes, .. } =
        read_market(files, &ReadOptions { symbol, zone, server_zone, point, stamped }, spill)?;
    require_fitting_zone(&source, &zones, &config)?;
    zones.iter().for_each(|zone| eprintln!("{}", printable(&zone.to_string())));
    notes.to_string().lines().for_each(|line| eprintln!("{symbol}: {}", printable(line)));
    Ok(Read { source, last_price, zones, notes })
}

fn require_fitting_zone(source: &Source, zones: &[ZoneUsed], config: &Config) -> Outcome {
    let symbol = source.about.symbol;
    let Some((first, schedule)) = zones.first().zip(config.schedule(symbol)) else { return Ok(()) };
    if zones.iter().any(|used| used.carries_offsets || used.zone != first.zone) {
        return Ok(());
    }
    Misfit::find(source, first.zone, schedule)?.map_or(Ok(()), |misfit| {
        Err(Failure::input(format_args!(
            "{}: {misfit}. If the zone is right, state your broker's `sessions` for {symbol}",
            first.file
        )))
    })
}

/// `--symbol`, `--tz` and `--stamped` are each given once for all the files, or once for each.
pub(crate) fn read_all(
    files: &[PathBuf],
    symbols: &[Symbol],
    zones: &[Zone],
    stamps: &[Stamped],
    config: &Config,
) -> Outcome<Vec<Read>> {
    let fits = |given: usize| given <= 1 || given == files.len();
    if ![symbols.len(), zones.len(), stamps.len()].into_iter().all(fits) {
        return Err(Failure::input(
            "give --symbol, --tz and --stamped once for all files, or once for each file in order",
        ));
    }
    let mut groups: Vec<(_, Vec<PathBuf>)> = Vec::new();
    for ((index, file), &symbol) in files.iter().enumerate().zip(symbols.iter().cycle()) {
        config.covering([symbol])?.require_spec(symbol)?;
        let zone = zones.get(index).or(zones.first()).copied();
        let key = Reading { symbol, zone, stamped: stamps.get(index).or(stamps.first()).copied() };
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(file.clone()),
            None => groups.push((key, vec![file.clone()])),
        }
    }
    // One for all, so that neither memory nor open files grow with the symbols.
    let spill = Spill::default();
    groups.iter().map(|(reading, group)| read_into(&spill, group, *reading, config)).collect()
}

/// Signals need M5 bars. What programs need is known only once they have started.
pub(crate) fn require_tradable(about: &Imported, takes_signals: bool, config: &Config) -> Outcome {
    config.require_named_currency(about.symbol)?;
    match about.minutes {
        Some(timeframe) if timeframe > Timeframe::D1 => Err(Failure::input(format_args!(
            "{} is in {timeframe} bars; no strategy's are longer than D1",
            about.symbol
        ))),
        Some(timeframe) if timeframe.is_coarse() && takes_signals => {
            Err(Failure::input(format_args!(
                "{} is in {timeframe} bars, which cannot make the M5 bars that the scientist and \
                 signals need; use M5, M1 or ticks, or another --strategy",
                about.symbol
            )))
        }
        Some(timeframe) => require_regimes_bars(about.symbol, timeframe, config),
        None => Ok(()),
    }
}

fn require_regimes_bars(symbol: Symbol, given: Timeframe, config: &Config) -> Outcome {
    for listed in config.chart_readers().filter(|listed| listed.trades(symbol)) {
        let Some(needed) = listed.regime_timeframe() else { continue };
        if !needed.0.is_multiple_of(given.0) {
            let or_h4 = if given == Timeframe::H4 { ", or --param timeframe=H4" } else { "" };
            return Err(Failure::input(format_args!(
                "{symbol} is in {given} bars, which cannot make the {needed} bars that {} needs; \
                 use finer ones{or_h4}",
                listed.name
            )));
        }
    }
    Ok(())
}

/// Whether signals trade the symbol in this run, and whether anything does.
#[cfg(feature = "brain")]
fn traders_of(symbol: Symbol, backtest: &rickbrain_replay::Backtest) -> (bool, bool) {
    let rickbrain_replay::Backtest { config, signals, orders, .. } = backtest;
    let is_replaced = config.roster().is_none() && (signals.is_some() || orders.is_some());
    let by_signals = (config.scientist_trades(symbol) && !is_replaced)
        || signals.iter().flatten().any(|one| one.symbol == symbol);
    let by_instructions = config.chart_readers().any(|listed| listed.trades(symbol))
        || orders.iter().flatten().any(|one| one.symbol == symbol);
    (by_signals, by_signals || by_instructions)
}

#[cfg(feature = "brain")]
pub(crate) fn require_traded(backtest: &rickbrain_replay::Backtest) -> Outcome {
    let traders = |source: &Source| traders_of(source.about.symbol, backtest);
    let is_scripted = backtest.signals.is_some() || backtest.orders.is_some();
    if !is_scripted && !backtest.sources.iter().any(|source| traders(source).1) {
        return Err(Failure::input(
            "no program or built-in in strategies.yaml trades any of these symbols",
        ));
    }
    (backtest.sources.iter())
        .try_for_each(|one| require_tradable(&one.about, traders(one).0, &backtest.config))
}

/// Without a rate every entry would be refused, and the run would pass for one without signals.
#[cfg(feature = "brain")]
pub(crate) fn require_rates(backtest: &rickbrain_replay::Backtest) -> Outcome {
    use std::collections::BTreeMap;

    use rickbrain_events::{Span, Timestamp};

    /// A pair may start later or end sooner by a weekend and a holiday.
    const SLACK: Span = Span::days(4);

    let mut periods = BTreeMap::<Symbol, (Timestamp, Timestamp)>::new();
    for Imported { symbol, first, last, .. } in backtest.sources.iter().map(|one| &one.about) {
        let period = periods.entry(*symbol).or_insert((*first, *last));
        *period = (period.0.min(*first), period.1.max(*last));
    }
    let (from, to) = (backtest.from.unwrap_or_default(), backtest.to.unwrap_or(Timestamp::NEVER));
    // A pair that nothing trades is there for its rate alone.
    let trades = |symbol| traders_of(symbol, backtest).1;
    for (&symbol, &(first, last)) in periods.iter().filter(|&(&symbol, _)| trades(symbol)) {
        let (first, last) = (first.max(from), last.min(to));
        let spans = |(starts, ends): (Timestamp, Timestamp)| {
            starts <= last.min(first + SLACK) && first.max(last - SLACK) <= ends
        };
        let quoted = periods.iter().filter(|&(_, &period)| spans(period) || first > last);
        let quoted: Vec<Symbol> = quoted.map(|(&pair, _)| pair).collect();
        backtest.config.require_valuation(symbol, &quoted)?;
    }
    Ok(())
}

pub(crate) fn timeframe_name(about: &Imported) -> String {
    about.minutes.map_or("tick".to_owned(), |timeframe| timeframe.to_string())
}
