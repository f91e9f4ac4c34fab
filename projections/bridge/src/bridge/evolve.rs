//! How each record other than a price changes the bridge's state.

use rickbrain_events::{
    Action, Alert, BookCorrected, BrokerSnapshot, Command, Deal, DealKind, Event, HaltKind,
    Heartbeat, Inherited, IntentId, Mode, Money, OrderResult, Outcome, PositionOpened, Record,
    Refusal, Span, Started, State, Timestamp,
};

use crate::Bridge;
use crate::state::backoff;
use crate::state::trades::{Entry, EntryStage};

impl Bridge {
    pub(super) fn evolve_account(&mut self, record: &Record) {
        self.evolve_host(record);
        self.evolve_broker(record);
        self.evolve_trades(record);
        self.evolve_guard(record);
        self.guard.set_limits(self.book.balance, &self.ledger, &self.config.rules);
        self.revalue();
    }

    fn evolve_host(&mut self, record: &Record) {
        let now = record.at;
        match &record.event {
            Event::ConfigLoaded(_) => self.ledger.add_up(&self.config.rules),
            Event::ExecutionChosen(chosen) => self.take_up(chosen.mode),
            Event::Started(started) => self.start(started, now),
            Event::Calendar(calendar) => {
                self.news.load(calendar);
                self.set_cutoffs(now);
            }
            Event::Heartbeat(heartbeat) => self.hear(heartbeat, now),
            Event::Suspended(lost) => {
                self.strategies.entry(lost.strategy).or_default().suspend(now, &self.config.rules);
            }
            Event::Commanded(order) => self.guard.flattening |= order.command == Command::Flatten,
            Event::PositionsRequested(_) => self.reported = None,
            Event::PositionsReported(report) => self.reported = Some(report.clone()),
            Event::Alert(alert) => {
                self.alerts.raise(alert, now);
                if let Alert::LongSuspend { strategy, .. } = alert {
                    self.strategies.entry(*strategy).or_default().alerted = true;
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, started: &Started, now: Timestamp) {
        self.mode = started.mode;
        self.lose_broker();
        self.orders.restart(started.nonce, now);
        self.inquiry.restart(now.max(started.trade_from));
        self.strategies.values_mut().for_each(|watch| watch.config_hash = None);
        self.set_cutoffs(now);
    }

    fn hear(&mut self, heartbeat: &Heartbeat, now: Timestamp) {
        self.strategies.entry(heartbeat.strategy).or_default().hear(heartbeat.config_hash, now);
        for &(symbol, state) in &heartbeat.states {
            if state == State::Flat && heartbeat.config_hash == self.config.hash() {
                self.trades.release(symbol, heartbeat.strategy);
            }
        }
    }

    fn set_cutoffs(&mut self, now: Timestamp) {
        for trade in &mut self.trades.open {
            trade.cutoffs = self.news.cutoffs(trade.opened.symbol, now, &self.config);
        }
    }

    fn evolve_broker(&mut self, record: &Record) {
        let now = record.at;
        match &record.event {
            Event::SymbolSpecified(terms) => {
                self.instruments.open(terms.symbol).specified = Some(*terms)
            }
            Event::BrokerQueried(_) => self.inquiry.asked(now),
            Event::BrokerLost(_) => {
                self.lose_broker();
                self.inquiry.answered_in_part(now);
            }
            Event::Deal(deal) if self.book.is_news(deal) => self.take_deal(deal, now),
            Event::BrokerSnapshot(snapshot) => self.take_snapshot(snapshot, now),
            Event::AccountOpened(_) => {
                self.adopt_snapshot(now);
                // A terminal may send its first snapshot unasked, and so without the history.
                if self.mode == Mode::Live {
                    self.inquiry.ask_for_all_history(now);
                }
            }
            Event::BookCorrected(BookCorrected { balance_was, balance }) => {
                let today = self.config.rules.reset_zone().date(now);
                self.ledger.correct(today, *balance - *balance_was, &self.config.rules);
                self.adopt_snapshot(now);
            }
            Event::AccountLeft(_) => {
                (self.book, self.ledger, self.track_record) = Default::default();
                self.guard.leave_account();
                self.inquiry.ask_for_all_history(now);
                self.orders.requests_today = 0;
            }
            _ => {}
        }
    }

    pub(super) fn lose_broker(&mut self) {
        if self.book.connection().is_some() {
            self.guard.floating_when_lost = self.guard.equity - self.book.balance;
            self.remember_terms();
        }
        self.book.snapshot = None;
        self.book.disagrees_since = None;
        self.book.shortfall = Money::ZERO;
    }

    fn remember_terms(&mut self) {
        self.former_terms =
            self.instruments.iter().filter_map(|instrument| instrument.specified).collect();
    }

    fn take_snapshot(&mut self, snapshot: &BrokerSnapshot, now: Timestamp) {
        let was_away = self.book.connection().is_none();
        self.forget_history_unless_of(snapshot.account.login);
        self.book.take_snapshot(snapshot, now);
        if self.book.connection().is_some() {
            self.remember_terms();
            self.guard.shown_since_halt = true;
            if was_away {
                self.inquiry.restart(now);
            }
        }
        self.reconcile(snapshot, now);
    }

    /// Before an account opens, the terminal may still change hands.
    fn forget_history_unless_of(&mut self, login: u64) {
        if self.book.account.is_none() && !self.book.is_of_login(login) {
            (self.book, self.ledger) = Default::default();
        }
    }

    fn take_deal(&mut self, deal: &Deal, now: Timestamp) {
        self.forget_history_unless_of(deal.login);
        if self.book.already_includes(deal) {
            self.ledger.explain(deal, &self.config.rules);
        }
        self.book.take_deal(deal, now);
        self.ledger.take_deal(deal, &self.config.rules);
        match &deal.kind {
            DealKind::Exit(fill) => self.orders.take_exit(fill),
            DealKind::Transfer => {
                self.guard.take_transfer(deal, &self.book, &self.ledger, &self.config.rules)
            }
            DealKind::Entry(_) | DealKind::Adjustment => {}
        }
        self.guard.standing_due = Some(now);
        self.inquiry.prompt(now);
    }

    fn adopt_snapshot(&mut self, now: Timestamp) {
        self.book.adopt_snapshot(now);
        if let Some(snapshot) = self.book.snapshot.clone() {
            self.reconcile(&snapshot, now);
        }
        self.guard.lowest_equity = None;
        self.guard.standing_due = Some(now);
    }

    fn reconcile(&mut self, snapshot: &BrokerSnapshot, now: Timestamp) {
        if !self.book.is_reconciled() {
            return self.inquiry.answered_in_part(now);
        }
        self.book.shortfall = (self.computed_equity() - snapshot.equity).max(Money::ZERO);
        self.orders.settle_by_snapshot();
        self.retire_closed();
        let uncleared = !snapshot.positions.is_empty() || !snapshot.pending_orders.is_empty();
        if self.orders.in_doubt().next().is_some() || (self.guard.liquidating && uncleared) {
            return self.inquiry.answered_in_part(now);
        }
        let period = Span::minutes(self.config.rules.reconcile_minutes);
        self.inquiry.answered_in_full(now, (self.mode == Mode::Live).then_some(period));
    }

    fn retire_closed(&mut self) {
        let Self { book, trades, orders, .. } = self;
        // One without its magic number may yet prove to have come of an entry in doubt.
        book.retire(|holding| {
            trades.open.iter().any(|trade| trade.position() == holding.ticket)
                || trades.entry(holding.symbol).is_some()
        });
        let pending = book.snapshot.iter().flat_map(|snapshot| &snapshot.pending_orders);
        orders.retain_for(|ticket| {
            book.holding(ticket).is_some() || pending.clone().any(|order| order.ticket == ticket)
        });
    }

    fn evolve_trades(&mut self, record: &Record) {
        let (now, cause) = (record.at, record.as_cause());
        match &record.event {
            Event::Signal(signal) => {
                let watch = self.strategies.entry(signal.strategy).or_default();
                watch.count_signal(now, &self.config.rules);
                if signal.state == State::Flat && signal.config_hash == self.config.hash() {
                    self.trades.release(signal.symbol, signal.strategy);
                }
                self.signal = Some(signal.clone());
            }
            Event::RiskApproved(approved) => {
                self.trades.approve(approved, self.signal.as_ref(), cause)
            }
            // A refusal of some other signal for the symbol must leave the entry alone.
            Event::SignalRefused(_) => {
                self.trades.entries.retain(|entry| Some(entry.cause.record) != record.cause)
            }
            Event::OrderRequested(order) => {
                self.orders.send(order, cause, now);
                if let Action::Buy { .. } = order.action {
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
            Event::ExitPlanned(plan) => {
                self.trades.plan(plan, cause);
                self.orders.hurry(plan.position);
            }
            Event::PositionClosed(closed) => {
                let risk = self.trade(closed.position).and_then(|trade| trade.risk);
                self.track_record.close(closed, risk);
                self.trades.open.retain(|trade| trade.position() != closed.position);
                self.retire_closed();
            }
            _ => {}
        }
    }

    fn take_result(&mut self, result: &OrderResult, record: &Record) {
        let (now, outcome) = (record.at, result.retcode.outcome());
        let order = self.orders.take_result(result, now, &self.config);
        self.settled = order.map(|order| (order, self.orders.is_repeat(order.action)));
        let Some(order) = order else { return };
        self.inquiry.prompt(now);
        if let (Outcome::Done, Action::MoveStop { position, stop }) = (outcome, order.action) {
            self.book.set_stop(position, stop);
        }
        let retries_max = self.config.rules.requote_retries;
        self.fail_entry(result.intent, record, |entry| match outcome {
            Outcome::Reprice if entry.retries < retries_max => {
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
            self.trades.open(opened, record.as_cause())
        {
            self.orders.remove(intent);
        }
        // The stop went with the order. The next snapshot shows whether the broker kept it.
        if self.book.holding(opened.position).is_some_and(|holding| holding.listed.is_none()) {
            self.book.set_stop(opened.position, opened.initial_stop);
        }
        self.track_record.open(opened);
        self.set_cutoffs(record.at);
    }

    fn evolve_guard(&mut self, record: &Record) {
        let (now, guard) = (record.at, &mut self.guard);
        match &record.event {
            Event::DayOpened(day) => {
                guard.open_day(day);
                guard.standing_due = Some(now);
                guard.checkpoint_due = self.mode == Mode::Live;
                self.orders.requests_today = 0;
                self.set_cutoffs(now);
            }
            Event::Checkpoint(_) => guard.checkpoint_due = false,
            Event::Inherited(Inherited { checkpoint }) => {
                let accounts = self.account().zip(checkpoint.account.as_ref());
                if accounts.is_none_or(|(ours, theirs)| ours == theirs) {
                    self.guard.inherit(checkpoint, now);
                }
            }
            Event::PeakRaised(raised) => guard.peak = raised.peak,
            Event::Halted(halted) => {
                guard.halt(halted);
                if halted.kind == HaltKind::Overall {
                    guard.overall_halt = Some(record.id);
                }
                guard.standing_due = Some(now);
                if halted.liquidate {
                    self.inquiry.prompt(now);
                }
            }
            Event::LiftApproved(lift) if guard.accepts(lift) => {
                guard.approved_margin = Some(lift.kill_level - guard.overall.floor);
                guard.standing_due = Some(now);
            }
            Event::HaltLifted(lifted) => guard.lift(lifted.kind),
            Event::FlatConfirmed(_) => guard.liquidating = false,
            Event::Breached(breached) => {
                guard.breaches.insert(breached.kind);
            }
            Event::Standing(_) => {
                let exposed = self.book.open_holdings().next().is_some();
                guard.standing_due = exposed.then(|| now.floor_to(Span::hours(1)) + Span::hours(1));
                guard.lowest_equity = None;
            }
            _ => {}
        }
    }
}
