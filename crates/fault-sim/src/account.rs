//! The truth at the broker. No host's belief enters here, and none of the product's arithmetic.

mod orders;

use std::collections::BTreeMap;

use rickbrain_events::{
    IntentId, Lots, Money, Position, Price, Side, Span, Symbol, Ticket, Timestamp,
};

pub(crate) use self::orders::{Deed, ahead};
use crate::Circumstance;
use crate::dice::Dice;
use crate::firm::{Firm, INITIAL_BALANCE, Reading};
use crate::market::{Listing, METAL, Market};
use crate::setting::{COMMISSION, EURO, SERVER_AHEAD, SWAP_A_YEAR, Setting};

/// MQL5's own numbers, as the terminal sends them.
pub(crate) mod code {
    pub(crate) const BALANCE: u8 = 2;
    pub(crate) const CREDIT: u8 = 3;
    pub(crate) const BY_HAND: u8 = 0;
    pub(crate) const BY_EXPERT: u8 = 3;
    pub(crate) const BY_STOP: u8 = 4;
    pub(crate) const BY_TARGET: u8 = 5;
    pub(crate) const BY_ROLLOVER: u8 = 7;
}

/// The bridge counts a night's swap from an hour before it, at the latest.
const SWAP_FORESEEN: Span = Span::minutes(55);

pub(crate) struct Dealt {
    pub(crate) ticket: u64,
    pub(crate) time: Timestamp,
    pub(crate) kind: u8,
    pub(crate) is_exit: bool,
    pub(crate) reason: u8,
    /// With the deal's own volume, price, profit and swap. None for a transfer or credit.
    pub(crate) of: Option<Position>,
    pub(crate) profit: Money,
    pub(crate) commission: Money,
}

impl Dealt {
    pub(crate) fn net(&self) -> Money {
        self.profit + self.commission + self.of.map_or(Money::ZERO, |part| part.swap)
    }
}

pub(crate) struct Account {
    pub(crate) markets: Vec<Market>,
    pub(crate) firm: Firm,
    pub(crate) positions: Vec<Position>,
    pub(crate) deals: Vec<Dealt>,
    pub(crate) balance: Money,
    pub(crate) credit: Money,
    pub(crate) euro: f64,
    euro_drift: f64,
    /// Counts changes to anything but prices.
    pub(crate) revision: u64,
    /// The stops alone no longer keep equity above the floors: a gap, a person or swap has intervened.
    pub(crate) is_excused: bool,
    /// What has been lost beyond stops.
    pub(crate) slippage: f64,
    /// The most that trading has made so far, open profit included.
    pub(crate) best_profit: f64,
    /// When the owner last moved a level of each position.
    pub(crate) touched_at: BTreeMap<Ticket, Timestamp>,
    /// Since they were last collected.
    pub(crate) happened: Vec<Circumstance>,
    pub(crate) deeds: Vec<Deed>,
    paid_in: f64,
    fills_targets_at_level: bool,
    now: Timestamp,
    rollover: Timestamp,
    reopens_at_rollover: bool,
    next_ticket: u64,
}

fn cents(amount: f64) -> Money {
    Money::from_f64(amount).to_cents()
}

impl Account {
    pub(crate) fn new(setting: &Setting, dice: &mut Dice) -> Self {
        let start = setting.start;
        let open = |&listing: &Listing| {
            let mut market = Market::new(listing, start, dice);
            market.pause = (listing == METAL).then_some(setting.metal_pause);
            market.stops_level = listing.distance(setting.stops_level);
            market.freeze_level = listing.distance(setting.freeze_level);
            market
        };
        let mut account = Self {
            markets: setting.listings.iter().map(open).collect(),
            firm: Firm::new(setting.terms, start),
            positions: Vec::new(),
            deals: Vec::new(),
            balance: Money::ZERO,
            credit: Money::ZERO,
            euro: EURO,
            euro_drift: dice.within(-1e-5..1e-5),
            revision: 0,
            is_excused: setting.terms.follows_equity(),
            slippage: 0.0,
            best_profit: 0.0,
            touched_at: BTreeMap::new(),
            happened: Vec::new(),
            deeds: Vec::new(),
            paid_in: INITIAL_BALANCE,
            fills_targets_at_level: setting.fills_targets_at_level,
            now: start - Span::days(3),
            rollover: (start + SERVER_AHEAD).floor_to(Span::days(1)) + Span::days(1) - SERVER_AHEAD,
            reopens_at_rollover: setting.reopens_at_rollover,
            next_ticket: 100_001,
        };
        account.book_amount(code::BALANCE, cents(INITIAL_BALANCE));
        account.now = start;
        account
    }

