//! The orders that bring positions to where they ought to be, tried until the broker agrees.

use rickbrain_events::{
    Action, Event, ExitReason, Lots, OrderRequested, PendingOrder, Retarget, Span, Symbol,
    Timestamp, TraceId,
};

use super::{Ruling, budget, checks, exits};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::orders::{Intent, RequestKind};
use crate::state::trades::{EntryStage, Trade};

pub(super) fn request(
    bridge: &Bridge,
    symbol: Symbol,
    action: Action,
    opened_by: Option<TraceId>,
    now: Timestamp,
) -> Event {
    Event::OrderRequested(OrderRequested {
        intent: bridge.orders.next_id(),
        symbol,
        action,
        market_time: quoted_at(bridge, symbol).unwrap_or(now),
        expires: now + Span::seconds(bridge.config.rules.order_timeout_seconds),
        opened_by,
    })
}

fn quoted_at(bridge: &Bridge, symbol: Symbol) -> Option<Timestamp> {
    bridge.last_quote(symbol).map(|quote| quote.time)
}

fn is_paced(bridge: &Bridge, holding: &Holding, request_kind: RequestKind, now: Timestamp) -> bool {
    bridge.orders.is_paced(holding.ticket, request_kind, now, quoted_at(bridge, holding.symbol))
}

pub(super) fn order(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    // Requests that cannot arrive would only use up the firm's daily count.
    let shown = bridge.book.connection().filter(|shown| shown.trading_allowed)?;
    let on_position = bridge.holdings().find_map(|(holding, trade)| {
        let action = action_on(bridge, holding, trade, now)?;
        let event = whole_close_instead(bridge, action, trade).unwrap_or_else(|| {
            request(bridge, holding.symbol, action, trade.map(|ours| ours.opening.trace), now)
        });
        Some(Ruling { cause: trade.map(|ours| ours.plan), grounds: None, event })
    });
    on_position.or_else(|| {
        let pending =
            shown.pending_orders.iter().find(|pending| must_cancel(bridge, pending, now))?;
        Some(
            request(bridge, pending.symbol, Action::Cancel { order: pending.ticket }, None, now)
                .into(),
        )
    })
}

#[inline(always)]
pub(super) fn action_on(
    bridge: &Bridge,
    holding: &Holding,
    trade: Option<&Trade>,
    now: Timestamp,
) -> Option<Action> {
    // Most positions are whole, have no target, and have their stop where it should be.
    let is_as_planned = trade.is_some_and(|trade| {
        trade.keep.is_none_or(|keep| keep >= holding.closable())
            && trade.target.is_none()
            && trade.side().is_covered(holding.stop, trade.stop)
    });
    if (is_as_planned && !bridge.guard.liquidating) || !holding.is_open() {
        return None;
    }
    close(bridge, holding, trade, now).or_else(|| move_stop(bridge, holding, trade?, now))
}

/// A partial close is never held back. Where the budget has no request for it, all of the position goes.
fn whole_close_instead(bridge: &Bridge, action: Action, trade: Option<&Trade>) -> Option<Event> {
    let trade = trade.filter(|trade| trade.keep.is_some_and(Lots::is_positive))?;
    let is_partial = matches!(action, Action::Close { .. }) && !bridge.guard.liquidating;
    (is_partial && budget::only_whole_closes_left(bridge))
        .then(|| exits::planned(trade, Some(Lots::ZERO), trade.stop, ExitReason::RequestBudget))
}

fn close(
    bridge: &Bridge,
    holding: &Holding,
    trade: Option<&Trade>,
    now: Timestamp,
) -> Option<Action> {
    // Nothing but the kill switch touches another person's position.
    // One of ours that could not be adopted has no plan, and must still obey the operator.
    let unplanned = trade.is_none() && holding.magic.looks_ours();
    let at_once = bridge.guard.liquidating || (bridge.guard.flattening && unplanned);
    let keep = if at_once { Lots::ZERO } else { trade?.keep? };
    let excess = holding.closable() - keep;
    if !excess.is_positive() || is_paced(bridge, holding, RequestKind::Close, now) {
        return None;
    }
    // Closing all of a position twice does no harm. Closing half of it twice does.
    if let Some(earlier) = bridge.orders.in_flight(holding.ticket, RequestKind::Close)
        && (earlier.patience.is_some() || keep.is_positive())
    {
        return None;
    }
    let told_at = trade.filter(|_| !at_once).and_then(|trade| trade.told_at);
    let instrument = bridge.instruments.get(holding.symbol);
    if instrument.zip(told_at).is_some_and(|(instrument, time)| instrument.awaits_open(time)) {
        return None;
    }
    let is_insisted = bridge.guard.is_insisted || trade.is_some_and(|trade| trade.is_insisted);
    let urgent = bridge.guard.liquidating || is_insisted;
    // A floor, a ban that is about to begin, and an operator who insists all outrank the budget.
    let is_cut_off = trade.and_then(|trade| trade.cutoffs.close).is_some_and(|(at, _)| at <= now);
    let is_rationed = !urgent && !is_cut_off && budget::only_exits_left(bridge);
    if is_rationed && bridge.orders.awaits_turn(holding.ticket, now) {
        return None;
    }
    if !urgent && closing_banned_until(bridge, holding.symbol, now).is_some() {
        return None;
    }
    let volume = match bridge.terms(holding.symbol) {
        Ok(terms) if keep.is_positive() && excess < terms.volume_min => return None,
        Ok(terms) => excess.min(terms.volume_max),
        Err(_) => excess,
    };
    Some(Action::Close { position: holding.ticket, volume })
}

