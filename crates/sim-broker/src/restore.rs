//! Rebuilding the broker from the muscle's stream, so that a paper account survives a restart.

use rickbrain_config::Config;
use rickbrain_events::{
    Action, Deal, Event, IntentId, OrderResult, Record, Retcode, Tick, Ticket, Timestamp,
    UnreadableConfig,
};

use crate::SimulatedBroker;
use crate::broker::as_of;

impl SimulatedBroker {
    /// Folds in a stored record. What the broker did but the log never held is forgotten, which to
    /// the bridge looks like an order that never arrived. No order from the log is executed anew.
    pub fn restore(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.marks.are_current = false;
        match &record.event {
            Event::ConfigLoaded(_) => {
                self.config.follow(record, self.positions.iter().map(|open| open.symbol))?;
                self.open_account_if_due();
            }
            Event::Started(_) => self.queue.clear(),
            Event::ClockSetBack(setback) => self.set_back(setback.to),
            Event::Tick(tick) | Event::PathQuote(tick) => self.restore_quote(tick, record.at),
            Event::BrokerQueried(_) => self.pass_time(record.at),
            Event::OrderRequested(order) => self.unanswered.push(*order),
            Event::OrderResult(result) => self.restore_result(result),
            Event::IntentVoided(voided) => self.void(voided.intent),
            // History repeats deals, and tickets only rise.
            Event::Deal(deal) if deal.login == self.login && deal.ticket.0 >= self.next_ticket => {
                self.restore_deal(deal);
            }
            other => self.hear(other),
        }
        Ok(())
    }

    pub(crate) fn restore_quote(&mut self, tick: &Tick, now: Timestamp) {
        if let Some(tick) = as_of(tick, now).filter(|tick| self.is_price(tick)) {
            self.pass_time(tick.time);
            self.note_quote(&tick);
        }
    }

    /// Swap is charged again, not read from a snapshot, since the log may end before that.
    fn pass_time(&mut self, until: Timestamp) {
        self.now = self.now.max(until);
        self.roll_over();
    }

    fn restore_result(&mut self, result: &OrderResult) {
        match (result.retcode, self.asked(result.intent)) {
            (Retcode::DONE, Some(Action::MoveStop { position, stop, target })) => {
                self.set_levels(position, stop, target);
                self.settle(*result);
            }
            // A fill counts from its deal: the log may end between the two.
            (Retcode::DONE | Retcode::PLACED, _) | (_, None) => {}
            _ => self.settle(*result),
        }
    }

    fn restore_deal(&mut self, deal: &Deal) {
        self.pass_time(deal.time);
        let asked = deal.fill().and_then(|fill| Some((fill.magic, self.asked(fill.magic)?)));
        let opening = asked.and_then(|(_, action)| action.opening()).map(|(_, opening)| opening);
        if let Some((intent, _)) = asked {
            let order = Some(Ticket(self.next_ticket));
            self.settle(OrderResult { intent, retcode: Retcode::DONE, order });
        }
        self.book(*deal, opening);
    }

    fn asked(&self, intent: IntentId) -> Option<Action> {
        self.unanswered.iter().find(|order| order.intent == intent).map(|order| order.action)
    }

    /// For a live host's reload.
    pub fn take_config(&mut self, config: Config) {
        self.marks.are_current = false;
        self.config.restate(config, self.positions.iter().map(|open| open.symbol));
        self.open_account_if_due();
    }

    /// Another programme opens a fresh account, at the first start that finds this one flat.
    fn open_account_if_due(&mut self) {
        let programme = (self.config.rules.phase, self.config.rules.initial_balance);
        if programme != self.programme && !self.has_positions() {
            self.login += u64::from(self.now > Timestamp::EPOCH);
            (self.programme, self.balance) = (programme, self.config.rules.initial_balance);
            self.deals.clear();
        }
    }
}