    pub(crate) fn market(&self, symbol: Symbol) -> &Market {
        self.markets
            .iter()
            .find(|market| market.listing.symbol == symbol)
            .unwrap_or(&self.markets[0])
    }

    pub(crate) fn ours(&self) -> impl Iterator<Item = &Position> {
        self.positions.iter().filter(|position| position.magic.looks_ours())
    }

    /// What one lot gains as the price rises by one.
    pub(crate) fn lot_value(&self, symbol: Symbol) -> f64 {
        let listing = self.market(symbol).listing;
        f64::from(listing.contract) * if listing.is_in_euros { self.euro } else { 1.0 }
    }

    pub(crate) fn worth(&self, open: &Position, price: Price) -> f64 {
        price.to_f64() * open.volume.to_f64() * self.lot_value(open.symbol)
    }

    fn exit_price(&self, open: &Position) -> Price {
        self.market(open.symbol).exit_price(open.side)
    }

    /// What positions that the owner has closed since then would have made or lost meanwhile.
    pub(crate) fn move_after_closes_by_hand(&self, since: Timestamp) -> f64 {
        let recent = self.deals.iter().filter(|deal| deal.time >= since);
        let parts = recent
            .filter(|deal| deal.is_exit && deal.reason == code::BY_HAND)
            .filter_map(|deal| deal.of);
        parts.map(|part| self.worth(&part, (self.exit_price(&part) - part.open_price).abs())).sum()
    }

    pub(crate) fn profit(&self, open: &Position) -> Money {
        self.profit_at(open, self.exit_price(open))
    }

    fn profit_at(&self, open: &Position, price: Price) -> Money {
        cents(self.worth(open, ahead(open.side, open.open_price, price)))
    }

    /// Without credit.
    pub(crate) fn equity(&self) -> Money {
        self.positions.iter().fold(self.balance, |sum, open| sum + self.profit(open) + open.swap)
    }

    /// A night's swap, as a distance in price.
    fn night(&self, open: &Position) -> Price {
        let nights = if open.symbol == METAL.symbol { 3.0 } else { 1.0 };
        Price::from_f64(self.market(open.symbol).quote.bid.to_f64() * SWAP_A_YEAR * nights / 360.0)
    }

    fn show_the_firm(&mut self) {
        let night = |open: &Position| self.worth(open, self.night(open));
        let is_near = self.now + SWAP_FORESEEN >= self.rollover;
        // Only the first symbol is sure to have a spec.
        let foreseen = self
            .positions
            .iter()
            .filter(|open| is_near && open.symbol == self.markets[0].listing.symbol);
        self.firm.observe(Reading {
            at: self.now,
            balance: self.balance.to_f64(),
            equity: self.equity().to_f64(),
            night: self.positions.iter().map(night).sum(),
            night_foreseen: foreseen.map(night).sum(),
            ..self.firm.latest
        });
        self.best_profit = self.best_profit.max(self.firm.latest.equity - self.paid_in);
    }

    /// Turns the firm's day and the server's. Says whether the firm's has turned.
    pub(crate) fn pass_time(&mut self, now: Timestamp) -> bool {
        let was = std::mem::replace(&mut self.now, now);
        let has_turned = self.firm.turn_day(now);
        if self.rollover <= now {
            self.rollover = self.rollover + Span::days(1);
            (0..self.positions.len()).for_each(|index| self.roll_over(index));
        }
        let closes = |open: &Position| {
            self.market(open.symbol).is_open(was) && !self.market(open.symbol).is_open(now)
        };
        if self.positions.iter().any(closes) {
            self.happened.push(Circumstance::HeldIntoABreak);
        }
        self.euro *= 1.0 + self.euro_drift;
        self.show_the_firm();
        has_turned
    }

