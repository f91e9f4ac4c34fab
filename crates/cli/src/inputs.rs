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
    let point = config.spec(symbol).map(SymbolSpec::point);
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
        config.require_spec(symbol)?;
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

pub(crate) fn require_tradable(about: &Imported, config: &Config) -> Outcome {
    config.require_spec(about.symbol)?;
    match about.minutes {
        Some(timeframe) if !Timeframe::M5.0.is_multiple_of(timeframe.0) => {
            Err(Failure::input(format_args!(
                "{} is in {timeframe} bars, which cannot make the M5 bars that the strategy decides \
             on; use M5, M1 or ticks",
                about.symbol
            )))
        }
        _ => Ok(()),
    }
}

pub(crate) fn timeframe_name(about: &Imported) -> String {
    about.minutes.map_or("tick".to_owned(), |timeframe| timeframe.to_string())
}
