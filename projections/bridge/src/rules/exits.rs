//! Where each of our positions ought to be: how much of it open, and behind what stop.

use rickbrain_events::{Event, ExitPlanned, ExitReason, Lots, Price, Span, Timestamp};

use super::{Ruling, signals, standing};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::trades::Trade;

/// A stop only ever tightens, and what is to be closed only ever grows.
pub(super) fn plan_of(
    trade: &Trade,
    keep: Option<Lots>,
    stop: Price,
    reason: ExitReason,
) -> ExitPlanned {
    ExitPlanned {
        symbol: trade.opened.symbol,
        position: trade.position(),
        opened_by: trade.opening.trace,
        keep: keep.into_iter().chain(trade.keep).min(),
        stop: trade.side().tighter(trade.stop, stop),
        reason,
        target: trade.target,
    }
}

pub(super) fn planned(trade: &Trade, keep: Option<Lots>, stop: Price, reason: ExitReason) -> Event {
    Event::ExitPlanned(plan_of(trade, keep, stop, reason))
}

pub(super) fn plan(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let mut trades = bridge.held_trades();
    trades.find_map(|(trade, holding)| plan_for(bridge, trade, holding, now)).map(Ruling::from)
}

pub(super) fn plan_for(
    bridge: &Bridge,
    trade: &Trade,
    holding: &Holding,
    now: Timestamp,
) -> Option<Event> {
    if trade.close_reason.is_some() {
        return None;
    }
    let side = trade.side();
    let close = |reason| Some(planned(trade, Some(Lots::ZERO), trade.stop, reason));
    if let Some(reason) = reason_to_close(bridge, trade, now) {
        return close(reason);
    }
    if let Some(tighter) = holding.stop.filter(|&stop| side.is_beyond(stop, trade.stop)) {
        return Some(planned(trade, None, tighter, ExitReason::ManualStop));
    }
    let terms = bridge.terms(holding.symbol).ok()?;
    if bridge.is_current(&terms.quote, terms.quoted_at, now) {
        // A level that does not rest at the broker is honoured from here.
        let price = side.exit_price(&terms.quote);
        let is_reached = |level| !side.is_beyond(level, price);
        if !side.is_beyond(price, trade.stop) && !side.is_covered(holding.stop, trade.stop) {
            return close(trade.stop_reason);
        }
        if trade.target.is_some_and(is_reached) && holding.target != trade.target {
            return close(ExitReason::Target);
        }
        if signals::first_target(trade).is_some_and(is_reached) {
            return signals::take_partial(trade, holding, &terms);
        }
    }
    let news_is_near =
        trade.cutoffs.tighten.is_some_and(|at| at <= now) && bridge.book.connection().is_some();
    if trade.released {
        signals::let_go(bridge, trade)
    } else {
        news_is_near.then(|| signals::tighten(bridge, trade)).flatten()
    }
}

fn reason_to_close(bridge: &Bridge, trade: &Trade, now: Timestamp) -> Option<ExitReason> {
    let panic_after = Span::minutes(bridge.config.rules.suspend_panic_close_minutes);
    if bridge.guard.liquidating {
        Some(ExitReason::KillSwitch)
    } else if bridge.guard.flattening {
        Some(ExitReason::Flatten)
    } else if trade.released && trade.policy.is_none() {
        Some(ExitReason::Strategy)
    } else if bridge.book.connection().is_none() {
        // A plan is for good, and until the broker is back neither the clock nor a profit is sure.
        None
    } else if abandoned_since(bridge, trade).is_some_and(|since| now - since >= panic_after) {
        Some(ExitReason::PanicClose)
    } else if standing::is_target_in_reach(bridge) {
        Some(ExitReason::ProfitTarget)
    } else {
        trade.cutoffs.close.filter(|&(at, _)| at <= now).map(|(_, reason)| reason)
    }
}

/// An adopted position may be anybody's, so it is abandoned only once every strategy is away.
fn abandoned_since(bridge: &Bridge, trade: &Trade) -> Option<Timestamp> {
    if !trade.opened.adopted {
        return bridge.suspended_since(trade.opened.strategy);
    }
    let mut all = bridge.strategies.keys();
    all.try_fold(None, |latest, &name| Some(latest.max(Some(bridge.suspended_since(name)?))))?
}
