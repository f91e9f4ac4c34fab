//! The broker's state and the messages that it takes.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_config::{Config, InForce};
use rickbrain_events::{
    AccountPhase, Action, Bar, BrokerQueried, Deal, DealReason, Event, IntentId, IntentVoided,
    Money, OrderRequested, OrderResult, Position, Retcode, Side, Symbol, Tick, Ticket, Timestamp,
};
use rickbrain_events::{BySymbol, Price};
use serde::{Deserialize, Serialize};

use crate::marks::Marks;

const FIRST_TICKET: u64 = 100_001;

/// A bar says nothing of the order of its high and low. So a position that opened inside it takes
/// its target there only if the close is beyond that.
#[derive(Debug, Clone, Copy)]
pub struct Path {
    /// The time of the bar's first quote after its open.
    pub moves_from: Timestamp,
    pub close: Price,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SimulatedBroker {
    pub(crate) config: InForce,
    pub(crate) now: Timestamp,
    pub(crate) login: u64,
    /// What the account was opened for. As at a firm, another phase or size is another login.
    pub(crate) programme: (AccountPhase, Money),
    pub(crate) balance: Money,
    pub(crate) positions: Vec<Position>,
    pub(crate) quotes: BySymbol<Tick>,
    pub(crate) deals: Vec<Deal>,
    /// Market orders waiting for a price.
    pub(crate) queue: Vec<OrderRequested>,
    /// While restoring: requests whose outcome the log has not shown yet.
    pub(crate) unanswered: Vec<OrderRequested>,
    /// How each intent ended. Like the Expert Advisor, this broker executes none twice.
    pub(crate) outcomes: BTreeMap<IntentId, OrderResult>,
    pub(crate) next_ticket: u64,
    pub(crate) next_rollover: Timestamp,
    #[serde(skip)]
    pub(crate) replies: VecDeque<Event>,
    #[serde(skip)]
    pub(crate) marks: Marks,
    #[serde(skip)]
    is_always_heard: bool,
}

impl SimulatedBroker {
    pub fn new(config: Config) -> Self {
        Self {
            now: Timestamp::EPOCH,
            login: 1,
            programme: (config.rules.phase, config.rules.initial_balance),
            balance: config.rules.initial_balance,
            positions: Vec::new(),
            quotes: BySymbol::default(),
            deals: Vec::new(),
            queue: Vec::new(),
            unanswered: Vec::new(),
            outcomes: BTreeMap::new(),
            next_ticket: FIRST_TICKET,
            next_rollover: Timestamp::EPOCH,
            replies: VecDeque::new(),
            marks: Marks::default(),
            is_always_heard: false,
            config: config.into(),
        }
    }

    /// For a client that hears every reply from the first, and so has no use for history.
    pub fn always_heard(self) -> Self {
        Self { is_always_heard: true, ..self }
    }

    pub fn next_reply(&mut self) -> Option<Event> {
        self.replies.pop_front()
    }

    /// No reply is waiting, and no order.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.replies.is_empty() && self.queue.is_empty()
    }

    pub(crate) fn has_positions(&self) -> bool {
        !self.positions.is_empty()
    }

    /// A new price: swap falls due, stops and targets fire, and waiting orders fill.
    #[inline]
    pub fn quote(&mut self, tick: &Tick) {
        self.quote_on(tick, None);
    }

    /// As [`Self::quote`], with the bar on whose assumed path the quote lies.
    #[inline(always)]
    pub fn quote_on(&mut self, tick: &Tick, path: Option<Path>) {
        if !tick.is_usable() {
            return;
        }
        let last = self.quotes.get_or_insert_with(tick.symbol, || *tick);
        if last.time > tick.time {
            return;
        }
        self.now = self.now.max(tick.time);
        if self.next_rollover <= self.now {
            return self.quote_after_midnight(tick, path);
        }
        *last = *tick;
        if !self.positions.is_empty() || !self.queue.is_empty() {
            self.act_on(tick, path);
        }
    }

    #[cold]
    fn quote_after_midnight(&mut self, tick: &Tick, path: Option<Path>) {
        let charged = self.roll_over();
        self.note_quote(tick);
        if charged {
            // Swap comes with no deal, so only a snapshot tells of it.
            self.replies.push_back(Event::BrokerSnapshot(self.snapshot()));
        }
        self.act_on(tick, path);
    }

    fn act_on(&mut self, tick: &Tick, path: Option<Path>) {
        if self.has_positions() {
            if self.mark_on(tick) {
                self.fire_levels(tick, path);
            }
            self.stop_out();
        }
        if self.queue.iter().any(|order| order.symbol == tick.symbol) {
            self.fill_queue(|quote| quote.symbol == tick.symbol);
        }
    }

    /// Its first quote from then on charges swap, whatever its symbol.
    #[inline]
    pub fn next_rollover(&self) -> Timestamp {
        self.next_rollover
    }

    /// A terminal's quote. One that is dated ahead must not move this broker's clock.
    pub fn quote_at(&mut self, tick: &Tick, now: Timestamp) {
        if let Some(tick) = as_of(tick, now) {
            self.quote(&tick);
        }
    }

