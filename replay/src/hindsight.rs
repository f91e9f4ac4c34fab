//! Whether a file of signals or orders knew what came just after its stamps.
//!
//! pandas labels a bar by its start, so a signal made from the close is stamped a bar too early. Two
//! runs differ by luck too, so the gain of that first step must also be more than chance.

use std::collections::BTreeMap;

use rickbrain_audit::{History, Warning, WarningCode};
use rickbrain_events::{Directive, Money, Span, State, Symbol, Timestamp, Zone};
use rickbrain_market_data::{Row, walk};

use crate::{Backtest, Error};

const DAY_MS: i64 = Span::days(1).millis();
/// With fewer times than this, the spaces between them say nothing of a grid.
const TIMES_FOR_OWN_GRID: usize = 10;
/// In standard errors. An honest file passes the first once in 70, and the second once in 4,000.
const LIKELY: f64 = 2.2;
const CERTAIN: f64 = 3.5;
/// For a few signals, whose moves can only be held against the market's own, fat tails and all.
const EXTREME: f64 = 5.0;
/// The mean move over the typical one. A close that is known gives 0.7, and real skill under 0.1.
const SKILL_MAX: f64 = 0.15;
const FORESIGHT_MIN: f64 = 0.4;

/// The longest interval, up to a day, that all stamps fall on, on any clock that they may follow.
pub(crate) fn step_of(backtest: &Backtest) -> Option<Span> {
    let signals = backtest.signals.iter().flatten().map(|one| (one.symbol, one.time));
    let orders = backtest.orders.iter().flatten().map(|one| (one.symbol, one.time));
    let mut times = BTreeMap::<Symbol, Vec<Timestamp>>::new();
    signals.chain(orders).for_each(|(symbol, time)| times.entry(symbol).or_default().push(time));
    let of_symbol = |(symbol, mut times): (Symbol, Vec<Timestamp>)| {
        times.sort();
        times.dedup();
        let own = backtest.sources.iter().filter(|source| source.about.symbol == symbol);
        let sessions = backtest.config.schedule(symbol).map(|schedule| schedule.zone());
        let clocks = own.filter_map(|source| source.about.clock).chain(sessions);
        let clocks =
            clocks.chain([Zone::UTC, backtest.config.rules.server_zone]).chain(backtest.stamped_in);
        clocks.map(|clock| interval(&times, clock)).max()
    };
    times.into_iter().filter_map(of_symbol).reduce(common_divisor).map(Span::from_millis)
}

/// Counted from midnight or, as with hours that start at 09:30, from the first of the times.
fn interval(times: &[Timestamp], clock: Zone) -> i64 {
    let digits = |&time: &Timestamp| clock.wall_clock(time).and_utc().timestamp_millis();
    let start = times.first().filter(|_| times.len() >= TIMES_FOR_OWN_GRID).map_or(0, digits);
    times.iter().map(|time| (digits(time) - start).abs()).fold(DAY_MS, common_divisor)
}

fn common_divisor(one: i64, other: i64) -> i64 {
    if other == 0 { one } else { common_divisor(other, one % other) }
}

/// `runs` are the file as it is, and one step later.
pub(crate) fn warning(
    backtest: &Backtest,
    step: Span,
    runs: [&History; 2],
) -> Result<Option<Warning>, Error> {
    let [given, later] = runs.map(|run| run.summary().profit);
    let (moves, by_market) = first_moves(backtest, step)?;
    let is_mostly_there = given > later && (given - later).to_f64() >= given.abs().to_f64() / 4.0;
    let is_beyond_chance = (moves.errors() >= LIKELY && moves.share() >= SKILL_MAX)
        || (by_market >= EXTREME && moves.share() >= FORESIGHT_MIN)
        || daily_lead(runs).errors() >= CERTAIN;
    let is_foreseen = moves.errors() >= CERTAIN && moves.share() >= FORESIGHT_MIN;
    let finding = match (is_mostly_there && is_beyond_chance, given.is_positive()) {
        (true, true) => "the profit lives in",
        (true, false) => "the result rests on",
        (false, _) if is_foreseen => "the file foresees",
        (false, _) => return Ok(None),
    };
    let message = format!(
        "Hindsight: {finding} the first {step} after each stamp. The run makes {given:.2}, and \
         {later:.2} with every row {step} later. A row that was made from a bar's close must be \
         stamped at that bar's end, not at its start."
    );
    Ok(Some(Warning { code: WarningCode::Hindsight, message }))
}

