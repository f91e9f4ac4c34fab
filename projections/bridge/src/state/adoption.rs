//! Which deals were already in a snapshot that the book took as true.
//!
//! A deal has the server's time and a snapshot has ours, so near the snapshot the clocks cannot tell.
//! What the snapshot held beyond the deals seen so far can.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_events::{BrokerSnapshot, Deal, DealKind, Lots, Money, Span, Ticket, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::book::Book;

/// A clock that is further from the server's stops entries.
const CLOCKS_APART_MAX: Span = Span::minutes(2);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Adoption {
    at: Timestamp,
    /// Deals had been missing for minutes, so what is unseen may never come.
    is_correction: bool,
    listed: BTreeSet<Ticket>,
    /// Its balance, less the deals that are known to be in it.
    unseen_money: Money,
    /// Likewise each position's volume, so negative while an exit is to come. Zeros are left out.
    unseen_lots: BTreeMap<Ticket, Lots>,
}

impl Adoption {
    /// `book` has yet to take the snapshot.
    pub(crate) fn new(snapshot: &BrokerSnapshot, book: &Book, at: Timestamp) -> Self {
        let mut adoption = Self {
            at,
            is_correction: book.account.is_some(),
            listed: snapshot.positions.iter().map(|listed| listed.ticket).collect(),
            unseen_money: snapshot.balance - book.balance,
            unseen_lots: BTreeMap::new(),
        };
        snapshot.positions.iter().for_each(|listed| adoption.add(listed.ticket, listed.volume));
        book.holdings.iter().for_each(|holding| adoption.add(holding.ticket, -holding.volume()));
        adoption
    }

    fn add(&mut self, position: Ticket, volume: Lots) {
        let sum = self.unseen_lots.remove(&position).unwrap_or_default() + volume;
        self.unseen_lots.extend((sum != Lots::ZERO).then_some((position, sum)));
    }

    /// `is_held` says whether the book has the deal's position open.
    pub(crate) fn includes(&self, deal: &Deal, is_held: bool) -> bool {
        let by_the_clocks = deal.time < self.at;
        if deal.time < self.at - CLOCKS_APART_MAX || self.at + CLOCKS_APART_MAX < deal.time {
            return by_the_clocks;
        }
        let unseen = |position| self.unseen_lots.get(&position).copied().unwrap_or_default();
        let is_surely_the_unseen = !(is_held && self.is_correction);
        match deal.kind {
            DealKind::Entry(fill) if unseen(fill.position) > Lots::ZERO => true,
            DealKind::Exit(fill) if is_held && !self.listed.contains(&fill.position) => false,
            DealKind::Exit(fill) if is_held && unseen(fill.position) == Lots::ZERO => false,
            DealKind::Exit(fill) if is_surely_the_unseen && unseen(fill.position) < Lots::ZERO => {
                true
            }
            _ if self.unseen_money == Money::ZERO => false,
            // Where history is cut short, the money never adds up.
            _ => self.unseen_money == deal.net() || by_the_clocks,
        }
    }

    pub(crate) fn take_included(&mut self, deal: &Deal) {
        self.unseen_money -= deal.net();
        match deal.kind {
            DealKind::Entry(fill) => self.add(fill.position, -fill.volume),
            DealKind::Exit(fill) => self.add(fill.position, fill.volume),
            DealKind::Transfer
            | DealKind::Adjustment
            | DealKind::RolledOut(_)
            | DealKind::RolledIn(_) => {}
        }
    }

    pub(crate) fn set_back(&mut self, now: Timestamp) {
        self.at = self.at.min(now);
    }
}
