//! The checks that a signal must pass.

use rickbrain_events::*;

use crate::rig::{COIN, GOLD, Rig, TOKEN, v};
use crate::trader::OUTSIDER;

fn aged(age: Span) -> Option<Refusal> {
    let mut rig = Rig::with("");
    rig.offer(Signal { time: rig.now - age, ..rig.signal(COIN, State::Long) })
}

#[test]
fn a_signal_is_good_for_five_minutes_by_this_host_s_clock() {
    let (limit, age, ahead) = (Span::minutes(5), Span::seconds(301), Span::hours(2));
    assert_eq!(aged(limit), None);
    assert_eq!(aged(age), Some(Refusal::StaleSignal { age, limit }));
    assert_eq!(aged(Span::seconds(2).times(-1)), None);
    assert_eq!(aged(ahead.times(-1)), Some(Refusal::FutureSignal { ahead }));
}

#[test]
fn a_second_signal_never_makes_a_second_entry() {
    let mut rig = Rig::with("");
    rig.fills_at_once = false;
    for _ in 0..2 {
        rig.tell(Event::Signal(rig.signal(COIN, State::Long)));
    }
    assert!(rig.bridge().has_orders_in_flight());
    rig.buy();
    rig.offer(Signal { strategy: v("other"), ..rig.signal(COIN, State::Long) });
    assert_eq!((rig.requests(), recorded!(rig, SignalIgnored).len()), (vec!["buy"], 3));
    assert!(!rig.bridge().has_orders_in_flight());
}

#[test]
fn the_thirteenth_signal_in_a_minute_is_refused_with_one_alert() {
    let mut rig = Rig::with("");
    (0..12).for_each(|_| rig.release());
    assert!(rig.bridge().is_at_rate_limit(OUTSIDER, COIN, rig.now));
    assert!(!rig.bridge().is_at_rate_limit(OUTSIDER, TOKEN, rig.now));
    assert!(!rig.bridge().is_at_rate_limit(Strategy::BRAIN, COIN, rig.now));
    for _ in 0..2 {
        assert_eq!(rig.try_buy(COIN), Some(Refusal::RateLimit { per_minute: 12 }));
    }
    assert_eq!(rig.alerts(), ["rate_limit"]);
    rig.wait(Span::minutes(1));
    rig.buy();
}

#[test]
fn a_loss_starts_a_cooldown_on_its_symbol_and_a_win_does_not() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy();
    rig.price("10500");
    rig.price("10000");
    rig.buy();
    rig.price("9500");
    let until = rig.now + Span::hours(4);
    assert_eq!(rig.try_buy(TOKEN), None);
    rig.wait_until(until - Span::seconds(1));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::LossCooldown { until }));
    rig.wait_until(until);
    rig.buy();
}

#[test]
fn doubtful_data_opens_nothing() {
    let mut rig = Rig::with("");
    assert_eq!(rig.try_buy(v("NOSUCH")), Some(Refusal::UnknownSymbol));
    assert_eq!(rig.try_buy(GOLD), Some(Refusal::NoQuote));
    rig.tick(GOLD, v("2700"), v("2700"));
    rig.close_bar(GOLD, v("2700"));
    assert_eq!(rig.try_buy(GOLD), Some(Refusal::WarmingUp));

    let herding = Signal { entropy: Some(0.65), ..rig.signal(COIN, State::Long) };
    assert_eq!(rig.offer(herding), Some(Refusal::LowEntropy { value: 0.65, limit: 0.65 }));

    rig.tick(COIN, v("10000"), v("10050.01"));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::Spread { spread: v("50.01"), limit: v("50") }));

    rig.price("10000");
    rig.wait(Span::minutes(6));
    rig.tell(Event::Signal(rig.signal(COIN, State::Long)));
    assert_eq!(recorded!(rig, SignalRefused).pop().unwrap().reason, Refusal::NoQuote);

    let last = recorded!(rig, BarClosed).into_iter().rfind(|one| one.bar.symbol == COIN).unwrap();
    rig.tell(Event::BarClosed(BarClosed { quality: Quality::Gap, ..last }));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::DataQuality(Quality::Gap)));
    assert!(rig.requests().is_empty());
}

#[test]
fn entries_keep_to_the_allowed_hours() {
    let mut rig = Rig::with("allowed_trading_hours_utc: [\"11:00-11:59\"]");
    assert_eq!(rig.try_buy(COIN), Some(Refusal::OutsideHours));
    rig.wait(Span::hours(1));
    rig.buy();
}

#[test]
fn nothing_opens_without_a_broker_that_is_there_and_willing() {
    let mut rig = Rig::with("");
    rig.tell(Event::BrokerLost(BrokerLost { reason: v("cut") }));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::NotReconciled));
    assert_eq!(rig.bridge().connection(), None);
    rig.tell(Event::BrokerSnapshot(BrokerSnapshot { trading_allowed: false, ..rig.account() }));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::TradingDisabled));
    assert_eq!(rig.alerts(), ["broker_lost", "trading_disabled"]);
}

#[test]
fn the_last_requests_of_the_day_are_kept_for_closing() {
    let mut rig = Rig::with("max_requests_per_day: 6\nexit_request_reserve: 2");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy();
    rig.release();
    assert_eq!(rig.try_buy(TOKEN), Some(Refusal::RequestBudget { used: 2, limit: 6 }));
    rig.bar("10400");
    rig.assert_holds("2", "9750");
    rig.price("10150");
    rig.assert_closed_by(ExitReason::TightStop);
    assert_eq!(rig.requests(), ["buy", "stop", "close"]);
    rig.wait(Span::days(1));
    rig.buy();
}
