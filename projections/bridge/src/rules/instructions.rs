//! From an instruction to a proposal, a plan or a refusal. Nothing here adds an exit of its own.

use rickbrain_events::{
    Directive, DropReason, EntryPlan, EntryWaiting, Event, ExitPlanned, ExitReason, Factor,
    Instruction, InstructionIgnored, Level, Lots, Price, Refusal, RiskApproved, Side, Size,
    SizeLimit, Timestamp, WaitsFor,
};

use super::checks::{self, refuse_if};
use super::sizing::{self, Ceiling, Proposal};
use super::{Caused, Ruling, exits, waiting};
use crate::Bridge;
use crate::state::instruments::Terms;
use crate::state::trades::Trade;
use crate::state::waiting::on_ticks;
use crate::state::wish::instruction_refused;

/// Every instruction gets its answer at once.
pub(super) fn answer(bridge: &Bridge, told: &Instruction, now: Timestamp) -> Ruling {
    if let Some(Caused { cause, event }) = cancellation(bridge, told) {
        return Ruling { cause, grounds: None, event };
    }
    let answered = match told.directive {
        Directive::Buy(_) | Directive::Sell(_) => return enter(bridge, told, now),
        Directive::Close { fraction } => close(bridge, told, fraction),
        Directive::Move { stop, target } => match move_levels(bridge, told, stop, target) {
            Err(reason @ Refusal::TargetOnWrongSide { .. }) => {
                return move_stop_alone(bridge, told, stop, reason);
            }
            answered => answered,
        },
        Directive::Cancel => Ok(None),
    };
    let Instruction { strategy, symbol, .. } = *told;
    let ignored = InstructionIgnored { strategy, symbol, action: told.directive.verb() };
    match answered {
        Ok(event) => event.unwrap_or(Event::InstructionIgnored(ignored)),
        Err(reason) => instruction_refused(told, reason),
    }
    .into()
}

pub(crate) fn lowers_risk(bridge: &Bridge, told: &Instruction) -> bool {
    let Instruction { strategy, symbol, .. } = *told;
    let trade = bridge.trades.owned(symbol, strategy).filter(|trade| trade.close_reason.is_none());
    match told.directive {
        Directive::Buy(_) | Directive::Sell(_) => false,
        Directive::Close { fraction } => {
            let is_coming = bridge.trades.entry(symbol, strategy).is_some_and(|one| !one.released);
            (is_coming && fraction == Factor::ONE)
                || cancellation(bridge, told).is_some()
                || matches!(close(bridge, told, fraction), Ok(Some(_)))
        }
        Directive::Move { stop, .. } => trade.is_some_and(|trade| {
            moved(bridge, trade, stop, None).is_ok_and(|plan| plan.stop != trade.stop)
        }),
        Directive::Cancel => {
            bridge.trades.entry(symbol, strategy).is_some_and(|one| !one.withdrawn)
                || cancellation(bridge, told).is_some()
        }
    }
}

/// An entry at market that has yet to be sent is all but a position, so `close` drops it too.
fn cancellation(bridge: &Bridge, told: &Instruction) -> Option<Caused> {
    let waiting = bridge.trades.waiting(told.symbol, told.strategy);
    let cancels = match told.directive {
        Directive::Close { fraction: Factor::ONE } => {
            waiting.is_some_and(|one| one.plan.level.is_none())
        }
        directive => directive == Directive::Cancel,
    };
    cancels.then(|| waiting::drop_of(bridge, told, DropReason::Cancelled)).flatten()
}

/// The entry that it replaces goes, whatever becomes of the new one.
fn enter(bridge: &Bridge, told: &Instruction, now: Timestamp) -> Ruling {
    let event = match checks::admission(bridge, told.into()).and_then(|()| admit(bridge, told, now))
    {
        Ok(()) => enter_or_wait(bridge, told, now),
        Err(reason) => instruction_refused(told, reason),
    };
    let grounds: Option<Caused> = waiting::drop_of(bridge, told, DropReason::Replaced);
    Ruling { cause: None, grounds: grounds.map(Box::new), event }
}

