//! Progress through the firm's programme: days, the best day, and the profit target.

use rickbrain_events::{Event, HaltKind, Halted, Money, Refusal, Standing, Swing, Timestamp};

use super::Ruling;
use crate::Bridge;

fn target(bridge: &Bridge) -> Option<Money> {
    bridge.config.rules.profit_target()
}

fn profit_met(bridge: &Bridge) -> bool {
    bridge.ledger.totals.meets_target(&bridge.config.rules)
}

fn has_passed(bridge: &Bridge) -> bool {
    bridge.ledger.totals.passes(&bridge.config.rules) && bridge.is_flat()
}

pub(crate) fn measure(bridge: &Bridge) -> Option<Standing> {
    let (guard, rules, totals) = (&bridge.guard, &bridge.config.rules, bridge.ledger.totals);
    guard.day.map(|_| Standing {
        phase: rules.phase,
        balance: bridge.book.balance,
        equity: guard.equity,
        lowest_equity: guard.lowest_equity.unwrap_or(guard.equity),
        daily: guard.daily,
        overall: guard.overall,
        days_traded: totals.days_traded,
        days_required: rules.min_trading_days,
        best_day_share: totals.best_day_share(),
        best_day_cap: rules.best_day_profit_cap_pct,
        profit: totals.profit,
        profit_target: target(bridge),
        passed: has_passed(bridge),
        swing: Some(guard.swing.unwrap_or(Swing::starting_at(guard.equity))),
    })
}

pub(super) fn record(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    bridge.guard.standing_due.filter(|&due| due <= now)?;
    measure(bridge).map(|standing| Event::Standing(standing).into())
}

pub(super) fn halt_at_target(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let due = bridge.mode.acts_on_targets() && !bridge.guard.halts.contains(&HaltKind::Target);
    let (equity, level) = (bridge.guard.equity, target(bridge));
    let halted = Halted { kind: HaltKind::Target, equity, level, liquidate: false };
    (due && bridge.book.is_reconciled() && has_passed(bridge)).then(|| Event::Halted(halted).into())
}

/// How much more open profit would make closing everything worthwhile, if any amount would.
#[inline]
pub(super) fn short_of_target(bridge: &Bridge) -> Option<Money> {
    let target = bridge.mode.acts_on_targets().then(|| target(bridge))??;
    // With the profit in the bank, closing helps only once the other conditions are met too.
    if profit_met(bridge) && !bridge.ledger.totals.passes(&bridge.config.rules) {
        return None;
    }
    Some(target - bridge.ledger.totals.profit - bridge.profit_if_closed())
}

#[inline]
pub(super) fn is_target_in_reach(bridge: &Bridge) -> bool {
    short_of_target(bridge).is_some_and(|short| !short.is_positive())
}

/// The smallest lot then earns a trading day without risking the pass. Where a day counts only by
/// its profit, or the best day is too large, only real trades help.
pub(super) fn only_days_missing(bridge: &Bridge) -> bool {
    let by_opening = bridge.config.rules.trading_day_min_profit_pct.is_none();
    let best_day_met = bridge.ledger.totals.meets_best_day(&bridge.config.rules);
    bridge.mode.acts_on_targets() && by_opening && profit_met(bridge) && best_day_met
}

/// Any first winning day is all of the profit so far, so until then the target is the measure.
pub(super) fn best_day_reached(bridge: &Bridge) -> Option<Refusal> {
    let cap =
        bridge.config.rules.best_day_profit_cap_pct.filter(|_| bridge.mode.acts_on_targets())?;
    let profit = bridge.ledger.day(bridge.guard.day?.date).profit;
    let limit = bridge.ledger.totals.best_day_base.max(target(bridge).unwrap_or_default()) * cap;
    (profit.is_positive() && profit >= limit).then_some(Refusal::BestDayCap { profit, limit })
}
