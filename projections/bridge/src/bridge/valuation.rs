//! What the account is worth now, and would be with every stop hit.
//!
//! There is one rule for whom to believe. A quote values a position while it is fresh, and
//! otherwise the broker's own figure does.

use std::borrow::Cow;

use rickbrain_events::{
    BrokerSnapshot, Factor, Money, Price, Refusal, RiskApproved, Span, Swing, Symbol, Tick,
    Timestamp,
};

use crate::Bridge;
use crate::state::breaks::Breaks;
use crate::state::comparison::without_credit;
use crate::state::holding::{Holding, Stopping};
use crate::state::instruments::Terms;
use crate::state::trades::{Entry, EntryStage};

/// A quote is fresh if it came within this of its own time, and the broker has not spoken more than
/// this after it.
pub(super) const FRESH: Span = Span::seconds(5);
/// Our figure and the broker's may be apart by this share of the initial balance, for a tick that
/// falls between the two,
const TOLERANCE_OF_ACCOUNT: Factor = Factor::new(5, 4);
/// and by this share of the profit, for an exchange rate that has drifted.
const TOLERANCE_OF_PROFIT: Factor = Factor::new(2, 2);

impl Bridge {
    #[inline(always)]
    pub(super) fn take_equity(&mut self) {
        let book = &self.book;
        debug_assert_eq!(book.balance + self.marks.total.floating, self.computed_equity());
        let mut equity = book.balance + self.marks.total.floating - book.comparison.shortfall;
        // Deals are missing. The book may count a loss twice, and the broker's figure may hold a payout.
        if let Some(shown) = book.snapshot.as_ref().filter(|_| book.is_ahead_of_deals) {
            equity = equity.max(without_credit(shown) + self.moves_since_listed());
        }
        // A peak never comes down, so a figure that the broker may yet contradict must not set one.
        if book.is_reconciled() {
            self.guard.highest_equity = self.guard.highest_equity.max(equity);
            self.guard.swing.get_or_insert(Swing::starting_at(equity)).reach(equity);
        }
        self.guard.equity = equity;
        self.guard.lowest_equity =
            Some(self.guard.lowest_equity.map_or(equity, |low| low.min(equity)));
    }

    #[cold]
    fn moves_since_listed(&self) -> Money {
        self.book.holdings.iter().filter_map(|holding| self.move_since_listed(holding)).sum()
    }

    /// What fresh quotes have added to the profit that the latest snapshot listed.
    fn move_since_listed(&self, holding: &Holding) -> Option<Money> {
        let (listed, terms) = (holding.listed?, self.fresh_terms(holding)?);
        let exit = match holding.stopping {
            Stopping::Reached(price) => price,
            _ => holding.side.exit_price(&terms.quote),
        };
        Some(
            terms.valuation.profit(listed.side, listed.open_price, exit, listed.volume)
                - listed.profit,
        )
    }

    fn computed_equity(&self) -> Money {
        self.book.balance + self.book.open_holdings().map(|open| self.floating(open)).sum()
    }

    /// For a snapshot that the deals explain.
    pub(super) fn compare_equity(&mut self, snapshot: &BrokerSnapshot, now: Timestamp) {
        let tolerance = self.config.rules.initial_balance * TOLERANCE_OF_ACCOUNT;
        let (mut by_quotes, mut believed) = (self.book.balance, self.book.balance);
        for index in 0..self.book.holdings.len() {
            self.book.holdings[index].is_disputed = false;
            let holding = &self.book.holdings[index];
            let ours = match self.marks.rates_if_of(index, holding.ticket) {
                Some(rates) => self.floating_by(holding, Some(rates.lot_value)),
                None => self.floating(holding),
            };
            let theirs = holding.profit_by_broker();
            let is_disputed = (ours - holding.swap - theirs).abs()
                > tolerance + theirs.abs() * TOLERANCE_OF_PROFIT;
            self.book.holdings[index].is_disputed = is_disputed;
            let holding = &self.book.holdings[index];
            if holding.is_open() {
                by_quotes += ours;
                believed += if is_disputed { self.floating(holding) } else { ours };
            }
        }
        self.book.comparison.take(snapshot, (by_quotes, believed), tolerance, now);
    }