/// What no later price can mend is refused now, and not when the entry is touched.
fn admit(bridge: &Bridge, told: &Instruction, now: Timestamp) -> Result<(), Refusal> {
    let Instruction { strategy, symbol, time, .. } = *told;
    let Some((side, plan)) = told.directive.entry() else { return Ok(()) };
    check_allowed(bridge, side)?;
    checks::symbol(bridge, symbol)?;
    checks::age_in_open_market(bridge, symbol, time, now)?;
    plan.expires.map_or(Ok(()), |at| refuse_if(at <= now, Refusal::Expired { at }))?;
    let is_coming = (bridge.trades.entry(symbol, strategy))
        .is_some_and(|entry| !entry.released && !entry.is_between_tries());
    let is_held =
        bridge.trades.owned(symbol, strategy).is_some_and(|one| one.close_reason.is_none());
    refuse_if(is_coming || is_held, Refusal::PositionOpen)?;
    let price = plan.level.map(Level::price);
    price.map_or(Ok(()), |price| check_sides(side, &plan, price, price))
}

pub(super) fn enter_or_wait(bridge: &Bridge, told: &Instruction, now: Timestamp) -> Event {
    let Instruction { strategy, symbol, .. } = *told;
    let (Some((side, plan)), Some(spec)) = (told.directive.entry(), bridge.config.spec(symbol))
    else {
        return instruction_refused(told, Refusal::UnknownSymbol);
    };
    let plan = on_ticks(side, plan, spec.tick_size());
    // A level waits out a wide spread, whether price has just reached it or does so later.
    let is_wide =
        || bridge.last_quote(symbol).is_some_and(|last| spec.check_spread(&last).is_err());
    let for_spread = || (plan.level.is_some() && is_wide()).then_some(WaitsFor::Price);
    match waiting::waits_for(bridge, told, side, &plan, now).or_else(for_spread) {
        Some(waits_for) => {
            let waits_for = if plan.level.is_some() { WaitsFor::Price } else { waits_for };
            Event::EntryWaiting(EntryWaiting { strategy, symbol, waits_for })
        }
        None => approval(bridge, told, side, &plan, now)
            .map_or_else(|reason| instruction_refused(told, reason), Event::RiskApproved),
    }
}

pub(super) fn approval(
    bridge: &Bridge,
    told: &Instruction,
    side: Side,
    plan: &EntryPlan,
    now: Timestamp,
) -> Result<Box<RiskApproved>, Refusal> {
    let Instruction { strategy, symbol, .. } = *told;
    check_allowed(bridge, side)?;
    refuse_if(bridge.trades.owned(symbol, strategy).is_some(), Refusal::PositionOpen)?;
    let terms = checks::account_and_contract(bridge, symbol, side, now)?;
    checks::market(bridge, &terms, now)?;
    opted_in(bridge, told, side, plan, now)?;
    checks::budgets(bridge)?;
    check_sides(side, plan, side.exit_price(&terms.quote), side.entry_price(&terms.quote))?;
    check_room(side, plan, &terms)?;

    let most = bridge.config.risk_per_trade(strategy);
    let risk_fraction = match plan.size {
        Some(Size::RiskPct(share)) => share.min(most),
        Some(Size::Lots(_)) | None => most,
    };
    let EntryPlan { stop, target, tag, size, level, .. } = *plan;
    let (limit, ceiling) = (level.and_then(Level::limit), Ceiling::Instruction(size));
    let proposal = Proposal { strategy, side, stop, target, limit, tag, risk_fraction, ceiling };
    sizing::approve(bridge, &proposal, &terms, None, now)
}

/// The signals' filters, for a strategy that has asked for them.
fn opted_in(
    bridge: &Bridge,
    told: &Instruction,
    side: Side,
    plan: &EntryPlan,
    now: Timestamp,
) -> Result<(), Refusal> {
    let Some(listed) = bridge.config.listed(told.strategy) else { return Ok(()) };
    if let Some((value, limit)) = plan.entropy.zip(listed.entropy_min) {
        refuse_if(value <= limit, Refusal::LowEntropy { value, limit })?;
    }
    if listed.loss_cooldown {
        checks::cooldown(bridge, told.symbol, Some(told.strategy), now)?;
    }
    if listed.one_per_group { checks::correlation(bridge, told.symbol, side, 1.0) } else { Ok(()) }
}

fn check_allowed(bridge: &Bridge, side: Side) -> Result<(), Refusal> {
    refuse_if(side == Side::Short && !bridge.config.rules.allow_short, Refusal::ShortsNotAllowed)
}

fn check_sides(side: Side, plan: &EntryPlan, exit: Price, entry: Price) -> Result<(), Refusal> {
    let stop = plan.stop;
    let is_behind = side.is_beyond(exit, stop) && stop.is_positive();
    refuse_if(!is_behind, Refusal::StopOnWrongSide { stop, price: exit })?;
    plan.target.map_or(Ok(()), |target| check_target(side, target, entry))
}