/// Where closing in a blackout is itself a breach, a position caught in one waits behind its stop.
#[inline]
pub(crate) fn closing_banned_until(
    bridge: &Bridge,
    symbol: Symbol,
    now: Timestamp,
) -> Option<Timestamp> {
    if !bridge.config.rules.news_trading_forbidden {
        return None;
    }
    let (blackout, _) = bridge.news.next_blackout(symbol, now, &bridge.config)?;
    blackout.contains(now).then_some(blackout.until)
}

/// A target that fills in a ban on closing is a breach, so it is lifted from this time until the ban ends.
#[inline]
pub(crate) fn lifts_target_from(
    bridge: &Bridge,
    trade: &Trade,
    now: Timestamp,
) -> Option<Timestamp> {
    let rules = &bridge.config.rules;
    trade.target.filter(|_| rules.news_trading_forbidden)?;
    let (blackout, _) = bridge.news.next_blackout(trade.opened.symbol, now, &bridge.config)?;
    Some(blackout.from - Span::minutes(1))
}

fn move_stop(bridge: &Bridge, holding: &Holding, trade: &Trade, now: Timestamp) -> Option<Action> {
    let side = trade.side();
    let is_lifted = lifts_target_from(bridge, trade, now).is_some_and(|from| from <= now);
    let wanted = trade.target.filter(|_| !is_lifted);
    let has_target = trade.target.is_none() || holding.target == wanted;
    if (side.is_covered(holding.stop, trade.stop) && has_target)
        || !holding.closable().is_positive()
        || bridge.orders.in_flight(holding.ticket, RequestKind::MoveStop).is_some()
        || is_paced(bridge, holding, RequestKind::MoveStop, now)
    {
        return None;
    }
    // A planned level that cannot be placed yet is still honoured: `exits` closes there.
    let terms = bridge.terms(holding.symbol).ok();
    let placeable =
        side.looser(trade.stop, terms.map_or(trade.stop, |terms| terms.tightest_stop(side)));
    let is_protected = side.is_covered(holding.stop, trade.opened.initial_stop);
    let is_frugal = match trade.policy {
        Some(_) => budget::only_exits_left(bridge),
        None => budget::is_low(bridge),
    };
    let stop = match holding.stop {
        Some(standing) if is_protected && (placeable != trade.stop || is_frugal) => standing,
        standing => side.tighter(standing.unwrap_or(placeable), placeable),
    };
    let stop_stays = Some(stop) == holding.stop;
    let target = match wanted {
        _ if has_target => Retarget::Keep,
        // The one at the broker must not close it sooner than is wanted.
        Some(target) if is_frugal && stop_stays => match holding.target {
            Some(standing) if side.is_beyond(target, standing) => Retarget::Lift,
            _ => Retarget::Keep,
        },
        Some(target) if terms.is_some_and(|terms| terms.takes_target(side, target)) => {
            Retarget::To(target)
        }
        Some(_) => Retarget::Keep,
        None => Retarget::Lift,
    };
    let changes = !stop_stays || target != Retarget::Keep;
    changes.then_some(Action::MoveStop { position: holding.ticket, stop, target })
}

fn must_cancel(bridge: &Bridge, pending: &PendingOrder, now: Timestamp) -> bool {
    let mut entries = bridge.trades.entries.iter();
    let entry = entries.find(|entry| entry.stage == EntryStage::Sent(pending.magic));
    let unwanted =
        entry.is_some_and(|entry| checks::permission(bridge, entry.wish.sender()).is_err());
    let waiting = bridge.orders.in_flight(pending.ticket, RequestKind::Cancel).is_some()
        || bridge.orders.is_paced(
            pending.ticket,
            RequestKind::Cancel,
            now,
            quoted_at(bridge, pending.symbol),
        );
    let is_our_exit = |intent: &Intent| {
        let is_it = intent.order.intent == pending.magic || intent.ticket == Some(pending.ticket);
        is_it && matches!(intent.order.action, Action::Close { .. })
    };
    (bridge.guard.liquidating || unwanted)
        && !waiting
        && !bridge.orders.intents.iter().any(is_our_exit)
}
