//! An account's course, gathered from both hosts' records.

use std::collections::BTreeMap;
use std::mem::swap;

use rickbrain_config::InForce;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::{
    Alert, Deal, DealKind, DealReason, Event, ExecutionMode, Found, HaltKind, Money, Origin,
    Polled, PositionOpened, Record, Role, RulesRevision, Side, Span, Standing, Started, Symbol,
    Tick, Timestamp,
};
use rickbrain_events::{
    Bar, BarClosed, BySymbol, CalendarAdded, Declared, Price, Strategy, Stretch, Timeframe,
};
use serde::Serialize;

use crate::decisions::DecisionsHash;
use crate::strategies::Doings;
use crate::trades::Trades;
use crate::{Breach, Funnel, SymbolHistory, Trade};

const BID_AGE_MAX: Span = Span::minutes(5);

#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct History {
    pub config: InForce,
    pub started: Option<Started>,
    pub symbols: BySymbol<SymbolHistory>,
    /// In order of time: daily, after deals, and hourly while exposed.
    pub standings: Vec<(Timestamp, Standing)>,
    /// At each standing, what deposits, payouts and changes of account had added so far.
    pub(crate) paid_in: Vec<Money>,
    paid_in_now: Money,
    pub funnel: Funnel,
    pub(crate) trades: Trades,
    pub(crate) doings: Doings,
    /// What each program last declared.
    pub declared: BTreeMap<Strategy, Declared>,
    pub(crate) decisions: DecisionsHash,
    pub(crate) halts: Vec<Halt>,
    pub(crate) breaches: Vec<Breach>,
    /// When the config, or an upgrade, last changed which breaks a position may be held over.
    pub(crate) bans_since: Timestamp,
    /// Equity as each of the firm's days began, less what was paid in.
    pub(crate) days: Vec<(Timestamp, Money)>,
    day_is_opening: bool,
    pub(crate) ticks: u64,
    pub(crate) releases: usize,
    pub(crate) context_values: usize,
    pub(crate) context_expiries: usize,
    pub(crate) until: Timestamp,
    mode: ExecutionMode,
    /// Whose figures these are. It follows the mode only once that account shows life.
    is_active: bool,
    /// The simulated account while the real one trades, or the reverse. No figure mixes the two.
    inactive: Option<Box<History>>,
}

/// One of our loss guards fired.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Halt {
    pub at: Timestamp,
    pub kind: HaltKind,
    pub equity: Money,
    /// How many positions of ours it found open.
    pub open_positions: usize,
    pub lifted_at: Option<Timestamp>,
}

impl History {
    /// When the muscle's last record was written.
    pub fn until(&self) -> Timestamp {
        self.until
    }

    /// For a caller that has kept the quotes to itself: the run lasted at least until then.
    pub fn extend_to(&mut self, time: Timestamp) {
        self.until = self.until.max(time);
    }

    pub fn trades(&self) -> &[Trade] {
        &self.trades.closed
    }

    pub fn open_positions(&self) -> impl Iterator<Item = &PositionOpened> {
        self.trades.still_open()
    }

    /// Each stream's records must come in order. How the streams interleave changes no figure.
    #[inline(always)]
    pub fn observe(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        match &record.event {
            Event::Tick(tick) | Event::PathQuote(tick) => self.observe_quote(record, tick),
            Event::Verdict(_) => {}
            Event::Bar(_) | Event::BarClosed(_) => self.observe_bar(record),
            Event::GateEvaluated(gate) if record.origin != Origin::Peer => {
                self.funnel.count_gate(gate)
            }
            Event::ConfigLoaded(_) => return self.observe_config(record),
            _ => self.observe_other(record),
        }
        Ok(())
    }

    fn observe_config(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        if record.id.stream.role() == Role::Muscle {
            let before = self.bans();
            self.config.follow(record, [].into_iter())?;
            if self.bans() != before {
                self.bans_since = record.at;
            }
        }
        self.observe_other(record);
        Ok(())
    }

    fn observe_bar(&mut self, record: &Record) {
        if record.origin == Origin::Peer || record.id.stream.role() != Role::Muscle {
            return;
        }
        self.until = record.at;
        match &record.event {
            Event::BarClosed(closed) if closed.bar.timeframe == Timeframe::M5 => {
                self.funnel.bars += u64::from(!closed.backfill);
                self.symbol(closed.bar.symbol).close_bar(closed);
                self.trades.take_closed_bar(&closed.bar);
            }
            Event::BarClosed(BarClosed { bar, .. }) => {
                let neutral_hours = self.config.thresholds.regime.neutral_hours;
                self.symbol(bar.symbol).close_longer_bar(bar, neutral_hours);
            }
            Event::Bar(bar) => self.take_bar(bar),
            _ => {}
        }
    }

