//! When in doubt, open nothing and tell somebody.

use rickbrain_events::{Alert, Doubt, Event, Timestamp};

use super::{Ruling, self_check};
use crate::Bridge;

pub(crate) fn all(bridge: &Bridge) -> impl Iterator<Item = Doubt> {
    lasting(bridge).chain(bridge.book.comparison.dispute.map(|dispute| dispute.doubt))
}

fn lasting(bridge: &Bridge) -> impl Iterator<Item = Doubt> {
    let recorded = bridge.config.rules.initial_balance;
    let configured = bridge.config.stated().rules.initial_balance;
    // A terminal on another account has an alert of its own, and the edit may well be for that one.
    let is_judged = bridge.book.connection().is_some() && !bridge.guard.edit_is_due;
    let doubts = [
        (is_judged && recorded != configured)
            .then_some(Doubt::InitialBalanceEdited { recorded, configured }),
        bridge.guard.edit_refused_at.map(|kill| Doubt::EditWouldLiquidate { kill }),
        (bridge.has_had_roster && bridge.config.roster().is_none())
            .then_some(Doubt::StrategiesMissing),
        bridge
            .failed_check
            .or_else(|| self_check::first_failure(bridge))
            .map(Doubt::SelfCheckFailed),
    ];
    doubts.into_iter().flatten()
}

/// Equity that differs once is asked for again before anybody is told.
pub(super) fn alert(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let confirmed = bridge.book.comparison.dispute.filter(|dispute| dispute.is_confirmed);
    let mut doubts = lasting(bridge).chain(confirmed.map(|dispute| dispute.doubt));
    // The record of a failed check is what makes it last.
    let is_unrecorded =
        |doubt: &Doubt| matches!(doubt, Doubt::SelfCheckFailed(_)) && bridge.failed_check.is_none();
    let doubt = doubts.find(|doubt| {
        is_unrecorded(doubt) || bridge.alerts.is_fresh(&Alert::InDoubt(*doubt), now)
    })?;
    Some(Event::Alert(Alert::InDoubt(doubt)).into())
}
