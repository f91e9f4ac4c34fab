//! Approvals to lift an overall halt. They reach the muscle through its own log, never by a route,
//! so no token can stand in for one.

use rickbrain_auth::approvals::Register;
use rickbrain_events::{Event, HaltKind, Span, Timestamp};
use rickbrain_muscle::MuscleHost;
use tracing::warn;

const PERIOD: Span = Span::seconds(2);
const PERIOD_AFTER_FAILURE: Span = Span::minutes(1);

#[derive(Default)]
pub(crate) struct Lifts {
    register: Register,
    due: Timestamp,
}

impl Lifts {
    /// An approval names its halt, so it can be offered any number of times and lifts only once.
    pub(crate) fn poll(&mut self, host: &MuscleHost, wall: Timestamp) -> Option<Event> {
        let (bridge, is_started) = (host.bridge(), host.node().is_started());
        if !is_started || wall < self.due || bridge.halts().all(|kind| kind != HaltKind::Overall) {
            return None;
        }
        self.due = wall + PERIOD;
        if let Err(problem) = self.register.catch_up(&host.node().setup().log) {
            warn!(event = "approvals_unreadable", "Approvals cannot be read: {problem}");
            self.due = wall + PERIOD_AFTER_FAILURE;
        }
        self.register.lifts().rfind(|lift| bridge.accepts(lift)).map(Event::LiftApproved)
    }
}
