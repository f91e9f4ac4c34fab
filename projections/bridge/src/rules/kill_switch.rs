//! Closing everything before a firm's floor is reached, and saying so when it is reached anyway.

use rickbrain_events::{
    Breached, Event, FlatConfirmed, HaltKind, Halted, LossLimit, Refusal, SignalRefused, SizeLimit,
    Timestamp,
};

use super::{Ruling, sizing};
use crate::Bridge;

/// Yesterday's daily limit says nothing about today.
pub(super) fn limits(
    bridge: &Bridge,
    now: Timestamp,
) -> impl Iterator<Item = (HaltKind, LossLimit)> {
    let guard = &bridge.guard;
    let applies = move |kind| {
        if kind == HaltKind::Daily { guard.is_current(now) } else { guard.day.is_some() }
    };
    // Only what is current counts. Prices that come before the broker's word are history, and nothing
    // could be sent anyway.
    let watched = bridge.book.connection().is_some();
    guard.limits().into_iter().filter(move |&(kind, _)| watched && applies(kind))
}

pub(super) fn breach(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let (equity, known) = (bridge.guard.equity, &bridge.guard.breaches);
    let (kind, LossLimit { floor, .. }) =
        limits(bridge, now).find(|(kind, limit)| equity <= limit.floor && !known.contains(kind))?;
    Some(Event::Breached(Breached { kind, equity, floor }).into())
}

pub(super) fn fire(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let guard = &bridge.guard;
    // A halt that stands fires again if somebody opens a position below the kill level.
    let unguarded = || !guard.liquidating && !bridge.is_flat();
    let (kind, limit) = limits(bridge, now).find(|(kind, limit)| {
        guard.equity <= limit.kill && (!guard.halts.contains(kind) || unguarded())
    })?;
    let halted = Halted { kind, equity: guard.equity, level: Some(limit.kill), liquidate: true };
    Some(Event::Halted(halted).into())
}

/// With nothing open and no room for the smallest lot of any symbol, every later signal would fail as well.
pub(super) fn out_of_room(bridge: &Bridge, event: &Event) -> Option<Ruling> {
    let Event::SignalRefused(SignalRefused { reason, strategy, .. }) = event else { return None };
    let Refusal::BelowMinimumLot { limited_by: SizeLimit::OverallHeadroom, .. } = reason else {
        return None;
    };
    let (equity, level) = (bridge.guard.equity, Some(bridge.guard.overall.kill));
    let halted = Halted { kind: HaltKind::Overall, equity, level, liquidate: false };
    let room = bridge.guard.equity - bridge.guard.overall.kill;
    let mut quoted = bridge.instruments.iter().filter(|one| one.quote.is_some());
    let none_fits = quoted.all(|one| {
        sizing::least_risk(bridge, *strategy, one.symbol).is_some_and(|least| least >= room)
    });
    // Another strategy's stop may be nearer.
    let is_alone = bridge.config.roster().is_none_or(|roster| roster.iter().count() == 1);
    (bridge.is_flat() && none_fits && is_alone).then(|| Event::Halted(halted).into())
}

pub(super) fn confirm_flat(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let guard = &bridge.guard;
    let shown = bridge.book.connection().filter(|_| guard.liquidating && guard.shown_since_halt)?;
    let empty = shown.positions.is_empty() && shown.pending_orders.is_empty();
    (empty && bridge.book.is_reconciled() && bridge.is_flat())
        .then(|| Event::FlatConfirmed(FlatConfirmed {}).into())
}
