//! Market files as the command line names them.

use std::path::PathBuf;

use rickbrain_audit::printable;
use rickbrain_config::{Config, SymbolSpec};
use rickbrain_events::{Imported, Symbol, Timeframe, Zone};
use rickbrain_market_data::Source;
use rickbrain_market_data::files::{PriceSeries, ReadOptions, Rows, read_market};

use crate::failure::{Failure, Outcome};

/// Reads one symbol's files, and says on standard error how they were understood.
pub(crate) fn read(
    files: &[PathBuf],
    symbol: Symbol,
    zone: Option<Zone>,
    config: &Config,
) -> Outcome<PriceSeries> {
    let point = config.covering([symbol])?.spec(symbol).map(SymbolSpec::point);
    let market = read_market(
        files,
        &ReadOptions { symbol, zone, server_zone: config.rules.server_zone, point },
    )?;
    market.zones.iter().for_each(|zone| eprintln!("{}", printable(&zone.to_string())));
    market.notes.to_string().lines().for_each(|line| eprintln!("{symbol}: {}", printable(line)));
    Ok(market)
}

pub(crate) fn source(rows: Rows) -> Outcome<Source> {
    let source = match rows {
        Rows::Ticks(ticks) => Source::of_ticks(ticks),
        Rows::Bars(bars) => Source::of_bars(bars),
    };
    source.ok_or_else(|| Failure::input("the file has no rows"))
}

/// `--symbol` and `--tz` are each given once for all the files, or once for each.
pub(crate) fn sources(
    files: &[PathBuf],
    symbols: &[Symbol],
    zones: &[Zone],
    config: &Config,
) -> Outcome<Vec<Source>> {
    let fits = |given: usize| given == 1 || given == files.len();
    if !fits(symbols.len()) || !(zones.is_empty() || fits(zones.len())) {
        return Err(Failure::input(
            "give --symbol and --tz once for all files, or once for each file in order",
        ));
    }
    let mut groups: Vec<(_, Vec<PathBuf>)> = Vec::new();
    for ((index, file), &symbol) in files.iter().enumerate().zip(symbols.iter().cycle()) {
        config.covering([symbol])?.require_spec(symbol)?;
        let key = (symbol, zones.get(index).or(zones.first()).copied());
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => group.push(file.clone()),
            None => groups.push((key, vec![file.clone()])),
        }
    }
    groups
        .iter()
        .map(|&((symbol, zone), ref group)| source(read(group, symbol, zone, config)?.rows))
        .collect()
}

/// Signals need M5 bars. What instructions need is known only once their programs have started.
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
        _ => Ok(()),
    }
}

/// Whether signals trade the symbol in this run, and whether anything does.
#[cfg(feature = "brain")]
fn traders_of(symbol: Symbol, backtest: &rickbrain_replay::Backtest) -> (bool, bool) {
    let rickbrain_replay::Backtest { config, signals, orders, .. } = backtest;
    let is_replaced = config.roster().is_none() && (signals.is_some() || orders.is_some());
    let by_signals = (config.scientist_trades(symbol) && !is_replaced)
        || signals.iter().flatten().any(|one| one.symbol == symbol);
    let by_instructions = config.programs().any(|listed| listed.trades(symbol))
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