    fn roll_over(&mut self, index: usize) {
        let open = self.positions[index];
        (self.is_excused, self.revision) = (true, self.revision + 1);
        if !self.reopens_at_rollover {
            let swap = open.swap - cents(self.worth(&open, self.night(&open)));
            self.positions[index].swap = swap;
            return self.happened.push(Circumstance::SwapCharged);
        }
        let (closed, night) = (self.exit_price(&open), self.night(&open));
        let reopened = if open.side == Side::Long { closed + night } else { closed - night };
        self.book_deal(
            Position { open_price: closed, profit: self.profit(&open), ..open },
            true,
            code::BY_ROLLOVER,
        );
        self.book_deal(Position { open_price: reopened, ..open }, false, code::BY_ROLLOVER);
        self.positions[index].open_price = reopened;
        self.happened.push(Circumstance::RolledByReopening);
    }

    pub(crate) fn tick(&mut self, index: usize, dice: &mut Dice) {
        let market = &mut self.markets[index];
        if market
            .pause
            .is_some_and(|pause| market.quote.time < pause.from && pause.until <= self.now)
        {
            market.gap(dice);
        }
        market.tick(self.now, dice);
        let (symbol, is_gap) = (market.listing.symbol, std::mem::take(&mut market.gap_is_due));
        // Before the stops fire, which is how a firm sees a gap.
        self.show_the_firm();
        self.fire_levels(symbol, is_gap);
    }

    pub(crate) fn open(
        &mut self,
        symbol: Symbol,
        side: Side,
        volume: Lots,
        [stop, target]: [Option<Price>; 2],
        magic: IntentId,
    ) -> Position {
        let (profit, swap) = Default::default();
        let open_price = self.market(symbol).entry_price(side);
        let ticket = Ticket(self.next_ticket);
        let open = Position {
            ticket,
            symbol,
            side,
            magic,
            opened_at: self.now,
            volume,
            open_price,
            stop,
            target,
            profit,
            swap,
        };
        self.positions.push(open);
        self.book_deal(
            open,
            false,
            if magic.looks_ours() { code::BY_EXPERT } else { code::BY_HAND },
        );
        if magic.looks_ours() && self.ours().any(|other| other.symbol != symbol) {
            self.happened.push(Circumstance::TwoSymbolsHeld);
        }
        if self.market(symbol).listing.is_in_euros {
            self.happened.push(Circumstance::TradeInAnotherCurrency);
        }
        self.show_the_firm();
        open
    }

    fn close(&mut self, open: Position, volume: Lots, price: Price, magic: IntentId, reason: u8) {
        let volume = volume.min(open.volume);
        let swap = cents(open.swap.to_f64() * volume.to_f64() / open.volume.to_f64());
        let part = Position { volume, swap, magic, ..open };
        self.book_deal(
            Position { open_price: price, profit: self.profit_at(&part, price), ..part },
            true,
            reason,
        );
        self.positions.retain_mut(|left| {
            if left.ticket == open.ticket {
                (left.volume, left.swap) = (left.volume - volume, left.swap - swap);
            }
            left.volume.is_positive()
        });
        self.show_the_firm();
    }

    fn book_deal(&mut self, part: Position, is_exit: bool, reason: u8) {
        let rate = if reason == code::BY_ROLLOVER { 0.0 } else { COMMISSION };
        let commission = -cents(self.worth(&part, part.open_price) * rate);
        let kind = u8::from((part.side == Side::Long) == is_exit);
        self.book(Dealt {
            ticket: 0,
            time: self.now,
            kind,
            is_exit,
            reason,
            of: Some(part),
            profit: part.profit,
            commission,
        });
    }

    fn book_amount(&mut self, kind: u8, profit: Money) {
        let (reason, commission) = (code::BY_HAND, Money::ZERO);
        self.book(Dealt {
            ticket: 0,
            time: self.now,
            kind,
            is_exit: false,
            reason,
            of: None,
            profit,
            commission,
        });
    }

    /// An order's ticket comes just before its deal's.
    fn book(&mut self, deal: Dealt) {
        *(if deal.kind == code::CREDIT { &mut self.credit } else { &mut self.balance }) +=
            deal.net();
        self.deals.push(Dealt { ticket: self.next_ticket + 1, ..deal });
        (self.next_ticket, self.revision) = (self.next_ticket + 2, self.revision + 1);
    }

    pub(crate) fn transfer(&mut self, amount: Money) {
        self.firm.take_transfer(amount.to_f64());
        self.paid_in += amount.to_f64();
        self.book_amount(code::BALANCE, amount);
        self.show_the_firm();
    }

    pub(crate) fn grant_credit(&mut self, amount: Money) {
        self.book_amount(code::CREDIT, amount);
    }
}
