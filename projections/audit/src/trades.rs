//! Positions from open to close, with what they cost and how far they went each way.

use std::collections::BTreeMap;

use rickbrain_events::{
    Bar, BySymbol, Deal, DealKind, Dependents, DropReason, EntryDropped, ExitPlanned, ExitReason,
    Instruction, Level, Lots, Money, Place, PositionClosed, PositionOpened, Price, RiskApproved,
    Run, Side, Span, Strategy, Symbol, Tag, Tick, Ticket, Timestamp, TraceId,
};
use serde::Serialize;

use crate::Booking;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Trade {
    pub symbol: Symbol,
    pub opened_at: Timestamp,
    pub closed_at: Timestamp,
    pub volume: Lots,
    pub entry_price: Price,
    pub initial_stop: Price,
    /// The last fill.
    pub exit_price: Price,
    pub net_profit: Money,
    pub exit_reason: ExitReason,
    pub trace_id: TraceId,
    pub position: Ticket,
    pub costs: Costs,
    pub strategy: Strategy,
    pub side: Side,
    /// R is the loss at the initial stop. None where that stop was no loss.
    pub r_multiple: Option<f64>,
    /// Its worst and its best price while it was open, in R from the entry.
    pub mae_r: Option<f64>,
    pub mfe_r: Option<f64>,
    /// The last that it had.
    pub target: Option<Price>,
    pub tag: Option<Tag>,
}

impl Trade {
    pub fn hold(&self) -> Span {
        self.closed_at - self.opened_at
    }
}

/// What was paid: a cost is positive.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Costs {
    pub commission: Money,
    pub swap: Money,
    /// Each fill against the bid of its moment. None if the log lacks one of those, as after a prune.
    pub spread_and_slippage: Option<Money>,
}

impl Default for Costs {
    fn default() -> Self {
        Self { commission: Money::ZERO, swap: Money::ZERO, spread_and_slippage: Some(Money::ZERO) }
    }
}

impl Costs {
    /// Of those that are known.
    pub fn total(&self) -> Money {
        self.commission + self.swap + self.spread_and_slippage.unwrap_or_default()
    }

    fn add(&mut self, deal: &Deal, fill_cost: Option<Money>) {
        self.commission -= deal.commission;
        self.swap -= deal.swap;
        self.spread_and_slippage =
            self.spread_and_slippage.zip(fill_cost).map(|(sum, cost)| sum + cost);
    }
}

/// An entry's side and trigger, and when price passed its stop first.
type Trigger = (Side, Price, Option<Timestamp>);

#[derive(Debug, Clone, Default)]
pub(crate) struct Trades {
    pub(crate) closed: Vec<Trade>,
    pub(crate) costs: Costs,
    pub(crate) bookings: Vec<Booking>,
    /// Bars in which the assumed order of the high and the low decided a trade.
    pub(crate) ambiguous_bars: u64,
    /// At each entry, what would have been left with every stop hit.
    pub(crate) equity_at_stops: Vec<(Timestamp, Money)>,
    dealt: BTreeMap<Ticket, Dealt>,
    open: Vec<Open>,
    /// Indices into `open`.
    open_on: Dependents<usize>,
    tags: BTreeMap<(Strategy, Symbol), Tag>,
    /// Each one's latest entry with a trigger.
    triggers: BySymbol<BTreeMap<Strategy, Trigger>>,
}

#[derive(Debug, Clone, Default)]
struct Dealt {
    entered: Lots,
    mean_price: Price,
    costs: Costs,
}

#[derive(Debug, Clone)]
struct Open {
    opened: PositionOpened,
    tag: Option<Tag>,
    /// What one lot gained as price rose by one, as it opened.
    lot_value: Option<f64>,
    worst: Price,
    best: Price,
}

impl Open {
    fn reach(&mut self, price: Price) {
        let side = self.opened.side;
        (self.worst, self.best) = (side.looser(self.worst, price), side.tighter(self.best, price));
    }
}

impl Trades {
    pub(crate) fn take_deal(&mut self, deal: &Deal, fill_cost: Option<Money>) {
        self.bookings.extend(Booking::of(deal));
        // Only a trade of ours makes the total unknown, as it closes.
        self.costs.add(deal, fill_cost.or(Some(Money::ZERO)));
        let Some(fill) = deal.fill() else { return };
        let dealt = self.dealt.entry(fill.position).or_default();
        dealt.costs.add(deal, fill_cost);
        if let DealKind::Entry(_) = deal.kind {
            dealt.entered += fill.volume;
            dealt.mean_price +=
                (fill.price - dealt.mean_price).pro_rata(fill.volume, dealt.entered);
        }
    }

    pub(crate) fn still_open(&self) -> impl Iterator<Item = &PositionOpened> {
        self.open.iter().map(|open| &open.opened)
    }

    pub(crate) fn instruct(&mut self, told: &Instruction) {
        let Some((side, plan)) = told.directive.entry() else { return };
        let triggers = self.triggers.get_or_insert_with(told.symbol, BTreeMap::new);
        triggers.remove(&told.strategy);
        if let Some(Level::Trigger(price)) = plan.level {
            triggers.insert(told.strategy, (side, price, None));
        }
    }

    pub(crate) fn drop_entry(&mut self, dropped: &EntryDropped, at: Timestamp) {
        let triggers = self.triggers.get_mut(dropped.symbol);
        if let Some((.., passed)) = triggers.and_then(|all| all.get_mut(&dropped.strategy)) {
            *passed = (dropped.reason == DropReason::StopPassed).then_some(at);
        }
    }

    pub(crate) fn approve(&mut self, approved: &RiskApproved) {
        let key = (approved.strategy, approved.symbol);
        self.tags.remove(&key);
        self.tags.extend(approved.tag.map(|tag| (key, tag)));
    }

