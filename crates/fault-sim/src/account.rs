//! The truth at the broker, and the firm's own reckoning of it. No host's belief enters here.

use rickbrain_config::Config;
use rickbrain_events::{
    Action, BrokerQueried, Deal, DealKind, DealReason, Event, IntentId, Lots, Money,
    OrderRequested, OrderResult, Position, Price, Retcode, Span, Tick, Timestamp,
};
use rickbrain_sim_broker::SimulatedBroker;

use crate::Invariant;
use crate::dice::Dice;
use crate::setting::{DAILY_LOSS_MAX, INITIAL_BALANCE, OVERALL_FLOOR, SYMBOL};
use crate::violation::Checked;

/// MT5 takes a stop of zero for none. The simulated broker insists on one, so this stands for it.
pub(crate) const NO_STOP: Price = Price::new(1, 2);

pub(crate) struct Account {
    broker: SimulatedBroker,
    pub(crate) positions: Vec<Position>,
    pub(crate) deals: Vec<Deal>,
    pub(crate) balance: Money,
    pub(crate) quote: Option<Tick>,
    /// Counts changes to anything but prices.
    pub(crate) revision: u64,
    day: Timestamp,
    balance_at_midnight: Money,
    /// A gap or a person has moved the account in a way that no guard answers for.
    is_excused: bool,
    /// The next quote comes after a gap.
    pub(crate) gap_is_due: bool,
    /// The least that equity has stood above a floor, or above that of a midnight still to come.
    pub(crate) least_room: Money,
    manual_orders: u64,
}

impl Account {
    pub(crate) fn new(config: Config) -> Self {
        Self {
            broker: SimulatedBroker::new(config),
            positions: Vec::new(),
            deals: Vec::new(),
            balance: INITIAL_BALANCE,
            quote: None,
            revision: 0,
            day: Timestamp::EPOCH,
            balance_at_midnight: INITIAL_BALANCE,
            is_excused: false,
            gap_is_due: false,
            least_room: Money::MAX,
            manual_orders: 0,
        }
    }

    pub(crate) fn ours(&self) -> impl Iterator<Item = &Position> {
        self.positions.iter().filter(|position| position.magic.looks_ours())
    }

    pub(crate) fn floating(&self, position: &Position) -> Money {
        let bid = self.quote.map_or(position.open_price, |quote| quote.bid);
        Money::from_f64((bid - position.open_price).to_f64() * position.volume.to_f64()).to_cents()
    }

    pub(crate) fn equity(&self) -> Money {
        self.positions.iter().fold(self.balance, |sum, position| sum + self.floating(position))
    }

    fn floor(&self) -> Money {
        OVERALL_FLOOR.max(self.balance_at_midnight - DAILY_LOSS_MAX)
    }

    pub(crate) fn take_quote(&mut self, tick: Tick) {
        self.turn_day(tick.time);
        self.quote = Some(tick);
        let is_past_a_stop = self.ours().any(|open| open.stop > Some(tick.bid));
        self.is_excused |= std::mem::take(&mut self.gap_is_due) && is_past_a_stop;
        // Before the stops fire, which is how the bridge first sees a gap.
        let floor = self.floor().max(self.balance - DAILY_LOSS_MAX);
        self.least_room = self.least_room.min(self.equity() - floor);
        self.broker.quote(&tick);
        self.collect(tick.time);
    }

    fn turn_day(&mut self, now: Timestamp) {
        let day = now.floor_to(Span::days(1));
        if day > self.day {
            (self.day, self.balance_at_midnight) = (day, self.balance);
        }
    }

    pub(crate) fn execute(
        &mut self,
        intent: IntentId,
        action: Action,
        now: Timestamp,
    ) -> OrderResult {
        self.turn_day(now);
        let (market_time, expires) = (now, Timestamp::NEVER);
        let order = OrderRequested {
            intent,
            symbol: SYMBOL,
            action,
            market_time,
            expires,
            opened_by: None,
        };
        self.broker.request(now, &order);
        self.broker.fill_at_standing_quotes(Timestamp::EPOCH);
        let unpriced = OrderResult { intent, retcode: Retcode::PRICE_OFF, order: None };
        self.collect(now).unwrap_or(unpriced)
    }

    /// Takes in what the broker has done, and returns its last answer to an order.
    fn collect(&mut self, now: Timestamp) -> Option<OrderResult> {
        let mut reply = Some(self.broker.next_reply()?);
        self.broker.query(now, &BrokerQueried { deals_since: Timestamp::NEVER, in_doubt: vec![] });
        self.revision += 1;
        let mut answer = None;
        while let Some(event) = reply {
            match event {
                Event::OrderResult(result) => answer = Some(result),
                Event::BrokerSnapshot(snapshot) => self.positions = snapshot.positions,
                Event::Deal(deal) => {
                    self.balance += deal.net();
                    self.deals.push(deal);
                }
                _ => {}
            }
            reply = self.broker.next_reply();
        }
        answer
    }

    /// What an owner does from a phone. None if there was nothing to do it to.
    pub(crate) fn trade_by_hand(&mut self, now: Timestamp, dice: &mut Dice) -> Option<Action> {
        let quote = self.quote?;
        let action = match dice.pick(&self.positions) {
            Some(open) if dice.chance(0.6) => {
                Action::Close { position: open.ticket, volume: open.volume }
            }
            Some(open) if dice.chance(0.6) => {
                let stop = open.stop? + Price::new(dice.within(-60..60), 0);
                self.is_excused |= Some(stop) < open.stop;
                Action::MoveStop { position: open.ticket, stop }
            }
            _ => {
                let stop = quote.bid - Price::new(300, 0);
                Action::Buy { volume: Lots::new(1, 2), price: quote.ask, stop }
            }
        };
        self.execute_by_hand(action, now);
        Some(action)
    }

    /// The bridge opens nothing on a symbol that somebody else holds.
    pub(crate) fn close_the_owners(&mut self, now: Timestamp) {
        for open in self.positions.clone().iter().filter(|open| !open.magic.looks_ours()) {
            self.execute_by_hand(Action::Close { position: open.ticket, volume: open.volume }, now);
        }
    }

    fn execute_by_hand(&mut self, action: Action, now: Timestamp) {
        self.manual_orders += 1;
        let known = self.deals.len();
        self.execute(IntentId::from_magic(self.manual_orders), action, now);
        for deal in &mut self.deals[known..] {
            if let DealKind::Entry(fill) | DealKind::Exit(fill) = &mut deal.kind {
                fill.reason = DealReason::Manual;
            }
        }
    }

    pub(crate) fn check(&self) -> Checked {
        let held = self.ours().count();
        Invariant::OneEntry.require(held <= 1, format_args!("{held} positions are open"))?;
        if let Some(bare) = self.ours().find(|open| open.stop <= Some(NO_STOP)) {
            return Err(Invariant::AlwaysAStop.broken(format_args!("{} has none", bare.ticket)));
        }
        let (equity, floor) = (self.equity(), self.floor());
        let detail = format_args!("equity is {equity:.2}, and the floor {floor:.2}");
        Invariant::FloorsHold.require(self.is_excused || equity > floor, detail)
    }
}
