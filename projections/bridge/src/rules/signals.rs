//! A signal of 0 or 1: from it to a proposal, and its position's exits by the signals' policy.

use rickbrain_config::{Exits, Sizing};
use rickbrain_events::{
    BarClosed, Event, ExitReason, Lots, Price, Quality, Refusal, Side, Signal, SignalIgnored,
    State, Timeframe, Timestamp,
};
use rickbrain_signals::{self as policy, Held, Relief, Trailed};

use super::sizing::{self, Ceiling, Proposal};
use super::{Caused, Ruling, allocator, checks, exits};
use crate::Bridge;
use crate::state::holding::Holding;
use crate::state::instruments::Terms;
use crate::state::trades::{Entry, Trade};
use crate::state::wish::signal_refused;

/// Every signal gets exactly one answer.
pub(super) fn answer(bridge: &Bridge, signal: &Signal, now: Timestamp) -> Ruling {
    let Signal { symbol, state, strategy, .. } = *signal;
    let position_open = is_taken(bridge, signal, None);
    let ignored = Event::SignalIgnored(SignalIgnored { symbol, state, strategy, position_open });

    // An exit is taken under any config, and whatever else holds its sender back.
    if state == State::Flat {
        if let Some(trade) = bridge.trades.owned(symbol, strategy) {
            return let_go(bridge, trade).unwrap_or(ignored).into();
        }
        if bridge.trades.entry(symbol, strategy).is_some() {
            return ignored.into();
        }
    }
    match checks::admission(bridge, signal.into()) {
        Err(reason) => signal_refused(signal, reason).into(),
        Ok(()) if state == State::Flat || position_open => ignored.into(),
        Ok(()) => approval(bridge, signal, now),
    }
}

/// Without `strategies.yaml` all signals share a symbol's one position, and yield to one by hand.
pub(super) fn is_taken(bridge: &Bridge, signal: &Signal, but_for: Option<&Entry>) -> bool {
    let Signal { symbol, strategy, .. } = *signal;
    let are_shared = bridge.config.roster().is_none();
    let mut coming = bridge.trades.entries.iter().filter(|entry| {
        entry.approved.symbol == symbol && but_for.is_none_or(|own| own.cause != entry.cause)
    });
    let mut held = bridge.book.open_holdings().filter(|open| open.symbol == symbol);
    // One of no listed strategy may be this one's, under its name before.
    let is_in_the_way = |Trade { opened, policy, .. }: &Trade| {
        opened.obeys(strategy)
            || (policy.is_some() && bridge.config.listed(opened.strategy).is_none())
    };
    bridge.trades.waiting(symbol, strategy).is_some()
        || coming
            .any(|one| one.is_of(symbol, strategy) || (are_shared && one.wish.signal().is_some()))
        || held.any(|open| bridge.trade(open.ticket).is_none_or(is_in_the_way))
}

pub(super) fn approval(bridge: &Bridge, signal: &Signal, now: Timestamp) -> Ruling {
    let (terms, proposal) = match check(bridge, signal, now) {
        Ok(both) => both,
        Err(reason) => return signal_refused(signal, reason).into(),
    };
    // The plain rule speaks first, so that no model hides a refusal that calls for a halt.
    let plain = sizing::approve(bridge, &proposal, &terms, None, now);
    let open_to_choice = plain.as_deref().is_ok_and(allocator::may_lower);
    let chosen = open_to_choice.then(|| allocator::allocate(bridge, signal, &terms, now)).flatten();
    let sized = chosen.map_or(plain, |chosen| {
        sizing::approve(bridge, &proposal, &terms, Some(chosen.multiplier), now)
    });
    let event = sized.map_or_else(|reason| signal_refused(signal, reason), Event::RiskApproved);
    let grounds =
        chosen.map(|chosen| Caused { cause: None, event: Event::Allocated(Box::new(chosen)) });
    Ruling { cause: None, grounds: grounds.map(Box::new), event }
}

fn check<'a>(
    bridge: &'a Bridge,
    signal: &Signal,
    now: Timestamp,
) -> Result<(Terms<'a>, Proposal), Refusal> {
    let (symbol, side) = (signal.symbol, Side::Long);
    checks::age(bridge, signal.time, now)?;
    let terms = checks::account_and_contract(bridge, symbol, side, now)?;
    let quality = bridge.instruments.get(symbol).and_then(|instrument| instrument.quality);
    let quality = quality.ok_or(Refusal::WarmingUp)?;
    checks::refuse_if(quality != Quality::Ok, Refusal::DataQuality(quality))?;
    policy::check_entropy(signal, &bridge.config)?;
    checks::market(bridge, &terms, now)?;
    checks::cooldown(bridge, symbol, None, now)?;
    let proposal = propose(bridge, signal, &terms)?;
    // It costs every open position, so all that the symbol alone can fail on comes first.
    checks::correlation(bridge, symbol, side, signal.confidence)?;
    checks::budgets(bridge)?;
    Ok((terms, proposal))
}