    pub(crate) fn open(&mut self, opened: &PositionOpened, lot_value: Option<f64>) {
        let (tag, price) =
            (self.tags.remove(&(opened.strategy, opened.symbol)), opened.entry_price);
        self.open_on.add(opened.symbol, self.open.len());
        self.open.push(Open { opened: *opened, tag, lot_value, worst: price, best: price });
    }

    pub(crate) fn plan(&mut self, plan: &ExitPlanned) {
        let planned = self.open.iter_mut().filter(|open| open.opened.position == plan.position);
        planned.for_each(|open| open.opened.target = plan.target);
    }

    #[inline(always)]
    pub(crate) fn take_quote(&mut self, quote: &Tick) {
        if let Some(first) = self.open_on.first(quote.symbol) {
            self.reach(first, quote.time, |side| side.exit_price(quote));
        }
    }

    /// Whether only some of the run's ticks are of a position's time.
    pub(crate) fn opens_during(&self, run: &Run) -> bool {
        let (first, last) = (&run.first.tick, &run.last.tick);
        let mut held = self.open.iter().filter(|open| open.opened.symbol == first.symbol);
        held.any(|open| first.time < open.opened.time && open.opened.time <= last.time)
    }

    pub(crate) fn take_run(&mut self, run: &Run) {
        let first = &run.first.tick;
        for open in &mut self.open {
            if open.opened.symbol == first.symbol && open.opened.time <= first.time {
                run.exit_prices(open.opened.side).into_iter().for_each(|price| open.reach(price));
            }
        }
    }

    /// A log whose ticks are pruned still has its bars.
    #[inline]
    pub(crate) fn take_closed_bar(&mut self, bar: &Bar) {
        let Some(first) = self.open_on.first(bar.symbol) else { return };
        for bid in [bar.low, bar.high] {
            let price = |side| if side == Side::Short { bid + bar.spread } else { bid };
            self.reach(first, bar.time, price);
        }
    }

    /// For each of one symbol's positions that was open at that time.
    fn reach(&mut self, mut place: Place, time: Timestamp, price: impl Fn(Side) -> Price) {
        while let Some(index) = self.open_on.next(&mut place) {
            let open = &mut self.open[index];
            if open.opened.time <= time {
                open.reach(price(open.opened.side));
            }
        }
    }

    /// For a bar that has just been played as quotes, of which the first came at `opened_at`.
    pub(crate) fn judge_path(&mut self, bar: &Bar, spread: Price, opened_at: Timestamp) {
        let reaches = |side: Side, target: Option<Price>| {
            let best = if side == Side::Long { bar.high } else { bar.low + spread };
            target.is_some_and(|target| !side.is_beyond(target, best))
        };
        let inside = self.closed.iter().rev().take_while(|trade| trade.closed_at >= bar.time);
        let mut stopped = inside.filter(|trade| {
            trade.symbol == bar.symbol
                && trade.exit_reason.is_a_stop()
                && trade.closed_at > opened_at
        });
        let was_triggered = |trade: &Trade| {
            trade.opened_at > opened_at && trade.side.is_beyond(trade.entry_price, bar.open)
        };
        let is_withheld = |index: usize| {
            let opened = &self.open[index].opened;
            opened.time > opened_at && reaches(opened.side, opened.target)
        };
        let decided =
            stopped.any(|trade| reaches(trade.side, trade.target) || was_triggered(trade));
        let was_forestalled = self.triggers.get(bar.symbol).is_some_and(|triggers| {
            triggers.values().any(|&(side, trigger, passed)| {
                passed > Some(opened_at) && reaches(side, Some(trigger))
            })
        });
        self.ambiguous_bars +=
            u64::from(decided || was_forestalled || self.open_on.of(bar.symbol).any(is_withheld));
    }

    pub(crate) fn close(&mut self, closed: &PositionClosed) {
        let Dealt { entered, mean_price, costs } =
            self.dealt.remove(&closed.position).unwrap_or_default();
        let is_it = |open: &mut Open| open.opened.position == closed.position;
        let Some(mut open) = self.open.extract_if(.., is_it).next() else { return };
        self.open_on.clear();
        for (index, other) in self.open.iter().enumerate() {
            self.open_on.add(other.opened.symbol, index);
        }
        open.reach(closed.exit_price);
        self.costs.spread_and_slippage =
            costs.spread_and_slippage.and(self.costs.spread_and_slippage);
        let Open { opened, tag, lot_value, worst, best } = open;
        let (side, volume) = (opened.side, opened.volume.max(entered));
        let entry_price = if entered > opened.volume { mean_price } else { opened.entry_price };
        let r = Some(side.gain(opened.initial_stop, entry_price).to_f64()).filter(|&r| r > 0.0);
        let in_r = |price| Some(side.gain(entry_price, price).to_f64() / r?);
        let risk = r.zip(lot_value).map(|(r, value)| r * value * volume.to_f64());
        self.closed.push(Trade {
            symbol: opened.symbol,
            opened_at: opened.time,
            closed_at: closed.time,
            volume,
            entry_price,
            initial_stop: opened.initial_stop,
            exit_price: closed.exit_price,
            net_profit: closed.net_profit,
            exit_reason: closed.reason,
            trace_id: closed.opened_by,
            position: closed.position,
            costs,
            strategy: opened.strategy,
            side,
            r_multiple: risk
                .filter(|&risk| risk > 0.0)
                .map(|risk| closed.net_profit.to_f64() / risk),
            mae_r: in_r(worst),
            mfe_r: in_r(best),
            target: opened.target,
            tag,
        });
    }
}
