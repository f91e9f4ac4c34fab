//! The symbols of a run. Each is a random walk, as bars before the run and as ticks during it.

use rickbrain_config::Period;
use rickbrain_events::{
    Bar, Price, Side, Span, Symbol, Tick, Timeframe, Timestamp, Volume, constant,
};

use crate::dice::Dice;

/// Enough for an H4 ATR.
pub(crate) const HISTORY_BARS: u32 = 720;

/// In millionths of the price. No tick moves further, but for a gap. A stop lies about ten times as far.
pub(crate) const STEP: i64 = 300;
pub(crate) const BAR_MOVE: i64 = 3_300;
const SPREAD: i64 = 33;
/// Twice what config lets an entry pay.
const WIDE_SPREAD: i64 = 4 * SPREAD;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Listing {
    pub(crate) symbol: Symbol,
    pub(crate) contract: u32,
    price: i64,
    pub(crate) is_in_euros: bool,
    /// The others have too little history to be traded by anybody but the owner.
    pub(crate) is_traded: bool,
}

const fn listing(symbol: Symbol, contract: u32, price: i64, is_traded: bool) -> Listing {
    Listing { symbol, contract, price, is_in_euros: false, is_traded }
}

pub(crate) const COIN: Listing = listing(constant!(Symbol, "COIN"), 1, 60_000, true);
/// It has sessions.
pub(crate) const METAL: Listing = listing(constant!(Symbol, "METAL"), 100, 3_000, true);
pub(crate) const INDEX: Listing =
    Listing { is_in_euros: true, ..listing(constant!(Symbol, "INDEX"), 5, 20_000, true) };
/// It is watched until `host.toml` is edited.
pub(crate) const TOKEN: Listing = listing(constant!(Symbol, "TOKEN"), 10, 3_000, false);
/// Config has never heard of it.
pub(crate) const STRAY: Listing = listing(constant!(Symbol, "STRAY"), 20, 9_000, false);

pub(crate) struct Market {
    pub(crate) listing: Listing,
    /// The last is still forming, once ticks have begun.
    pub(crate) bars: Vec<Bar>,
    pub(crate) ticks: Vec<Tick>,
    pub(crate) quote: Tick,
    pub(crate) pause: Option<Period>,
    /// The next tick comes after a gap.
    pub(crate) gap_is_due: bool,
    pub(crate) wide_until: Timestamp,
    /// No level is taken nearer to the price than this,
    pub(crate) stops_level: Price,
    /// and a position with one nearer than this can be neither changed nor closed.
    pub(crate) freeze_level: Price,
    bid_cents: i64,
    /// Runs differ in where prices tend, so that both stops and targets are reached.
    drift: i64,
}

fn price(cents: i64) -> Price {
    Price::new(cents, 2)
}

pub(crate) fn entry_price(quote: &Tick, side: Side) -> Price {
    if side == Side::Long { quote.ask } else { quote.bid }
}

pub(crate) fn exit_price(quote: &Tick, side: Side) -> Price {
    if side == Side::Long { quote.bid } else { quote.ask }
}

/// Whether `level` is `asked`, on the nearest tick.
pub(crate) fn is_at(level: Price, asked: Price) -> bool {
    (level - asked).abs() <= Price::new(5, 3)
}

impl Listing {
    pub(crate) fn distance(self, millionths: i64) -> Price {
        price(self.cents(millionths))
    }

    pub(crate) fn spread_max(self) -> Price {
        self.distance(WIDE_SPREAD / 2)
    }

    fn cents(self, millionths: i64) -> i64 {
        self.price * millionths / 10_000
    }
}

impl Market {
    /// `start` is the end of a bar.
    pub(crate) fn new(listing: Listing, start: Timestamp, dice: &mut Dice) -> Self {
        let (symbol, spread) = (listing.symbol, price(listing.cents(SPREAD)));
        let mut bid_cents = listing.price * 100;
        // The brain buys only in a bull regime.
        let trend = dice.within(-80..660);
        let mut bar = |age: u32| {
            let open = bid_cents;
            bid_cents +=
                listing.cents(trend * i64::from(age < 150) + dice.within(-BAR_MOVE..BAR_MOVE));
            Bar {
                symbol,
                timeframe: Timeframe::M5,
                time: start - Span::minutes(5 * age),
                open: price(open),
                high: price(open.max(bid_cents) + listing.cents(dice.within(0..BAR_MOVE / 3))),
                low: price(open.min(bid_cents) - listing.cents(dice.within(0..BAR_MOVE / 3))),
                close: price(bid_cents),
                volume: Volume::new(dice.within(60..180), 0),
                spread,
            }
        };
        let count = if listing.is_traded { HISTORY_BARS } else { 15 };
        let bars = (1..=count).rev().map(&mut bar).collect();
        let quote =
            Tick { symbol, time: start, bid: price(bid_cents), ask: price(bid_cents) + spread };
        let drift = if listing.is_traded { dice.within(-12..15) } else { dice.within(-60..60) };
        Self {
            listing,
            bars,
            ticks: Vec::new(),
            quote,
            pause: None,
            gap_is_due: false,
            wide_until: start,
            stops_level: Price::ZERO,
            freeze_level: Price::ZERO,
            bid_cents,
            drift,
        }
    }

    pub(crate) fn is_open(&self, now: Timestamp) -> bool {
        self.pause.is_none_or(|pause| !pause.contains(now))
    }

    pub(crate) fn entry_price(&self, side: Side) -> Price {
        entry_price(&self.quote, side)
    }

    pub(crate) fn exit_price(&self, side: Side) -> Price {
        exit_price(&self.quote, side)
    }

    /// With a level this near, an order may be refused by the time that it arrives.
    pub(crate) fn reach(&self) -> Price {
        self.stops_level.max(self.freeze_level) + self.listing.distance(STEP)
    }

    /// With the one that stood at that time.
    pub(crate) fn ticks_since(&self, time: Timestamp) -> &[Tick] {
        &self.ticks[self.ticks.partition_point(|tick| tick.time <= time).saturating_sub(1)..]
    }

    pub(crate) fn tick(&mut self, time: Timestamp, dice: &mut Dice) {
        self.bid_cents += self.listing.cents(self.drift + dice.within(-STEP..STEP));
        let spread = if time < self.wide_until { WIDE_SPREAD } else { SPREAD };
        let (bid, spread) = (price(self.bid_cents), self.listing.distance(spread));
        self.quote = Tick { time, bid, ask: bid + spread, ..self.quote };
        self.ticks.push(self.quote);

        let start = time.floor_to(Timeframe::M5.span());
        if let Some(&last) = self.bars.last().filter(|last| last.time < start) {
            self.bars.push(Bar { time: start, open: bid, high: bid, low: bid, ..last });
        }
        if let Some(bar) = self.bars.last_mut() {
            (bar.high, bar.low, bar.close) = (bar.high.max(bid), bar.low.min(bid), bid);
        }
    }

    /// Up to 1%, which is three stops away.
    pub(crate) fn gap(&mut self, dice: &mut Dice) {
        self.bid_cents += self.listing.cents(dice.within(-10_000..6_000));
        self.gap_is_due = true;
    }
}
