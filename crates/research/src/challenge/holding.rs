//! The days of somebody who holds every symbol in equal parts, and pays for it.

use std::collections::BTreeMap;

use rickbrain_config::{Config, SWAP_YEAR_DAYS};
use rickbrain_events::{Factor, Lots, Price, Side, Span, Symbol, Timestamp};
use rickbrain_market_data::Row;

use super::TrackRecord;
use super::days::Day;
use crate::{Period, Prices};

/// Symbols' lows within one step are taken to fall together.
const STEP: Span = Span::hours(1);
/// About once for each phase.
const ROUND_TRIP_EVERY: Span = Span::days(90);

/// The gain, the low and the high of a step, as shares of the price before it.
type Move = [f64; 3];

/// None if no price ever moves.
pub(super) fn record(prices: &Prices, config: &Config, period: Period) -> Option<TrackRecord> {
    let (symbols, zone) = (prices.symbols(), config.rules.reset_zone());
    let mut steps = BTreeMap::<Timestamp, Move>::new();
    for &symbol in &symbols {
        for (end, own) in moves(prices, config, symbol, period) {
            let all = steps.entry(end).or_default();
            *all = [0, 1, 2].map(|part| all[part] + own[part] / symbols.len() as f64);
        }
    }
    let (mut steps, mut days, mut start) = (steps.into_iter().peekable(), Vec::new(), period.from);
    while start < period.to {
        let (end, mut level, mut lowest, mut highest) =
            (zone.next_midnight(start), 1.0, 1.0_f64, 1.0_f64);
        let mut opened_a_position = false;
        while let Some((_, [gain, low, high])) = steps.next_if(|&(time, _)| time <= end) {
            (lowest, highest) =
                (lowest.min(level * (1.0 + low)), highest.max(level * (1.0 + high)));
            // A holder can trim and add on any day that the market is open.
            (level, opened_a_position) = (level * (1.0 + gain), true);
        }
        let [gain, lowest, highest] =
            [level, lowest, highest].map(|one| Factor::from_f64(one - 1.0));
        days.push(Day { gain, lowest, highest, opened_a_position, ..Day::default() });
        start = end;
    }
    Some(TrackRecord { days, trades: symbols.len() as u32 }).filter(|held| held.volatility() > 0.0)
}

/// Each with the time at which it ends, and less what holding through it costs.
fn moves(
    prices: &Prices,
    config: &Config,
    symbol: Symbol,
    period: Period,
) -> Vec<(Timestamp, Move)> {
    let mut rows: Vec<&Row> =
        prices.of_symbol(symbol).flat_map(|one| one.between(period.from, period.to)).collect();
    rows.sort_by_key(|row| row.end());
    let step_of = |row: &Row| (row.end() - Span::from_millis(1)).floor_to(STEP) + STEP;
    let mut before = rows.first().map(|first| (first.time(), first.open()));
    let of_step = |rows: &[&Row]| {
        let last = rows.last()?;
        let (since, price) = before.replace((last.end(), last.close()))?;
        let ends = rows.iter().map(|row| match row {
            Row::Bar(bar) => (bar.low, bar.high),
            Row::Tick(tick) => (tick.bid, tick.bid),
        });
        let (low, high) = ends.reduce(|one, other| (one.0.min(other.0), one.1.max(other.1)))?;
        let cost = cost(config, symbol, price, Period { from: since, to: last.end() })?;
        let net = |reached: Price| (reached - price).ratio(price).to_f64() - cost;
        price.is_positive().then(|| (step_of(last), [last.close(), low, high].map(net)))
    };
    rows.chunk_by(|one, other| step_of(one) == step_of(other)).filter_map(of_step).collect()
}

/// As a share of the position.
fn cost(config: &Config, symbol: Symbol, price: Price, held: Period) -> Option<f64> {
    let spec = config.spec(symbol)?;
    let swap = -spec.yearly_swap(Side::Long, price).to_f64() / SWAP_YEAR_DAYS.to_f64();
    let slipped = spec.spread_at(price) + spec.slippage_at(price) + spec.slippage_at(price);
    let valued = config.valuation(symbol, |pair| (pair == symbol).then_some(price)).ok();
    let commission = valued.map_or(spec.commission_pct, |one| {
        one.commission(price, Lots::ONE).ratio(one.amount(price, Lots::ONE))
    });
    let round_trip = slipped.ratio(price).to_f64() + 2.0 * commission.to_f64();
    let round_trips = (held.to - held.from).millis() as f64 / ROUND_TRIP_EVERY.millis() as f64;
    Some(swap * held.days() + round_trip * round_trips)
}
