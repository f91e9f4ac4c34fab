//! A time in which the account was out of our sight, and what the terminal has told of it since.
//!
//! A firm saw every tick. So that no floor of ours is below the firm's, the peak and the open profit
//! at midnight are rebuilt from the prices and deals of that time, each position at its best.

use std::collections::VecDeque;

use rickbrain_events::{
    Bar, BySymbol, Deal, DealReason, Lots, Money, Price, Side, Span, Symbol, Tick, Ticket,
    Timestamp,
};
use serde::{Deserialize, Serialize};

/// Of one symbol: more than the longest backfill, and an hour of ticks after it.
const MARKS_MAX: usize = 200_000;
pub(crate) const INSTANT: Span = Span::from_millis(1);
/// A price from longer ago may be on the other side of a gap.
const NEAR: Span = Span::minutes(1);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BlindSpell {
    pub(crate) from: Timestamp,
    /// When the account was first seen again. Prices of unwatched symbols come later.
    pub(crate) seen_at: Option<Timestamp>,
    pub(crate) deals: Vec<Deal>,
    /// Each position's swap and volume as it began.
    swaps: Vec<(Ticket, Money, Lots)>,
    marks: BySymbol<VecDeque<Mark>>,
}

/// A bar, or a tick as a bar of no length.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub(crate) from: Timestamp,
    pub(crate) until: Timestamp,
    /// A long's and a short's exit price: at their best, and at the end.
    best: [Price; 2],
    last: [Price; 2],
}

impl Mark {
    /// At an instant that is later than `from`.
    pub(crate) fn exit_price(&self, side: Side, time: Timestamp) -> Price {
        (if time < self.until || time == self.from + INSTANT { self.best } else { self.last })
            [side as usize]
    }
}

impl BlindSpell {
    pub(crate) fn new(from: Timestamp, swaps: Vec<(Ticket, Money, Lots)>) -> Self {
        Self { from, seen_at: None, deals: Vec::new(), swaps, marks: BySymbol::default() }
    }

    /// A symbol that was quoted after the spell began was in sight until then, and that quote stands
    /// for the time between.
    pub(crate) fn begin_with(&mut self, &Tick { symbol, time, bid, ask }: &Tick) {
        let from = if self.from > Timestamp::EPOCH { time.min(self.from) } else { time };
        self.mark(symbol, Mark { from, until: time, best: [bid, ask], last: [bid, ask] });
    }

    /// Ticks of one millisecond come in no known order, so for that long the one before counts too.
    pub(crate) fn take_quote(&mut self, &Tick { symbol, time, bid, ask }: &Tick) {
        let before = self.marks(symbol).back().filter(|mark| time - mark.until <= NEAR);
        let before = before.map(|mark| if mark.from == time { mark.best } else { mark.last });
        let best = before.map_or([bid, ask], |[long, short]| [long.max(bid), short.min(ask)]);
        self.mark(symbol, Mark { from: time, until: time, best, last: [bid, ask] });
    }

    pub(crate) fn take_bar(&mut self, bar: &Bar) {
        let (best, last) = ([bar.high, bar.low + bar.spread], [bar.close, bar.close + bar.spread]);
        let known = self.marks.get(bar.symbol).and_then(VecDeque::back).map(|mark| mark.until);
        // A bar that ticks have covered adds nothing. One that they only began goes on from them.
        if bar.end() > self.from && known < Some(bar.end()) {
            let from = bar.time.max(known.unwrap_or_default());
            self.mark(bar.symbol, Mark { from, until: bar.end(), best, last });
        }
    }

    /// A target may fill at its level after a gap, but the firm has seen the price that reached it.
    /// So the position counts as open for that price's millisecond.
    pub(crate) fn take_deal(&mut self, deal: &Deal) {
        let is_target = deal.fill().is_some_and(|fill| fill.reason == DealReason::TakeProfit);
        let time = if is_target { deal.time + INSTANT } else { deal.time };
        self.deals.push(Deal { time, ..*deal });
    }

    fn mark(&mut self, symbol: Symbol, mark: Mark) {
        let marks = self.marks.get_or_insert_with(symbol, VecDeque::new);
        if marks.len() == MARKS_MAX {
            marks.pop_front();
        }
        if marks.back().is_none_or(|last| last.from <= mark.from) {
            marks.push_back(mark);
        }
    }

    /// In order of time.
    pub(crate) fn marks(&self, symbol: Symbol) -> &VecDeque<Mark> {
        const NONE: &VecDeque<Mark> = &VecDeque::new();
        self.marks.get(symbol).unwrap_or(NONE)
    }

    /// That of so many lots of a position, as the spell began.
    pub(crate) fn swap_before(&self, position: Ticket, volume: Lots) -> Money {
        let known = self.swaps.iter().find(|(ticket, ..)| *ticket == position);
        known.map_or(Money::ZERO, |&(_, swap, whole)| swap.pro_rata(volume.min(whole), whole))
    }
}
