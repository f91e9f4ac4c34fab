//! Where each of our positions ought to be: how much of it open, and behind what stop.

use rickbrain_events::{
    BarClosed, Event, ExitPlanned, ExitReason, Factor, Lots, Price, Quality, Span, Timeframe,
    Timestamp,
};

use super::{Ruling, standing};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::instruments::Terms;

use crate::state::trades::Trade;

/// A stop only ever rises, and what is to be closed only ever grows.
pub(super) fn planned(trade: &Trade, keep: Option<Lots>, stop: Price, reason: ExitReason) -> Event {
    Event::ExitPlanned(ExitPlanned {
        symbol: trade.opened.symbol,
        position: trade.position(),
        opened_by: trade.opening.trace,
        keep: keep.into_iter().chain(trade.keep).min(),
        stop: stop.max(trade.stop),
        reason,
    })
}

pub(super) fn plan(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let mut trades = bridge.held_trades().filter(|(trade, _)| trade.close_reason.is_none());
    trades.find_map(|(trade, holding)| plan_for(bridge, trade, holding, now)).map(Ruling::from)
}

fn plan_for(bridge: &Bridge, trade: &Trade, holding: &Holding, now: Timestamp) -> Option<Event> {
    let close = |reason| Some(planned(trade, Some(Lots::ZERO), trade.stop, reason));
    if let Some(reason) = reason_to_close(bridge, trade, now) {
        return close(reason);
    }
    if let Some(tighter) = holding.stop.filter(|&stop| stop > trade.stop) {
        return Some(planned(trade, None, tighter, ExitReason::ManualStop));
    }
    let terms = bridge.terms(holding.symbol).ok()?;
    let is_current = bridge.is_current(&terms, now);
    if is_current && terms.quote.bid <= trade.stop && holding.stop < Some(trade.stop) {
        return close(trade.stop_reason);
    }
    if is_current && first_target(bridge, trade).is_some_and(|target| terms.quote.bid >= target) {
        return Some(take_partial(bridge, trade, holding, &terms));
    }
    let news_is_near =
        trade.cutoffs.tighten.is_some_and(|at| at <= now) && bridge.book.connection().is_some();
    if trade.released || news_is_near { tighten(bridge, trade) } else { None }
}

fn reason_to_close(bridge: &Bridge, trade: &Trade, now: Timestamp) -> Option<ExitReason> {
    let panic_after = Span::minutes(bridge.config.rules.suspend_panic_close_minutes);
    if bridge.guard.liquidating {
        Some(ExitReason::KillSwitch)
    } else if bridge.guard.flattening {
        Some(ExitReason::Flatten)
    } else if bridge.book.connection().is_none() {
        // A plan is for good, and until the broker is back neither the clock nor a profit is sure.
        None
    } else if abandoned_since(bridge, trade).is_some_and(|since| now - since >= panic_after) {
        Some(ExitReason::PanicClose)
    } else if standing::short_of_target(bridge).is_some_and(|short| !short.is_positive()) {
        Some(ExitReason::ProfitTarget)
    } else {
        trade.cutoffs.close.filter(|&(at, _)| at <= now).map(|(_, reason)| reason)
    }
}

/// An adopted position may be anybody's, so it is abandoned only once every strategy is away.
fn abandoned_since(bridge: &Bridge, trade: &Trade) -> Option<Timestamp> {
    let mut owners = bridge.strategies.iter().filter(|&(&name, _)| trade.opened.obeys(name));
    owners.try_fold(None, |latest, (_, watch)| Some(latest.max(Some(watch.suspended_since()?))))?
}

/// R is the mean fill less the initial stop.
pub(super) fn first_target(bridge: &Bridge, trade: &Trade) -> Option<Price> {
    let r = trade.opened.entry_price - trade.opened.initial_stop;
    let target = || trade.opened.entry_price + r * bridge.config.rules.partial_close_at_r;
    (!trade.past_first_target).then(target)
}

fn take_partial(bridge: &Bridge, trade: &Trade, holding: &Holding, terms: &Terms<'_>) -> Event {
    let volume = holding.volume();
    let part = (volume * bridge.config.rules.partial_close_fraction).floor_to(terms.volume_step);
    let both_tradable = part.min(volume - part) >= terms.volume_min;
    let stop = break_even(holding, terms);
    planned(trade, both_tradable.then_some(volume - part), stop, ExitReason::BreakEven)
}

/// The price at which closing pays for both commissions and the swap so far.
fn break_even(holding: &Holding, terms: &Terms<'_>) -> Price {
    let volume = holding.volume();
    let at_entry_price = terms.valuation.commission(holding.open_price, volume) * Factor::new(2, 0);
    let costs = terms.valuation.distance(at_entry_price - holding.swap, volume);
    // The closing commission grows with the price that covers it.
    let rise = costs.max(Price::ZERO).over(Factor::ONE - terms.valuation.spec.commission_pct);
    (holding.open_price + holding.reopening_cost + rise).ceil_to(terms.tick_size)
}

/// Starts tight trailing, unless it has started.
pub(super) fn tighten(bridge: &Bridge, trade: &Trade) -> Option<Event> {
    if trade.tight || trade.close_reason.is_some() {
        return None;
    }
    let stop = || {
        let terms = bridge.terms(trade.opened.symbol).ok()?;
        let distance = bridge.instruments.get(trade.opened.symbol)?.atr_h1()?;
        let distance = distance * bridge.config.rules.tight_trail_atr_h1;
        Some((terms.quote.bid - distance).floor_to(terms.tick_size))
    };
    Some(planned(trade, None, stop().unwrap_or(trade.stop), ExitReason::TightStop))
}

pub(super) fn trail(bridge: &Bridge, closed: &BarClosed) -> Option<Ruling> {
    let (bar, rules) = (&closed.bar, &bridge.config.rules);
    if bar.timeframe != Timeframe::M5 || closed.backfill || closed.quality == Quality::Stale {
        return None;
    }
    let mut trades = bridge.trades.open.iter().filter(|trade| {
        trade.opened.symbol == bar.symbol
            && trade.opened.time < bar.end()
            && trade.close_reason.is_none()
    });
    trades.find_map(|trade| {
        let instrument = bridge.instruments.get(bar.symbol)?;
        let (atr_h1, atr_h4) = (instrument.atr_h1()?, instrument.atr_h4()?);
        let distances = [
            trade.tight.then(|| (atr_h1 * rules.tight_trail_atr_h1, ExitReason::TightStop)),
            trade
                .past_first_target
                .then(|| (atr_h4 * rules.trail_atr_h4, ExitReason::TrailingStop)),
        ];
        let (distance, reason) = distances.into_iter().flatten().min()?;
        let stop = (bar.close - distance).floor_to(bridge.terms(bar.symbol).ok()?.tick_size);
        let worthwhile = stop > trade.stop && stop - trade.stop >= atr_h1 * rules.trail_step_atr_h1;
        worthwhile.then(|| planned(trade, None, stop, reason).into())
    })
}
