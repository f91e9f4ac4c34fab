//! Markets that did not happen, made from one that did.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_events::{Bar, Calendar, Price, Release, Span, Symbol, Tick, Timestamp};
use rickbrain_market_data::{BACKFILL, Row, Series};
use rickbrain_replay::ScriptedSignal;
use serde::{Deserialize, Serialize};

use crate::{Period, Prices};

/// Blocks move by whole weeks, so that sessions and weekends stay where they belong.
const WEEK: Span = Span::days(7);
/// Twice the longest trade, so that most trades lie within one block.
pub(crate) const BLOCK: Span = Span::days(28);
/// Price comes back, so that later trades still happen and later gaps still find them.
const GAP_FADES_IN: Span = Span::days(1);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scenario {
    History,
    /// The spreads that the rows themselves state are doubled.
    WideSpreads,
    /// In order of time. Stops fill at the bar's low, too.
    Gapped(Vec<Gap>),
    /// Blocks drawn from this period, the same for every symbol, starting from its last prices.
    Bootstrapped {
        drawn_from: Period,
        seed: u64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gap {
    pub(crate) symbol: Symbol,
    pub(crate) at: Timestamp,
    /// As a fraction of the price.
    pub(crate) depth: f64,
}

impl Scenario {
    /// Enough of it to trade `period`.
    pub(crate) fn make<'a>(&self, history: &'a Prices, period: Period) -> Cow<'a, Prices> {
        let period = Period { from: period.from - BACKFILL, ..period };
        match self {
            Self::History => Cow::Borrowed(history),
            Self::WideSpreads => Cow::Owned(changed(history, period, |row, _| widened(row))),
            Self::Gapped(gaps) => Cow::Owned(changed(history, period, |row, step| {
                scaled(row, gaps.iter().map(|gap| gap.factor(row)).product(), step, Span::ZERO)
            })),
            &Self::Bootstrapped { drawn_from, seed } => Cow::Owned(bootstrapped(
                history,
                &draw_blocks(drawn_from, period, seed),
                drawn_from,
            )),
        }
    }
}

impl Gap {
    fn factor(&self, row: &Row) -> f64 {
        let faded = (row.time() - self.at).millis() as f64 / GAP_FADES_IN.millis() as f64;
        let applies = row.symbol() == self.symbol && (0.0..1.0).contains(&faded);
        if applies { 1.0 - self.depth * (1.0 - faded) } else { 1.0 }
    }
}

fn changed(history: &Prices, period: Period, change: impl Fn(&Row, Price) -> Row) -> Prices {
    let each = history.series.iter().filter_map(|series| {
        let step = price_step(series);
        Series::new(
            series.between(period.from, period.to).iter().map(|row| change(row, step)).collect(),
        )
    });
    Prices { series: each.collect(), ..history.clone() }
}

fn widened(row: &Row) -> Row {
    match *row {
        Row::Tick(tick) => Row::Tick(Tick { ask: tick.ask + (tick.ask - tick.bid), ..tick }),
        Row::Bar(bar) => Row::Bar(Bar { spread: bar.spread + bar.spread, ..bar }),
    }
}

/// Spreads stay as they were.
fn scaled(row: &Row, factor: f64, step: Price, later_by: Span) -> Row {
    let scale = |price: Price| {
        let steps = (price.raw() as f64 * factor / step.raw() as f64).round() as i64;
        if factor == 1.0 { price } else { Price::from_raw(steps.max(1).saturating_mul(step.raw())) }
    };
    let time = row.time() + later_by;
    match *row {
        Row::Tick(tick) => {
            let bid = scale(tick.bid);
            Row::Tick(Tick { time, bid, ask: bid + (tick.ask - tick.bid), ..tick })
        }
        Row::Bar(bar) => {
            let [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close].map(scale);
            Row::Bar(Bar { time, open, high, low, close, ..bar })
        }
    }
}

/// The largest power of ten that the series' prices are multiples of.
fn price_step(series: &Series) -> Price {
    let sample = series.rows().iter().step_by(series.rows().len() / 1_000 + 1);
    let fits = |step: &i64| sample.clone().all(|row| row.close().raw() % step == 0);
    Price::from_raw((0..=8).rev().map(|zeros| 10_i64.pow(zeros)).find(fits).unwrap_or(1))
}

/// Each block as it happened, and how much later it is played.
fn draw_blocks(source: Period, wanted: Period, seed: u64) -> Vec<(Period, Span)> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let last_week = ((source.to - BLOCK - source.from).millis() / WEEK.millis()).max(0);
    let first =
        source.from + WEEK.times((wanted.from - source.from).millis().div_euclid(WEEK.millis()));
    let places = (0..).map(|index| first + BLOCK.times(index));
    let draw = |place: Timestamp| {
        let from = source.from + WEEK.times(random.random_range(0..=last_week));
        (Period { from, to: from + BLOCK }, place - from)
    };
    places.take_while(|&place| place < wanted.to).map(draw).collect()
}

