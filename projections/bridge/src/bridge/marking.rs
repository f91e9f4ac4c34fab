//! Taking a quote in, at a cost that does not grow with what else the account holds.

use rickbrain_events::{Money, Place, Symbol, Tick, Timestamp};

use super::valuation::FRESH;
use crate::Bridge;
use crate::rules::gap;
use crate::state::Alongside;
use crate::state::holding::{Holding, Stopping};
use crate::state::instruments::Terms;
use crate::state::marks::{Interest, Rates, Worth};
use crate::state::trades::Trade;
use crate::state::waiting::Waiting;

impl Bridge {
    /// Whether anything open, waiting or on its way depends on the symbol's price. A quote of any
    /// other symbol decides nothing.
    #[inline]
    pub fn heeds(&self, symbol: Symbol) -> bool {
        self.marks.interests.first(symbol).is_some()
    }

    #[inline]
    pub fn heeds_any(&self) -> bool {
        !self.marks.interests.is_empty()
    }

    #[inline(always)]
    pub(super) fn take_tick(&mut self, tick: &Tick, now: Timestamp) {
        if !self.trades.entries.is_empty() {
            self.trades.withdraw_stopped(tick);
        }
        self.take_quote(tick, false, now);
    }

    /// One on the assumed path of a bar.
    #[inline(always)]
    pub fn take_path_quote(&mut self, quote: &Tick, now: Timestamp) {
        if quote.is_usable_at(now) {
            self.take_quote(quote, true, now);
        }
    }

    #[inline(always)]
    fn take_quote(&mut self, tick: &Tick, is_on_path: bool, now: Timestamp) {
        let is_late = tick.time + FRESH < now;
        if is_late || now < tick.time {
            self.mind_the_clock(tick, is_late, now);
        }
        let instrument = self.instruments.open(tick.symbol);
        instrument.take_quote(tick, now);
        if is_on_path {
            instrument.follow_path(tick)
        } else {
            instrument.path = None
        }
        self.recall(|spell| spell.take_quote(tick));
        if let Some(first) = self.marks.interests.first(tick.symbol) {
            self.follow_quote(first, tick, is_late, now);
        }
    }

    #[inline(never)]
    fn mind_the_clock(&mut self, tick: &Tick, is_late: bool, now: Timestamp) {
        if is_late {
            self.hold_values(tick);
        }
        // The server's midnight may come a moment before ours, and its last prices must be kept.
        if let Some(day) = self.guard.day.filter(|day| day.ends <= tick.time && now < day.ends)
            && self.guard.blind_spell.is_none()
        {
            self.guard.floating_when_lost = self.guard.equity - self.book.balance;
            self.lose_sight(day.ends);
        }
    }

    /// A late tick values nothing. What was last believed stands until there is something current.
    fn hold_values(&mut self, late: &Tick) {
        for index in Vec::from_iter(self.marks.holdings_on(late.symbol)) {
            let holding = &self.book.holdings[index];
            self.book.holdings[index].last_quoted = Some(self.floating(holding) - holding.swap);
            self.lose_sight(late.time);
        }
    }

    #[inline(never)]
    fn follow_quote(&mut self, first: Place, tick: &Tick, is_late: bool, now: Timestamp) {
        let (mut place, mut is_valued, minds_gaps) = (first, false, gap::is_due(self, now));
        while let Some(interest) = self.marks.interests.next(&mut place) {
            is_valued |= matches!(interest, Interest::Holding(_) | Interest::RateOfHolding(_));
            match interest {
                // History that is still coming in may be from before the stop stood there.
                Interest::Holding(index) if !is_late => self.quote_holding(index, tick, now),
                Interest::Holding(index) | Interest::RateOfHolding(index) => self.mark(index),
                Interest::Waiting(index) => self.quote_waiting(index, tick),
                _ => {}
            }
            if minds_gaps {
                self.leeway.follow_quote(&self.marks, interest, tick);
            }
        }
        if is_valued {
            self.take_equity();
        }
        if minds_gaps && !self.leeway.is_left() {
            self.renew_leeway(now);
        }
        debug_assert!(!minds_gaps || self.leeway.is_padded_enough(self));
    }

    #[inline(always)]
    fn quote_holding(&mut self, index: usize, tick: &Tick, now: Timestamp) {
        let is_stopped = self.book.holdings[index].take_quote(tick);
        if is_stopped && self.book.connection().is_some() {
            self.inquiry.prompt(now);
        }
        let holding = &self.book.holdings[index];
        let is_plain = tick.time == now && holding.stopping == Stopping::NotReached;
        let Some(lot_value) = self.marks.plain_lot_value(index).filter(|_| is_plain) else {
            return self.mark(index);
        };
        let floating = holding.floating_at(holding.side.exit_price(tick), lot_value);
        self.marks.set(index, Worth { floating, if_closed: Money::ZERO });
    }

    #[inline(never)]
    fn quote_waiting(&mut self, index: usize, tick: &Tick) {
        let (waiting, instrument) =
            (&mut self.trades.waiting[index], self.instruments.get(tick.symbol));
        if instrument.is_some_and(|one| !one.awaits_open(waiting.instruction.time)) {
            waiting.take_quote(tick, &self.config);
        }
    }

