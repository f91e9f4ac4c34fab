//! Positions from open to close, with what they cost.

use std::collections::BTreeMap;

use rickbrain_events::{
    Deal, DealKind, ExitReason, Lots, Money, PositionClosed, PositionOpened, Price, Span, Symbol,
    Ticket, Timestamp, TraceId,
};
use serde::Serialize;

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

#[derive(Debug, Clone, Default)]
pub(crate) struct Trades {
    pub(crate) closed: Vec<Trade>,
    pub(crate) costs: Costs,
    open: BTreeMap<Ticket, Open>,
}

#[derive(Debug, Clone, Default)]
struct Open {
    opened: Option<PositionOpened>,
    bought: Lots,

    mean_price: Price,
    costs: Costs,
}

impl Trades {
    pub(crate) fn take_deal(&mut self, deal: &Deal, fill_cost: Option<Money>) {
        // Only a trade of ours makes the total unknown, as it closes.
        self.costs.add(deal, fill_cost.or(Some(Money::ZERO)));
        let Some(fill) = deal.fill() else { return };
        let open = self.open.entry(fill.position).or_default();
        open.costs.add(deal, fill_cost);
        if let DealKind::Entry(_) = deal.kind {
            open.bought += fill.volume;
            open.mean_price += (fill.price - open.mean_price).pro_rata(fill.volume, open.bought);
        }
    }

    pub(crate) fn open(&mut self, opened: &PositionOpened) {
        self.open.entry(opened.position).or_default().opened = Some(*opened);
    }

    pub(crate) fn close(&mut self, closed: &PositionClosed) {
        let Some(Open { opened: Some(opened), bought, mean_price, costs }) =
            self.open.remove(&closed.position)
        else {
            return;
        };
        self.costs.spread_and_slippage =
            costs.spread_and_slippage.and(self.costs.spread_and_slippage);
        self.closed.push(Trade {
            symbol: opened.symbol,
            opened_at: opened.time,
            closed_at: closed.time,
            volume: opened.volume.max(bought),
            entry_price: if bought > opened.volume { mean_price } else { opened.entry_price },
            initial_stop: opened.initial_stop,
            exit_price: closed.exit_price,
            net_profit: closed.net_profit,
            exit_reason: closed.reason,
            trace_id: closed.opened_by,
            position: closed.position,
            costs,
        });
    }
}
