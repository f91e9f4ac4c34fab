//! The projection, and what its host may ask of it.

mod edits;
mod evolve;
mod evolve_broker;
mod evolve_trades;
mod hindsight;
mod inactive;
mod marking;
mod senders;
mod skim;
mod valuation;

use rickbrain_config::{Config, InForce};
use rickbrain_events::engine::{Decisions, Projection};
use rickbrain_events::{
    Account, BrokerSnapshot, Cause, Checkpoint, Deal, Doubt, Event, ExecutionMode, HaltKind,
    LiftApproved, Lots, Mode, Money, OrderRequested, Position, PositionOpened, PositionsReported,
    Price, Record, Refusal, SelfCheck, Standing, Strategy, Symbol, SymbolSpecified, Tick, Ticket,
    Timestamp, TraceId,
};
use rickbrain_events::{Instruction, Side, StancesReported, Tag, UnreadableConfig, WaitingEntry};
use serde::{Deserialize, Serialize};

use self::inactive::InactiveAccount;
pub use self::senders::StrategyStatus;
use crate::rules::gap::Leeway;
use crate::rules::{self, Caused, Ruling};
use crate::state::Alongside;
use crate::state::alerts::Alerts;
use crate::state::book::Book;
use crate::state::calendar::{News, Timetable};
use crate::state::guard::Guard;
use crate::state::holding::Holding;
use crate::state::inquiry::Inquiry;
use crate::state::instruments::{Instruments, Terms};
use crate::state::ledger::Ledger;
use crate::state::marks::Marks;
use crate::state::orders::Orders;
use crate::state::scientists_positions::ScientistsPositions;
use crate::state::stances_told::StancesTold;
use crate::state::strategies::Strategies;
use crate::state::track_record::TrackRecord;
use crate::state::trades::{Trade, Trades};
use crate::state::wish::Wish;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Bridge {
    pub(crate) config: InForce,
    pub(crate) mode: Mode,
    /// The records since the latest start were made by rules that took every edit, and assumed no prices.
    is_of_first_rules: bool,
    /// Once a terminal has connected since the start.
    pub(crate) terminal: Option<ExecutionMode>,
    /// It stops entries until the next start.
    pub(crate) failed_check: Option<SelfCheck>,
    pub(crate) instruments: Instruments,
    pub(crate) news: News,
    pub(crate) strategies: Strategies,
    pub(crate) alerts: Alerts,
    pub(crate) orders: Orders,
    pub(crate) trades: Trades,
    pub(crate) inquiry: Inquiry,
    // These four belong to one account, and start afresh with the next.
    pub(crate) book: Book,
    pub(crate) ledger: Ledger,
    pub(crate) guard: Guard,
    pub(crate) track_record: TrackRecord,
    inactive: InactiveAccount,
    /// The broker's terms under the account before, to say what a switch changed.
    pub(crate) former_terms: Vec<SymbolSpecified>,
    /// The one being answered.
    wish: Option<Wish>,
    /// Some config of this log has had a `strategies.yaml`.
    pub(crate) has_had_roster: bool,
    /// This log has had a brain, which has not shown since the start that it holds no more of it.
    pub(crate) may_be_old_copy: bool,
    /// The order that the latest result settled, and whether it had been asked before.
    pub(crate) settled: Option<(OrderRequested, bool)>,
    pub(crate) scientists: ScientistsPositions,
    pub(crate) reported: Option<PositionsReported>,
    pub(crate) stances: Option<StancesReported>,
    pub(crate) stances_told: StancesTold,
    /// Worked out when state changes, so that a tick need not.
    deadline: Option<Timestamp>,
    /// The part of that which takes every position to work out.
    trades_deadline: Option<Timestamp>,
    /// When a held symbol next comes near a rollover or a break, or past one.
    pub(crate) outlooks_deadline: Timestamp,
    /// Until then, time alone changes no limit and no stake.
    valued_until: Timestamp,
    /// Its swap moves with the price.
    has_a_night_due: bool,
    /// A night is due on a position that has no price yet, and its first may come at any time.
    pub(crate) lacks_a_swap: bool,
    /// Two approvals are at odds.
    pub(crate) clash: Option<SelfCheck>,
    /// Whether any strategy is suspended, as seldom one is.
    pub(crate) is_any_away: bool,
    /// From when the gap rule applies to something that is held.
    pub(crate) trims_from: Option<Timestamp>,
    /// When the last of the breaks ends that it applies to by now.
    pub(crate) last_reopening: Timestamp,
    pub(crate) marks: Marks,
    /// With none, the gap rule is worked out in full. So no snapshot need hold it.
    #[serde(skip)]
    pub(crate) leeway: Leeway,
    /// Only training sets it, so no snapshot holds it.
    #[serde(skip)]
    pub(crate) exploration: Option<u64>,
}

