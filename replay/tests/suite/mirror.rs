//! Without costs and at fixed lots, mirrored prices with mirrored instructions give mirrored trades.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::Strategy as Generator;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rickbrain_audit::Trade;
use rickbrain_events::Strategy;
use rickbrain_events::*;
use rickbrain_market_data::Source;

use crate::orders::*;

const BARS: usize = 60;

/// A bar's gap, body and two wicks.
type Shape = (i64, i64, i64, i64);

#[derive(Debug, Clone)]
struct Whim {
    /// It is given as this bar closes, or so many tenths into the next.
    bar: usize,
    tenths: i64,
    strategy: Strategy,
    kind: u8,
    direction: i64,
    /// How far off its level, its stop and its target lie.
    distances: (i64, i64, i64),
}

fn shapes() -> impl Generator<Value = Vec<Shape>> {
    let gap = prop_oneof![4 => Just(0_i64), 1 => -150..150_i64];
    prop::collection::vec((gap, -80..80_i64, 0..80_i64, 0..80_i64), BARS)
}

fn whims() -> impl Generator<Value = Vec<Whim>> {
    let tenths = prop_oneof![3 => Just(0_i64), 1 => 1..10_i64];
    let strategy = prop::sample::select(["first", "second"].map(Strategy::literal).to_vec());
    let direction = prop::sample::select(vec![1, -1]);
    let distances = (-20..120_i64, -10..200_i64, -10..250_i64);
    let whim = (0..BARS, tenths, strategy, 0..14_u8, direction, distances).prop_map(
        |(bar, tenths, strategy, kind, direction, distances)| Whim {
            bar,
            tenths,
            strategy,
            kind,
            direction,
            distances,
        },
    );
    prop::collection::vec(whim, 0..120)
}

/// From a Monday by the server's clock, and with no weekends.
fn bars_of(shapes: &[Shape], timeframe: Timeframe) -> Vec<Bar> {
    let elapsed = (0..).map(|index| timeframe.span().times(index));
    let on_weekdays = elapsed.filter(|span| span.millis() / Span::days(1).millis() % 7 < 5);
    let mut close = MIDDLE;
    let next = |(elapsed, &(gap, body, above, below)): (Span, &Shape)| {
        let open = close + gap;
        close = open + body;
        let candle = [open, open.max(close) + above, open.min(close) - below, close];
        bar(timeframe, time("2024-11-03T22:00:00Z") + elapsed, candle)
    };
    on_weekdays.zip(shapes).map(next).collect()
}

impl Whim {
    fn instruction(&self, bars: &[Bar]) -> Instruction {
        let (bar, (level, stop, target)) = (bars[self.bar], self.distances);
        let time = bar.end() + Span::from_millis(bar.timeframe.span().millis() / 10 * self.tenths);
        let away = |distance| bar.close + price(self.direction * distance);
        let entry = |from: i64, keys: String| {
            let action = if self.direction > 0 { "buy" } else { "sell" };
            format!(
                "{action} lots=1 stop={} target={} {keys}",
                away(from - stop),
                away(from + target)
            )
        };
        let expires = time + bar.timeframe.span().times(3);
        let text = match self.kind {
            0 | 1 => entry(0, "tag=market".to_owned()),
            2 | 3 => entry(-level, format!("tag=limit limit={}", away(-level))),
            4 => entry(level, format!("tag=trigger trigger={}", away(level))),
            5 => entry(level, format!("tag=trigger trigger={} expires={expires}", away(level))),
            6 | 7 => format!("move stop={}", away(-stop / 2)),
            8 => format!("move target={}", away(target)),
            9 => format!("move stop={} target={}", away(-stop / 2), away(target)),
            10 | 11 => "close fraction=0.3".to_owned(),
            12 => "close".to_owned(),
            _ => "cancel".to_owned(),
        };
        Instruction { strategy: self.strategy, ..order(time, &text) }
    }
}