    /// For a caller that keeps the prices to itself: the breaks in them may be banned ones.
    #[inline]
    pub fn observe_only_gaps(&mut self, event: &Event) {
        match event {
            _ if !self.config.rules.close_before_long_break => {}
            Event::Tick(tick) => self.symbol(tick.symbol).take_quote(tick, false),
            Event::PathQuote(tick) => self.symbol(tick.symbol).take_quote(tick, true),
            Event::Bar(bar) => _ = self.symbol(bar.symbol).end_path(bar),
            _ => {}
        }
    }

    /// Whether [`Self::skim`] would give what observing each of its records does.
    pub fn can_skim(&self, stretch: &Stretch) -> bool {
        stretch.runs.iter().all(|run| !self.trades.opens_during(run))
    }

    pub fn skim(&mut self, stretch: &Stretch) {
        for run in &stretch.runs {
            self.ticks += u64::from(run.ticks);
            if !self.days.is_empty() {
                self.take_quote(&run.first.tick, false);
                self.take_quote(&run.last.tick, false);
                self.trades.take_run(run);
            }
        }
        for close in &stretch.closes {
            match close.event {
                Event::BarClosed(_) => self.observe_bar(close),
                _ => self.observe_other(close),
            }
        }
        self.until = stretch.until;
    }

    fn bans(&self) -> (bool, bool, u32) {
        let rules = &self.config.rules;
        (rules.close_on_friday_eod, rules.close_before_long_break, rules.long_break_min)
    }

    #[inline(always)]
    fn observe_quote(&mut self, record: &Record, tick: &Tick) {
        self.until = record.at;
        self.ticks += u64::from(matches!(record.event, Event::Tick(_)));
        if tick.is_usable() && !self.days.is_empty() {
            self.take_quote(tick, matches!(record.event, Event::PathQuote(_)));
        }
    }

    #[inline(always)]
    fn take_quote(&mut self, tick: &Tick, is_on_path: bool) {
        let symbol = self.symbol(tick.symbol);
        symbol.first_bid.get_or_insert(tick.bid);
        (symbol.bid, symbol.bid_time) = (tick.bid, tick.time);
        symbol.take_quote(tick, is_on_path);
        self.trades.take_quote(tick);
    }

    fn observe_other(&mut self, record: &Record) {
        // Each record counts once, and a signal counts where it arrives.
        let on_muscle = record.id.stream.role() == Role::Muscle;
        let counts = match record.event {
            Event::Signal(_) | Event::Instruction(_) => on_muscle,
            _ => record.origin != Origin::Peer,
        };
        if !counts {
            return;
        }
        self.funnel.observe(&record.event);
        if on_muscle || matches!(record.event, Event::Declared(_)) {
            self.doings.observe(&record.event);
        }
        if on_muscle {
            self.until = record.at;
            self.decisions.observe(&record.event);
            self.observe_muscle(record);
        } else {
            match &record.event {
                Event::Declared(declared) => {
                    _ = self.declared.insert(declared.strategy, declared.clone())
                }
                Event::Polled(Polled { found: Found::Facts(_), .. }) => self.context_values += 1,
                Event::Alert(Alert::ContextExpired { .. }) => self.context_expiries += 1,
                _ => {}
            }
        }
    }

