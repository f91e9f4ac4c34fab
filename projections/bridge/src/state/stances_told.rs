//! How much the programs have been told of their stances in one instant.
//!
//! Each report lists every position. One for each of 500 instructions at a close would be a quarter
//! of a million rows, and more than a commit holds. So past a bound, one report follows them all.

use rickbrain_events::{Span, StancesReported, Timestamp};
use serde::{Deserialize, Serialize};

const ROWS_AN_INSTANT: usize = 2_000;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct StancesTold {
    at: Timestamp,
    rows: usize,
}

impl StancesTold {
    pub(crate) fn note(&mut self, report: &StancesReported, now: Timestamp) {
        let earlier = if self.at == now { self.rows } else { 0 };
        *self = Self { at: now, rows: earlier + report.positions.len() + report.waiting.len() };
    }

    pub(crate) fn held_until(self) -> Option<Timestamp> {
        (self.rows >= ROWS_AN_INSTANT).then(|| self.at + Span::from_millis(1))
    }

    pub(crate) fn is_held(self, now: Timestamp) -> bool {
        self.at == now && self.held_until().is_some()
    }
}