/// One for each of a bar's prices, with the extreme that is further from its open first.
fn as_ticks(bars: Vec<Bar>) -> Option<Source> {
    let path =
        |bar: Bar| {
            let mut extremes = [bar.high, bar.low];
            extremes.sort_by_key(|&extreme| -(extreme - bar.open).abs());
            // Nothing would tell two that are as far from their mirror images.
            let is_tie = bar.high - bar.open == bar.open - bar.low;
            let [first, second] = if is_tie { [bar.open; 2] } else { extremes };
            [(1, bar.open), (100, first), (200, second), (299, bar.close)].map(|(second, bid)| {
                Tick { symbol: COIN, time: bar.time + Span::seconds(second), bid, ask: bid }
            })
        };
    Source::of_ticks(bars.into_iter().flat_map(path).collect())
}

/// A trade as it would be seen from the given side of the mirror.
fn figures(trade: &Trade, is_mirrored: bool) -> impl PartialEq + std::fmt::Debug + use<> {
    let prices = [trade.entry_price, trade.initial_stop, trade.exit_price].map(Some);
    let prices: Vec<_> = prices.into_iter().chain([trade.target]).collect();
    let seen =
        if is_mirrored { (trade.side.opposite(), prices.mirrored()) } else { (trade.side, prices) };
    let Trade { strategy, opened_at, closed_at, volume, net_profit, exit_reason, .. } = *trade;
    let in_r = [trade.r_multiple, trade.mae_r, trade.mfe_r];
    (strategy, opened_at, closed_at, volume, net_profit, exit_reason, in_r, seen)
}

/// Every deal, refusal and dropped entry, without its prices.
fn course(records: &[Record]) -> Vec<String> {
    let step = |record: &Record| match &record.event {
        Event::Deal(deal) => Some(format!("{} {} {}", deal.time, deal.fill()?.volume, deal.profit)),
        Event::InstructionRefused(one) => Some(format!("{} {}", record.at, one.reason.code())),
        Event::EntryDropped(one) => Some(format!("{} {:?}", record.at, one.reason)),
        _ => None,
    };
    records.iter().filter_map(step).collect()
}

fn assert_mirrored(timeframe: Timeframe, keys: &str, source: fn(Vec<Bar>) -> Option<Source>) {
    let seen = RefCell::new(BTreeSet::new());
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(1), None);
    let config =
        Config { rng_seed, failure_persistence, max_shrink_iters: 200, ..Config::with_cases(32) };
    let outcome = TestRunner::new(config).run(&(shapes(), whims()), |(shapes, whims)| {
        let bars = bars_of(&shapes, timeframe);
        let orders: Vec<_> = whims.iter().map(|whim| whim.instruction(&bars)).collect();
        let (images, image) = trade(keys, source(bars.mirrored()).unwrap(), orders.mirrored());
        let (records, history) = trade(keys, source(bars).unwrap(), orders);

        prop_assert_eq!(course(&records), course(&images));
        prop_assert_eq!(history.trades().len(), image.trades().len());
        for (trade, its_image) in history.trades().iter().zip(image.trades()) {
            prop_assert_eq!(figures(trade, false), figures(its_image, true));
            let marks = [trade.tag.unwrap().to_string(), format!("{:?}", trade.exit_reason)];
            seen.borrow_mut().extend(marks);
        }
        prop_assert_eq!(history.summary().ambiguous_bars, image.summary().ambiguous_bars);
        if course(&records).iter().any(|step| step.contains(" 0.3 ")) {
            seen.borrow_mut().insert("partial".to_owned());
        }
        Ok(())
    });
    outcome.unwrap();
    for mark in "market limit trigger partial InitialStop MovedStop Target Strategy".split(' ') {
        assert!(seen.borrow().contains(mark), "no case reached {mark}");
    }
}

#[test]
fn on_ticks() {
    assert_mirrored(Timeframe::M5, "", as_ticks);
}

#[test]
fn on_fine_bars() {
    assert_mirrored(Timeframe::M5, "", Source::of_bars);
}

#[test]
fn on_coarse_bars() {
    assert_mirrored(Timeframe::H4, "", Source::of_bars);
}

#[test]
fn on_the_days_of_a_market_that_closes() {
    assert_mirrored(Timeframe::D1, SHARES_HOURS, Source::of_bars);
}