    fn observe_muscle(&mut self, record: &Record) {
        let at = record.at;
        if self.mode.is_active() != self.is_active && is_of_an_account(&record.event) {
            self.change_books();
        }
        self.config.hear(&record.event);
        match &record.event {
            Event::Started(started) => {
                if self
                    .started
                    .as_ref()
                    .is_some_and(|one| one.rules_revision == RulesRevision::FIRST)
                {
                    self.bans_since = at;
                }
                self.started = Some(started.clone());
            }
            Event::ExecutionChosen(chosen) => self.mode = chosen.mode,
            Event::Calendar(calendar) | Event::CalendarAdded(CalendarAdded { calendar, .. }) => {
                self.releases += calendar.releases.len()
            }
            Event::AccountOpened(opened) => {
                let before = self.standings.last().map(|(_, standing)| standing.equity);
                self.paid_in_now += opened.balance - before.unwrap_or(opened.balance);
            }
            // Before the first standing, a deposit is part of the opening balance.
            Event::Deal(deal) if deal.kind == DealKind::Transfer && !self.standings.is_empty() => {
                self.paid_in_now += deal.net();
            }
            Event::Deal(deal) => self.trades.take_deal(deal, self.fill_cost(deal)),
            Event::Instruction(told) => self.trades.instruct(told),
            Event::EntryDropped(dropped) => self.trades.drop_entry(dropped, record.at),
            Event::RiskApproved(approved) => {
                self.note_equity_at_stops(approved, at);
                self.trades.approve(approved);
            }
            Event::PositionOpened(opened) => {
                let valuation = self.config.valuation(opened.symbol, |pair| self.bid_of(pair)).ok();
                self.trades.open(opened, valuation.map(|valuation| valuation.lot_value.to_f64()));
            }
            Event::ExitPlanned(plan) => self.trades.plan(plan),
            Event::PositionClosed(closed) => {
                self.judge_closing(closed);
                self.trades.close(closed);
            }
            Event::DayOpened(_) => self.day_is_opening = true,
            Event::Standing(standing) => {
                self.standings.push((at, *standing));
                self.paid_in.push(self.paid_in_now);
                if std::mem::take(&mut self.day_is_opening) {
                    self.days.push((at, standing.equity - self.paid_in_now));
                }
            }
            Event::Halted(halted) if matches!(halted.kind, HaltKind::Daily | HaltKind::Overall) => {
                let (kind, equity) = (halted.kind, halted.equity);
                let open_positions = self.open_positions().count();
                self.halts.push(Halt { at, kind, equity, open_positions, lifted_at: None });
            }
            Event::HaltLifted(lifted) => {
                if let Some(halt) = self.halts.iter_mut().rfind(|halt| halt.kind == lifted.kind) {
                    halt.lifted_at.get_or_insert(at);
                }
            }
            Event::Breached(one) => self.breaches.push(Breach::of_floor(at, one)),
            _ => {}
        }
    }

    fn take_bar(&mut self, bar: &Bar) {
        if let Some((opened_at, spread)) = self.symbol(bar.symbol).end_path(bar) {
            self.trades.judge_path(bar, spread, opened_at);
        }
        if bar.timeframe.is_coarse() {
            let backfill = self.started.as_ref().is_some_and(|start| bar.end() <= start.trade_from);
            self.funnel.bars += u64::from(!backfill);
            self.symbol(bar.symbol).take_coarse_bar(bar, backfill);
        }
    }

    fn bid_of(&self, symbol: Symbol) -> Option<Price> {
        let known = self.symbols.get(symbol)?;
        known.first_bid.map(|_| known.bid)
    }

    fn change_books(&mut self) {
        let inactive = self.inactive.get_or_insert_default();
        swap(&mut self.standings, &mut inactive.standings);
        swap(&mut self.paid_in, &mut inactive.paid_in);
        swap(&mut self.paid_in_now, &mut inactive.paid_in_now);
        swap(&mut self.trades, &mut inactive.trades);
        swap(&mut self.doings, &mut inactive.doings);
        swap(&mut self.halts, &mut inactive.halts);
        swap(&mut self.breaches, &mut inactive.breaches);
        swap(&mut self.days, &mut inactive.days);
        self.is_active = !self.is_active;
    }

    #[inline(always)]
    fn symbol(&mut self, symbol: Symbol) -> &mut SymbolHistory {
        self.symbols.get_or_insert_with(symbol, || SymbolHistory::new(symbol))
    }

    fn fill_cost(&self, deal: &Deal) -> Option<Money> {
        let bid_of = |symbol| self.bid_of(symbol);
        let (fill, is_entry) = match &deal.kind {
            DealKind::Entry(fill) => (fill, true),
            DealKind::Exit(fill) => (fill, false),
            _ => return Some(Money::ZERO),
        };
        // A deal from a time when the host was down has no bid of its moment.
        let SymbolHistory { bid_time: quoted, path, .. } = *self.symbols.get(fill.symbol)?;
        let is_of_its_moment =
            path.is_some() || quoted.max(deal.time) - quoted.min(deal.time) <= BID_AGE_MAX;
        let bid = bid_of(fill.symbol)
            .filter(|_| is_of_its_moment || fill.reason == DealReason::EndOfData)?;
        let valuation = self.config.valuation(fill.symbol, bid_of).ok()?;
        let paid =
            if is_entry == (fill.side == Side::Long) { fill.price - bid } else { bid - fill.price };
        Some(valuation.amount(paid, fill.volume).to_cents())
    }
}

/// Every other record about an account follows one of these.
fn is_of_an_account(event: &Event) -> bool {
    use Event::{BrokerSnapshot, DayOpened, Deal, Halted, Standing};
    matches!(event, Deal(_) | BrokerSnapshot(_) | DayOpened(_) | Standing(_) | Halted(_))
}
