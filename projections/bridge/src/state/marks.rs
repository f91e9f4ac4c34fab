//! What each position is worth, kept so that a quote need value only what it bears on.

use rickbrain_events::{Dependents, Factor, Money, Symbol, Ticket};
use serde::{Deserialize, Serialize};

use crate::state::holding::Holding;

/// Built afresh after each record that may add or remove anything.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Marks {
    pub(crate) interests: Dependents<Interest>,
    /// In the order of the book's holdings.
    each: Vec<Mark>,
    /// The sum of those.
    pub(crate) total: Worth,
}

/// Why a symbol's price matters. An index is into the book's holdings, the waiting entries, or the
/// approved ones.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Interest {
    Holding(usize),
    RateOfHolding(usize),
    Waiting(usize),
    Entry(usize),
    RateOfEntry,
    /// The broker holds a pending order on it, whose cancelling may wait for a quote.
    Pending,
    /// It will be read when something else happens.
    Later,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Mark {
    ticket: Ticket,
    /// The holding's index among the open trades, if it is one.
    trade: Option<usize>,
    worth: Worth,
    /// None if it is closed, or cannot be valued.
    rates: Option<Rates>,
    /// Any timely quote of its own values it, as things stand.
    is_plain: bool,
}

/// What exchange rates make of a symbol's terms.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Rates {
    pub(crate) lot_value: Factor,
    pub(crate) commission_per_lot: Money,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worth {
    /// With swap.
    pub(crate) floating: Money,
    /// What closing would add to the balance. It is kept only where a profit target is acted on.
    pub(crate) if_closed: Money,
}

impl Marks {
    pub(crate) fn clear(&mut self) {
        self.interests.clear();
        self.each.clear();
        self.total = Worth::default();
    }

    /// Whether they are of these holdings, and value just those that are open.
    pub(crate) fn are_of(&self, holdings: &[Holding]) -> bool {
        let marked = self.each.iter().map(|mark| (mark.ticket, mark.rates.is_some()));
        marked.eq(holdings.iter().map(|one| (one.ticket, one.is_open())))
    }

    /// For the book's next holding.
    pub(crate) fn push(&mut self, ticket: Ticket, trade: Option<usize>) {
        self.each.push(Mark {
            ticket,
            trade,
            worth: Worth::default(),
            rates: None,
            is_plain: false,
        });
    }

    #[inline]
    pub(crate) fn set(&mut self, holding: usize, worth: Worth) {
        let was = std::mem::replace(&mut self.each[holding].worth, worth);
        self.total.floating += worth.floating - was.floating;
        self.total.if_closed += worth.if_closed - was.if_closed;
    }

    pub(crate) fn set_rates(&mut self, holding: usize, rates: Option<Rates>, is_plain: bool) {
        (self.each[holding].rates, self.each[holding].is_plain) = (rates, is_plain);
    }

    /// For a book that may have changed since.
    #[inline]
    pub(crate) fn rates_if_of(&self, holding: usize, ticket: Ticket) -> Option<Rates> {
        self.each.get(holding).filter(|mark| mark.ticket == ticket)?.rates
    }

    #[inline]
    pub(crate) fn rates_of(&self, holding: usize) -> Option<Rates> {
        self.each[holding].rates
    }

    #[inline]
    pub(crate) fn plain_lot_value(&self, holding: usize) -> Option<Factor> {
        let Mark { rates, is_plain, .. } = &self.each[holding];
        rates.filter(|_| *is_plain).map(|rates| rates.lot_value)
    }

    #[inline]
    pub(crate) fn floating_of(&self, holding: usize) -> Money {
        self.each[holding].worth.floating
    }

    #[inline]
    pub(crate) fn trade_of(&self, holding: usize) -> Option<usize> {
        self.each.get(holding)?.trade
    }

    #[inline]
    pub(crate) fn holdings_on(&self, symbol: Symbol) -> impl Iterator<Item = usize> + Clone {
        self.interests.of(symbol).filter_map(|interest| match interest {
            Interest::Holding(index) => Some(index),
            _ => None,
        })
    }

    pub(crate) fn entries_on(&self, symbol: Symbol) -> impl Iterator<Item = usize> + Clone {
        self.interests.of(symbol).filter_map(|interest| match interest {
            Interest::Entry(index) => Some(index),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn waiting_on(&self, symbol: Symbol) -> impl Iterator<Item = usize> + Clone {
        self.interests.of(symbol).filter_map(|interest| match interest {
            Interest::Waiting(index) => Some(index),
            _ => None,
        })
    }
}
