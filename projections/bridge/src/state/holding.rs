//! One position at the broker, ours or somebody else's, as deals and snapshots have shown it.

use rickbrain_config::Valuation;
use rickbrain_events::{
    Deal, DealKind, DealReason, Factor, Fill, IntentId, Lots, Money, Position, Price, Side, Symbol,
    Tick, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Holding {
    pub(crate) ticket: Ticket,
    pub(crate) symbol: Symbol,
    pub(crate) side: Side,
    pub(crate) magic: IntentId,
    pub(crate) opened_at: Timestamp,
    /// The mean of its entries.
    pub(crate) open_price: Price,
    /// What its open profit is counted from: that mean, until a rollover reopens it.
    pub(crate) basis: Price,
    /// The swap that reopenings have put into its price. A cost to a long is positive.
    pub(crate) reopening_cost: Price,
    pub(crate) stop: Option<Price>,
    pub(crate) target: Option<Price>,
    pub(crate) stopping: Stopping,
    pub(crate) swap: Money,
    /// The broker's latest charge, for one night.
    pub(crate) last_swap: Money,
    /// Its deals' sum.
    pub(crate) net: Money,
    pub(crate) last_exit: Option<(Timestamp, Price, DealReason)>,
    /// As the latest snapshot had it, if that listed it.
    pub(crate) listed: Option<Position>,
    /// Its profit as ticks began to come late, if that was after the snapshot.
    pub(crate) last_quoted: Option<Money>,
    /// That snapshot's profit is far from what our quote makes it, so the quote does not count.
    pub(crate) is_disputed: bool,
    /// It left the broker's list for good, and no deal said why.
    pub(crate) vanished: bool,
    opened: Lots,
    opened_by_deals: Lots,
    closed: Lots,
    /// What the latest snapshot lacked of `opened`.
    gone: Lots,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) enum Stopping {
    NotReached,
    /// This price passed the stop, so later ones most likely no longer concern the position.
    Reached(Price),
    /// The broker has listed the position since.
    NotTaken,
}

impl Holding {
    pub(crate) fn new(fill: &Fill, opened_at: Timestamp) -> Self {
        Self {
            ticket: fill.position,
            symbol: fill.symbol,
            side: fill.side,
            magic: fill.magic,
            opened_at,
            open_price: fill.price,
            basis: fill.price,
            reopening_cost: Price::ZERO,
            stop: None,
            target: None,
            stopping: Stopping::NotReached,
            swap: Money::ZERO,
            last_swap: Money::ZERO,
            net: Money::ZERO,
            last_exit: None,
            listed: None,
            last_quoted: None,
            is_disputed: false,
            vanished: false,
            opened: Lots::ZERO,
            opened_by_deals: Lots::ZERO,
            closed: Lots::ZERO,
            gone: Lots::ZERO,
        }
    }

    pub(crate) fn of_listed(listed: &Position) -> Self {
        let Position { ticket: position, symbol, side, magic, volume, open_price: price, .. } =
            *listed;
        let fill =
            Fill { symbol, position, side, magic, reason: DealReason::Manual, volume, price };
        Self { swap: listed.swap, ..Self::new(&fill, listed.opened_at) }
    }

    pub(crate) fn opened(&self) -> Lots {
        self.opened
    }

    /// As far as its deals have come, which alone give `open_price`.
    pub(crate) fn opened_by_deals(&self) -> Lots {
        self.opened_by_deals
    }

    /// What no deal has closed yet. It counts as risk until one does.
    pub(crate) fn volume(&self) -> Lots {
        (self.opened - self.closed).max(Lots::ZERO)
    }

    /// What an order could close: less than `volume` while a closing deal is on its way.
    pub(crate) fn closable(&self) -> Lots {
        self.volume().min(self.opened - self.gone)
    }

    /// The latest snapshot has it closed, wholly or in part, or reopened.
    pub(crate) fn awaits_a_deal(&self) -> bool {
        self.closable() < self.volume()
            || self.listed.is_some_and(|listed| listed.open_price != self.basis)
    }

    /// We opened it, and the broker agrees on its size and its worth.
    pub(crate) fn is_plainly_ours(&self) -> bool {
        self.magic.looks_ours() && !self.is_disputed && self.closable() == self.volume()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.volume().is_positive()
    }

    /// The open gain per unit at `price`.
    pub(crate) fn gain_at(&self, price: Price) -> Price {
        self.side.gain(self.basis, price)
    }

    /// With swap, as a broker would show it.
    #[inline(always)]
    pub(crate) fn floating_at(&self, price: Price, lot_value: Factor) -> Money {
        Money::of(self.gain_at(price), self.volume(), lot_value).to_cents() + self.swap
    }

    /// With swap, and unrounded.
    pub(crate) fn worth_at(&self, price: Price, valuation: Valuation<'_>) -> Money {
        valuation.amount(self.gain_at(price), self.volume()) + self.swap
    }

    /// Without swap.
    pub(crate) fn profit_by_broker(&self) -> Money {
        let share = |listed: Position| {
            listed.profit.pro_rata(self.volume().min(listed.volume), listed.volume)
        };
        self.listed.map_or(Money::ZERO, share)
    }

    /// Says whether this quote is the first to pass the stop.
    #[inline]
    pub(crate) fn take_quote(&mut self, quote: &Tick) -> bool {
        let exit = self.side.exit_price(quote);
        let is_past = self.stop.is_some_and(|stop| !self.side.gain(stop, exit).is_positive());
        let is_first = is_past && self.stopping == Stopping::NotReached && self.is_open();
        if is_first {
            self.stopping = Stopping::Reached(exit);
        } else if !is_past && self.stopping == Stopping::NotTaken {
            self.stopping = Stopping::NotReached;
        }
        is_first
    }

    pub(crate) fn take_deal(&mut self, deal: &Deal, fill: &Fill) {
        self.net += deal.net();
        (self.swap, self.last_quoted) = (self.swap - deal.swap, None);
        match deal.kind {
            DealKind::Entry(_) => {
                self.opened_by_deals += fill.volume;
                self.opened = self.opened.max(self.opened_by_deals);
                self.open_price +=
                    (fill.price - self.open_price).pro_rata(fill.volume, self.opened_by_deals);
                self.basis = self.open_price;
                self.opened_at = self.opened_at.min(deal.time);
                self.magic = fill.magic;
            }
            DealKind::Exit(_) => {
                self.closed += fill.volume;
                // Deals may come out of order.
                let later = self.last_exit.filter(|&(time, ..)| time > deal.time);
                self.last_exit = later.or(Some((deal.time, fill.price, fill.reason)));
            }
            DealKind::RolledOut(_) => self.rebase(fill.price),
            DealKind::RolledIn(_) => {
                self.reopening_cost += fill.price - self.basis;
                self.rebase(fill.price);
            }
            DealKind::Transfer | DealKind::Adjustment => {}
        }
    }

    /// The profit that was listed is in the balance now.
    fn rebase(&mut self, price: Price) {
        self.basis = price;
        self.listed.iter_mut().for_each(|listed| listed.profit = Money::ZERO);
    }

    /// Says whether the snapshot has the volume that the deals leave. At least so many
    /// `nights` have passed since the one before, if any has.
    pub(crate) fn take_listing(&mut self, listed: Option<Position>, nights: i64) -> bool {
        if let Some(listed) = listed {
            if self.opened == Lots::ZERO {
                (self.opened, self.open_price) = (listed.volume + self.closed, listed.open_price);
            }
            // An entry may fill in several deals. What is listed is at risk before they all show.
            self.opened = self.opened.max(listed.volume);
            if self.listed.is_some_and(|was| was.volume == listed.volume && listed.swap != was.swap)
            {
                self.last_swap = Money::from_raw((listed.swap - self.swap).raw() / nights);
            }
            if self.stopping != Stopping::NotReached {
                self.stopping = Stopping::NotTaken;
            }
            (self.stop, self.swap, self.last_quoted) = (listed.stop, listed.swap, None);
            self.target = listed.target;
        }
        let volume = listed.map_or(Lots::ZERO, |listed| listed.volume);
        (self.listed, self.gone) = (listed, (self.opened - volume).max(Lots::ZERO));
        volume == self.volume()
    }

    /// Takes the broker's volume as true, whatever the deals say.
    pub(crate) fn adopt_volume(&mut self, volume: Lots) {
        self.vanished = self.is_open() && !volume.is_positive();
        self.opened = self.opened.max(volume);
        self.closed = self.opened - volume;
    }
}
