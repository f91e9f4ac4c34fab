//! How wishes, orders and positions change the bridge's state.

use rickbrain_events::{
    Action, Bar, BarClosed, Directive, Event, Factor, IntentId, OrderResult, Outcome,
    PositionOpened, Record, Refusal, Retarget, State, Timeframe, Timestamp,
};

use crate::Bridge;
use crate::rules::budget;
use crate::state::backoff;
use crate::state::trades::{Entry, EntryStage, Trade};
use crate::state::wish::Wish;

/// Price hovers at a limit, so it is missed more often than a market order is requoted.
const LIMIT_RETRIES_MAX: u32 = 20;

impl Bridge {
    pub(super) fn evolve_trades(&mut self, record: &Record) {
        let (now, cause) = (record.at, record.as_cause());
        match &record.event {
            Event::Signal(signal) => {
                let watch = self.strategies.entry(signal.strategy).or_default();
                watch.count(signal.symbol, now, &self.config.rules);
                if signal.state == State::Flat {
                    self.trades.release(signal.symbol, signal.strategy);
                }
                self.take_wish(Wish::Signal(signal.clone()), now);
            }
            Event::Instruction(told) => {
                let watch = self.strategies.entry(told.strategy).or_default();
                watch.count(told.symbol, now, &self.config.rules);
                // The host takes no caller's entry until it is sure of its log.
                self.may_be_old_copy &=
                    !told.directive.verb().opens() || self.config.is_hosted(told.strategy);
                match told.directive {
                    Directive::Close { fraction: Factor::ONE } => {
                        self.trades.release_entry(told.symbol, told.strategy);
                    }
                    Directive::Buy(_) | Directive::Sell(_) | Directive::Cancel => {
                        self.trades.withdraw_entry(told.symbol, told.strategy);
                    }
                    Directive::Close { .. } | Directive::Move { .. } => {}
                }
                self.take_wish(Wish::Instruction((**told).clone()), now);
            }
            Event::RiskApproved(approved) => {
                self.trades.approve(approved, self.wish.as_ref(), record)
            }
            Event::EntryWaiting(waiting) => {
                let quote = self.last_quote(waiting.symbol);
                self.trades.wait(self.wish.as_ref(), record, quote, &self.config);
            }
            Event::EntryDropped(dropped) => {
                self.trades.drop_waiting(dropped.symbol, dropped.strategy)
            }
            // A refusal of some other wish for the symbol leaves the entry alone.
            Event::SignalRefused(_) | Event::InstructionRefused(_) => {
                self.trades.take_answered(record);
            }
            Event::OrderRequested(order) => {
                self.orders.send(order, cause, now);
                if order.action.opens() {
                    self.trades
                        .advance(&EntryStage::Approved, cause, |_| EntryStage::Sent(order.intent));
                }
            }
            Event::OrderResult(result) => self.take_result(result, record),
            Event::OutcomeUnknown(unknown) => {
                self.orders.doubt(unknown.intent);
                self.inquiry.prompt(now);
            }
            Event::IntentVoided(voided) => {
                self.orders.remove(voided.intent);
                self.fail_entry(voided.intent, record, |_| {
                    EntryStage::Failed(Refusal::NeverExecuted)
                });
            }
            Event::PositionOpened(opened) => self.open_trade(opened, record),
            Event::PositionGrew(grew) => {
                self.trades
                    .get_mut(grew.position)
                    .into_iter()
                    .for_each(|one| one.opened.grow(grew));
                self.track_record.grow(grew);
            }
            Event::ExitPlanned(plan) => {
                let told_at = match &self.wish {
                    Some(Wish::Instruction(told)) if told.symbol == plan.symbol => Some(told.time),
                    _ => None,
                };
                self.trades.plan(plan, cause, told_at);
                self.orders.hurry(plan.position);
            }
            Event::PositionClosed(closed) => {
                let trade = self.trade(closed.position);
                let instructor =
                    trade.filter(|trade| trade.policy.is_none()).map(|trade| trade.opened.strategy);
                self.track_record.close(closed, instructor, trade.and_then(Trade::risk));
                self.trades.open.retain(|trade| trade.position() != closed.position);
                self.retire_closed();
            }
            _ => {}
        }
    }

