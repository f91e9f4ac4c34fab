//! What the account is worth, and how a deal changes it.

use rickbrain_config::Valuation;
use rickbrain_events::{
    Account, BrokerSnapshot, Deal, DealKind, Money, Opening, Position, Symbol, Tick,
};

use crate::SimulatedBroker;

/// A symbol that has a spec, a price and an exchange rate, and so can be traded.
#[derive(Clone, Copy)]
pub(crate) struct Priced<'a> {
    pub(crate) valuation: Valuation<'a>,
    pub(crate) quote: Tick,
}

impl Priced<'_> {
    #[inline]
    pub(crate) fn profit(&self, open: &Position) -> Money {
        let exit = open.side.exit_price(&self.quote);
        self.valuation.profit(open.side, open.open_price, exit, open.volume)
    }

    pub(crate) fn margin(&self, open: &Position) -> Money {
        self.valuation.margin(open.open_price, open.volume)
    }
}

impl SimulatedBroker {
    pub(crate) fn account(&self) -> Account {
        Account { login: self.login, server: "simulated".to_owned() }
    }

    #[inline(always)]
    pub(crate) fn priced(&self, symbol: Symbol) -> Option<Priced<'_>> {
        let bid_of = |pair: Symbol| self.quotes.get(pair).map(|quote| quote.bid);
        let valuation = self.config.valuation(symbol, bid_of).ok()?;
        Some(Priced { valuation, quote: *self.quotes.get(symbol)? })
    }

    fn profit(&self, open: &Position) -> Money {
        self.priced(open.symbol).map_or(Money::ZERO, |priced| priced.profit(open))
    }

    pub(crate) fn equity(&self) -> Money {
        self.balance + self.positions.iter().map(|open| self.profit(open) + open.swap).sum()
    }

    pub(crate) fn margin(&self) -> Money {
        let margin = |open: &Position| Some(self.priced(open.symbol)?.margin(open));
        self.positions.iter().filter_map(margin).sum()
    }

    pub(crate) fn worst_position(&self) -> Option<Position> {
        self.positions.iter().min_by_key(|open| self.profit(open)).copied()
    }

    pub(crate) fn snapshot(&self) -> BrokerSnapshot {
        let valued = |open: &Position| Position { profit: self.profit(open), ..*open };
        let positions: Vec<_> = self.positions.iter().map(valued).collect();
        BrokerSnapshot {
            account: self.account(),
            trading_allowed: true,
            balance: self.balance,
            equity: self.balance + positions.iter().map(|open| open.profit + open.swap).sum(),
            positions,
            pending_orders: Vec::new(),
        }
    }

    /// `opening` is the order of a position which the deal opens.
    pub(crate) fn book(&mut self, deal: Deal, opening: Option<Opening>) {
        self.marks.are_current = false;
        self.balance += deal.net();
        self.next_ticket = self.next_ticket.max(deal.ticket.0 + 1);
        self.deals.push(deal);
        match deal.kind {
            DealKind::Entry(fill) => self.positions.push(Position {
                ticket: fill.position,
                symbol: fill.symbol,
                side: fill.side,
                magic: fill.magic,
                opened_at: deal.time,
                volume: fill.volume,
                open_price: fill.price,
                stop: opening.map(|opening| opening.stop),
                target: opening.and_then(|opening| opening.target),
                profit: Money::ZERO,
                swap: Money::ZERO,
            }),
            DealKind::Exit(fill) => self.positions.retain_mut(|open| {
                if open.ticket == fill.position {
                    open.volume -= fill.volume;
                    open.swap -= deal.swap;
                }
                open.volume.is_positive()
            }),
            DealKind::Transfer
            | DealKind::Adjustment
            | DealKind::RolledOut(_)
            | DealKind::RolledIn(_) => {}
        }
    }
}
