//! How the records of the host and the guard change the bridge's state.

use rickbrain_events::{
    Alert, Command, Doubt, Event, HaltKind, Heartbeat, Inherited, Mode, Record, RulesRevision,
    Span, Started, State, Strategy, Timestamp,
};

use crate::Bridge;
use crate::rules;
use crate::state::instruments::Instrument;
use crate::state::reach::Reach;
use crate::state::trades::Trades;

/// An order that has left no trace for this long never reached the broker.
const LATE_FILL_MAX: Span = Span::minutes(5);

impl Bridge {
    #[inline(never)]
    pub(super) fn evolve_account(&mut self, record: &Record) {
        let (now, reach) = (record.at, Reach::of(&record.event));
        let counts = |trades: &Trades| (trades.waiting.len(), trades.entries.len());
        let counts_before = counts(&self.trades);
        self.evolve_host(record);
        self.evolve_broker(record);
        self.evolve_trades(record);
        self.evolve_guard(record);
        self.guard.inherited_entries.retain(|order| now < order.expires + LATE_FILL_MAX);
        self.orders.close_up_queue(now);
        self.is_any_away = self.strategies.values().any(|one| one.suspended_since().is_some());
        if reach != Reach::Reports {
            self.scientists.follow(&self.trades, self.config.scientist());
        }
        let are_entries_alike = counts(&self.trades) == counts_before;
        let is_timely = now < self.valued_until && !self.guard.edit_is_due && !self.lacks_a_swap;
        let is_valued = reach != Reach::Everything && is_timely && are_entries_alike;
        if is_valued {
            self.take_equity();
            if !self.leeway.is_left() {
                self.renew_leeway(now);
            }
        } else if are_entries_alike && self.shows_what_was_known(&record.event) {
            if !is_timely || self.has_a_night_due {
                self.look_ahead(now);
            }
            self.revalue(now);
        } else {
            self.link_interests();
            self.clash = rules::self_check::clash(self);
            self.look_ahead(now);
            self.revalue(now);
        }
        debug_assert!(self.is_leeway_true(now));
        let is_on_time = self.trades_deadline.is_none_or(|deadline| now < deadline);
        if !(is_valued && is_on_time && reach == Reach::Reports) {
            self.trades_deadline = rules::trades_deadline(self, now);
        }
        let all = rules::deadlines(self).chain(self.trades_deadline);
        self.deadline = all.filter(|&at| at > now).min();
    }

    /// Most snapshots list the positions that were open, and only their worth may be news.
    fn shows_what_was_known(&self, event: &Event) -> bool {
        matches!(event, Event::BrokerSnapshot(shown) if shown.pending_orders.is_empty())
            && !self.book.holdings.is_empty()
            && self.marks.are_of(&self.book.holdings)
    }

    fn revalue(&mut self, now: Timestamp) {
        self.guard.set_limits(self.book.balance, &self.ledger, &self.config.rules.loss_rules());
        self.mark_all();
        self.judge_edit(now);
        self.renew_leeway(now);
        let day_ends = self.guard.day.map_or(now, |day| day.ends);
        self.valued_until = self.outlooks_deadline.min(day_ends);
    }