/// One of our positions, as a status screen shows it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OpenTrade {
    pub opened: PositionOpened,
    pub trace: TraceId,
    pub volume: Lots,
    pub stop: Price,
    pub target: Option<Price>,
    pub tag: Option<Tag>,
    pub floating: Money,
    /// Its strategy has said 0, and the stop trails tightly.
    pub tight: bool,
}

impl Bridge {
    /// For training: the learned allocator draws each size by its chance, from this seed.
    pub fn exploring(seed: u64) -> Self {
        Self { exploration: Some(seed), ..Self::default() }
    }

    /// With the loss rules that the account is held to, the terminal's terms, and a spec for all that
    /// the account holds.
    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn stated_config(&self) -> &Config {
        self.config.stated()
    }

    /// Whether a terminal's word on some symbol is in force.
    pub fn has_terminals_word(&self) -> bool {
        self.config.words().next().is_some()
    }

    /// Each stops entries.
    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        rules::doubts::all(self)
    }

    /// Whether entries are stopped for want of one.
    pub fn lacks_calendar(&self, now: Timestamp) -> bool {
        !self.config.only_guards() && rules::checks::lacks_calendar(self, now)
    }

    /// Whether a strategy's state 0 would lower the risk of a position, or of an entry on its way.
    pub fn awaits_release(&self, symbol: Symbol, strategy: Strategy) -> bool {
        self.trades.awaits_release(symbol, strategy)
    }

    /// Until when `flatten` must leave a position open, because the firm bans closing it.
    pub fn flatten_waits_until(&self, now: Timestamp) -> Option<Timestamp> {
        let guard = &self.guard;
        let waits = guard.flattening && !guard.is_insisted && !guard.liquidating;
        let ours = self
            .book
            .open_holdings()
            .filter(|open| waits && (open.magic.looks_ours() || self.trade(open.ticket).is_some()));
        ours.filter_map(|open| rules::pursuit::closing_banned_until(self, open.symbol, now)).max()
    }

    /// One for each of our trades, and each entry on its way.
    pub fn timetables(&self, now: Timestamp) -> impl Iterator<Item = Timetable> {
        let open = self.trades.open.iter().map(|trade| (trade.opened.symbol, trade.cutoffs));
        let cutoffs = move |symbol| self.news.cutoffs(&self.breaks(symbol, now), now, &self.config);
        let coming =
            self.reserved_entries().map(move |entry| (entry.symbol, cutoffs(entry.symbol)));
        open.chain(coming).map(move |(symbol, cutoffs)| Timetable {
            symbol,
            close_at: cutoffs.close.map(|(at, _)| at),
            closing_bans: self.news.bans(symbol, now, &self.config),
        })
    }

    /// The symbols whose prices the account needs, with repeats.
    pub fn symbols_needed(&self) -> impl Iterator<Item = Symbol> {
        let waiting = self.trades.waiting.iter().map(|one| one.instruction.symbol);
        self.book
            .open_holdings()
            .map(|open| open.symbol)
            .chain(waiting)
            .chain(self.symbols_missed())
    }

    /// None until the broker has shown the account.
    pub fn standing(&self) -> Option<Standing> {
        rules::standing::measure(self)
    }

    /// The gravest first.
    pub fn halts(&self) -> impl Iterator<Item = HaltKind> {
        self.guard.halts.iter().copied()
    }

    /// Whether this approval would lift the overall halt now.
    pub fn accepts(&self, lift: &LiftApproved) -> bool {
        self.guard.accepts(lift)
    }

    pub fn open_trades(&self) -> impl Iterator<Item = OpenTrade> {
        self.held_trades().map(|(trade, holding)| OpenTrade {
            opened: trade.opened,
            trace: trade.opening.trace,
            volume: holding.volume(),
            stop: trade.stop,
            target: trade.target,
            tag: trade.approved.and_then(|approved| approved.tag),
            floating: self.floating(holding),
            tight: trade.tight,
        })
    }

    /// Those opened by hand or by another program, each with its profit as of the last tick.
    pub fn other_positions(&self) -> impl Iterator<Item = Position> {
        let others = self.book.open_holdings().filter(|open| self.trade(open.ticket).is_none());
        others.filter_map(|open| {
            let (volume, swap) = (open.volume(), open.swap);
            Some(Position { volume, swap, profit: self.floating(open) - swap, ..open.listed? })
        })
    }

    /// Whether the operator's `flatten` is in force.
    pub fn is_flattening(&self) -> bool {
        self.guard.flattening
    }

    /// With those whose order is on its way.
    pub fn waiting_entries(&self) -> impl Iterator<Item = WaitingEntry> {
        rules::reports::waiting_entries(self)
    }

    /// Whether it would close, cancel or tighten something. Nothing holds such an instruction back.
    pub fn lowers_risk(&self, instruction: &Instruction) -> bool {
        rules::instructions::lowers_risk(self, instruction)
    }

    /// Whether an operator's `close` would change anything.
    pub fn would_hasten_close(&self, position: Ticket, force: bool) -> bool {
        self.trade(position)
            .is_some_and(|one| one.close_reason.is_none() || (force && !one.is_insisted))
    }

    /// Until when the firm bans closing the symbol.
    pub fn closing_banned_until(&self, symbol: Symbol, now: Timestamp) -> Option<Timestamp> {
        rules::pursuit::closing_banned_until(self, symbol, now)
    }

    pub fn position_of(&self, symbol: Symbol, strategy: Strategy) -> Option<Ticket> {
        self.trades.owned(symbol, strategy).map(Trade::position)
    }

    /// The latest snapshot, if the terminal is there and on our account.
    pub fn connection(&self) -> Option<&BrokerSnapshot> {
        self.book.connection()
    }

    /// Whether an order awaits its result or its deal, one in doubt included.
    pub fn has_orders_in_flight(&self) -> bool {
        !self.orders.intents.is_empty()
    }

    pub fn last_quote(&self, symbol: Symbol) -> Option<Tick> {
        self.instruments.get(symbol)?.quote
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            account: self.account().cloned(),
            equity: self.guard.equity,
            halts: self.halts().collect(),
            daily_halt_ends: self.guard.daily_halt_ends,
            liquidating: self.guard.liquidating,
            peak: self.guard.peak,
            last_transfer: self.guard.last_transfer,
            intents: (self.orders.intents.iter().map(|intent| intent.order))
                .chain(self.guard.inherited_entries.iter().copied())
                .collect(),
            halted_strategies: self
                .strategies()
                .filter(|one| one.halted)
                .map(|one| one.strategy)
                .collect(),
        }
    }

    /// False for a deal that history has shown before, which need not be recorded again.
    pub fn is_news(&self, deal: &Deal) -> bool {
        self.book.is_news(deal)
    }

    /// The first bid strictly between the present one and `toward` at which something happens: a
    /// stop, a target, a waiting entry, the kill level or the profit target. A bar's path pauses there.
    #[inline]
    pub fn next_level(&self, symbol: Symbol, toward: Price) -> Option<Price> {
        self.heeds(symbol).then(|| rules::levels::next(self, symbol, toward))?
    }

    /// The side against which a bar's path should go first, if anything is at stake.
    #[inline]
    pub fn side_at_stake(&self, symbol: Symbol) -> Option<Side> {
        self.heeds(symbol).then(|| rules::levels::side_at_stake(self, symbol))?
    }

    /// The side of what the account holds in the symbol.
    pub fn side_held(&self, symbol: Symbol) -> Option<Side> {
        self.holdings_on(symbol).find(|(one, _)| one.is_open()).map(|(open, _)| open.side)
    }

    /// The account whose loss rules [`Self::config`] has.
    pub fn opened_account(&self) -> Option<&Account> {
        self.book.account.as_ref()
    }

    /// The account that the risk state belongs to, which the broker may not have shown yet.
    pub(crate) fn account(&self) -> Option<&Account> {
        self.book.account.as_ref().or(self.guard.inherited_account.as_ref())
    }

    #[inline(always)]
    pub(crate) fn terms(&self, symbol: Symbol) -> Result<Terms<'_>, Refusal> {
        self.instruments.terms(symbol, &self.config)
    }

    pub(crate) fn trade(&self, ticket: Ticket) -> Option<&Trade> {
        self.trades.open.iter().find(|trade| trade.opened.position == ticket)
    }

    pub(crate) fn held_trades(&self) -> impl Iterator<Item = (&Trade, &Holding)> {
        let (holdings, mut alongside) = (&self.book.holdings, Alongside::default());
        self.trades.open.iter().filter_map(move |trade| {
            let index = alongside.find(holdings, |holding| holding.ticket == trade.position())?;
            Some((trade, &holdings[index]))
        })
    }

    #[inline(never)]
    fn rule_on(&self, record: &Record, out: &mut Decisions) {
        let Some(Ruling { cause, grounds, event }) = rules::decide(self, record) else { return };
        let mut emit = |Caused { cause, event }| match cause {
            Some(cause) => out.emit_for(cause, event),
            None => out.emit(event),
        };
        grounds.into_iter().for_each(|grounds| emit(*grounds));
        emit(Caused { cause, event });
    }

    /// Nothing is open or on its way, ours or not.
    pub fn is_flat(&self) -> bool {
        self.trades.is_empty() && self.book.open_holdings().next().is_none()
    }
}