fn check_target(side: Side, target: Price, price: Price) -> Result<(), Refusal> {
    let is_ahead = side.is_beyond(target, price) && target.is_positive();
    refuse_if(!is_ahead, Refusal::TargetOnWrongSide { target, price })
}

/// Both go with the order, so the broker must take them.
fn check_room(side: Side, plan: &EntryPlan, terms: &Terms<'_>) -> Result<(), Refusal> {
    let stop = Some(plan.stop).filter(|&stop| side.is_beyond(stop, terms.tightest_stop(side)));
    let target = plan.target.filter(|&target| !terms.takes_target(side, target));
    let least = terms.stops_level.max(terms.tick_size);
    stop.or(target).map_or(Ok(()), |level| Err(Refusal::TooNear { level, least }))
}

fn close(bridge: &Bridge, told: &Instruction, fraction: Factor) -> Result<Option<Event>, Refusal> {
    let Instruction { strategy, symbol, .. } = *told;
    let is_whole = fraction == Factor::ONE;

    let Some(trade) = bridge.trades.owned(symbol, strategy) else {
        return if is_whole { Ok(None) } else { Err(Refusal::NoPosition) };
    };
    if trade.close_reason.is_some() {
        return Ok(None);
    }
    let keep = if is_whole { Lots::ZERO } else { kept_after(bridge, trade, fraction)? };
    Ok(Some(exits::planned(trade, Some(keep), trade.stop, ExitReason::Strategy)))
}

/// A remainder under the smallest lot goes as well.
fn kept_after(bridge: &Bridge, trade: &Trade, fraction: Factor) -> Result<Lots, Refusal> {
    let spec = bridge.config.spec(trade.opened.symbol).ok_or(Refusal::UnknownSymbol)?;
    let held = bridge.book.holding(trade.position()).ok_or(Refusal::NoPosition)?.closable();
    let open = trade.keep.map_or(held, |keep| keep.min(held));
    let (volume, minimum) = (open * fraction, spec.volume_min);
    let part = volume.floor_to(spec.volume_step);
    refuse_if(
        part < minimum,
        Refusal::BelowMinimumLot { limited_by: SizeLimit::Asked, volume, minimum },
    )?;
    Ok(if open - part < minimum { Lots::ZERO } else { open - part })
}

fn move_levels(
    bridge: &Bridge,
    told: &Instruction,
    stop: Option<Price>,
    target: Option<Price>,
) -> Result<Option<Event>, Refusal> {
    let trade = bridge.trades.owned(told.symbol, told.strategy).ok_or(Refusal::NoPosition)?;
    let plan = moved(bridge, trade, stop, target)?;
    if trade.close_reason.is_some() || (plan.stop, plan.target) == (trade.stop, trade.target) {
        return Ok(None);
    }
    if plan.stop == trade.stop {
        checks::rate(bridge, told.into())?;
    }
    Ok(Some(Event::ExitPlanned(plan)))
}

/// Price may overtake a target on its way here, which is no reason to leave the stop where it is.
fn move_stop_alone(
    bridge: &Bridge,
    told: &Instruction,
    stop: Option<Price>,
    reason: Refusal,
) -> Ruling {
    let refused = instruction_refused(told, reason);
    let Ok(Some(event)) = move_levels(bridge, told, stop, None) else { return refused.into() };
    Ruling { cause: None, grounds: Some(Box::new(Caused { cause: None, event: refused })), event }
}

/// A level too near for the broker is taken all the same: `exits` closes there until it can be placed.
fn moved(
    bridge: &Bridge,
    trade: &Trade,
    stop: Option<Price>,
    target: Option<Price>,
) -> Result<ExitPlanned, Refusal> {
    let (side, symbol) = (trade.side(), trade.opened.symbol);
    let tick = bridge.config.spec(symbol).ok_or(Refusal::UnknownSymbol)?.tick_size();
    let price = side.exit_price(&bridge.last_quote(symbol).ok_or(Refusal::NoQuote)?);
    let stop = stop.map_or(trade.stop, |stop| side.round(stop, tick));
    let target = target.map(|target| side.round(target, tick)).or(trade.target);
    if stop != trade.stop {
        let standing = trade.stop;
        refuse_if(side.is_beyond(standing, stop), Refusal::StopWouldLoosen { stop, standing })?;
        refuse_if(!side.is_beyond(price, stop), Refusal::StopOnWrongSide { stop, price })?;
    }
    if let Some(target) = target.filter(|_| target != trade.target) {
        check_target(side, target, price)?;
    }
    Ok(ExitPlanned { target, ..exits::plan_of(trade, None, stop, ExitReason::MovedStop) })
}