    /// History from a time without quotes. A stop that it reached, or else a target, fires at its
    /// level, or at the open if that was beyond it.
    pub fn catch_up(&mut self, bar: &Bar, now: Timestamp) {
        let Some(last) = self.quotes.get(bar.symbol).map(|last| last.time) else { return };
        if bar.end() <= last || bar.end() > now {
            return;
        }
        let held = self.positions.iter().filter(|open| open.symbol == bar.symbol);
        let reached = |open: &Position| {
            let (side, spread) =
                (open.side, if open.side == Side::Short { bar.spread } else { Price::ZERO });
            let [worst, best] =
                if side == Side::Long { [bar.low, bar.high] } else { [bar.high, bar.low] };
            let stop =
                open.stop.map(|stop| stop - spread).filter(|&bid| !side.is_beyond(worst, bid));
            let target = open.target.map(|target| target - spread);
            let target =
                target.filter(|&bid| !side.is_beyond(bid, best) && open.opened_at <= bar.time);
            let bid = stop.map(|bid| side.looser(bid, bar.open));
            bid.or(target.map(|bid| side.tighter(bid, bar.open)))
                .filter(|_| open.opened_at < bar.end())
        };
        for bid in held.filter_map(reached).collect::<Vec<_>>() {
            self.quote(&Tick {
                symbol: bar.symbol,
                time: bar.time.max(last),
                bid,
                ask: bid + bar.spread,
            });
        }
    }

    /// What a terminal says of a symbol holds here too.
    pub fn hear(&mut self, event: &Event) {
        self.config.hear(event);
        self.marks.are_current = false;
    }

    /// The clock that this broker went by was ahead.
    pub fn set_back(&mut self, now: Timestamp) {
        self.now = self.now.min(now);
        self.quotes.values_mut().for_each(|quote| quote.time = quote.time.min(now));
    }

    /// Fills waiting orders at their symbol's last quote, if that still `stands`. Between
    /// the points of a bar's assumed path, price is taken to stand still. Says whether any filled.
    pub fn fill_at_standing_quotes(&mut self, stands: &dyn Fn(&Tick) -> bool) -> bool {
        let waiting = self.queue.len();
        if !self.queue.iter().any(|order| self.quotes.get(order.symbol).is_some_and(stands)) {
            return false;
        }
        self.roll_over();
        self.fill_queue(stands);
        self.queue.len() < waiting
    }

    pub fn request(&mut self, now: Timestamp, order: &OrderRequested) {
        self.now = self.now.max(now);
        if let Some(&outcome) = self.outcomes.get(&order.intent) {
            return self.replies.push_back(Event::OrderResult(outcome));
        }
        match order.action {
            _ if self.now > order.expires => self.answer(order, Err(Retcode::INVALID_EXPIRATION)),
            _ if !self.is_open(order.symbol) => self.answer(order, Err(Retcode::MARKET_CLOSED)),
            Action::Buy(_) | Action::Sell(_) | Action::Close { .. } => {
                self.queue.push(*order);
                self.reply(OrderResult {
                    intent: order.intent,
                    retcode: Retcode::PLACED,
                    order: None,
                });
            }
            Action::MoveStop { position, stop, target } => {
                let moved = self.move_levels(position, stop, target);
                self.answer(order, moved);
            }
            // It holds no pending orders.
            Action::Cancel { .. } => self.answer(order, Err(Retcode::INVALID)),
        }
    }

    pub fn query(&mut self, now: Timestamp, query: &BrokerQueried) {
        self.now = self.now.max(now);
        self.roll_over();
        if !self.is_always_heard {
            let first = self.deals.partition_point(|deal| deal.time < query.deals_since);
            self.replies.extend(self.deals[first..].iter().copied().map(Event::Deal));
        }
        for &intent in &query.in_doubt {
            match self.outcomes.get(&intent).filter(|known| known.retcode != Retcode::PLACED) {
                Some(&outcome) => self.replies.push_back(Event::OrderResult(outcome)),
                None => {
                    self.void(intent);
                    self.replies.push_back(Event::IntentVoided(IntentVoided { intent }));
                }
            }
        }
        self.replies.push_back(Event::BrokerSnapshot(self.snapshot()));
    }

    /// Ends a backtest as MT5's tester does: whatever is open closes at the last price.
    pub fn close_out(&mut self, now: Timestamp, has_ended: impl Fn(Symbol) -> bool) {
        self.now = self.now.max(now);
        self.roll_over();
        for position in self.positions.clone().iter().filter(|open| has_ended(open.symbol)) {
            self.close_by_server(position, DealReason::EndOfData);
        }
    }

    pub(crate) fn void(&mut self, intent: IntentId) {
        self.settle(OrderResult { intent, retcode: Retcode::INVALID_EXPIRATION, order: None });
    }

    pub(crate) fn settle(&mut self, result: OrderResult) {
        self.queue.retain(|order| order.intent != result.intent);
        self.unanswered.retain(|order| order.intent != result.intent);
        self.outcomes.insert(result.intent, result);
    }

    pub(crate) fn answer(&mut self, order: &OrderRequested, outcome: Result<Ticket, Retcode>) {
        let retcode = outcome.err().unwrap_or(Retcode::DONE);
        self.reply(OrderResult { intent: order.intent, retcode, order: outcome.ok() });
    }

    fn reply(&mut self, result: OrderResult) {
        self.outcomes.insert(result.intent, result);
        self.replies.push_back(Event::OrderResult(result));
    }

    /// A tick that arrives out of order must not take the price back in time.
    pub(crate) fn is_price(&self, tick: &Tick) -> bool {
        tick.is_usable() && self.quotes.get(tick.symbol).is_none_or(|last| last.time <= tick.time)
    }

    pub(crate) fn note_quote(&mut self, tick: &Tick) {
        *self.quotes.get_or_insert_with(tick.symbol, || *tick) = *tick;
        self.marks.are_current = false;
    }

    pub(crate) fn is_open(&self, symbol: Symbol) -> bool {
        self.config.schedule(symbol).is_some_and(|hours| hours.closed_until(self.now).is_none())
    }
}

pub(crate) fn as_of(tick: &Tick, now: Timestamp) -> Option<Tick> {
    tick.is_usable_at(now).then(|| Tick { time: tick.time.min(now), ..*tick })
}