    /// A bar moves the daily ATR by which a gap is measured, and an hour's the correlations.
    #[inline(always)]
    pub(super) fn follow_bar(&mut self, symbol: Symbol, has_return: bool, now: Timestamp) {
        if self.heeds(symbol) && gap::is_due(self, now) {
            let atr = self.instruments.open(symbol).daily.atr();
            for interest in self.marks.interests.of(symbol) {
                self.leeway.follow_bar(&self.marks, interest, atr);
            }
            if has_return {
                self.leeway.follow_new_return();
            }
            if !self.leeway.is_left() {
                self.renew_leeway(now);
            }
        }
    }

    #[inline(never)]
    pub(super) fn renew_leeway(&mut self, now: Timestamp) {
        let mut leeway = std::mem::take(&mut self.leeway);
        leeway.renew(self, now);
        self.leeway = leeway;
    }

    /// Finds what each price bears on, and which trade each holding is.
    pub(super) fn link_interests(&mut self) {
        let Self { marks, book, trades, orders, instruments, config, .. } = self;
        marks.clear();
        let mut alongside = Alongside::default();
        for holding in &book.holdings {
            marks.push(
                holding.ticket,
                alongside.find(&trades.open, |trade| trade.position() == holding.ticket),
            );
        }
        let is_quoted = |pair| instruments.get(pair).is_some_and(|one| one.quote.is_some());
        let mut add = |symbol, own, of_rate| {
            marks.interests.add(symbol, own);
            config.visit_rates_of(symbol, is_quoted, |pair| marks.interests.add(pair, of_rate));
        };
        for (index, holding) in book.holdings.iter().enumerate() {
            add(holding.symbol, Interest::Holding(index), Interest::RateOfHolding(index));
        }
        for (index, waiting) in trades.waiting.iter().enumerate() {
            add(waiting.instruction.symbol, Interest::Waiting(index), Interest::Later);
        }
        for (index, entry) in trades.entries.iter().enumerate() {
            add(entry.approved.symbol, Interest::Entry(index), Interest::RateOfEntry);
        }
        for intent in &orders.intents {
            add(intent.order.symbol, Interest::Later, Interest::Later);
        }
        for pending in book.connection().into_iter().flat_map(|shown| &shown.pending_orders) {
            add(pending.symbol, Interest::Pending, Interest::Later);
        }
    }

    /// Rates change only with quotes, and with what makes interests be linked anew.
    pub(super) fn mark_all(&mut self) {
        for index in 0..self.book.holdings.len() {
            match self.marks.rates_of(index) {
                Some(rates) => self.mark_by(index, Some(rates)),
                None => self.mark(index),
            }
        }
        self.take_equity();
    }

    pub(super) fn mark_on(&mut self, symbol: Symbol) {
        Vec::from_iter(self.marks.holdings_on(symbol))
            .into_iter()
            .for_each(|index| self.mark(index));
    }

    #[inline(never)]
    fn mark(&mut self, index: usize) {
        let terms = self.terms(self.book.holdings[index].symbol).ok();
        let rates = terms.map(|Terms { valuation, .. }| Rates {
            lot_value: valuation.lot_value,
            commission_per_lot: valuation.commission_per_lot.unwrap_or_default(),
        });
        self.mark_by(index, rates);
    }

    #[inline(always)]
    fn mark_by(&mut self, index: usize, rates: Option<Rates>) {
        let (holding, mut worth) = (&self.book.holdings[index], Worth::default());
        let rates = rates.filter(|_| holding.is_open());
        let is_plain = !self.mode.acts_on_targets()
            && self.book.connection().is_some()
            && holding.is_plainly_ours();
        if holding.is_open() {
            worth.floating = self.floating_by(holding, rates.map(|rates| rates.lot_value));
            if self.mode.acts_on_targets() {
                // Other people's losses count against the target, but their profit is not ours to take.
                let most = self.marks.trade_of(index).map_or(Money::ZERO, |_| Money::MAX);
                let terms = self.terms(holding.symbol);
                let cost = terms.map_or(Money::ZERO, |terms| terms.closing_cost(holding.volume()));
                worth.if_closed = (worth.floating - cost).min(most);
            }
        }
        self.marks.set(index, worth);
        self.marks.set_rates(index, rates, is_plain);
    }

    /// With its trade, if it is ours.
    #[inline]
    pub(crate) fn holding_at(&self, index: usize) -> (&Holding, Option<&Trade>) {
        let trade = self.marks.trade_of(index).map(|trade| &self.trades.open[trade]);
        (&self.book.holdings[index], trade)
    }

    pub(crate) fn holdings(&self) -> impl Iterator<Item = (&Holding, Option<&Trade>)> {
        (0..self.book.holdings.len()).map(|index| self.holding_at(index))
    }

    /// With those that have closed, and that the book has yet to forget.
    #[inline]
    pub(crate) fn holdings_on(
        &self,
        symbol: Symbol,
    ) -> impl Iterator<Item = (&Holding, Option<&Trade>)> + Clone {
        self.marks.holdings_on(symbol).map(|index| self.holding_at(index))
    }

    #[inline]
    pub(crate) fn waiting_on(&self, symbol: Symbol) -> impl Iterator<Item = &Waiting> + Clone {
        self.marks.waiting_on(symbol).map(|index| &self.trades.waiting[index])
    }
}
