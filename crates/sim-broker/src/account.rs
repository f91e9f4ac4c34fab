//! What the account is worth, and how a deal changes it.

use rickbrain_config::SymbolSpec;
use rickbrain_events::{
    Account, BrokerSnapshot, Deal, DealKind, Factor, Money, Position, Price, Symbol, Tick,
};

use crate::SimulatedBroker;

pub(crate) struct Market<'a> {
    pub(crate) spec: &'a SymbolSpec,
    pub(crate) quote: Tick,
    pub(crate) lot_value: Factor,
}

impl SimulatedBroker {
    pub(crate) fn account(&self) -> Account {
        Account { login: self.login, server: "simulated".to_owned() }
    }

    pub(crate) fn market(&self, symbol: Symbol) -> Option<Market<'_>> {
        let quote_of = |symbol| self.quotes.iter().find(|quote| quote.symbol == symbol);
        let spec = self.config.spec(symbol)?;
        let lot_value =
            self.config.lot_value(spec, |pair| quote_of(pair).map(|quote| quote.bid))?;
        Some(Market { spec, quote: *quote_of(symbol)?, lot_value })
    }

    fn profit(&self, position: &Position) -> Money {
        self.market(position.symbol).map_or(Money::ZERO, |market| {
            let gain = market.quote.bid - position.open_price;
            Money::of(gain, position.volume, market.lot_value).to_cents()
        })
    }

    pub(crate) fn equity(&self) -> Money {
        self.balance + self.positions.iter().map(|open| self.profit(open) + open.swap).sum()
    }

    pub(crate) fn margin(&self) -> Money {
        let margin = |open: &Position| {
            let market = self.market(open.symbol)?;
            Some(market.spec.margin(open.open_price, open.volume, market.lot_value))
        };
        self.positions.iter().filter_map(margin).sum()
    }

    pub(crate) fn worst_position(&self) -> Option<Position> {
        self.positions.iter().min_by_key(|open| self.profit(open)).copied()
    }

    pub(crate) fn snapshot(&self) -> BrokerSnapshot {
        let valued = |open: &Position| Position { profit: self.profit(open), ..*open };
        BrokerSnapshot {
            account: self.account(),
            trading_allowed: true,
            balance: self.balance,
            equity: self.equity(),
            positions: self.positions.iter().map(valued).collect(),
            pending_orders: Vec::new(),
        }
    }

    /// `stop` is that of a position which the deal opens.
    pub(crate) fn book(&mut self, deal: Deal, stop: Option<Price>) {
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
                stop,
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
            DealKind::Transfer | DealKind::Adjustment => {}
        }
    }
}
