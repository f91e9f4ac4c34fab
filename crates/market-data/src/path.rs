//! The quotes that a bar is taken to have had. Price goes first against whatever is at stake.

use rickbrain_config::Period;
use rickbrain_events::{Bar, Price, Side, Span, Symbol, Tick, Timestamp};

const INSTANT: Span = Span::from_millis(1);

/// What a path needs to know of the account.
pub trait Guide {
    /// The first bid on the way to a price at which something would happen to a symbol.
    fn next_level(&self, symbol: Symbol, toward: Price) -> Option<Price>;

    /// The side against which price should go first.
    fn side_at_stake(&self, symbol: Symbol) -> Option<Side>;

    fn side_held(&self, symbol: Symbol) -> Option<Side>;
}

/// The account has no stake in the symbol.
pub(crate) struct Unguided;

impl Guide for Unguided {
    fn next_level(&self, _: Symbol, _: Price) -> Option<Price> {
        None
    }

    fn side_at_stake(&self, _: Symbol) -> Option<Side> {
        None
    }

    fn side_held(&self, _: Symbol) -> Option<Side> {
        None
    }
}

/// A bar being played.
pub(crate) struct Path {
    pub(crate) bar: Bar,
    spread: Price,
    pub(crate) leg: Leg,
    /// When that leg ends.
    pub(crate) due: Timestamp,
    /// When each leg from `Open` to `Close` does.
    times: [Timestamp; 5],
    /// The first extreme is this side's worst price.
    against: Side,
    /// Price has paused at a level on its way against a position.
    pub(crate) has_spared: bool,
}

/// In the order in which they happen when they fall on the same instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Leg {
    Closed,
    Open,
    First,
    Second,
    /// A coarse bar comes to its close at once, so that no rule of time acts at an extreme.
    Settle,
    Close,
}

impl Path {
    #[inline(always)]
    pub(crate) fn fine(bar: Bar, spread: Price) -> Self {
        let length_ms = bar.timeframe.span().millis();
        let offsets = [0, length_ms / 3, length_ms * 2 / 3, length_ms - 1, length_ms - 1];
        Self::new(bar, spread, offsets.map(|offset| bar.time + Span::from_millis(offset)))
    }

    /// Inside its session. The open stands until the middle, and the close from there.
    pub(crate) fn coarse(bar: Bar, spread: Price, breaks: &[Period]) -> Self {
        let whole = Period { from: bar.time, until: bar.end() };
        let around = |time| breaks.iter().find(|closed| closed.contains(time));
        let reopening = |time| around(time).map_or(time, |closed| closed.until);
        let open = reopening(whole.from);
        let close =
            around(whole.until - INSTANT).map_or(whole.until, |closed| closed.from) - INSTANT;
        let middle = reopening(open + Span::from_millis((close + INSTANT - open).millis() / 2));
        let times = [open, middle, middle + INSTANT, middle + INSTANT.times(2), close];
        let mut path = Self::new(bar, spread, times);
        if !times.is_sorted() {
            path.head_for(Leg::Closed);
        }
        path
    }

    fn new(bar: Bar, spread: Price, times: [Timestamp; 5]) -> Self {
        Self {
            bar,
            spread,
            leg: Leg::Open,
            due: times[0],
            times,
            against: Side::Long,
            has_spared: false,
        }
    }

    #[inline(always)]
    pub(crate) fn head_for(&mut self, leg: Leg) {
        let time = (leg as usize).checked_sub(Leg::Open as usize).map(|index| self.times[index]);
        (self.leg, self.due) = (leg, time.unwrap_or(self.bar.end()));
    }

    pub(crate) fn moves_from(&self) -> Timestamp {
        self.times[1]
    }

    /// Whether a quote of this bar's is the price at `now`.
    pub(crate) fn is_standing(&self, now: Timestamp) -> bool {
        self.leg != Leg::Open && (self.times[0]..=self.times[4]).contains(&now)
    }

    #[inline(always)]
    pub(crate) fn first_and_last_quotes(&self) -> [Tick; 2] {
        [self.quote(self.times[0], self.bar.open), self.quote(self.times[4], self.bar.close)]
    }

    fn quote(&self, time: Timestamp, bid: Price) -> Tick {
        Tick { symbol: self.bar.symbol, time, bid, ask: bid + self.spread }
    }

    /// The next quote. Under `stress`, price pauses at no level on its way against a position.
    #[inline(always)]
    pub(crate) fn advance(&mut self, guide: &impl Guide, stress: bool) -> Tick {
        let (Bar { symbol, open, high, low, close, timeframe, .. }, time) = (self.bar, self.due);
        if self.leg == Leg::First {
            self.against = guide.side_at_stake(symbol).unwrap_or(self.against);
        }
        let (against, favoured) = (self.against, self.against.opposite());
        let [first, second] = if against == Side::Long { [low, high] } else { [high, low] };
        let after_second = if timeframe.is_coarse() { Leg::Settle } else { Leg::Close };
        let (end, hurts, next) = match self.leg {
            Leg::Open | Leg::Closed => {
                self.head_for(Leg::First);
                return self.quote(time, open);
            }
            Leg::First => (first, against, Leg::Second),
            Leg::Second => (second, favoured, after_second),
            Leg::Settle => (close, against, Leg::Close),
            Leg::Close => (close, against, Leg::Closed),
        };
        let mut pause = guide.next_level(symbol, end);
        if pause.is_some() && guide.side_held(symbol) == Some(hurts) {
            (pause, self.has_spared) = if stress { (None, false) } else { (pause, true) };
        }
        if pause.is_none() {
            self.head_for(next);
        }
        self.quote(time, pause.unwrap_or(end))
    }
}
