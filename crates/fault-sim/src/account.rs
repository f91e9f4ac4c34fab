//! The truth at the broker. No host's belief enters here, and none of the product's arithmetic.

use rickbrain_events::{
    Action, IntentId, Lots, Money, Opening, OrderResult, Position, Price, Retcode, Side, Span,
    Symbol, Ticket, Timestamp,
};

use crate::Circumstance;
use crate::dice::Dice;
use crate::firm::{Firm, INITIAL_BALANCE, Reading};
use crate::market::{METAL, Market};
use crate::setting::{COMMISSION, EURO, SERVER_AHEAD, SWAP_A_YEAR, Setting};

/// MQL5's own numbers, as the terminal sends them.
pub(crate) mod code {
    pub(crate) const BALANCE: u8 = 2;
    pub(crate) const CREDIT: u8 = 3;
    pub(crate) const BY_HAND: u8 = 0;
    pub(crate) const BY_EXPERT: u8 = 3;
    pub(crate) const BY_STOP: u8 = 4;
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
    /// Since they were last collected.
    pub(crate) happened: Vec<Circumstance>,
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
        let open = |&listing| {
            let mut market = Market::new(listing, start, dice);
            market.pause = (listing == METAL).then_some(setting.metal_pause);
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
            happened: Vec::new(),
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
        let quote = self.market(open.symbol).quote;
        if open.side == Side::Long { quote.bid } else { quote.ask }
    }

    pub(crate) fn profit(&self, open: &Position) -> Money {
        let rise = self.worth(open, self.exit_price(open) - open.open_price);
        cents(if open.side == Side::Long { rise } else { -rise })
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
        let is_hit = |open: &&Position| {
            let is_past = |stop| {
                if open.side == Side::Long {
                    self.exit_price(open) <= stop
                } else {
                    self.exit_price(open) >= stop
                }
            };
            open.symbol == symbol && open.stop.is_some_and(is_past)
        };
        for open in self.positions.iter().filter(is_hit).copied().collect::<Vec<_>>() {
            self.is_excused |= is_gap;
            self.close(open, open.volume, open.magic, code::BY_STOP);
        }
    }

    /// An order of the Expert Advisor's, or of the owner's under a small magic number.
    pub(crate) fn execute(
        &mut self,
        intent: IntentId,
        symbol: Symbol,
        action: Action,
    ) -> OrderResult {
        let reason = if intent.looks_ours() { code::BY_EXPERT } else { code::BY_HAND };
        let (order, bid) = (Ticket(self.next_ticket), self.market(symbol).quote.bid);
        let index = self.positions.iter().position(|open| Some(open.ticket) == action.position());
        let retcode = match (action, index) {
            _ if !self.market(symbol).is_open(self.now) => Retcode::MARKET_CLOSED,
            (Action::Buy(Opening { stop, .. }) | Action::MoveStop { stop, .. }, _)
                if stop >= bid =>
            {
                Retcode::INVALID_STOPS
            }
            (Action::Buy(Opening { volume, stop, .. }), _) => {
                self.open(
                    symbol,
                    Side::Long,
                    volume,
                    Some(stop).filter(|stop| stop.is_positive()),
                    intent,
                );
                Retcode::DONE
            }
            (Action::Close { volume, .. }, Some(index)) => {
                self.close(self.positions[index], volume, intent, reason);
                Retcode::DONE
            }
            (Action::MoveStop { stop, .. }, Some(index)) => {
                (self.positions[index].stop, self.revision) = (Some(stop), self.revision + 1);
                Retcode::DONE
            }
            (Action::Close { .. } | Action::MoveStop { .. }, None) => Retcode::POSITION_CLOSED,
            (Action::Cancel { .. } | Action::Sell(_), _) => Retcode::INVALID,
        };
        OrderResult { intent, retcode, order: (retcode == Retcode::DONE).then_some(order) }
    }

    pub(crate) fn open(
        &mut self,
        symbol: Symbol,
        side: Side,
        volume: Lots,
        stop: Option<Price>,
        magic: IntentId,
    ) {
        let (quote, (profit, swap)) = (self.market(symbol).quote, Default::default());
        let open_price = if side == Side::Long { quote.ask } else { quote.bid };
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
            target: None,
            profit,
            swap,
        };
        self.positions.push(open);
        self.book_deal(
            open,
            false,
            if magic.looks_ours() { code::BY_EXPERT } else { code::BY_HAND },
        );
        if self.ours().count() == 2 && magic.looks_ours() {
            self.happened.push(Circumstance::TwoSymbolsHeld);
        }
        if self.market(symbol).listing.is_in_euros {
            self.happened.push(Circumstance::TradeInAnotherCurrency);
        }
        self.show_the_firm();
    }

    fn close(&mut self, open: Position, volume: Lots, magic: IntentId, reason: u8) {
        let volume = volume.min(open.volume);
        let swap = cents(open.swap.to_f64() * volume.to_f64() / open.volume.to_f64());
        let part = Position { volume, swap, magic, ..open };
        self.book_deal(
            Position { open_price: self.exit_price(&open), profit: self.profit(&part), ..part },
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
        self.book_amount(code::BALANCE, amount);
        self.show_the_firm();
    }

    pub(crate) fn grant_credit(&mut self, amount: Money) {
        self.book_amount(code::CREDIT, amount);
    }
}
