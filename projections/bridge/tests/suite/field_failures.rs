//! Failures of sizing and of loss guards that other trading bots have had.

use rickbrain_events::*;

use crate::rig::{COIN, Fate, Rig, START, TOKEN, v};

/// COIN as a broker states it. A tick is truly worth 0.01.
pub(crate) fn terms(tick_value: &str, tick_profit: &str) -> SymbolSpecified {
    SymbolSpecified {
        symbol: COIN,
        tick_size: v("0.01"),
        volume_min: v("0.01"),
        volume_step: v("0.01"),
        volume_max: v("100"),
        stops_level: Price::ZERO,
        tick_value: v(tick_value),
        tick_profit: v(tick_profit),
    }
}

#[test]
fn a_doubtful_tick_value_gives_the_smaller_size_or_none_and_an_alert() {
    for (tick_value, tick_profit, lots) in [
        ("0.1", "0.01", Some("0.2")),
        ("0.001", "0.01", Some("2")),
        ("0.01", "0.001", Some("2")),
        ("0", "0.01", None),
        ("0.01", "0", None),
    ] {
        let mut rig = Rig::with("");
        rig.tell(Event::SymbolSpecified(terms(tick_value, tick_profit)));
        assert_eq!(rig.try_buy(COIN), lots.is_none().then_some(Refusal::NoTickValue));
        assert_eq!(rig.held().first().map(|&(volume, _)| volume), lots.map(v));
        assert_eq!(rig.alerts(), ["tick_value_doubtful"]);
    }
}

#[test]
fn a_spread_that_widens_before_the_send_costs_bounded_tries_that_all_count() {
    // Ten times 4 is still allowed, and ten times 6 is not.
    for (spread, tries, last_word) in [(4, 3, "broker"), (6, 1, "spread")] {
        let mut rig = Rig::with("max_requests_per_day: 4\nexit_request_reserve: 1");
        rig.tick(COIN, v("10000"), Price::new(10_000 + spread, 0));
        rig.fates.extend([Fate::Answered(Retcode::REQUOTE); 3]);
        rig.buy();
        rig.tick(COIN, v("10000"), Price::new(10_000 + 10 * spread, 0));
        rig.wait(Span::minutes(1));

        let orders = recorded!(rig, OrderRequested);
        assert_eq!(orders.len(), tries);
        for order in orders {
            assert!(
                matches!(order.action, Action::Buy(Opening { price, stop, .. }) if price - stop == v("500"))
            );
        }
        assert_eq!(recorded!(rig, SignalRefused)[0].reason.code(), last_word);
        rig.price("10000");
        let spent = Refusal::RequestBudget { used: 3, limit: 4 };
        assert_eq!(rig.try_buy(COIN), (tries == 3).then_some(spent));
    }
}

#[test]
fn the_anchor_is_rebuilt_from_deals_after_a_midnight_spent_down() {
    let mut rig = Rig::with("risk_per_trade_pct: 0.03");
    rig.buy();
    rig.wait_until(v("2025-01-14T23:50:00+01:00"));
    rig.running = false;
    rig.wait_until(v("2025-01-15T00:30:00+01:00"));
    rig.price("9500");
    rig.wait_until(v("2025-01-15T03:00:00+01:00"));
    rig.start();
    assert_eq!(rig.standing().balance, v("97000"));
    rig.assert_floors("95000", "90000");
}

#[test]
fn open_profit_at_a_missed_midnight_is_guessed_on_the_safe_side() {
    let mut rig = Rig::of("fundingpips", "", START);
    rig.buy();
    rig.price("10400");
    rig.running = false;
    rig.wait(Span::days(1));
    rig.price("9500");
    rig.start();
    rig.assert_floors("95760", "90000");
}

#[test]
fn deposits_and_payouts_are_not_profit() {
    for (preset, after_deposit, after_payout) in [
        ("ftmo-swing", ("101800", "90000"), ("97800", "90000")),
        ("ftmo-1step", ("103800", "96800"), ("99800", "93300")),
        ("the5ers", ("101460", "90000"), ("97660", "90000")),
    ] {
        let mut rig = Rig::of(preset, "phase: funded", START);
        rig.earn("6000");
        rig.wait(Span::days(1));
        rig.earn("500");
        let results = |now: Standing| (now.profit, now.best_day_share, now.days_traded);
        let before = results(rig.standing());
        rig.post(DealKind::Transfer, "800");
        rig.assert_floors(after_deposit.0, after_deposit.1);
        rig.post(DealKind::Transfer, "-4000");
        rig.assert_floors(after_payout.0, after_payout.1);
        assert_eq!((results(rig.standing()), rig.halts()), (before, vec![]));
    }
}

#[test]
fn flatten_copes_with_none_one_and_many_and_with_one_that_vanishes() {
    let symbols = [COIN, TOKEN, v("ETHUSD")];
    for count in 0..=symbols.len() {
        let mut rig = Rig::with("max_total_open_risk_pct: 0.04");
        rig.warm(v("BTCUSD"), "10000", "250", "300");
        rig.buy_by_hand(v("BTCUSD"), "0.1", "9000");
        for &symbol in &symbols[..count] {
            rig.warm(symbol, "10000", "250", "300");
            assert_eq!(rig.try_buy(symbol), None);
        }
        // Its stop fires at the broker just as the closes go out.
        rig.broker.quote(&Tick { symbol: TOKEN, time: rig.now, bid: v("9500"), ask: v("9500") });
        rig.command(Command::Flatten);
        rig.wait(Span::minutes(1));

        rig.assert_holds("0.1", "9000");
        assert_eq!(recorded!(rig, PositionClosed).len(), count);
        assert_eq!((rig.requests().len(), rig.alerts()), (2 * count, vec!["halted"]));
        assert!(!rig.bridge().has_orders_in_flight());
    }
}

#[test]
fn a_terminal_that_dies_during_flatten_raises_an_alarm_and_is_never_read_as_flat() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.fates.push_back(Fate::Lost);
    rig.tamper(|_| None);
    rig.command(Command::Flatten);
    rig.tell(Event::BrokerLost(BrokerLost { reason: v("no heartbeat") }));
    rig.wait(Span::hours(1));
    assert_eq!(rig.alerts(), ["halted", "broker_lost", "outcome_unknown"]);
    assert_eq!((rig.bridge().open_trades().count(), rig.requests().len()), (1, 2));
    rig.mend();
    rig.wait(Span::minutes(5));
    rig.assert_closed_by(ExitReason::Flatten);
}
