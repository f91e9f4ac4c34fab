//! The turn of the firm's day, and the mark that a trailing floor follows.

use rickbrain_config::{DailyAnchor, Drawdown};
use rickbrain_events::{
    AnchorRaised, DayOpened, Event, HaltKind, HaltLifted, Money, PeakRaised, Timestamp,
};

use super::Ruling;
use crate::Bridge;

pub(super) fn open_day(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let guard = &bridge.guard;
    if guard.is_current(now) {
        return None;
    }
    // Without the broker the deals are not all in, and nothing could be sent anyway.
    bridge.book.connection()?;
    let zone = bridge.config.rules.reset_zone();
    let date = zone.date(now);
    let rebuilt = guard.rebuilt_midnight.filter(|&(day, _, is_whole)| day == date && is_whole);
    // If we missed midnight and its prices have yet to come, the highest guess is the safe one.
    let closed_since = bridge.ledger.day(date).profit.max(Money::ZERO);
    let guesses = [
        Some(guard.equity - bridge.book.balance + closed_since),
        Some(guard.floating_when_lost)
            .filter(|_| now > zone.start_of(date) || guard.blind_spell.is_some()),
        guard.former_day.filter(|day| day.date == date).map(|day| day.floating),
    ];
    let floating =
        rebuilt.map(|(_, floating, _)| floating).or(guesses.into_iter().flatten().max())?;
    Some(Event::DayOpened(DayOpened { date, ends: zone.next_midnight(now), floating }).into())
}

pub(super) fn raise_anchor(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let (day, (date, floating, _)) = bridge.guard.day.zip(bridge.guard.rebuilt_midnight)?;
    let counts = bridge.config.rules.daily_loss_anchor == DailyAnchor::HigherOfBalanceAndEquity;
    let is_higher = date == day.date && floating > day.floating.max(Money::ZERO);
    (counts && is_higher).then(|| Event::AnchorRaised(AnchorRaised { floating }).into())
}

pub(super) fn checkpoint(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    bridge.guard.checkpoint_due.then(|| Event::Checkpoint(bridge.checkpoint()).into())
}

pub(super) fn lift_daily_halt(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let over = bridge.guard.daily_halt_ends? <= now && bridge.guard.is_current(now);
    over.then(|| Event::HaltLifted(HaltLifted { kind: HaltKind::Daily }).into())
}

pub(super) fn raise_peak(bridge: &Bridge, _: Timestamp) -> Option<Ruling> {
    let (guard, rules) = (&bridge.guard, &bridge.config.rules);
    if rules.drawdown_type == Drawdown::Static
        || guard.day.is_none()
        || !bridge.book.is_reconciled()
    {
        return None;
    }
    let peak = guard.highest(&rules.loss_rules());
    (peak > guard.peak.max(rules.initial_balance))
        .then(|| Event::PeakRaised(PeakRaised { peak }).into())
}
