//! A bar that is still open.

use rickbrain_events::{Bar, Price, Quality, Run, Tick, Timeframe, Timestamp, Volume};
use serde::{Deserialize, Serialize};

const ONE_TICK: Volume = Volume::new(1, 0);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Forming {
    pub(crate) bar: Bar,
    /// The market time up to which prices have come in.
    pub(crate) seen_until: Timestamp,
    /// The worst grade of the bars that it is made of.
    pub(crate) quality: Quality,
    /// When a timer closes it. History has none: only later prices show that it is complete.
    pub(crate) closes_at: Timestamp,
    turnover: i128,
    weight: i128,
}

impl Forming {
    #[inline(always)]
    pub(crate) fn of_tick(tick: &Tick) -> Self {
        let Tick { symbol, time, bid, ask } = *tick;
        let bar = Bar {
            symbol,
            timeframe: Timeframe::M5,
            time: time.floor_to(Timeframe::M5.span()),
            open: bid,
            high: bid,
            low: bid,
            close: bid,
            volume: ONE_TICK,
            spread: ask - bid,
        };
        Self::new(bar, time, bid)
    }

    /// What a run adds to its first tick.
    pub(crate) fn of_rest(run: &Run) -> Self {
        let (last, ticks) = (Self::of_tick(&run.last.tick), i64::from(run.ticks) - 1);
        let (volume, spread) = (Volume::new(ticks, 0), run.least_spread);
        let bids = run.bid_sum - i128::from(run.first.tick.bid.raw());
        Self {
            bar: Bar { high: run.bids.high, low: run.bids.low, volume, spread, ..last.bar },
            turnover: bids.saturating_mul(last.weight),
            weight: i128::from(ticks) * last.weight,
            ..last
        }
    }

    /// A bar of `timeframe` that so far holds only `piece`.
    #[inline(always)]
    pub(crate) fn of_bar(piece: &Bar, timeframe: Timeframe) -> Self {
        let bar = Bar { timeframe, time: piece.time.floor_to(timeframe.span()), ..*piece };
        Self::new(bar, piece.end(), Self::typical_price(piece))
    }

    /// What a piece's volume is taken to have traded at.
    #[inline(always)]
    pub(crate) fn typical_price(piece: &Bar) -> Price {
        Price::from_raw((piece.high + piece.low + piece.close).raw() / 3)
    }

    #[inline(always)]
    fn new(bar: Bar, seen_until: Timestamp, price: Price) -> Self {
        // Without volume, every piece weighs the same.
        let weight = i128::from(bar.volume.raw().max(1));
        let turnover = weight * i128::from(price.raw());
        Self {
            bar,
            seen_until,
            quality: Quality::Ok,
            closes_at: Timestamp::NEVER,
            turnover,
            weight,
        }
    }

    #[inline(always)]
    pub(crate) fn widened(&self, timeframe: Timeframe, quality: Quality) -> Self {
        let bar = Bar { timeframe, time: self.bar.time.floor_to(timeframe.span()), ..self.bar };
        Self { bar, seen_until: self.bar.end(), closes_at: Timestamp::NEVER, quality, ..*self }
    }

    #[inline(always)]
    pub(crate) fn absorb(&mut self, later: &Self) {
        self.bar.high = self.bar.high.max(later.bar.high);
        self.bar.low = self.bar.low.min(later.bar.low);
        self.bar.close = later.bar.close;
        self.bar.volume += later.bar.volume;
        self.bar.spread = self.bar.spread.min(later.bar.spread);
        self.seen_until = self.seen_until.max(later.seen_until);
        self.quality = self.quality.max(later.quality);
        self.turnover = self.turnover.saturating_add(later.turnover);
        self.weight = self.weight.saturating_add(later.weight);
    }

    /// `timeframe` is its own, which a caller knows as a constant.
    #[inline(always)]
    pub(crate) fn holds(&self, time: Timestamp, timeframe: Timeframe) -> bool {
        time.is_within(self.bar.time, timeframe.span())
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.seen_until >= self.bar.end()
    }

    pub(crate) fn vwap(&self) -> Price {
        Price::from_raw((self.turnover / self.weight) as i64)
    }
}