fn propose(bridge: &Bridge, signal: &Signal, terms: &Terms<'_>) -> Result<Proposal, Refusal> {
    let Signal { symbol, strategy, .. } = *signal;
    let (rules, side) = (&bridge.config.rules, Side::Long);
    let atrs =
        bridge.instruments.get(symbol).and_then(|one| one.atrs()).ok_or(Refusal::WarmingUp)?;
    let stop = initial_stop(bridge, &bridge.config.exits(strategy, symbol), side, terms);
    let kelly = bridge.track_record.kelly(rules).filter(|_| rules.sizing == Sizing::Kelly);
    Ok(Proposal {
        strategy,
        side,
        stop: stop.ok_or(Refusal::NoRoomForStop)?,
        target: None,
        limit: None,
        tag: None,
        risk_fraction: policy::risk_fraction(signal, kelly, &bridge.config),
        ceiling: Ceiling::Signal { atrs, is_kellys: kelly.is_some() },
    })
}

pub(super) fn initial_stop(
    bridge: &Bridge,
    exits: &Exits,
    side: Side,
    terms: &Terms<'_>,
) -> Option<Price> {
    let atrs = bridge.instruments.get(terms.quote.symbol)?.atrs()?;
    let stop = policy::initial_stop(exits, atrs, side, &terms.quote, terms.tick_size)?;
    Some(side.looser(stop, terms.tightest_stop(side))).filter(|stop| stop.is_positive())
}

#[inline]
pub(super) fn first_target(trade: &Trade) -> Option<Price> {
    let exits = trade.policy.as_ref().filter(|_| !trade.past_first_target)?;
    policy::first_target(exits, &trade.opened)
}

pub(super) fn take_partial(trade: &Trade, holding: &Holding, terms: &Terms<'_>) -> Option<Event> {
    let Holding { open_price, reopening_cost, swap, .. } = *holding;
    let held = Held { volume: holding.volume(), open_price, reopening_cost, swap };
    let Relief { keep, stop, reason } =
        policy::at_first_target(trade.policy.as_ref()?, held, terms.valuation);
    Some(exits::planned(trade, keep, stop.unwrap_or(trade.stop), reason))
}

/// What state 0 comes to, unless that has been done.
pub(super) fn let_go(bridge: &Bridge, trade: &Trade) -> Option<Event> {
    match trade.policy.as_ref()?.tight_trailing {
        true => tighten(bridge, trade),
        false => (trade.close_reason.is_none())
            .then(|| exits::planned(trade, Some(Lots::ZERO), trade.stop, ExitReason::Strategy)),
    }
}

/// Starts tight trailing, unless it has started.
pub(super) fn tighten(bridge: &Bridge, trade: &Trade) -> Option<Event> {
    let exits = trade.policy.as_ref().filter(|_| !trade.tight && trade.close_reason.is_none())?;
    let stop = || {
        let terms = bridge.terms(trade.opened.symbol).ok()?;
        let atr_h1 = bridge.instruments.get(trade.opened.symbol)?.atr_h1()?;
        Some(policy::tight_stop(exits, atr_h1, terms.quote.bid, terms.tick_size))
    };
    Some(exits::planned(trade, None, stop().unwrap_or(trade.stop), ExitReason::TightStop))
}

pub(super) fn trail(bridge: &Bridge, closed: &BarClosed) -> Option<Ruling> {
    let bar = &closed.bar;
    if bar.timeframe != Timeframe::M5 || closed.backfill || closed.quality == Quality::Stale {
        return None;
    }
    let trades = bridge.holdings_on(bar.symbol).filter_map(|(_, trade)| trade);
    let mut due =
        trades.filter(|trade| trade.opened.time < bar.end() && trade.close_reason.is_none());
    due.find_map(|trade| {
        let (exits, atrs) = (trade.policy.as_ref()?, bridge.instruments.get(bar.symbol)?.atrs()?);
        let Trade { stop, tight: is_tight, past_first_target: is_past_first_target, .. } = *trade;
        let trailed = Trailed { stop, is_tight, is_past_first_target };
        let tick = bridge.config.spec(bar.symbol)?.tick_size();
        let (stop, reason) = policy::trail(exits, atrs, trailed, bar.close, tick)?;
        bridge.terms(bar.symbol).ok()?;
        Some(exits::planned(trade, None, stop, reason).into())
    })
}
