//! The account as the broker has shown it: balance and positions, ours and other people's.
//!
//! Deals move the book, and snapshots check it. Either may lag the other, so a snapshot that
//! disagrees only stops entries and prompts another query; it is taken as true after a long wait.

use std::collections::BTreeSet;

use rickbrain_events::{
    Account, BrokerSnapshot, Deal, DealKind, Lots, Money, Price, Retarget, Span, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::state::Alongside;
use crate::state::adoption::Adoption;
use crate::state::comparison::Comparison;
use crate::state::holding::Holding;

/// A deal has the server's time and a snapshot has ours.
const CLOCKS_APART: Span = Span::seconds(5);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Book {
    pub(crate) account: Option<Account>,
    /// When this log first took the broker's word for the account.
    pub(crate) opened_at: Option<Timestamp>,
    /// The last time that it did so with deals missing. Those are in the balance, however late they show.
    adoption: Option<Adoption>,
    pub(crate) balance: Money,
    pub(crate) holdings: Vec<Holding>,
    /// The latest since the terminal was last lost or this host started.
    pub(crate) snapshot: Option<BrokerSnapshot>,
    pub(crate) snapshot_at: Timestamp,
    is_snapshot_ours: bool,
    /// The time of the latest deal or snapshot that was believed.
    pub(crate) known_until: Timestamp,
    pub(crate) disagrees_since: Option<Timestamp>,
    pub(crate) comparison: Comparison,
    /// The latest snapshot shows a close or a rollover whose deal has yet to come. An empty list with
    /// the old balance, or with none, is only a terminal that has not loaded the account.
    pub(crate) is_ahead_of_deals: bool,
    /// Before the account opened, the deals once added up to its balance. A later one may yet come
    /// before its snapshot, or after it.
    pub(crate) has_whole_history: bool,
    /// Whose deals these are. Before the account opens, the first deal decides.
    login: Option<u64>,
    deals: BTreeSet<Ticket>,
    /// Closed for good, whatever a lagging snapshot still lists.
    retired: BTreeSet<Ticket>,
}

impl Book {
    pub(crate) fn holding(&self, ticket: Ticket) -> Option<&Holding> {
        self.holdings.iter().find(|holding| holding.ticket == ticket)
    }

    pub(crate) fn open_holdings(&self) -> impl Iterator<Item = &Holding> {
        self.holdings.iter().filter(|holding| holding.is_open())
    }

    /// The latest snapshot, if the terminal is there and on our account.
    #[inline]
    pub(crate) fn connection(&self) -> Option<&BrokerSnapshot> {
        self.snapshot.as_ref().filter(|_| self.is_snapshot_ours)
    }

    pub(crate) fn is_reconciled(&self) -> bool {
        self.connection().is_some() && self.disagrees_since.is_none()
    }

    /// Whether a deal is new, and of this account.
    pub(crate) fn is_news(&self, deal: &Deal) -> bool {
        let ours = self.account.is_none() || self.login == Some(deal.login);
        ours && !(self.login == Some(deal.login) && self.deals.contains(&deal.ticket))
    }

    pub(crate) fn is_of_login(&self, login: u64) -> bool {
        self.login.is_none_or(|known| known == login)
    }

    pub(crate) fn already_includes(&self, deal: &Deal) -> bool {
        let holding = deal.fill().and_then(|fill| self.holding(fill.position));
        let is_held = holding.is_some_and(Holding::is_open);
        self.adoption.as_ref().is_some_and(|adoption| adoption.includes(deal, is_held))
    }

    pub(crate) fn take_deal(&mut self, deal: &Deal, now: Timestamp) {
        self.login = Some(deal.login);
        self.deals.insert(deal.ticket);
        if self.already_includes(deal) {
            self.adoption.iter_mut().for_each(|adoption| adoption.take_included(deal));
            // More history may follow, and a peak must not be read from half of it.
            self.disagrees_since = self.disagrees_since.or(Some(now));
            return;
        }
        self.balance += deal.net();
        if self.is_reconciled() {
            self.known_until = self.known_until.max(deal.time + Span::from_millis(1));
        }
        self.comparison.shortfall = Money::ZERO;
        let is_explained = self.snapshot.as_ref().is_none_or(|shown| shown.balance == self.balance);
        self.is_ahead_of_deals &= !is_explained && deal.time <= self.snapshot_at + CLOCKS_APART;
        let Some(fill) = deal.fill().filter(|fill| !self.retired.contains(&fill.position)) else {
            return;
        };
        let is_rollover = matches!(deal.kind, DealKind::RolledOut(_) | DealKind::RolledIn(_));
        if !is_rollover || self.holding(fill.position).is_some() {
            self.holding_or(fill.position, || Holding::new(fill, deal.time)).take_deal(deal, fill);
        }
    }

    fn holding_or(&mut self, ticket: Ticket, new: impl FnOnce() -> Holding) -> &mut Holding {
        let known = self.holdings.iter().position(|holding| holding.ticket == ticket);
        let index = known.unwrap_or_else(|| {
            self.holdings.push(new());
            self.holdings.len() - 1
        });
        &mut self.holdings[index]
    }

    pub(crate) fn take_snapshot(&mut self, snapshot: &BrokerSnapshot, now: Timestamp) {
        let nights = ((now - self.snapshot_at).millis() / Span::days(1).millis()).max(1);
        (self.snapshot, self.snapshot_at) = (Some(snapshot.clone()), now);
        self.is_snapshot_ours = Some(&snapshot.account) == self.account.as_ref();
        self.comparison.shortfall = Money::ZERO;
        if self.connection().is_none() {
            self.has_whole_history |= self.account.is_none()
                && snapshot.balance.is_positive()
                && self.balance == snapshot.balance;
            return;
        }
        let mut agrees = self.balance == snapshot.balance;
        let has_booked = !agrees && snapshot.balance.is_positive();
        let mut alongside = Alongside::default();
        for listed in &snapshot.positions {
            if self.retired.contains(&listed.ticket) {
                agrees = false;
            } else if alongside.find(&self.holdings, |one| one.ticket == listed.ticket).is_none() {
                self.holdings.push(Holding::of_listed(listed));
            }
        }
        for holding in &mut self.holdings {
            let index = alongside.find(&snapshot.positions, |one| one.ticket == holding.ticket);
            agrees &= holding.take_listing(index.map(|index| snapshot.positions[index]), nights);
        }
        self.is_ahead_of_deals = has_booked && self.holdings.iter().any(Holding::awaits_a_deal);
        if !agrees {
            self.disagrees_since = self.disagrees_since.or(Some(now));
            return;
        }
        (self.disagrees_since, self.known_until) = (None, now);
        // Only now is a reopening in both the balance and the price, or in neither.
        for holding in &mut self.holdings {
            holding.basis = holding.listed.map_or(holding.basis, |listed| listed.open_price);
        }
    }

    /// Takes the latest snapshot as true, whatever the deals say.
    pub(crate) fn adopt_snapshot(&mut self, now: Timestamp) {
        let Some(snapshot) = self.snapshot.take() else { return };
        // If no deal is missing, none that comes is in the balance, even by a clock that runs ahead.
        let is_explained = self.account.is_none()
            && self.login == Some(snapshot.account.login)
            && self.balance == snapshot.balance;
        self.adoption = (!is_explained).then(|| Adoption::new(&snapshot, self, now));
        self.login = Some(snapshot.account.login);
        self.account = Some(snapshot.account.clone());
        self.opened_at = self.opened_at.or(Some(now));
        self.balance = snapshot.balance;
        self.comparison = Comparison::accepting(&snapshot);
        for listed in &snapshot.positions {
            self.retired.remove(&listed.ticket);
        }
        for holding in &mut self.holdings {
            let listed = snapshot.positions.iter().find(|listed| listed.ticket == holding.ticket);
            holding.adopt_volume(listed.map_or(Lots::ZERO, |listed| listed.volume));
        }
        self.take_snapshot(&snapshot, now);
    }

    pub(crate) fn set_levels(&mut self, ticket: Ticket, stop: Price, target: Retarget) {
        if let Some(holding) = self.holdings.iter_mut().find(|holding| holding.ticket == ticket) {
            (holding.stop, holding.target) = (Some(stop), target.applied_to(holding.target));
        }
    }

    /// The broker is away, so nothing that it said is current.
    pub(crate) fn lose_broker(&mut self) {
        (self.snapshot, self.disagrees_since, self.is_ahead_of_deals) = (None, None, false);
        (self.comparison.shortfall, self.comparison.dispute) = (Money::ZERO, None);
    }

    pub(crate) fn set_back(&mut self, now: Timestamp) {
        self.opened_at = self.opened_at.min(Some(now));
        self.adoption.iter_mut().for_each(|adoption| adoption.set_back(now));
        self.snapshot_at = self.snapshot_at.min(now);
        self.disagrees_since = self.disagrees_since.min(Some(now));
        self.known_until = self.known_until.min(now);
    }

    /// Forgets closed positions, other than those that `is_needed` still has a use for.
    pub(crate) fn retire(&mut self, is_needed: impl Fn(&Holding) -> bool) {
        let closed = self.holdings.extract_if(.., |one| !one.is_open() && !is_needed(one));
        self.retired.extend(closed.map(|holding| holding.ticket));
    }
}
