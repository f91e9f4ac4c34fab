//! Which records a person should hear of.

use rickbrain_config::BeforeNews;
use rickbrain_events::{
    Alert, BrokerSnapshot, Event, ExitPlanned, ExitReason, InstructionRefused, OrderResult,
    Outcome, Refusal, Retcode, SignalRefused, Span, SymbolSpecified, Timestamp,
};

use super::{Ruling, checks, reconcile};
use crate::Bridge;

pub(super) fn about(bridge: &Bridge, event: &Event, now: Timestamp) -> Option<Ruling> {
    let alert = alert_for(bridge, event).filter(|alert| bridge.alerts.is_fresh(alert, now))?;
    Some(Event::Alert(alert).into())
}

fn alert_for(bridge: &Bridge, event: &Event) -> Option<Alert> {
    let ours = bridge.config.hash();
    Some(match *event {
        Event::Halted(halted) => Alert::Halted(halted),
        Event::Breached(breached) => Alert::Breached(breached),
        Event::BookCorrected(fix) => Alert::BookCorrected { by: fix.balance - fix.balance_was },
        Event::OutcomeUnknown(unknown) => Alert::OutcomeUnknown { symbol: unknown.symbol },
        Event::OrderResult(result) => return failed_order(bridge, &result),
        Event::BrokerLost(ref lost) => Alert::BrokerLost { reason: lost.reason.clone() },
        Event::BrokerSnapshot(ref shown) => return unfit_account(bridge, shown),
        Event::SymbolSpecified(SymbolSpecified { symbol, tick_value, tick_profit, .. })
            if reconcile::differ(tick_value, tick_profit) =>
        {
            Alert::TickValueDoubtful { symbol, tick_value, tick_profit }
        }
        Event::ExitPlanned(ExitPlanned {
            reason: ExitReason::PanicClose,
            symbol,
            position,
            ..
        }) => Alert::PanicClose { strategy: bridge.trade(position)?.opened.strategy, symbol },
        Event::Heartbeat(ref beat) if beat.config_hash != ours => {
            Alert::ConfigMismatch { strategy: beat.strategy, ours, theirs: beat.config_hash }
        }
        Event::SignalRefused(SignalRefused { strategy, ref reason, .. })
        | Event::InstructionRefused(InstructionRefused { strategy, ref reason, .. }) => {
            match *reason {
                Refusal::ConfigMismatch { theirs, .. } => {
                    Alert::ConfigMismatch { strategy, ours, theirs }
                }
                Refusal::RateLimit { .. } => Alert::RateLimit { strategy },
                Refusal::CalendarMissing => Alert::CalendarMissing,
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn unfit_account(bridge: &Bridge, shown: &BrokerSnapshot) -> Option<Alert> {
    if bridge.account().is_some_and(|account| *account != shown.account) {
        Some(Alert::WrongAccount { found: shown.account.clone() })
    } else if let Some(deposited) = reconcile::other_initial_balance(bridge) {
        let configured = bridge.config.rules.initial_balance;
        Some(Alert::WrongInitialBalance { configured, deposited })
    } else {
        (!shown.trading_allowed).then_some(Alert::TradingDisabled)
    }
}

/// A requote, a closed market and a race with a stop are ordinary, unless they keep happening.
fn failed_order(bridge: &Bridge, result: &OrderResult) -> Option<Alert> {
    let (order, repeated) = bridge.settled?;
    let grave = match result.retcode.outcome() {
        Outcome::Refused => true,
        Outcome::Wait => result.retcode != Retcode::MARKET_CLOSED || repeated,
        Outcome::Reprice | Outcome::Stale => repeated,
        Outcome::Done | Outcome::Placed | Outcome::Unknown => false,
    };
    grave.then_some(Alert::OrderFailed { symbol: order.symbol, retcode: result.retcode })
}

/// A position cannot be closed ahead of a release that nobody has told us of.
pub(super) fn blind_to_news(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let alert = Alert::CalendarMissing;
    let acts_on_news = bridge.config.rules.news_action() != BeforeNews::Hold;
    let exposed =
        acts_on_news && !bridge.trades.open.is_empty() && checks::lacks_calendar(bridge, now);
    (exposed && bridge.alerts.is_fresh(&alert, now)).then(|| Event::Alert(alert).into())
}

pub(super) fn long_suspend(bridge: &Bridge, now: Timestamp) -> Option<Ruling> {
    let patience = Span::minutes(bridge.config.rules.suspend_alert_minutes);
    bridge.strategies.iter().find_map(|(&strategy, watch)| {
        let silent_for = now
            - watch
                .suspended_since()
                .filter(|_| !watch.alerted && bridge.is_suspended(strategy))?;
        (silent_for >= patience)
            .then(|| Event::Alert(Alert::LongSuspend { strategy, silent_for }).into())
    })
}
