//! The account as the broker has shown it: balance and positions, ours and other people's.
//!
//! Deals move the book, and snapshots check it. Either may lag the other, so a snapshot that
//! disagrees only stops entries and prompts another query; it is taken as true after a long wait.

use std::collections::BTreeSet;

use rickbrain_events::{
    Account, BrokerSnapshot, Deal, DealKind, DealReason, Fill, IntentId, Lots, Money, Position,
    Price, Side, Symbol, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Book {
    pub(crate) account: Option<Account>,
    /// When this log first took the broker's word for the account.
    pub(crate) opened_at: Option<Timestamp>,
    /// When it last did. Earlier deals are in the balance already, however late they are shown.
    adopted_at: Timestamp,
    pub(crate) balance: Money,
    pub(crate) holdings: Vec<Holding>,
    /// The latest since the terminal was last lost or this host started.
    pub(crate) snapshot: Option<BrokerSnapshot>,
    pub(crate) snapshot_at: Timestamp,
    pub(crate) disagrees_since: Option<Timestamp>,
    /// How far the broker's equity fell short of ours at the last snapshot. Kept as a difference,
    /// it stays right as prices move on.
    pub(crate) shortfall: Money,
    /// Whose deals these are. Before the account opens, the first deal decides.
    login: Option<u64>,
    deals: BTreeSet<Ticket>,
    /// Closed for good, whatever a lagging snapshot still lists.
    retired: BTreeSet<Ticket>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Holding {
    pub(crate) ticket: Ticket,
    pub(crate) symbol: Symbol,
    pub(crate) side: Side,
    pub(crate) magic: IntentId,
    pub(crate) opened_at: Timestamp,
    pub(crate) open_price: Price,
    pub(crate) stop: Option<Price>,
    pub(crate) swap: Money,
    /// Its deals' sum.
    pub(crate) net: Money,
    pub(crate) last_exit: Option<(Timestamp, Price, DealReason)>,
    /// As the latest snapshot had it, if that listed it.
    pub(crate) listed: Option<Position>,
    /// It left the broker's list for good, and no deal said why.
    pub(crate) vanished: bool,
    opened: Lots,
    opened_by_deals: Lots,
    closed: Lots,
    /// What the latest snapshot lacked of `opened`.
    gone: Lots,
}

impl Holding {
    fn new(fill: &Fill, opened_at: Timestamp) -> Self {
        Self {
            ticket: fill.position,
            symbol: fill.symbol,
            side: fill.side,
            magic: fill.magic,
            opened_at,
            open_price: fill.price,
            stop: None,
            swap: Money::ZERO,
            net: Money::ZERO,
            last_exit: None,
            listed: None,
            vanished: false,
            opened: Lots::ZERO,
            opened_by_deals: Lots::ZERO,
            closed: Lots::ZERO,
            gone: Lots::ZERO,
        }
    }

    fn of_listed(listed: &Position) -> Self {
        let Position { ticket: position, symbol, side, magic, volume, open_price: price, .. } =
            *listed;
        let fill =
            Fill { symbol, position, side, magic, reason: DealReason::Manual, volume, price };
        Self::new(&fill, listed.opened_at)
    }

    pub(crate) fn opened(&self) -> Lots {
        self.opened
    }

    /// What no deal has closed yet. It counts as risk until one does.
    pub(crate) fn volume(&self) -> Lots {
        (self.opened - self.closed).max(Lots::ZERO)
    }

    /// What an order could close: less than `volume` while a closing deal is on its way.
    pub(crate) fn closable(&self) -> Lots {
        self.volume().min(self.opened - self.gone)
    }

    pub(crate) fn is_open(&self) -> bool {
        self.volume().is_positive()
    }

    /// The gain per unit, were it closed at `price`.
    pub(crate) fn gain_at(&self, price: Price) -> Price {
        self.side.gain(self.open_price, price)
    }
}

impl Book {
    pub(crate) fn holding(&self, ticket: Ticket) -> Option<&Holding> {
        self.holdings.iter().find(|holding| holding.ticket == ticket)
    }

    pub(crate) fn open_holdings(&self) -> impl Iterator<Item = &Holding> {
        self.holdings.iter().filter(|holding| holding.is_open())
    }

    /// The latest snapshot, if the terminal is there and on our account.
    pub(crate) fn connection(&self) -> Option<&BrokerSnapshot> {
        self.snapshot.as_ref().filter(|snapshot| Some(&snapshot.account) == self.account.as_ref())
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
        deal.time < self.adopted_at
    }

    pub(crate) fn take_deal(&mut self, deal: &Deal, now: Timestamp) {
        self.login = Some(deal.login);
        self.deals.insert(deal.ticket);
        if self.already_includes(deal) {
            // More history may follow, and a peak must not be read from half of it.
            self.disagrees_since = self.disagrees_since.or(Some(now));
            return;
        }
        self.balance += deal.net();
        self.shortfall = Money::ZERO;
        let Some(fill) = deal.fill().filter(|fill| !self.retired.contains(&fill.position)) else {
            return;
        };
        let holding = self.holding_or(fill.position, || Holding::new(fill, deal.time));
        holding.net += deal.net();
        if let DealKind::Entry(_) = deal.kind {
            holding.opened_by_deals += fill.volume;
            holding.opened = holding.opened.max(holding.opened_by_deals);
            holding.open_price +=
                (fill.price - holding.open_price).pro_rata(fill.volume, holding.opened_by_deals);
            holding.opened_at = holding.opened_at.min(deal.time);
            holding.magic = fill.magic;
        } else {
            holding.closed += fill.volume;
            holding.swap -= deal.swap;
            holding.last_exit = Some((deal.time, fill.price, fill.reason));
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
        (self.snapshot, self.snapshot_at) = (Some(snapshot.clone()), now);
        self.shortfall = Money::ZERO;
        if self.connection().is_none() {
            return;
        }
        let mut agrees = self.balance == snapshot.balance;
        self.holdings.iter_mut().for_each(|holding| holding.listed = None);
        for listed in &snapshot.positions {
            if self.retired.contains(&listed.ticket) {
                agrees = false;
                continue;
            }
            let holding = self.holding_or(listed.ticket, || Holding::of_listed(listed));
            if holding.opened == Lots::ZERO {
                holding.opened = listed.volume + holding.closed;
                holding.open_price = listed.open_price;
            }
            // An entry may fill in several deals. What is listed is at risk before they all show.
            holding.opened = holding.opened.max(listed.volume);
            (holding.listed, holding.stop, holding.swap) =
                (Some(*listed), listed.stop, listed.swap);
        }
        for holding in &mut self.holdings {
            let listed = holding.listed.map_or(Lots::ZERO, |listed| listed.volume);
            holding.gone = (holding.opened - listed).max(Lots::ZERO);
            agrees &= listed == holding.volume();
        }
        self.disagrees_since = if agrees { None } else { self.disagrees_since.or(Some(now)) };
    }

    /// Takes the latest snapshot as true, whatever the deals say.
    pub(crate) fn adopt_snapshot(&mut self, now: Timestamp) {
        let Some(snapshot) = self.snapshot.take() else { return };
        self.login = Some(snapshot.account.login);
        self.account = Some(snapshot.account.clone());
        (self.opened_at, self.adopted_at) = (self.opened_at.or(Some(now)), now);
        self.balance = snapshot.balance;
        for listed in &snapshot.positions {
            self.retired.remove(&listed.ticket);
        }
        for holding in &mut self.holdings {
            let listed = snapshot.positions.iter().find(|listed| listed.ticket == holding.ticket);
            let volume = listed.map_or(Lots::ZERO, |listed| listed.volume);
            holding.vanished = holding.is_open() && listed.is_none();
            holding.opened = holding.opened.max(volume);
            holding.closed = holding.opened - volume;
        }
        self.take_snapshot(&snapshot, now);
    }

    pub(crate) fn set_stop(&mut self, ticket: Ticket, stop: Price) {
        if let Some(holding) = self.holdings.iter_mut().find(|holding| holding.ticket == ticket) {
            holding.stop = Some(stop);
        }
    }

    /// Forgets closed positions, other than those that `is_needed` still has a use for.
    pub(crate) fn retire(&mut self, is_needed: impl Fn(&Holding) -> bool) {
        let closed = self.holdings.extract_if(.., |one| !one.is_open() && !is_needed(one));
        self.retired.extend(closed.map(|holding| holding.ticket));
    }
}
