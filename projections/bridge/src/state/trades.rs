//! Our own positions, from the approved entry to the close, and where each ought to be.

use rickbrain_config::{Config, Exits};
use rickbrain_events::{
    Cause, ExitPlanned, ExitReason, IntentId, Lots, Money, PositionOpened, Price, Record, Refusal,
    RiskApproved, Side, Strategy, Symbol, Tick, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::state::calendar::Cutoffs;
use crate::state::waiting::Waiting;
use crate::state::wish::Wish;

/// An approved wish that has no position yet. Its risk is reserved for as long as it exists.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) wish: Wish,
    pub(crate) approved: RiskApproved,
    pub(crate) approved_at: Timestamp,
    /// The entry's latest record.
    pub(crate) cause: Cause,
    pub(crate) stage: EntryStage,
    pub(crate) retries: u32,
    /// Its strategy let it go before the fill.
    pub(crate) released: bool,
    /// What drops a waiting entry came while its order was out. That may fill, but is not tried again.
    pub(crate) withdrawn: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum EntryStage {
    Approved,
    Sent(IntentId),
    /// Surely not executed. It goes through every check again at this time.
    Repricing(Timestamp),
    Failed(Refusal),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Trade {
    pub(crate) opened: PositionOpened,
    pub(crate) opening: Cause,
    pub(crate) confidence: Option<f64>,
    /// None if it was adopted.
    pub(crate) approved: Option<RiskApproved>,
    /// A signal's exits. An instruction has its own, and gets none.
    pub(crate) policy: Option<Exits>,
    pub(crate) keep: Option<Lots>,
    pub(crate) stop: Price,
    pub(crate) target: Option<Price>,
    pub(crate) stop_reason: ExitReason,
    pub(crate) close_reason: Option<ExitReason>,
    /// The latest plan, which orders answer.
    pub(crate) plan: Cause,
    /// When its strategy last decided to close some of it, unless a rule has spoken since.
    pub(crate) told_at: Option<Timestamp>,
    pub(crate) past_first_target: bool,
    /// The strategy has said 0, or closed it before the fill.
    pub(crate) released: bool,
    pub(crate) tight: bool,
    /// The operator will not wait for a ban on closing to end.
    pub(crate) is_insisted: bool,
    pub(crate) cutoffs: Cutoffs,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trades {
    pub(crate) waiting: Vec<Waiting>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) open: Vec<Trade>,
}

impl Entry {
    pub(crate) fn is_of(&self, symbol: Symbol, strategy: Strategy) -> bool {
        (self.approved.symbol, self.approved.strategy) == (symbol, strategy)
    }

    pub(crate) fn is_between_tries(&self) -> bool {
        matches!(self.stage, EntryStage::Repricing(_))
    }

    fn is_answered_by(&self, record: &Record) -> bool {
        Some(self.cause.record) == record.cause
    }
}

impl Trade {
    pub(crate) fn position(&self) -> Ticket {
        self.opened.position
    }

    pub(crate) fn side(&self) -> Side {
        self.opened.side
    }

    pub(crate) fn obeys(&self, symbol: Symbol, strategy: Strategy) -> bool {
        self.opened.symbol == symbol && self.opened.obeys(strategy)
    }

    /// The loss at the initial stop, of what was filled: the unit of its result.
    pub(crate) fn risk(&self) -> Option<Money> {
        self.approved.map(|approved| approved.risk.pro_rata(self.opened.volume, approved.volume))
    }
}

impl Trades {
    pub(crate) fn entry(&self, symbol: Symbol, strategy: Strategy) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.is_of(symbol, strategy))
    }

    pub(crate) fn waiting(&self, symbol: Symbol, strategy: Strategy) -> Option<&Waiting> {
        let mut waiting = self.waiting.iter();
        waiting.find(|one| (one.instruction.symbol, one.instruction.strategy) == (symbol, strategy))
    }

    /// Its own comes before one that was adopted.
    pub(crate) fn owned(&self, symbol: Symbol, strategy: Strategy) -> Option<&Trade> {
        let obeying = self.open.iter().filter(|trade| trade.obeys(symbol, strategy));
        obeying.min_by_key(|trade| trade.opened.adopted)
    }

    /// Nothing is at the broker, or on its way there.
    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.open.is_empty()
    }

    /// Takes out the entry or the waiting entry that a record answers, with how often it was tried.
    pub(crate) fn take_answered(&mut self, record: &Record) -> Option<(Wish, u32)> {
        let mut entries = self.entries.extract_if(.., |entry| entry.is_answered_by(record));
        let of_entry = entries.next().map(|entry| (entry.wish, entry.retries + 1));
        of_entry.or_else(|| {
            let is_answered = |one: &mut Waiting| Some(one.cause.record) == record.cause;
            let waiting = self.waiting.extract_if(.., is_answered).next()?;
            Some((Wish::Instruction(waiting.instruction), waiting.tries))
        })
    }

    /// `latest` is the wish that came last, which a record answers unless it names an earlier one.
    pub(crate) fn approve(
        &mut self,
        approved: &RiskApproved,
        latest: Option<&Wish>,
        record: &Record,
    ) {
        let taken = self.take_answered(record).or_else(|| Some((latest?.clone(), 0)));
        self.entries.extend(taken.map(|(wish, retries)| Entry {
            // Format 1 did not name it.
            approved: RiskApproved { strategy: wish.sender().strategy, ..*approved },
            wish,
            approved_at: record.at,
            cause: record.as_cause(),
            stage: EntryStage::Approved,
            retries,
            released: false,
            withdrawn: false,
        }));
    }

    pub(crate) fn wait(
        &mut self,
        latest: Option<&Wish>,
        record: &Record,
        quote: Option<Tick>,
        config: &Config,
    ) {
        let taken = self.take_answered(record).or_else(|| Some((latest?.clone(), 0)));
        if let Some((Wish::Instruction(instruction), tries)) = taken {
            let waiting = Waiting::new(instruction, record.as_cause(), quote, config);
            self.waiting.extend(waiting.map(|waiting| Waiting { tries, ..waiting }));
        }
    }

    /// An entry that has been requoted, and is not at the broker, waits too.
    pub(crate) fn drop_waiting(&mut self, symbol: Symbol, strategy: Strategy) {
        self.waiting
            .retain(|one| (one.instruction.symbol, one.instruction.strategy) != (symbol, strategy));
        self.entries.retain(|entry| !(entry.is_of(symbol, strategy) && entry.is_between_tries()));
    }

    /// Moves on the entry that is at `from`, if there is one.
    pub(crate) fn advance(
        &mut self,
        from: &EntryStage,
        cause: Cause,
        to: impl Fn(&Entry) -> EntryStage,
    ) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| entry.stage == *from) {
            (entry.stage, entry.cause) = (to(entry), cause);
        }
    }

    /// Returns the entry that the position came of.
    pub(crate) fn open(
        &mut self,
        opened: &PositionOpened,
        opening: Cause,
        config: &Config,
    ) -> Option<Entry> {
        let came_of =
            |entry: &Entry| !opened.adopted && entry.is_of(opened.symbol, opened.strategy);
        let entry = self.entries.iter().position(came_of).map(|index| self.entries.remove(index));
        let signal = entry.as_ref().and_then(|entry| entry.wish.signal());
        let may_be_the_scientists = opened.adopted
            && (opened.side, opened.target) == (Side::Long, None)
            && config.scientist_trades(opened.symbol);
        self.open.push(Trade {
            opened: *opened,
            opening,
            confidence: signal.map(|signal| signal.confidence),
            approved: entry.as_ref().map(|entry| entry.approved),
            policy: (signal.is_some() || may_be_the_scientists)
                .then(|| config.exits(opened.strategy, opened.symbol)),
            keep: None,
            stop: opened.initial_stop,
            target: opened.target,
            stop_reason: ExitReason::InitialStop,
            close_reason: None,
            plan: opening,
            told_at: None,
            // Whether it has had its partial close is unknown, so it gets no second one.
            past_first_target: opened.adopted,
            released: entry.as_ref().is_some_and(|entry| entry.released),
            tight: false,
            is_insisted: false,
            cutoffs: Cutoffs::default(),
        });
        entry
    }

    pub(crate) fn renew_policies(&mut self, config: &Config) {
        for Trade { policy, opened, .. } in &mut self.open {
            *policy = policy.map(|_| config.exits(opened.strategy, opened.symbol));
        }
    }

    pub(crate) fn get_mut(&mut self, position: Ticket) -> Option<&mut Trade> {
        self.open.iter_mut().find(|trade| trade.position() == position)
    }

    /// `told_at` is the time of the instruction that the plan answers.
    pub(crate) fn plan(&mut self, plan: &ExitPlanned, cause: Cause, told_at: Option<Timestamp>) {
        let Some(trade) = self.get_mut(plan.position) else { return };
        if plan.keep != trade.keep {
            trade.told_at = told_at.filter(|_| plan.reason == ExitReason::Strategy);
        }
        (trade.plan, trade.keep, trade.target) = (cause, plan.keep, plan.target);
        if trade.side().is_beyond(plan.stop, trade.stop) {
            (trade.stop, trade.stop_reason) = (plan.stop, plan.reason);
        }
        match plan.reason {
            reason if plan.keep == Some(Lots::ZERO) => {
                trade.close_reason.get_or_insert(reason);
            }
            ExitReason::BreakEven | ExitReason::PartialClose => trade.past_first_target = true,
            ExitReason::TightStop => trade.tight = true,
            _ => {}
        }
    }

    /// Whether a strategy's state 0 would change anything on the symbol.
    pub(crate) fn awaits_release(&self, symbol: Symbol, strategy: Strategy) -> bool {
        let is_its_entry = |entry: &Entry| entry.wish.signal().is_some() && !entry.released;
        let mut held = self.open.iter().filter(|trade| trade.obeys(symbol, strategy));
        self.entry(symbol, strategy).is_some_and(is_its_entry)
            || held.any(|trade| trade.policy.is_some() && !trade.released)
    }

    /// A strategy's state 0, for whatever its signals own on the symbol.
    pub(crate) fn release(&mut self, symbol: Symbol, strategy: Strategy) {
        for entry in &mut self.entries {
            entry.released |= entry.is_of(symbol, strategy) && entry.wish.signal().is_some();
        }
        for trade in &mut self.open {
            trade.released |= trade.obeys(symbol, strategy) && trade.policy.is_some();
        }
    }

    /// A `close` that comes while the order is at the broker.
    pub(crate) fn release_entry(&mut self, symbol: Symbol, strategy: Strategy) {
        for entry in &mut self.entries {
            entry.released |= entry.is_of(symbol, strategy);
        }
    }

    pub(crate) fn withdraw_instructed(&mut self, is_concerned: impl Fn(&Entry) -> bool) {
        for entry in &mut self.entries {
            entry.withdrawn |= entry.wish.signal().is_none() && is_concerned(entry);
        }
    }

    #[inline]
    pub(crate) fn withdraw_stopped(&mut self, quote: &Tick) {
        self.withdraw_instructed(
            |&Entry { approved: RiskApproved { symbol, side, stop, .. }, .. }| {
                symbol == quote.symbol && !side.is_beyond(side.exit_price(quote), stop)
            },
        );
    }

    /// Records that this log lacks may have sent or cancelled any of it.
    pub(crate) fn doubt_what_waits(&mut self) {
        self.waiting.iter_mut().for_each(|waiting| waiting.is_in_doubt = true);
        self.withdraw_instructed(|_| true);
    }

    /// A `cancel` or a new entry that comes while the order is at the broker.
    pub(crate) fn withdraw_entry(&mut self, symbol: Symbol, strategy: Strategy) {
        for entry in &mut self.entries {
            entry.withdrawn |= entry.is_of(symbol, strategy);
        }
    }
}