fn bootstrapped(history: &Prices, blocks: &[(Period, Span)], source: Period) -> Prices {
    let ends = |symbol: Symbol, period: Period| {
        let parts = || history.of_symbol(symbol).map(|one| one.between(period.from, period.to));
        let first = parts().filter_map(<[Row]>::first).min_by_key(|row| row.time())?;
        let last = parts().filter_map(<[Row]>::last).max_by_key(|row| row.time())?;
        Some((first.open().to_f64(), last.close().to_f64())).filter(|&(open, _)| open > 0.0)
    };
    // Each block opens where the one before it closed.
    let factors = |symbol: Symbol| {
        let mut level = ends(symbol, source).map_or(0.0, |(_, close)| close);
        let chain = |&(block, _): &(Period, Span)| {
            let Some((open, close)) = ends(symbol, block) else { return 1.0 };
            let factor = level / open;
            level = close * factor;
            factor
        };
        (symbol, blocks.iter().map(chain).collect::<Vec<f64>>())
    };
    let factors: BTreeMap<_, _> = history.symbols().into_iter().map(factors).collect();
    let series = history.series.iter().filter_map(|series| {
        let (step, mut rows) = (price_step(series), Vec::new());
        for (&(block, later_by), &factor) in blocks.iter().zip(&factors[&series.about.symbol]) {
            let moved = |row| scaled(row, factor, step, later_by);
            rows.extend(series.between(block.from, block.to).iter().map(moved));
        }
        Series::new(rows)
    });
    let calendars = blocks.iter().filter(|_| !history.calendars.is_empty());
    Prices {
        series: series.collect(),
        calendars: calendars.map(|&block| moved_news(&history.calendars, block)).collect(),
        vix: blocks.iter().flat_map(|&block| moved_vix(&history.vix, block)).collect(),
        signals: history
            .signals
            .as_ref()
            .map(|scripted_signals| moved_scripted_signals(scripted_signals, blocks)),
    }
}

fn moved_news(calendars: &[Calendar], (block, later_by): (Period, Span)) -> Calendar {
    let all = calendars.iter().flat_map(|calendar| &calendar.releases);
    let moved = all.filter(|one| block.contains(one.time)).map(|one| Release {
        time: one.time + later_by,
        latest: one.latest + later_by,
        ..one.clone()
    });
    Calendar { from: block.from + later_by, until: block.to + later_by, releases: moved.collect() }
}

/// A block starts with the value that stood at its start.
fn moved_vix(
    vix: &[(Timestamp, f64)],
    (block, later_by): (Period, Span),
) -> impl Iterator<Item = (Timestamp, f64)> {
    let first = vix.partition_point(|&(known, _)| known <= block.from).saturating_sub(1);
    let inside = vix[first..].iter().take_while(move |&&(known, _)| known < block.to);
    inside.map(move |&(known, value)| (known.max(block.from) + later_by, value))
}

fn moved_scripted_signals(
    scripted_signals: &[ScriptedSignal],
    blocks: &[(Period, Span)],
) -> Vec<ScriptedSignal> {
    let of_block = |&(block, later_by): &(Period, Span)| {
        let inside = scripted_signals.iter().filter(move |scripted| block.contains(scripted.time));
        inside.map(move |scripted| {
            ScriptedSignal::new(
                scripted.time + later_by,
                scripted.symbol,
                scripted.state,
                scripted.confidence,
            )
        })
    };
    blocks.iter().flat_map(of_block).collect()
}

#[cfg(test)]
mod tests {
    use rickbrain_market_data::Synthetic;

    use super::*;

    const COIN: Symbol = Symbol::literal("BTCUSD");

    fn history() -> (Prices, Period) {
        let from: Timestamp = "2025-01-01".parse().unwrap();
        let source =
            Synthetic::new(COIN, 1, from, Price::new(60_000, 0)).until(from + Span::days(70));
        let prices = Prices::new(vec![source], Vec::new(), None).unwrap();
        let period = prices.period(None, None).unwrap();
        (prices, period)
    }

    #[test]
    fn blocks_join_without_a_jump_or_a_hole_and_differ_by_seed() {
        let (prices, period) = history();
        let [one, other] = [1, 2].map(|seed| {
            Scenario::Bootstrapped { drawn_from: period, seed }.make(&prices, period).into_owned()
        });
        let rows = one.series[0].rows();
        assert!(
            rows[0].time() <= period.from - BACKFILL && period.to <= rows[rows.len() - 1].end()
        );
        assert_eq!(rows[0].open(), prices.series[0].rows().last().unwrap().close());
        for pair in rows.windows(2) {
            assert_eq!(pair[0].end(), pair[1].time());
            assert!((pair[0].close() - pair[1].open()).abs() <= Price::new(1, 2));
        }
        assert_ne!(one.digest(), other.digest());
    }

    #[test]
    fn a_gap_opens_at_its_depth_and_is_gone_a_day_later() {
        let (prices, period) = history();
        let at = period.from + Span::days(3);
        let gapped =
            Scenario::Gapped(vec![Gap { symbol: COIN, at, depth: 0.1 }]).make(&prices, period);
        let share = |row: usize| {
            let [now, was] =
                [&*gapped, &prices].map(|one| one.series[0].rows()[row].open().to_f64());
            (now / was * 1e4).round() / 1e4
        };
        assert_eq!([863, 864, 864 + 144, 864 + 288].map(share), [1.0, 0.9, 0.95, 1.0]);
    }
}
