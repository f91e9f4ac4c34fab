//! From a signal to an entry order, or to the reason why there is none.

use rickbrain_events::{
    Action, Event, Refusal, RiskApproved, Signal, SignalIgnored, SignalRefused, State, Timestamp,
};

use super::{Ruling, allocator, checks, exits, pursuit, sizing};
use crate::Bridge;
use crate::state::trades::{EntryStage, Trade};

/// Every signal gets exactly one answer.
pub(super) fn answer(bridge: &Bridge, signal: &Signal, now: Timestamp) -> Ruling {
    let Signal { symbol, state, strategy, .. } = *signal;
    let in_flight = bridge.trades.entry(symbol).is_some();
    let position_open = in_flight || bridge.book.open_holdings().any(|open| open.symbol == symbol);
    let ignored = Event::SignalIgnored(SignalIgnored { symbol, state, strategy, position_open });

    // An exit is taken under any config, and whatever else holds its sender back.
    if state == State::Flat {
        let is_own = |trade: &&Trade| trade.opened.symbol == symbol && trade.opened.obeys(strategy);
        if let Some(trade) = bridge.trades.open.iter().find(is_own) {
            return exits::tighten(bridge, trade).unwrap_or(ignored).into();
        }
        if bridge.trades.entry(symbol).is_some_and(|entry| entry.signal.strategy == strategy) {
            return ignored.into();
        }
    }
    let admitted = checks::sender(bridge, signal).and_then(|()| checks::rate(bridge, signal));
    match admitted.and_then(|()| checks::permission(bridge, signal)) {
        Err(reason) => refusal(signal, reason).into(),
        Ok(()) if state == State::Flat || position_open => ignored.into(),
        Ok(()) => approval(bridge, signal, now),
    }
}

fn approval(bridge: &Bridge, signal: &Signal, now: Timestamp) -> Ruling {
    let terms = match checks::entry(bridge, signal, now) {
        Ok(terms) => terms,
        Err(reason) => return refusal(signal, reason).into(),
    };
    // The plain rule speaks first, so that no model hides a refusal that calls for a halt.
    let plain = sizing::approve(bridge, signal, &terms, None, now);
    let open_to_choice = plain.as_ref().is_ok_and(allocator::may_lower);
    let grounds =
        open_to_choice.then(|| allocator::allocate(bridge, signal, &terms, now)).flatten();
    let sized = grounds.map_or(plain, |chosen| {
        sizing::approve(bridge, signal, &terms, Some(chosen.multiplier), now)
    });
    let event = sized.map_or_else(|reason| refusal(signal, reason), Event::RiskApproved);
    Ruling { cause: None, grounds: grounds.map(Box::new), event }
}

fn refusal(signal: &Signal, reason: Refusal) -> Event {
    let Signal { symbol, state, strategy, .. } = *signal;
    Event::SignalRefused(SignalRefused { symbol, state, strategy, reason })
}

/// The only place that makes an entry order.
pub(super) fn buy(bridge: &Bridge, approved: &RiskApproved, now: Timestamp) -> Event {
    let RiskApproved { symbol, volume, ask: price, stop, .. } = *approved;
    pursuit::request(bridge, symbol, Action::Buy { volume, price, stop }, None, now)
}

/// An entry that surely did not execute is given up, or checked afresh. One in doubt is neither.
pub(super) fn follow_entry(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    bridge.trades.entries.iter().find_map(|entry| {
        let signal = &entry.signal;
        let taken = bridge.book.open_holdings().any(|open| open.symbol == signal.symbol);
        let refuse = |reason| refusal(signal, reason).into();
        let ruling = match &entry.stage {
            EntryStage::Failed(reason) => refuse(reason.clone()),
            EntryStage::Repricing(_) if entry.released || taken => refuse(Refusal::NeverExecuted),
            EntryStage::Repricing(at) if *at <= now => checks::sender(bridge, signal)
                .and_then(|()| checks::permission(bridge, signal))
                .map_or_else(refuse, |()| approval(bridge, signal, now)),
            EntryStage::Approved | EntryStage::Sent(_) | EntryStage::Repricing(_) => return None,
        };
        Some(Ruling { cause: Some(entry.cause), ..ruling })
    })
}
