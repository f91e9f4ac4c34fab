//! Files of signals and of orders, fitted to a run's prices.

use std::collections::BTreeSet;
use std::path::Path;

use rickbrain_audit::{Warning, WarningCode};
use rickbrain_config::usual_name;
use rickbrain_events::{Instruction, Span, State, Symbol, Timestamp, Zone, counted};
use rickbrain_market_data::files::{OrderRow, SignalRow, read_orders, read_signals};
use rickbrain_replay::{Backtest, ScriptedSignal};

use crate::failure::{Failure, Outcome};

const SYMBOLS_SHOWN: usize = 5;

/// Puts their rows into the backtest, and says which it cannot use. The prices of `relabelled`
/// say UTC, and `--tz` has made them later.
pub(crate) fn read(
    signals: Option<&Path>,
    orders: Option<&Path>,
    relabelled: &[Symbol],
    backtest: &mut Backtest,
) -> Outcome<Vec<Warning>> {
    let mut warnings = Vec::new();
    if let Some(file) = signals {
        let rows = read_signals(file, &|symbol| clock_of(symbol, backtest))?;
        let labelled = rows.iter().filter(|row| row.says_utc).map(|row| (row.line, row.symbol));
        require_true_labels(file, labelled, relabelled, backtest)?;
        let rows = fitted(
            file,
            rows,
            |row| (row.line, row.time, &mut row.symbol),
            backtest,
            &mut warnings,
        )?;
        let signal = |SignalRow { time, symbol, long, confidence, .. }| {
            ScriptedSignal::new(
                time,
                symbol,
                if long { State::Long } else { State::Flat },
                confidence,
            )
        };
        backtest.signals = Some(rows.into_iter().map(signal).collect());
    }
    if let Some(file) = orders {
        let rows = read_orders(file, &|symbol| clock_of(symbol, backtest))?;
        let labelled = rows.iter().filter(|row| row.says_utc).map(|row| (row.line, row.symbol));
        require_true_labels(file, labelled, relabelled, backtest)?;
        let rows = fitted(
            file,
            rows,
            |row| (row.line, row.time, &mut row.symbol),
            backtest,
            &mut warnings,
        )?;
        let instruction = |OrderRow { time, symbol, directive, .. }| {
            let strategy = Backtest::ORDERS_FILE;
            Instruction { strategy, symbol, directive, time, config_hash: None, alias: None }
        };
        backtest.orders = Some(rows.into_iter().map(instruction).collect());
    }
    Ok(warnings)
}

/// Rows that were made from such prices have the same false label, and would trade hours early.
fn require_true_labels(
    file: &Path,
    mut labelled: impl Iterator<Item = (u64, Symbol)>,
    relabelled: &[Symbol],
    backtest: &Backtest,
) -> Outcome {
    let doubted = labelled.find(|&(_, symbol)| relabelled.iter().any(|&one| is_spelt(one, symbol)));
    doubted.filter(|_| backtest.stamped_in != Some(Zone::UTC)).map_or(Ok(()), |(line, symbol)| {
        Err(Failure::input(format_args!(
            "{}, line {line}: the time says UTC, as {symbol}'s prices do, whose label --tz \
             overrides. If it is on their clock, save it without an offset; if it is truly UTC, add \
             --signals-tz UTC",
            file.display()
        )))
    })
}

/// A garbled cell must not pass for another market's row, and be left out.
fn is_ticker(symbol: Symbol) -> bool {
    symbol
        .as_str()
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || " ._-#/&^=:!+@$".contains(letter))
}

fn is_spelt(one: Symbol, other: Symbol) -> bool {
    one.as_str().eq_ignore_ascii_case(other.as_str())
}

/// None where the symbol's files disagree. Any clock will do for a row that is left out.
fn clock_of(symbol: Symbol, backtest: &Backtest) -> Option<Zone> {
    let own = backtest.sources.iter().filter(|source| is_spelt(source.about.symbol, symbol));
    let mut clocks = own.map(|source| source.about.clock);
    let first = clocks.next().unwrap_or(Some(Zone::UTC));
    backtest.stamped_in.or(first.filter(|_| clocks.all(|clock| clock == first)))
}

/// Without the rows of other symbols. One that only looks like another is a mistake, and refused.
fn fitted<R>(
    file: &Path,
    rows: Vec<R>,
    parts: fn(&mut R) -> (u64, Timestamp, &mut Symbol),
    backtest: &Backtest,
    warnings: &mut Vec<Warning>,
) -> Outcome<Vec<R>> {
    let (ours, file, all) = (backtest.symbols(), file.display(), rows.len());
    let (mut kept, mut others, mut first_other, mut untimely) =
        (Vec::new(), BTreeSet::new(), None, 0);
    let unpriced = |line, symbol, advice: String| {
        Failure::input(format_args!(
            "{file}, line {line}, `symbol`: this run has no prices for {symbol}{advice}"
        ))
    };
    for mut row in rows {
        let (line, time, symbol) = parts(&mut row);
        let exact = ours.iter().find(|&one| one == symbol);
        if let Some(&own) = exact.or_else(|| ours.iter().find(|&&one| is_spelt(one, *symbol))) {
            *symbol = own;
            untimely += usize::from(!is_priced(own, time, backtest));
            kept.push(row);
        } else if others.insert(*symbol) {
            first_other.get_or_insert((line, *symbol));
            if !is_ticker(*symbol) {
                return Err(unpriced(line, *symbol, ", which is no symbol's name".to_owned()));
            }
            if let Some(alike) = ours.iter().find(|&&one| usual_name(one) == usual_name(*symbol)) {
                return Err(unpriced(line, *symbol, format!("; if that is {alike}, spell it so")));
            }
        }
    }
    if let Some((line, symbol)) = first_other.filter(|_| kept.is_empty()) {
        return Err(unpriced(line, symbol, ", nor for any symbol of the file".to_owned()));
    }
    let mut names: Vec<&str> = others.iter().take(SYMBOLS_SHOWN).map(Symbol::as_str).collect();
    names.extend((others.len() > SYMBOLS_SHOWN).then_some("and more"));
    let unpriced = format!("this run has no prices for {}", names.join(", "));
    for (count, why) in
        [(all - kept.len(), unpriced.as_str()), (untimely, "before or after the prices")]
    {
        let message = format!("{file}: {count} of {} could not trade: {why}.", counted(all, "row"));
        warnings.extend((count > 0).then_some(Warning { code: WarningCode::RowsLeftOut, message }));
    }
    Ok(kept)
}

/// Also true for a time that `--from` or `--to` leaves out on purpose.
fn is_priced(symbol: Symbol, time: Timestamp, backtest: &Backtest) -> bool {
    let own = || {
        backtest.sources.iter().map(|source| &source.about).filter(|about| about.symbol == symbol)
    };
    let is_asked =
        backtest.from.is_none_or(|from| from <= time) && backtest.to.is_none_or(|to| time < to);
    let reaches = |about: &rickbrain_events::Imported| {
        time <= about.last + about.minutes.map_or(Span::ZERO, |bars| bars.span())
    };
    !is_asked || (own().any(|about| about.first <= time) && own().any(reaches))
}
