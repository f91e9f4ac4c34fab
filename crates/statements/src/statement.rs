//! What every form of statement comes to: deals that moved the balance, and trades that were held.

use std::collections::BTreeSet;

use rickbrain_audit::{Booking, Drawdown, TesterFigures};
use rickbrain_events::{
    Currency, Factor, Lots, Money, Price, Side, Symbol, Ticket, Timestamp, Zone,
};
use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// A history or a tester's report.
    Mt5Report,
    Mt4Statement,
    FtmoJournal,
    /// As `backtest --trades` and `log trades` write them.
    OwnTrades,
}

/// In its own money, and on its own clock.
#[derive(Debug, Clone)]
pub struct Statement {
    pub(crate) form: Form,
    pub(crate) currency: Option<Currency>,
    /// Before its first deal, if it says.
    pub(crate) opening_balance: Option<Money>,
    /// In order of time.
    pub(crate) deals: Vec<Deal>,
    /// In order of opening.
    pub(crate) trades: Vec<Trade>,
    /// When it was written, and what the open positions stood at.
    pub(crate) ending: Option<(Timestamp, Money)>,
    /// Otherwise its times are a clock's digits, as if they were UTC.
    pub(crate) has_offsets: bool,
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Deal {
    pub(crate) time: Timestamp,
    pub(crate) kind: DealKind,
    /// With its commission, fee and swap.
    pub(crate) net: Money,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum DealKind {
    Entry(Fill),
    /// A reversal too.
    Exit(Fill),
    /// A fee, a dividend or a correction, which counts as profit or loss.
    Charge,
    /// A deposit or a withdrawal, which does not.
    Transfer,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Fill {
    pub(crate) position: Ticket,
    pub(crate) symbol: Symbol,
    /// Long for a buy, whether that opens or closes.
    pub(crate) side: Side,
    pub(crate) price: Price,
}

/// A position, or the part of one that closed at one time.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Trade {
    pub position: Ticket,
    pub symbol: Symbol,
    pub side: Side,
    pub volume: Lots,
    /// None if that was before the statement, which does not say when.
    pub opened_at: Option<Timestamp>,
    pub closed_at: Option<Timestamp>,
    pub entry_price: Option<Price>,
    pub exit_price: Option<Price>,
    /// What its close booked, in the statement's money.
    pub net_profit: Option<Money>,
    #[serde(skip)]
    pub(crate) terms: Terms,
}

/// What is needed to value a trade while it is open.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Terms {
    /// What one lot gains as price rises by one.
    pub(crate) lot_value: Option<Factor>,
    /// It grows night by night, and is booked at the close.
    pub(crate) swap: Money,
    /// Commission that is owed from the start, and booked at the close.
    pub(crate) owed: Money,
    /// The profit that was booked, where the two prices do not give it: a netting account closes
    /// against the mean of its entries.
    pub(crate) profit_apart: Option<Money>,
    /// And the file does not say when, so nobody knows how much was open.
    pub(crate) closed_in_parts: bool,
}

impl Deal {
    pub(crate) fn fill(&self) -> Option<Fill> {
        match self.kind {
            DealKind::Entry(fill) | DealKind::Exit(fill) => Some(fill),
            DealKind::Charge | DealKind::Transfer => None,
        }
    }

    pub(crate) fn is_transfer(&self) -> bool {
        matches!(self.kind, DealKind::Transfer)
    }
}

impl Statement {
    pub(crate) fn new(form: Form) -> Self {
        let (deals, trades, warnings) = Default::default();
        let (currency, opening_balance, ending, has_offsets) = Default::default();
        Self { form, currency, opening_balance, deals, trades, ending, has_offsets, warnings }
    }

    pub fn form(&self) -> Form {
        self.form
    }

    /// As its broker spells them.
    pub fn symbols(&self) -> BTreeSet<Symbol> {
        self.trades.iter().map(|trade| trade.symbol).collect()
    }

    /// The balance as trading began, if the statement tells it.
    pub fn starting_balance(&self) -> Option<Money> {
        let funding = self.deals.iter().take_while(|deal| deal.is_transfer());
        let balance = self.opening_balance? + funding.map(|deal| deal.net).sum();
        balance.is_positive().then_some(balance)
    }

    /// Without deposits and withdrawals.
    pub fn net_profit(&self) -> Money {
        self.trading().map(|deal| deal.net).sum::<Money>().to_cents()
    }

    pub(crate) fn trading(&self) -> impl DoubleEndedIterator<Item = &Deal> {
        self.deals.iter().filter(|deal| !deal.is_transfer())
    }

    pub(crate) fn figures(&self, starting_balance: Money) -> TesterFigures {
        let booking = |deal: &Deal| match deal.kind {
            DealKind::Entry(_) => Booking::Entry(deal.net),
            DealKind::Exit(_) => Booking::Exit(deal.net),
            DealKind::Charge | DealKind::Transfer => Booking::Other(deal.net),
        };
        let bookings: Vec<Booking> = self.trading().map(booking).collect();
        TesterFigures::of(starting_balance, &bookings, Drawdown::default())
    }

    /// With every time an instant. An hour that the clock shows twice is taken for its first.
    pub(crate) fn in_zone(&self, zone: Zone) -> Self {
        let mut placed = Self { has_offsets: true, ..self.clone() };
        if !self.has_offsets {
            let of_deals = placed.deals.iter_mut().map(|deal| &mut deal.time);
            let of_trades = placed
                .trades
                .iter_mut()
                .flat_map(|trade| trade.opened_at.iter_mut().chain(&mut trade.closed_at));
            for time in
                of_deals.chain(of_trades).chain(placed.ending.iter_mut().map(|(time, _)| time))
            {
                *time = zone.reaches(time.to_utc().naive_utc());
            }
            // The hour that spring skips runs into the next.
            for trade in &mut placed.trades {
                trade.closed_at = trade.closed_at.and(trade.closed_at.max(trade.opened_at));
            }
            placed.sort();
        }
        placed
    }

    pub(crate) fn sort(&mut self) {
        self.deals.sort_by_key(|deal| deal.time);
        self.trades.sort_by_key(|trade| trade.opened_at);
    }
}
