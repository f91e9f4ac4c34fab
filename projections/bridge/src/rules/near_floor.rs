//! Telling a person, at a few steps, that equity is on its way to a kill level.

use rickbrain_config::{Compliance, DailyBase};
use rickbrain_events::{Alert, Event, Factor, HaltKind, LossLimit, Mode, Money, Timestamp};

use super::{Ruling, kill_switch};
use crate::Bridge;

/// In per cent of the loss at which the kill switch fires, the deepest first.
const STEPS: [u8; 3] = [90, 75, 50];

/// Each step is told once in the firm's day, and a fall through several tells only the last.
#[inline]
pub(super) fn alert(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    if bridge.mode == Mode::Live { next_step(bridge, now) } else { None }
}

fn next_step(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let (guard, equity) = (&bridge.guard, bridge.guard.equity);
    let (kind, percent, limit) = kill_switch::limits(bridge, now).find_map(|(kind, limit)| {
        let way = killing_loss(kind, limit, &bridge.config.rules);
        let is_passed =
            |&step: &u8| equity - limit.kill <= way * Factor::new((100 - step).into(), 2);
        let step = STEPS.into_iter().find(is_passed)?;
        guard.steps_told.get(&kind).is_none_or(|&told| told < step).then_some((kind, step, limit))
    })?;
    // The halt has an alert of its own, and an account that lies idle needs no daily reminder.
    let is_halted =
        [HaltKind::Daily, HaltKind::Overall].iter().any(|one| guard.halts.contains(one));
    let has_lost_today = bridge.ledger.day(guard.day?.date).profit < Money::ZERO;
    let is_news = !is_halted && guard.is_current(now) && (has_lost_today || !bridge.is_flat());
    is_news.then(|| Event::Alert(Alert::FloorNear { kind, percent, equity, limit }).into())
}

fn killing_loss(kind: HaltKind, limit: LossLimit, rules: &Compliance) -> Money {
    let daily = rules.max_daily_loss_pct;
    let allowed = match (kind, rules.daily_loss_base) {
        (HaltKind::Daily, DailyBase::Anchor) => limit.floor.over(Factor::ONE - daily) * daily,
        (HaltKind::Daily, DailyBase::Initial) => rules.initial_balance * daily,
        _ => rules.initial_balance * rules.max_overall_drawdown_pct,
    };
    allowed * rules.kill_at_fraction
}
