//! Entries that wait in the muscle: when each is dropped, and when its moment has come.

use rickbrain_events::{
    DropReason, EntryDropped, EntryPlan, Event, Instruction, Refusal, Side, Span, Timestamp,
    WaitsFor,
};

use super::{Caused, Ruling, checks, instructions};
use crate::Bridge;
use crate::state::waiting::{StopWatch, Waiting};
use crate::state::wish::{Sender, instruction_refused};

/// Spreads are wide for up to an hour after a rollover. Twice that is no longer the open.
const SPREAD_PATIENCE: Span = Span::hours(2);

#[inline]
pub(super) fn follow(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    bridge.trades.waiting.iter().find_map(|waiting| follow_one(bridge, waiting, now))
}

/// Whether [`follow`] may have something to say of it, told without sizing it.
#[inline(never)]
pub(super) fn may_be_due(bridge: &Bridge, waiting: &Waiting, now: Timestamp) -> bool {
    reason_to_drop(bridge, waiting, now).is_some() || ripeness(bridge, waiting, now).is_some()
}

fn follow_one(bridge: &Bridge, waiting: &Waiting, now: Timestamp) -> Option<Ruling> {
    let Instruction { strategy, symbol, .. } = waiting.instruction;
    let event = match reason_to_drop(bridge, waiting, now) {
        Some(reason) => Event::EntryDropped(EntryDropped { strategy, symbol, reason }),
        None => attempt(bridge, waiting, now)?,
    };
    Some(Ruling::answering(waiting.cause, event))
}

/// The end of what the sender has waiting on the symbol, if it has anything.
pub(super) fn drop_of(bridge: &Bridge, told: &Instruction, reason: DropReason) -> Option<Caused> {
    let Instruction { strategy, symbol, .. } = *told;
    let requoted = bridge.trades.entry(symbol, strategy).filter(|entry| entry.is_between_tries());
    let waiting = bridge.trades.waiting(symbol, strategy).map(|waiting| waiting.cause);
    let cause = waiting.or(requoted.map(|entry| entry.cause))?;
    let event = Event::EntryDropped(EntryDropped { strategy, symbol, reason });
    Some(Caused { cause: Some(cause), event })
}

fn reason_to_drop(bridge: &Bridge, waiting: &Waiting, now: Timestamp) -> Option<DropReason> {
    let sender = Sender::from(&waiting.instruction);
    if waiting.plan.expires.is_some_and(|at| at <= now) {
        Some(DropReason::Expired)
    } else if checks::halts(bridge, sender).is_err() {
        Some(DropReason::Halted)
    } else if checks::listing(bridge, sender).is_err() {
        Some(DropReason::NotListed)
    } else if bridge.is_suspended(sender.strategy) {
        Some(DropReason::Suspended)
    } else {
        (waiting.stop == StopWatch::Passed).then_some(DropReason::StopPassed)
    }
}

fn attempt(bridge: &Bridge, waiting: &Waiting, now: Timestamp) -> Option<Event> {
    let Waiting { instruction: told, side, plan, .. } = waiting;
    if let Err(reason) = ripeness(bridge, waiting, now)? {
        return Some(instruction_refused(told, reason));
    }
    let allowed = checks::sender(bridge, Sender::of_admitted(told));
    match allowed.and_then(|()| instructions::approval(bridge, told, *side, plan, now)) {
        Ok(approved) => Some(Event::RiskApproved(approved)),
        Err(Refusal::NotReconciled) => None,
        Err(reason) => Some(instruction_refused(told, reason)),
    }
}

/// None while it is to go on waiting.
fn ripeness(bridge: &Bridge, waiting: &Waiting, now: Timestamp) -> Option<Result<(), Refusal>> {
    let Waiting { instruction: told, side, plan, .. } = waiting;
    if waiting.is_in_doubt {
        return Some(Err(Refusal::NotReconciled));
    }
    let limit = Span::minutes(bridge.config.rules.max_signal_age_min);
    if let Some(age) = waiting.tradable_at.map(|at| now - at).filter(|&age| age > limit)
        && plan.level.is_none()
    {
        return Some(Err(Refusal::StaleSignal { age, limit }));
    }
    if waits_for(bridge, told, *side, plan, now).is_some() {
        return None;
    }
    let (quote, spec) = bridge.last_quote(told.symbol).zip(bridge.config.spec(told.symbol))?;
    if let Err(reason) = spec.check_spread(&quote) {
        let is_overdue = waiting.opened_at.is_some_and(|at| now - at > SPREAD_PATIENCE);
        return (is_overdue && plan.level.is_none()).then_some(Err(reason));
    }
    // After a restart it is only a matter of moments until the brain and the broker have been heard.
    checks::permission(bridge, told.into()).ok().map(Ok)
}

/// The cheapest question comes first, since this is asked at every quote.
pub(super) fn waits_for(
    bridge: &Bridge,
    told: &Instruction,
    side: Side,
    plan: &EntryPlan,
    now: Timestamp,
) -> Option<WaitsFor> {
    let Instruction { strategy, symbol, time, .. } = *told;
    let instrument = bridge.instruments.get(symbol);
    let Some((instrument, quote)) = instrument.and_then(|one| Some((one, one.quote?))) else {
        return Some(WaitsFor::Market);
    };
    if plan.level.is_some_and(|level| !level.is_reached(side, &quote)) {
        return Some(WaitsFor::Price);
    }
    let is_open =
        |at| bridge.config.schedule(symbol).is_some_and(|on| on.closed_until(at).is_none());
    let is_quoted = !instrument.awaits_open(time)
        && bridge.is_current(&quote, instrument.quoted_at, now)
        && is_open(now)
        && is_open(quote.time);
    // In an old copy of the log an entry may wait that has since been filled or cancelled.
    if !is_quoted || bridge.may_be_old_copy {
        return Some(WaitsFor::Market);
    }
    let mut closing = bridge.trades.open.iter().filter(|trade| trade.close_reason.is_some());
    let is_closing = closing.any(|trade| {
        trade.obeys(symbol, strategy) || (trade.opened.symbol == symbol && trade.side() != side)
    });
    let is_let_go = bridge.trades.entry(symbol, strategy).is_some_and(|entry| entry.released);
    (is_closing || is_let_go).then_some(WaitsFor::Close)
}
