//! A random walk, as bars before the run and as ticks during it.

use rickbrain_events::{Bar, Price, Span, Tick, Timeframe, Timestamp, Volume};

use crate::dice::Dice;
use crate::setting::{HISTORY_BARS, SYMBOL};

const SPREAD_CENTS: i64 = 200;
/// No tick moves further, but for a gap. A stop lies about ten times as far.
const STEP_CENTS: i64 = 1_800;
const BAR_CENTS: i64 = 20_000;

pub(crate) struct RandomWalk {
    pub(crate) history: Vec<Bar>,
    pub(crate) ticks: Vec<Tick>,
    bid_cents: i64,
    /// Runs differ in where prices tend, so that both stops and targets are reached.
    drift_cents: i64,
}

fn price(cents: i64) -> Price {
    Price::new(cents, 2)
}

impl RandomWalk {
    /// `start` is the end of a bar.
    pub(crate) fn new(start: Timestamp, dice: &mut Dice) -> Self {
        let mut bid_cents = 6_000_000;
        // The brain buys only in a bull regime.
        let trend_cents = dice.within(-500..4_000);
        let mut bar = |age: u32| {
            let open = bid_cents;
            bid_cents += trend_cents * i64::from(age < 150) + dice.within(-BAR_CENTS..BAR_CENTS);
            Bar {
                symbol: SYMBOL,
                timeframe: Timeframe::M5,
                time: start - Span::minutes(5 * age),
                open: price(open),
                high: price(open.max(bid_cents) + dice.within(0..BAR_CENTS / 3)),
                low: price(open.min(bid_cents) - dice.within(0..BAR_CENTS / 3)),
                close: price(bid_cents),
                volume: Volume::new(dice.within(60..180), 0),
                spread: price(SPREAD_CENTS),
            }
        };
        let history = (1..=HISTORY_BARS).rev().map(&mut bar).collect();
        Self { history, ticks: Vec::new(), bid_cents, drift_cents: dice.within(-60..90) }
    }

    pub(crate) fn tick(&mut self, time: Timestamp, dice: &mut Dice) -> Tick {
        self.bid_cents += self.drift_cents + dice.within(-STEP_CENTS..STEP_CENTS);
        let (bid, ask) = (price(self.bid_cents), price(self.bid_cents + SPREAD_CENTS));
        let tick = Tick { symbol: SYMBOL, time, bid, ask };
        self.ticks.push(tick);
        tick
    }

    /// Up to 1%, which is three stops away.
    pub(crate) fn gap(&mut self, dice: &mut Dice) {
        self.bid_cents += self.bid_cents * dice.within(-100..60) / 10_000;
    }
}
