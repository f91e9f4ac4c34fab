//! Our own positions, from the approved entry to the close, and where each ought to be.

use rickbrain_events::{
    Cause, ExitPlanned, ExitReason, IntentId, Lots, Money, PositionOpened, Price, Refusal,
    RiskApproved, Signal, Strategy, Symbol, Ticket, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::state::calendar::Cutoffs;

/// An approved signal that has no position yet. Its risk is reserved for as long as it exists.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) signal: Signal,
    pub(crate) approved: RiskApproved,
    /// The entry's latest record.
    pub(crate) cause: Cause,
    pub(crate) stage: EntryStage,
    pub(crate) retries: u32,
    /// State 0 came before the fill.
    pub(crate) released: bool,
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
    pub(crate) keep: Option<Lots>,
    pub(crate) stop: Price,
    pub(crate) stop_reason: ExitReason,
    pub(crate) close_reason: Option<ExitReason>,
    /// The latest plan, which orders answer.
    pub(crate) plan: Cause,
    pub(crate) past_first_target: bool,
    /// The strategy has said 0.
    pub(crate) released: bool,
    pub(crate) tight: bool,
    pub(crate) cutoffs: Cutoffs,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Trades {
    pub(crate) entries: Vec<Entry>,
    pub(crate) open: Vec<Trade>,
}

impl Trade {
    pub(crate) fn position(&self) -> Ticket {
        self.opened.position
    }

    /// The loss at the initial stop, of what was filled: the unit of its result.
    pub(crate) fn risk(&self) -> Option<Money> {
        self.approved.map(|approved| approved.risk.pro_rata(self.opened.volume, approved.volume))
    }
}

impl Trades {
    pub(crate) fn entry(&self, symbol: Symbol) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.signal.symbol == symbol)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty() && self.open.is_empty()
    }

    pub(crate) fn approve(
        &mut self,
        approved: &RiskApproved,
        signal: Option<&Signal>,
        cause: Cause,
    ) {
        let stage = EntryStage::Approved;
        match self.entries.iter_mut().find(|entry| entry.signal.symbol == approved.symbol) {
            Some(entry) => {
                (entry.approved, entry.cause, entry.stage) = (*approved, cause, stage);
                entry.retries += 1;
            }
            None => self.entries.extend(signal.cloned().map(|signal| Entry {
                signal,
                approved: *approved,
                cause,
                stage,
                retries: 0,
                released: false,
            })),
        }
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
    pub(crate) fn open(&mut self, opened: &PositionOpened, opening: Cause) -> Option<Entry> {
        let came_of = |entry: &Entry| !opened.adopted && entry.signal.symbol == opened.symbol;
        let entry = self.entries.iter().position(came_of).map(|index| self.entries.remove(index));
        self.open.push(Trade {
            opened: *opened,
            opening,
            confidence: entry.as_ref().map(|entry| entry.signal.confidence),
            approved: entry.as_ref().map(|entry| entry.approved),
            keep: None,
            stop: opened.initial_stop,
            stop_reason: ExitReason::InitialStop,
            close_reason: None,
            plan: opening,
            // Whether it has had its partial close is unknown, so it gets no second one.
            past_first_target: opened.adopted,
            released: entry.as_ref().is_some_and(|entry| entry.released),
            tight: false,
            cutoffs: Cutoffs::default(),
        });
        entry
    }

    pub(crate) fn plan(&mut self, plan: &ExitPlanned, cause: Cause) {
        let Some(trade) = self.open.iter_mut().find(|trade| trade.opened.position == plan.position)
        else {
            return;
        };
        (trade.plan, trade.keep) = (cause, plan.keep);
        if plan.stop > trade.stop {
            (trade.stop, trade.stop_reason) = (plan.stop, plan.reason);
        }
        match plan.reason {
            reason if plan.keep == Some(Lots::ZERO) => trade.close_reason = Some(reason),
            ExitReason::BreakEven => trade.past_first_target = true,
            ExitReason::TightStop => trade.tight = true,
            _ => {}
        }
    }

    /// Whether a strategy's state 0 would change anything on the symbol.
    pub(crate) fn awaits_release(&self, symbol: Symbol, strategy: Strategy) -> bool {
        let is_its_entry = |entry: &Entry| entry.signal.strategy == strategy && !entry.released;
        let mut held = self.open.iter().filter(|trade| trade.opened.symbol == symbol);
        self.entry(symbol).is_some_and(is_its_entry)
            || held.any(|trade| trade.opened.obeys(strategy) && !trade.released)
    }

    /// A strategy's state 0, for whatever it owns on the symbol.
    pub(crate) fn release(&mut self, symbol: Symbol, strategy: Strategy) {
        for entry in &mut self.entries {
            entry.released |= (entry.signal.symbol, entry.signal.strategy) == (symbol, strategy);
        }
        for trade in &mut self.open {
            trade.released |= trade.opened.symbol == symbol && trade.opened.obeys(strategy);
        }
    }
}
