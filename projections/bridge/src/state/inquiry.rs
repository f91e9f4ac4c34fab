//! When to ask the broker for deals and a snapshot.

use rickbrain_events::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::state::backoff;

/// History is asked for with this overlap, since a deal can appear after a later one.
const OVERLAP: Span = Span::days(1);
/// An unanswered query is repeated after eight seconds at the soonest.
const FIRST_REPEAT: u32 = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Inquiry {
    pub(crate) due: Option<Timestamp>,
    /// The last time that the book was reconciled.
    agreed_at: Option<Timestamp>,
    awaiting_answer: bool,
    tries: u32,
}

impl Inquiry {
    pub(crate) fn deals_since(&self) -> Timestamp {
        self.agreed_at.map_or(Timestamp::EPOCH, |time| time - OVERLAP)
    }

    pub(crate) fn restart(&mut self, due: Timestamp) {
        *self = Self { due: Some(due), agreed_at: self.agreed_at, ..Self::default() };
    }

    pub(crate) fn ask_for_all_history(&mut self, now: Timestamp) {
        *self = Self { due: Some(now), ..Self::default() };
    }

    /// Something has changed. An answer that is on its way will show it, or will disagree.
    pub(crate) fn prompt(&mut self, now: Timestamp) {
        if !self.awaiting_answer {
            self.restart(now);
        }
    }

    pub(crate) fn asked(&mut self, now: Timestamp) {
        self.due = Some(now + backoff(self.tries.saturating_add(FIRST_REPEAT)));
        self.awaiting_answer = true;
        self.tries = self.tries.saturating_add(1);
    }

    pub(crate) fn answered_in_part(&mut self, now: Timestamp) {
        let soon = now + backoff(self.tries);
        self.due = Some(self.due.map_or(soon, |due| due.min(soon)));
        self.awaiting_answer = false;
    }

    /// The answer is whole, but must be had again by then.
    pub(crate) fn ask_by(&mut self, time: Timestamp) {
        self.due = Some(self.due.map_or(time, |due| due.min(time)));
    }

    pub(crate) fn set_back(&mut self, now: Timestamp) {
        self.agreed_at = self.agreed_at.min(Some(now));
        self.restart(now);
    }

    pub(crate) fn answered_in_full(&mut self, now: Timestamp, again_in: Option<Span>) {
        let due = again_in.map(|span| now + span);
        *self = Self { due, agreed_at: Some(now), ..Self::default() };
    }
}