impl Projection for Bridge {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        let held = self.book.open_holdings().map(|open| open.symbol);
        self.config.follow(record, held.chain(self.inactive.symbols()))
    }

    #[inline(always)]
    fn evolve(&mut self, record: &Record) {
        match &record.event {
            Event::Tick(tick) if tick.is_usable_at(record.at) => self.take_tick(tick, record.at),
            Event::PathQuote(quote) => self.take_path_quote(quote, record.at),
            Event::Bar(bar) => self.take_bar(bar, record.at),
            Event::BarClosed(closed) => self.close_bar(closed, record.at),
            Event::Tick(_) | Event::BarsDelivered(_) | Event::PeriodEnded(_) => {}
            _ => self.evolve_account(record),
        }
    }

    #[inline(always)]
    fn decide(&self, record: &Record, out: &mut Decisions) {
        if rules::may_answer(self, record) {
            self.rule_on(record, out);
        }
    }

    #[inline]
    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        self.deadline.filter(|&deadline| deadline > after)
    }

    fn cause_of(&self, input: &Event) -> Option<Cause> {
        let of_intent = |intent| self.orders.get(intent).map(|intent| intent.cause);
        match input {
            Event::OrderResult(result) => of_intent(result.intent),
            Event::IntentVoided(voided) => of_intent(voided.intent),
            Event::Deal(deal) => {
                let fill = deal.fill()?;
                of_intent(fill.magic).or_else(|| Some(self.trade(fill.position)?.opening))
            }
            _ => None,
        }
    }
}
