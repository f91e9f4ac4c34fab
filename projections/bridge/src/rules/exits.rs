//! Where each of our positions ought to be: how much of it open, and behind what stop.

use rickbrain_events::{Event, ExitPlanned, ExitReason, Lots, Price, Span, Tick, Timestamp};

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

fn plan_for(bridge: &Bridge, trade: &Trade, holding: &Holding, now: Timestamp) -> Option<Event> {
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
    let quote = bridge.instruments.get(holding.symbol)?.quote.as_ref()?;
    if !may_act_at(trade, holding, quote, now) {
        return None;
    }
    let terms = bridge.terms(holding.symbol).ok()?;
    match level_reached(trade, holding, quote)
        .filter(|_| bridge.is_current(quote, terms.quoted_at, now))
    {
        Some(Reached::Stop) => close(trade.stop_reason),
        Some(Reached::Target) => close(ExitReason::Target),
        Some(Reached::FirstTarget) => signals::take_partial(trade, holding, &terms),
        None if trade.released => signals::let_go(bridge, trade),
        None if is_news_near(trade, now) && bridge.book.connection().is_some() => {
            signals::tighten(bridge, trade)
        }
        None => None,
    }
}

enum Reached {
    Stop,
    Target,
    FirstTarget,
}

/// A level that does not rest at the broker is honoured from here.
#[inline(always)]
fn level_reached(trade: &Trade, holding: &Holding, quote: &Tick) -> Option<Reached> {
    let (side, price) = (trade.side(), trade.side().exit_price(quote));
    let is_reached = |level| !side.is_beyond(level, price);
    if !side.is_beyond(price, trade.stop) && !side.is_covered(holding.stop, trade.stop) {
        Some(Reached::Stop)
    } else if trade.target.is_some_and(is_reached) && holding.target != trade.target {
        Some(Reached::Target)
    } else {
        signals::first_target(trade).is_some_and(is_reached).then_some(Reached::FirstTarget)
    }
}

fn is_news_near(trade: &Trade, now: Timestamp) -> bool {
    trade.cutoffs.tighten.is_some_and(|at| at <= now)
}

/// Whether any plan that needs a price may be due at this one.
#[inline(always)]
pub(super) fn may_act_at(trade: &Trade, holding: &Holding, quote: &Tick, now: Timestamp) -> bool {
    let stays_tight =
        trade.tight && trade.policy.as_ref().is_some_and(|exits| exits.tight_trailing);
    level_reached(trade, holding, quote).is_some()
        || (!stays_tight && (trade.released || is_news_near(trade, now)))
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
    if !bridge.is_any_away {
        return None;
    }
    if !trade.opened.adopted {
        return bridge.suspended_since(trade.opened.strategy);
    }
    let mut all = bridge.strategies.keys();
    all.try_fold(None, |latest, &name| Some(latest.max(Some(bridge.suspended_since(name)?))))?
}