#[derive(Default)]
struct Sample {
    count: f64,
    sum: f64,
    squares: f64,
}

impl Sample {
    fn add(&mut self, value: f64) {
        self.count += f64::from(value != 0.0);
        self.sum += value;
        self.squares += value * value;
    }

    /// How far its mean is above zero, in standard errors.
    fn errors(&self) -> f64 {
        if self.squares > 0.0 { self.sum / self.squares.sqrt() } else { 0.0 }
    }

    /// Its mean, as a share of a typical value.
    fn share(&self) -> f64 {
        self.errors() / self.count.max(1.0).sqrt()
    }
}

/// What the first run gained on the second, day by day. It shows a limit that knew the bar's low.
fn daily_lead(runs: [&History; 2]) -> Sample {
    let [given, later] = runs.map(History::daily_equity);
    let (mut sample, mut before) = (Sample::default(), Money::ZERO);
    for ((_, given), (_, later)) in given.into_iter().zip(later) {
        sample.add((given - later - std::mem::replace(&mut before, given - later)).to_f64());
    }
    sample
}

/// How far price went the way of each bet in its first step, each in its market's usual steps. Also
/// gives their sum in standard errors of such steps.
fn first_moves(backtest: &Backtest, step: Span) -> Result<(Sample, f64), Error> {
    let (mut sample, mut count) = (Sample::default(), 0.0_f64);
    for symbol in backtest.symbols() {
        let bets = bets(backtest, symbol, step);
        if bets.is_empty() {
            continue;
        }
        // The first price that each of the two runs could have had.
        let mut opens: [Vec<f64>; 2] = Default::default();
        let (mut before, mut variance, mut millis) = (None::<Row>, 0.0, 0);
        walk(&backtest.sources, symbol, |row| {
            for (opens, delay) in opens.iter_mut().zip([Span::ZERO, step]) {
                let due =
                    bets[opens.len()..].iter().take_while(|(time, _)| *time + delay <= row.time());
                opens.extend(due.map(|_| row.open().to_f64()));
            }
            if let Some(last) = before.replace(*row) {
                let change = row.close().to_f64() / last.close().to_f64() - 1.0;
                variance += change * change;
                millis += (row.end() - last.end()).min(row.end() + step - row.time()).millis();
            }
        })?;
        let length = before.map_or(step, |row| step.max(row.end() - row.time()));
        let usual = (variance / millis.max(1) as f64 * length.millis() as f64).sqrt();
        let [first, second] = opens;
        for ((_, way), (first, second)) in bets.iter().zip(first.into_iter().zip(second)) {
            sample.add(if usual > 0.0 { way * (second / first - 1.0) / usual } else { 0.0 });
            count += 1.0;
        }
    }
    let by_market = sample.sum / count.max(1.0).sqrt();
    Ok((sample, by_market))
}

/// When the file buys at market, as 1, or sells, as -1. In order of time, and inside the run.
fn bets(backtest: &Backtest, symbol: Symbol, step: Span) -> Vec<(Timestamp, f64)> {
    let (mut bets, mut before) = (Vec::new(), (Timestamp::EPOCH, State::Flat));
    for signal in backtest.signals.iter().flatten().filter(|one| one.symbol == symbol) {
        match (std::mem::replace(&mut before, (signal.time, signal.state)), signal.state) {
            // A file with a row for every bar repeats its state, which is no new bet.
            ((time, State::Long), State::Long) if signal.time <= time + step => {}
            (_, State::Long) => bets.push((signal.time, 1.0)),
            ((_, State::Long), _) => bets.push((signal.time, -1.0)),
            _ => {}
        }
    }
    let mut held = 0.0_f64;
    for told in backtest.orders.iter().flatten().filter(|one| one.symbol == symbol) {
        match told.directive {
            Directive::Buy(plan) | Directive::Sell(plan) => {
                held = if matches!(told.directive, Directive::Buy(_)) { 1.0 } else { -1.0 };
                bets.extend(plan.level.is_none().then_some((told.time, held)));
            }
            Directive::Close { .. } if held != 0.0 => {
                bets.push((told.time, -std::mem::take(&mut held)))
            }
            _ => {}
        }
    }
    let (from, to) = (backtest.from.unwrap_or_default(), backtest.to.unwrap_or(Timestamp::NEVER));
    bets.retain(|(time, _)| (from..to).contains(time));
    bets.sort_by_key(|&(time, _)| time);
    bets
}
