//! Whether a file of signals or orders knew what came just after its stamps.
//!
//! pandas labels a bar by its start, so a signal made from the close is stamped a bar too early. Two
//! runs differ by luck too, so the gain of that first step must also be more than chance.

use std::collections::BTreeMap;

use rickbrain_audit::{History, Warning, WarningCode};
use rickbrain_events::{Directive, Money, Side, Span, State, Symbol, Timestamp, Zone};
use rickbrain_market_data::{Row, walk};

use crate::{Backtest, Error};

const DAY_MS: i64 = Span::days(1).millis();
/// Fewer times than this fall on some grid or other by chance.
const TIMES_FOR_OWN_GRID: usize = 10;
/// In standard errors. Luck passes the first once in 120, and the second once in 4,000.
const LIKELY: f64 = 2.4;
const CERTAIN: f64 = 3.5;
/// For a few signals, whose moves can only be held against the market's own, fat tails and all.
const EXTREME: f64 = 5.0;
/// The bets that win less those that lose, as a share of all: 60% and 75% right.
const SKILL_MAX: f64 = 0.2;
const FORESIGHT_MIN: f64 = 0.5;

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
        let seen = own.filter_map(|source| source.about.clock).chain(backtest.stamped_in);
        let sessions = backtest.config.schedule(symbol).map(|schedule| schedule.zone());
        let others = sessions.into_iter().chain([backtest.config.rules.server_zone]);
        let clocks =
            seen.chain([Zone::UTC]).chain(others.filter(|_| times.len() >= TIMES_FOR_OWN_GRID));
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
    let Moves { all, entries, sized } = first_moves(backtest, step)?;
    let passes = |errors, share| {
        [&all, &entries].iter().any(|bets| bets.errors() >= errors && bets.share() >= share)
    };
    let is_mostly_there = given > later && (given - later).to_f64() >= given.abs().to_f64() / 4.0;
    let is_beyond_chance = passes(LIKELY, SKILL_MAX)
        || (sized.sum >= EXTREME * sized.count.sqrt() && sized.share() >= FORESIGHT_MIN)
        || daily_lead(runs).errors() >= CERTAIN;
    let is_foreseen = passes(CERTAIN, FORESIGHT_MIN);
    let finding = match (is_mostly_there && is_beyond_chance, given.is_positive()) {
        (true, true) => "the profit lives in",
        (true, false) => "the result rests on",
        (false, _) if is_foreseen => "the file foresees",
        (false, _) => return Ok(None),
    };
    let start = runs[0].config.rules.initial_balance;
    let [given, later] = [given, later].map(|profit| 100.0 * profit.ratio(start).to_f64());
    let message = format!(
        "Hindsight: {finding} the first {step} after each stamp. The run makes {given:+.2}%, and \
         {later:+.2}% with every row {step} later. A row that was made from a bar's close must be \
         stamped at that bar's end, not at its start."
    );
    Ok(Some(Warning { code: WarningCode::Hindsight, message }))
}

/// What price did in the first step of each bet.
#[derive(Default)]
struct Moves {
    /// 1 where it went the bet's way, and -1 where it went against it.
    all: Sample,
    /// Exits that know nothing would thin these out.
    entries: Sample,
    /// In its market's usual steps.
    sized: Sample,
}

#[derive(Clone, Copy)]
struct Bet {
    time: Timestamp,
    way: Side,
    is_entry: bool,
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

fn first_moves(backtest: &Backtest, step: Span) -> Result<Moves, Error> {
    let mut moves = Moves::default();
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
                    bets[opens.len()..].iter().take_while(|bet| bet.time + delay <= row.time());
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
        for (bet, (first, second)) in bets.iter().zip(first.into_iter().zip(second)) {
            if first == second {
                continue;
            }
            let rise = second / first - 1.0;
            let gain = if bet.way == Side::Long { rise } else { -rise };
            moves.all.add(gain.signum());
            moves.entries.add(if bet.is_entry { gain.signum() } else { 0.0 });
            moves.sized.add(if usual > 0.0 { gain / usual } else { 0.0 });
        }
    }
    Ok(moves)
}

/// What the file buys and sells at market. In order of time, and inside the run.
fn bets(backtest: &Backtest, symbol: Symbol, step: Span) -> Vec<Bet> {
    let (mut bets, mut before) = (Vec::new(), (Timestamp::EPOCH, State::Flat));
    for signal in backtest.signals.iter().flatten().filter(|one| one.symbol == symbol) {
        let time = signal.time;
        match (std::mem::replace(&mut before, (time, signal.state)), signal.state) {
            // A file with a row for every bar repeats its state, which is no new bet.
            ((last, State::Long), State::Long) if time <= last + step => {}
            (_, State::Long) => bets.push(Bet { time, way: Side::Long, is_entry: true }),
            ((_, State::Long), _) => bets.push(Bet { time, way: Side::Short, is_entry: false }),
            _ => {}
        }
    }
    let mut held = None;
    for told in backtest.orders.iter().flatten().filter(|one| one.symbol == symbol) {
        let time = told.time;
        if let Some((way, plan)) = told.directive.entry() {
            held = Some(way);
            bets.extend(plan.level.is_none().then_some(Bet { time, way, is_entry: true }));
        } else if let Directive::Close { .. } = told.directive {
            bets.extend(held.take().map(|side| Bet {
                time,
                way: side.opposite(),
                is_entry: false,
            }));
        }
    }
    let (from, to) = (backtest.from.unwrap_or_default(), backtest.to.unwrap_or(Timestamp::NEVER));
    bets.retain(|bet| (from..to).contains(&bet.time));
    bets.sort_by_key(|bet| bet.time);
    bets
}
