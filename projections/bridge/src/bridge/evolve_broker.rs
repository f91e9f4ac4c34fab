//! How what the broker says changes the bridge's state.

use rickbrain_events::{
    BookCorrected, BrokerSnapshot, Deal, DealKind, Event, Mode, Record, Span, Symbol, Timestamp,
};

use crate::Bridge;

/// While quotes are not believed, only asking this often keeps the kill switch in time.
const DISPUTE_PERIOD: Span = Span::seconds(2);

impl Bridge {
    pub(super) fn evolve_broker(&mut self, record: &Record) {
        let now = record.at;
        match &record.event {
            Event::SymbolSpecified(terms) => self.take_terms(terms.symbol, record),
            Event::SymbolDescribed(terms) => {
                self.take_terms(terms.symbol, record);
                self.set_cutoffs(now);
            }
            Event::BrokerQueried(_) => self.inquiry.asked(now),
            Event::BrokerLost(_) => {
                self.lose_broker();
                self.inquiry.answered_in_part(now);
            }
            Event::Deal(deal) if self.book.is_news(deal) => self.take_deal(deal, now),
            Event::BrokerSnapshot(snapshot) => self.take_snapshot(snapshot, now),
            Event::AccountOpened(_) => {
                self.hold_to(Some(self.config.stated().rules.loss_rules()));
                self.adopt_snapshot(now);
                // A terminal may send its first snapshot unasked, and so without the history.
                if self.mode == Mode::Live {
                    self.inquiry.ask_for_all_history(now);
                }
            }
            Event::BookCorrected(BookCorrected { balance_was, balance }) => {
                let today = self.guard.date_of(now, &self.config.rules);
                self.ledger.correct(today, *balance - *balance_was, &self.config.rules);
                self.adopt_snapshot(now);
            }
            Event::AccountLeft(_) => {
                (self.book, self.ledger, self.track_record) = Default::default();
                self.guard.leave_account();
                self.hold_to(None);
                self.lose_sight(Timestamp::EPOCH);
                self.inquiry.ask_for_all_history(now);
                self.orders.open_day();
            }
            _ => {}
        }
    }

    fn take_terms(&mut self, symbol: Symbol, record: &Record) {
        self.config.hear(&record.event);
        self.instruments.open(symbol).forget_outlook();
    }

    pub(super) fn lose_broker(&mut self) {
        if self.book.connection().is_some() {
            self.guard.floating_when_lost = self.guard.equity - self.book.balance;
            self.remember_terms();
        }
        self.lose_sight(self.book.known_until);
        self.book.lose_broker();
    }

    fn remember_terms(&mut self) {
        self.former_terms = self.config.words().filter_map(|word| word.specified).collect();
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
            self.recall(|spell| spell.deals.clear());
        }
    }

    fn take_deal(&mut self, deal: &Deal, now: Timestamp) {
        self.forget_history_unless_of(deal.login);
        let (is_included, profit_before) =
            (self.book.already_includes(deal), self.ledger.totals.profit);
        if is_included {
            self.ledger.explain(deal, &self.config.rules);
        }
        // Until its prices come, nothing shows how high a position on another symbol has been.
        if deal.fill().is_some_and(|fill| {
            !fill.magic.looks_ours() && self.book.holding(fill.position).is_none()
        }) {
            let was_met = self.book.opened_at.is_none_or(|opened| opened <= deal.time);
            self.lose_sight(if was_met { deal.time } else { Timestamp::EPOCH });
        }
        self.recall(|spell| spell.take_deal(deal));
        self.book.take_deal(deal, now);
        let date = self.guard.date_of(deal.time, &self.config.rules);
        self.ledger.take_deal(deal, date, &self.config.rules);
        match deal.kind {
            _ if is_included => self.ledger.capital -= self.ledger.totals.profit - profit_before,
            DealKind::Transfer => self.ledger.capital += deal.net(),
            _ => {}
        }
        match &deal.kind {
            DealKind::Exit(fill) => self.orders.take_exit(fill, now),
            DealKind::Transfer => {
                let Self { guard, book, ledger, config, .. } = self;
                guard.take_transfer(deal, is_included, book, ledger, &config.rules);
            }
            DealKind::Entry(_)
            | DealKind::Adjustment
            | DealKind::RolledOut(_)
            | DealKind::RolledIn(_) => {}
        }
        self.guard.standing_due = Some(now);
        self.inquiry.prompt(now);
    }

    fn adopt_snapshot(&mut self, now: Timestamp) {
        self.book.adopt_snapshot(now);
        self.ledger.capital = self.book.balance - self.ledger.totals.profit;
        if let Some(snapshot) = self.book.snapshot.clone() {
            self.reconcile(&snapshot, now);
        }
        (self.guard.lowest_equity, self.guard.swing) = (None, None);
        self.guard.standing_due = Some(now);
    }

    fn reconcile(&mut self, snapshot: &BrokerSnapshot, now: Timestamp) {
        if !self.book.is_reconciled() {
            self.lose_sight(self.book.known_until);
            self.inquiry.answered_in_part(now);
            if self.book.is_ahead_of_deals {
                self.inquiry.ask_by(now + DISPUTE_PERIOD);
            }
            return;
        }
        self.compare_equity(snapshot, now);
        self.look_back(now);
        self.orders.settle_by_snapshot();
        self.retire_closed();
        let uncleared = !snapshot.positions.is_empty() || !snapshot.pending_orders.is_empty();
        let is_unsure = self.orders.in_doubt().next().is_some() || self.guard.blind_spell.is_some();
        if is_unsure || (self.guard.liquidating && uncleared) {
            self.inquiry.answered_in_part(now);
        } else {
            let period = Span::minutes(self.config.rules.reconcile_minutes);
            self.inquiry.answered_in_full(now, (self.mode == Mode::Live).then_some(period));
        }
        if self.book.comparison.dispute.is_some() {
            self.inquiry.ask_by(now + DISPUTE_PERIOD);
        }
    }

    pub(super) fn retire_closed(&mut self) {
        let Self { book, trades, orders, .. } = self;
        // One without its magic number may yet prove to have come of an entry in doubt.
        book.retire(|holding| {
            trades.open.iter().any(|trade| trade.position() == holding.ticket)
                || trades.entries.iter().any(|entry| entry.approved.symbol == holding.symbol)
        });
        let pending = book.snapshot.iter().flat_map(|snapshot| &snapshot.pending_orders);
        orders.retain_for(|ticket| {
            book.holding(ticket).is_some() || pending.clone().any(|order| order.ticket == ticket)
        });
    }
}