    /// With the quote that values the position, if one does.
    fn fresh_terms(&self, holding: &Holding) -> Option<Terms<'_>> {
        self.fresh_quote(holding).and_then(|_| self.terms(holding.symbol).ok())
    }

    #[inline(always)]
    fn fresh_quote(&self, holding: &Holding) -> Option<&Tick> {
        let instrument = self.instruments.get(holding.symbol)?;
        let quote = instrument.quote.as_ref()?;
        let brokers_word = match holding.listed {
            Some(_) => self.book.snapshot_at,
            // Our own entry has just been checked against this very quote.
            None if holding.magic.looks_ours() => Timestamp::EPOCH,
            None => holding.opened_at,
        };
        // A symbol's history may still be coming in, and a price from before the position is not its own.
        let is_its_own = holding.magic.looks_ours() || holding.opened_at <= quote.time;
        let is_fresh = quote.time + FRESH >= instrument.quoted_at.max(brokers_word);
        (!holding.is_disputed && is_its_own && is_fresh).then_some(quote)
    }

    /// Whether a stop or a target may be acted on by this quote: history that came late is no price.
    pub(crate) fn is_current(&self, quote: &Tick, quoted_at: Timestamp, now: Timestamp) -> bool {
        let limit = Span::minutes(self.config.rules.max_signal_age_min);
        quote.time + FRESH >= quoted_at && now - quote.time <= limit
    }

    /// Each position that no quote has valued lately, with the broker's last figure. Only asking the
    /// broker again shows how these do.
    pub fn unquoted(&self, now: Timestamp) -> impl Iterator<Item = (Symbol, Money)> {
        let is_quoted = move |open: &Holding| {
            self.fresh_terms(open).is_some_and(|terms| now <= terms.quote.time + FRESH)
        };
        let unquoted = self.book.open_holdings().filter(move |open| !is_quoted(open));
        unquoted.map(|open| (open.symbol, open.profit_by_broker()))
    }

    /// With swap.
    pub(crate) fn floating(&self, holding: &Holding) -> Money {
        let terms = self.terms(holding.symbol).ok();
        self.floating_by(holding, terms.map(|terms| terms.valuation.lot_value))
    }

    #[inline(always)]
    pub(super) fn floating_by(&self, holding: &Holding, lot_value: Option<Factor>) -> Money {
        // History after downtime shows positions that its next deal closes, at other prices.
        let is_away = self.book.connection().is_none();
        if is_away && holding.listed.is_none() && self.trade(holding.ticket).is_none() {
            return Money::ZERO;
        }
        let Some((lot_value, quote)) = lot_value.zip(self.fresh_quote(holding)) else {
            return holding.swap + holding.last_quoted.unwrap_or(holding.profit_by_broker());
        };
        let mut exit = holding.side.exit_price(quote);
        // Out of our sight, a stop has most likely done its work; the deal will tell.
        if is_away || holding.closable() < holding.volume() {
            let is_passed = |&stop: &Price| holding.gain_at(stop) > holding.gain_at(exit);
            exit = holding.stop.filter(is_passed).unwrap_or(exit);
        }
        if let Stopping::Reached(price) = holding.stopping {
            exit = price;
        }
        holding.floating_at(exit, lot_value)
    }

    /// What a night costs the position, as a positive amount. Where no rate is known for its side,
    /// the broker's last charge stands in, and before any the rate of a long.
    pub(crate) fn night_cost(
        holding: &Holding,
        terms: Option<&Terms<'_>>,
        day: chrono::Weekday,
    ) -> Money {
        let is_known = |terms: &&Terms<'_>| {
            holding.last_swap == Money::ZERO || terms.valuation.spec.states_swap(holding.side)
        };
        let known = terms.filter(is_known);
        let by_config = |Terms { valuation, quote, .. }: &Terms<'_>| {
            valuation.swap(holding.side, quote.bid, holding.volume(), day)
        };
        let cost = (-known.map_or(holding.last_swap, by_config)).max(Money::ZERO);
        // What the broker has closed pays no swap, however late its deal is.
        cost.pro_rata(holding.closable(), holding.volume())
    }

    pub(crate) fn breaks(&self, symbol: Symbol, now: Timestamp) -> Cow<'_, Breaks> {
        let known = self.instruments.get(symbol).and_then(|one| one.breaks.as_ref());
        let known = known.filter(|breaks| breaks.hold(now));
        known.map_or_else(|| Cow::Owned(Breaks::of(symbol, now, &self.config)), Cow::Borrowed)
    }

    /// Keeps the outlook of each symbol that is held or being entered current, with what follows from it.
    pub(super) fn look_ahead(&mut self, now: Timestamp) {
        for entry in &self.trades.entries {
            let RiskApproved { symbol, atr_h1, .. } = entry.approved;
            self.instruments.open(symbol).look_ahead(now, atr_h1.is_none(), &self.config);
        }
        let (mut due_swap, mut trims_from) = (Money::ZERO, Timestamp::NEVER);
        (self.outlooks_deadline, self.lacks_a_swap) = (Timestamp::NEVER, false);
        (self.last_reopening, self.has_a_night_due) = (Timestamp::EPOCH, false);
        for holding in self.book.open_holdings() {
            let symbol = holding.symbol;
            let is_instructed = (self.holdings_on(symbol))
                .any(|(_, trade)| trade.is_some_and(|trade| trade.policy.is_none()));
            let outlook =
                self.instruments.open(symbol).look_ahead(now, is_instructed, &self.config);
            trims_from = trims_from.min(outlook.trims_from());
            if let Some(gap) = outlook.gap.filter(|_| outlook.trims_from() <= now) {
                self.last_reopening = self.last_reopening.max(gap.until);
            }
            let ahead = outlook.deadlines().into_iter().filter(|&at| at > now);
            self.outlooks_deadline = ahead.fold(self.outlooks_deadline, Timestamp::min);
            if let Some(day) = outlook.night_due(now) {
                let terms = self.terms(symbol).ok();
                due_swap += Self::night_cost(holding, terms.as_ref(), day);
                self.lacks_a_swap |= terms.is_none();
                self.has_a_night_due = true;
            }
        }
        (self.guard.due_swap, self.trims_from) = (due_swap, Some(trims_from));
    }

    /// How far equity would fall from here if every stop were hit, entries in flight included.
    pub(crate) fn open_risk(&self) -> Result<Money, Refusal> {
        let mut risk: Money = self.reserved_entries().map(|entry| entry.risk).sum();
        for (index, holding) in
            self.book.holdings.iter().enumerate().filter(|(_, one)| one.is_open())
        {
            let (Some(stop), Ok(terms)) = (holding.stop, self.terms(holding.symbol)) else {
                return Err(Refusal::UnboundedRisk(holding.ticket));
            };
            let fall = self.marks.floating_of(index) - holding.worth_at(stop, terms.valuation);
            risk += fall.max(Money::ZERO) + terms.valuation.commission(stop, holding.volume());
        }
        Ok(risk)
    }

    pub(crate) fn margin_in_use(&self) -> Money {
        let held = self.book.open_holdings().map(|one| (one.symbol, one.basis, one.volume()));
        let reserved =
            self.reserved_entries().map(|entry| (entry.symbol, entry.price, entry.volume));
        // Where neither config nor the terminal gives a leverage, only the broker checks margin.
        let is_known = |symbol| {
            let described = self.config.word(symbol).and_then(|word| word.described.as_ref());
            self.config.stated().spec(symbol).is_some()
                || described.is_some_and(|symbol| !symbol.leverage.is_empty())
        };
        let known = held.chain(reserved).filter(|&(symbol, ..)| is_known(symbol));
        let margin = |(symbol, price, volume)| {
            self.terms(symbol).ok().map(|terms| terms.valuation.margin(price, volume))
        };
        known.filter_map(margin).sum()
    }

    /// What closing our own positions would add to the balance.
    #[inline]
    pub(crate) fn profit_if_closed(&self) -> Money {
        self.marks.total.if_closed - self.book.comparison.shortfall
    }

    /// Entries that may yet become positions without passing the checks again.
    pub(crate) fn reserved_entries(&self) -> impl Iterator<Item = &RiskApproved> {
        let in_flight =
            |entry: &&Entry| matches!(entry.stage, EntryStage::Approved | EntryStage::Sent(_));
        self.trades.entries.iter().filter(in_flight).map(|entry| &entry.approved)
    }
}