    fn evolve_host(&mut self, record: &Record) {
        let now = record.at;
        match &record.event {
            Event::ConfigLoaded(_) => self.take_config(),
            Event::ClockSetBack(_) => self.set_back(now),
            Event::TerminalConnected(terminal) => self.terminal = Some(terminal.mode),
            Event::WatchAdded(added) => self.instruments.open(added.symbol).is_added = true,
            Event::ExecutionChosen(chosen) => {
                self.take_up(chosen.mode);
                self.config.hear(&record.event);
            }
            Event::Started(started) => self.start(started, now),
            Event::Calendar(calendar) => {
                self.news.load(calendar, None);
                self.set_cutoffs(now);
            }
            Event::CalendarAdded(added) => {
                self.news.load(&added.calendar, Some(&added.source));
                self.set_cutoffs(now);
            }
            Event::Heartbeat(heartbeat) => self.hear(heartbeat, now),
            Event::Suspended(lost) => {
                self.strategies.entry(lost.strategy).or_default().suspend(now, &self.config.rules);
            }
            Event::Commanded(order) if order.command == Command::Reload => self.reload(now),
            Event::Commanded(order) => self.take_command(order.command),
            Event::PositionsRequested(_) => (self.reported, self.stances) = (None, None),
            Event::StancesReported(report) => {
                self.stances_told.note(report, now);
                self.stances = Some(report.clone());
            }
            Event::PositionsReported(report) => self.reported = Some(report.clone()),
            Event::Alert(alert) => {
                self.alerts.raise(alert, now);
                match *alert {
                    Alert::LongSuspend { strategy, .. } => {
                        self.strategies.entry(strategy).or_default().alerted = true
                    }
                    Alert::FloorNear { kind, percent, .. } => {
                        self.guard.steps_told.insert(kind, percent);
                    }
                    Alert::InDoubt(Doubt::SelfCheckFailed(check)) => {
                        self.failed_check = Some(check)
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    fn take_command(&mut self, command: Command) {
        self.guard.flattening |= command.flattens();
        self.guard.is_insisted |= command == Command::FlattenNow;
        match command {
            Command::HaltStrategy(strategy) | Command::ResumeStrategy(strategy) => {
                let is_halted = command == Command::HaltStrategy(strategy);
                if self.strategies.get(&strategy).is_some_and(|watch| watch.is_halted) {
                    self.trades.withdraw_instructed(|entry| entry.approved.strategy == strategy);
                }
                self.strategies.entry(strategy).and_modify(|watch| watch.is_halted = is_halted);
            }
            Command::Close { position, force: true } => {
                self.trades
                    .get_mut(position)
                    .into_iter()
                    .for_each(|trade| trade.is_insisted = true);
            }
            _ => {}
        }
    }

    fn start(&mut self, started: &Started, now: Timestamp) {
        (self.mode, self.terminal, self.failed_check) = (started.mode, None, None);
        self.is_of_first_rules = started.rules_revision == RulesRevision::FIRST;
        for instrument in self.instruments.iter_mut() {
            instrument.is_added = false;
            // Choosing another way to execute, just before, may have changed its terms.
            instrument.forget_outlook();
        }
        self.lose_broker();
        self.orders.restart(started.nonce, now);
        self.inquiry.restart(now.max(started.trade_from));
        self.strategies.values_mut().for_each(|watch| watch.config_hash = None);
        self.may_be_old_copy =
            self.mode == Mode::Live && self.strategies.contains_key(&Strategy::BRAIN);
        self.set_cutoffs(now);
    }

    /// Nothing may go on waiting for a time that a fast clock has set.
    fn set_back(&mut self, now: Timestamp) {
        self.alerts.set_back(now);
        self.book.set_back(now);
        self.guard.set_back(now, &self.config.rules);
        self.inquiry.set_back(now);
        self.orders.set_back(now, &self.config);
        self.strategies.values_mut().for_each(|watch| watch.set_back(now));
        self.instruments.iter_mut().for_each(Instrument::forget_outlook);
        self.set_cutoffs(now);
    }

    fn hear(&mut self, heartbeat: &Heartbeat, now: Timestamp) {
        self.strategies.entry(heartbeat.strategy).or_default().hear(heartbeat.config_hash, now);
        let is_brain = heartbeat.strategy == Strategy::BRAIN;
        self.may_be_old_copy &= !is_brain;
        let speaker = if is_brain { self.config.scientist() } else { heartbeat.strategy };
        for &(symbol, state) in &heartbeat.states {
            if state == State::Flat {
                self.trades.release(symbol, speaker);
            }
        }
    }

    pub(super) fn set_cutoffs(&mut self, now: Timestamp) {
        for trade in &mut self.trades.open {
            let breaks = self.instruments.open(trade.opened.symbol).learn_breaks(now, &self.config);
            trade.cutoffs = self.news.cutoffs(breaks, now, &self.config);
        }
    }

    fn evolve_guard(&mut self, record: &Record) {
        let (now, guard) = (record.at, &mut self.guard);
        match &record.event {
            Event::DayOpened(day) => {
                guard.open_day(day, now);
                self.ledger.end_day_before(day, &self.config.rules);
                guard.standing_due = Some(now);
                guard.checkpoint_due = self.mode == Mode::Live;
                self.orders.open_day();
                self.set_cutoffs(now);
                // The day's last ticks may still be on their way.
                if self.book.open_holdings().next().is_some() && self.terminal.is_some() {
                    self.lose_sight(now);
                }
                if self.guard.blind_spell.is_some() {
                    self.inquiry.prompt(now);
                }
            }
            Event::AnchorRaised(raised) => {
                guard.day.iter_mut().for_each(|day| day.floating = raised.floating);
                guard.standing_due = Some(now);
            }
            Event::Checkpoint(_) => guard.checkpoint_due = false,
            Event::Inherited(Inherited { checkpoint }) => {
                self.trades.doubt_what_waits();
                for &strategy in &checkpoint.halted_strategies {
                    self.strategies.entry(strategy).or_default().is_halted = true;
                }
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
            Event::HaltLifted(lifted) => {
                guard.lift(lifted.kind);
                // The halt would have dropped it, had its order not been out.
                self.trades.withdraw_instructed(|_| true);
            }
            Event::FlatConfirmed(_) => guard.liquidating = false,
            Event::Breached(breached) => {
                guard.breaches.insert(breached.kind);
            }
            Event::Standing(_) => {
                let exposed = self.book.open_holdings().next().is_some();
                guard.standing_due = exposed.then(|| now.floor_to(Span::hours(1)) + Span::hours(1));
                (guard.lowest_equity, guard.swing) = (None, None);
            }
            _ => {}
        }
    }
}
