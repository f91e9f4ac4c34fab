//! An approved entry's order, and what follows if that surely did not execute.

use rickbrain_events::{
    Action, DropReason, EntryDropped, Event, Instruction, Opening, Refusal, RiskApproved, Timestamp,
};

use super::{Caused, Ruling, checks, instructions, pursuit, signals};
use crate::Bridge;
use crate::state::trades::{Entry, EntryStage};
use crate::state::wish::Wish;

/// The only place that makes an entry order.
pub(super) fn order(bridge: &Bridge, approved: &RiskApproved, now: Timestamp) -> Event {
    let RiskApproved { symbol, side, volume, price, stop, target, limit, .. } = *approved;
    let action = Action::open(side, Opening { volume, price, stop, target, limit });
    pursuit::request(bridge, symbol, action, None, now)
}

/// Such an entry is given up, or checked afresh. One in doubt is neither.
pub(super) fn follow(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    bridge.trades.entries.iter().find_map(|entry| {
        let refuse = |reason| entry.wish.refused(reason).into();
        let is_taken = |signal| signals::is_taken(bridge, signal, Some(entry));
        let Ruling { grounds, event, .. } = match &entry.stage {
            EntryStage::Failed(reason) => refuse(reason.clone()),
            EntryStage::Repricing(_)
                if entry.released
                    || entry.withdrawn
                    || entry.wish.signal().is_some_and(is_taken) =>
            {
                refuse(Refusal::NeverExecuted)
            }
            EntryStage::Repricing(at) if *at <= now => try_again(bridge, entry, now),
            EntryStage::Approved | EntryStage::Sent(_) | EntryStage::Repricing(_) => return None,
        };
        let cause = Some(entry.cause);
        let grounds = grounds.map(|grounds| Box::new(Caused { cause, ..*grounds }));
        Some(Ruling { cause, grounds, event })
    })
}

fn try_again(bridge: &Bridge, entry: &Entry, now: Timestamp) -> Ruling {
    let sender = entry.wish.sender();
    match (
        checks::sender(bridge, sender).and_then(|()| checks::permission(bridge, sender)),
        &entry.wish,
    ) {
        (Err(reason), wish) => wish.refused(reason).into(),
        (Ok(()), Wish::Signal(signal)) => signals::approval(bridge, signal, now),
        (Ok(()), Wish::Instruction(told)) => expiry(told, now)
            .or_else(|| staleness(bridge, entry, told, now))
            .unwrap_or_else(|| instructions::enter_or_wait(bridge, told, now))
            .into(),
    }
}

/// After downtime, the refusal of its order may come long after the price that it was meant for.
fn staleness(bridge: &Bridge, entry: &Entry, told: &Instruction, now: Timestamp) -> Option<Event> {
    told.directive.entry().filter(|(_, plan)| plan.level.is_none())?;
    let reason = checks::age_in_open_market(bridge, told.symbol, entry.approved_at, now).err()?;
    Some(entry.wish.refused(reason))
}

fn expiry(told: &Instruction, now: Timestamp) -> Option<Event> {
    let Instruction { strategy, symbol, directive, .. } = *told;
    directive.entry()?.1.expires.filter(|&at| at <= now)?;
    Some(Event::EntryDropped(EntryDropped { strategy, symbol, reason: DropReason::Expired }))
}
