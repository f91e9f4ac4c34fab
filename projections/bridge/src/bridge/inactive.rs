//! The real account and the simulated one take turns, and neither touches the other's state. So a
//! spell of shadow trading lifts no halt and forgets no position.

use std::mem::swap;

use rickbrain_events::{ExecutionMode, Symbol};
use serde::{Deserialize, Serialize};

use crate::Bridge;
use crate::state::book::Book;
use crate::state::guard::Guard;
use crate::state::inquiry::Inquiry;
use crate::state::ledger::Ledger;
use crate::state::orders::Orders;
use crate::state::track_record::TrackRecord;
use crate::state::trades::Trades;

/// The real account while the muscle trades the simulated one, or the reverse, as it was left.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct InactiveAccount {
    is_simulated: bool,
    orders: Orders,
    trades: Trades,
    inquiry: Inquiry,
    book: Book,
    ledger: Ledger,
    guard: Guard,
    track_record: TrackRecord,
}

impl InactiveAccount {
    pub(super) fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.book.open_holdings().map(|open| open.symbol)
    }
}

impl Bridge {
    /// Whether the account in use is the real one, and has positions or orders of ours.
    pub fn has_real_trades(&self) -> bool {
        self.inactive.is_simulated && !self.trades.is_empty()
    }

    /// Whether the real account had positions or orders of ours when it was last seen, and now
    /// nothing manages them.
    pub fn has_left_real_trades(&self) -> bool {
        !self.inactive.is_simulated && !self.inactive.trades.is_empty()
    }

    pub(super) fn take_up(&mut self, mode: ExecutionMode) {
        if mode.is_active() == self.inactive.is_simulated {
            return;
        }
        self.lose_broker();
        let inactive = &mut self.inactive;
        inactive.is_simulated = mode.is_active();
        swap(&mut self.orders, &mut inactive.orders);
        swap(&mut self.trades, &mut inactive.trades);
        swap(&mut self.inquiry, &mut inactive.inquiry);
        swap(&mut self.book, &mut inactive.book);
        swap(&mut self.ledger, &mut inactive.ledger);
        swap(&mut self.guard, &mut inactive.guard);
        swap(&mut self.track_record, &mut inactive.track_record);
        self.take_config();

        self.former_terms.clear();
        (self.reported, self.stances) = (None, None);
        // The market has gone on without them.
        self.trades.waiting.clear();
    }
}