    fn take_wish(&mut self, wish: Wish, now: Timestamp) {
        if let Some(instrument) = self.instruments.get_mut(wish.sender().symbol) {
            instrument.learn_breaks(now, &self.config);
        }
        self.wish = Some(wish);
    }

    #[inline(always)]
    pub fn close_bar(&mut self, closed: &BarClosed, now: Timestamp) {
        let Bar { symbol, timeframe, .. } = closed.bar;
        self.instruments.open(symbol).close_bar(closed, &self.config);
        self.follow_bar(symbol, timeframe == Timeframe::H1, now);
    }

    #[inline(always)]
    pub fn take_bar(&mut self, bar: &Bar, now: Timestamp) {
        let instrument = self.instruments.open(bar.symbol);
        let is_played = instrument.end_path(bar);
        if !is_played || bar.timeframe.is_coarse() || self.guard.blind_spell.is_some() {
            self.take_bar_as_news(bar, now);
        }
    }

    #[inline(never)]
    fn take_bar_as_news(&mut self, bar: &Bar, now: Timestamp) {
        self.recall(|spell| spell.take_bar(bar));
        let instrument = self.instruments.open(bar.symbol);
        instrument.take_bar(bar, &self.config);
        // A bar that was played as quotes has had its say.
        if instrument.path.is_none() {
            for index in self.marks.waiting_on(bar.symbol) {
                self.trades.waiting[index].take_bar(bar, &self.config);
            }
        }
        if bar.timeframe.is_coarse() {
            self.follow_bar(bar.symbol, true, now);
        }
    }

    fn take_result(&mut self, result: &OrderResult, record: &Record) {
        let (now, outcome) = (record.at, result.retcode.outcome());
        let order = self.orders.take_result(result, now, &self.config);
        if let Some(order) = order.filter(|_| outcome != Outcome::Done) {
            self.orders.ration_retry(&order, result.retcode, budget::spare_if_short(self), now);
        }
        self.settled = order.map(|order| (order, self.orders.is_repeat(order.action)));
        let Some(order) = order else { return };
        self.inquiry.prompt(now);
        if let (Outcome::Done, Action::MoveStop { position, stop, target }) =
            (outcome, order.action)
        {
            // A first stop may be further off than a gap was taken to go. Any other only tightens.
            if self.book.holding(position).is_some_and(|holding| holding.stop.is_none()) {
                self.valued_until = now;
            }
            self.book.set_levels(position, stop, target);
            self.mark_on(order.symbol);
        }
        let at_market = self.config.rules.requote_retries;
        let retries_max =
            |entry: &Entry| entry.approved.limit.map_or(at_market, |_| LIMIT_RETRIES_MAX);
        self.fail_entry(result.intent, record, |entry| match outcome {
            Outcome::Reprice if entry.retries < retries_max(entry) => {
                EntryStage::Repricing(now + backoff(0))
            }
            _ => EntryStage::Failed(Refusal::Broker(result.retcode)),
        });
    }

    fn fail_entry(&mut self, intent: IntentId, record: &Record, to: impl Fn(&Entry) -> EntryStage) {
        self.trades.advance(&EntryStage::Sent(intent), record.as_cause(), to);
    }

    fn open_trade(&mut self, opened: &PositionOpened, record: &Record) {
        if let Some(Entry { stage: EntryStage::Sent(intent), .. }) =
            self.trades.open(opened, record.as_cause(), &self.config)
        {
            self.orders.remove(intent);
        }
        // Both went with the order. The next snapshot shows whether the broker kept them.
        if self.book.holding(opened.position).is_some_and(|holding| holding.listed.is_none()) {
            let target = opened.target.map_or(Retarget::Keep, Retarget::To);
            self.book.set_levels(opened.position, opened.initial_stop, target);
        }
        self.track_record.open(opened);
        self.set_cutoffs(record.at);
    }
}
