//! An instruction to enter at market: its size, its levels, and what may stand in its way.

use rickbrain_config::Config;
use rickbrain_events::*;

use crate::desk::{Desk, NOON, RIVAL, two_sided};
use crate::rig::{COIN, Fate, Rig, START, TOKEN, config, v};
use crate::trader::OUTSIDER;

const BOLD: &str = "risk_per_trade_pct: 0.08\nmax_total_open_risk_pct: 0.5";

#[test]
fn a_size_is_a_ceiling_that_the_risk_per_trade_caps() {
    for (size, volume, wanted, limit) in [
        ("", "2", "2", SizeLimit::RiskPerTrade),
        ("lots=0.5", "0.5", "0.5", SizeLimit::Asked),
        ("lots=0.509", "0.5", "0.5", SizeLimit::Asked),
        ("lots=1000", "2", "1000", SizeLimit::RiskPerTrade),
        ("risk_pct=0.005", "1", "1", SizeLimit::Asked),
        ("risk_pct=0.05", "2", "10", SizeLimit::RiskPerTrade),
    ] {
        for mut desk in Desk::both("") {
            assert_eq!(desk.say(&format!("enter stop=9500 {size}")), "approved");
            assert_eq!((desk.size(), desk.approval().wanted), ((v(volume), limit), v(wanted)));
            desk.assert_position(volume, "9500", None);
        }
    }
}

#[test]
fn a_size_under_the_smallest_lot_is_refused_and_not_rounded_up() {
    for mut desk in Desk::both("") {
        desk.say("enter stop=9500 lots=0.009");
        let (limited_by, volume, minimum) = (SizeLimit::Asked, v("0.009"), v("0.01"));
        assert_eq!(desk.refusals(), [Refusal::BelowMinimumLot { limited_by, volume, minimum }]);
        desk.assert_idle();
    }
}

#[test]
fn the_record_gives_lots_price_levels_and_risk_with_the_spread_paid() {
    for mut desk in Desk::both("") {
        desk.quote("9980", "10000");
        desk.say("enter stop=9599.996 target=10800.004 tag=range");
        let RiskApproved { strategy, side, volume, price, stop, target, risk, tag, .. } =
            desk.approval();
        assert_eq!((strategy, side, tag), (OUTSIDER, desk.side, Some(v("range"))));
        assert_eq!((volume, price, risk), (v("2.5"), v("10000"), v("1000")));
        assert_eq!((stop, target), (desk.at("9600"), Some(desk.at("10800"))));
        desk.assert_position("2.5", "9600", Some("10800"));
        desk.quote("9600", "9620");
        desk.assert_ended(ExitReason::InitialStop, "99000");
    }
}

#[test]
fn each_limit_of_the_account_shrinks_an_entry_and_is_named() {
    for (changes, stop, volume, limit) in [
        (BOLD, "9500", "8.99", SizeLimit::DailyHeadroom),
        ("", "9999", "100", SizeLimit::SymbolMaximum),
        ("max_margin_use_pct: 0.001", "9500", "1", SizeLimit::Margin),
        ("max_lots_per_day: 1.5", "9500", "1.5", SizeLimit::LotsPerDay),
    ] {
        for mut desk in Desk::both(changes) {
            desk.say(&format!("enter stop={stop} lots=1000"));
            assert_eq!(desk.size(), (v(volume), limit));
        }
    }
    for mut desk in Desk::both(BOLD) {
        for _ in 0..2 {
            desk.earn("-4000");
            desk.wait(Span::days(1));
        }
        desk.go("10000");
        desk.enter();
        assert_eq!(desk.size(), (v("1.99"), SizeLimit::OverallHeadroom));
    }
}

#[test]
fn what_one_strategy_holds_counts_against_the_next() {
    for (changes, volume, limit) in [
        ("max_total_open_risk_pct: 0.015", "1", SizeLimit::OpenRisk),
        ("max_margin_use_pct: 0.0025", "0.5", SizeLimit::Margin),
        (BOLD, "6.99", SizeLimit::DailyHeadroom),
    ] {
        // An order on its way counts as a position does.
        for fills_at_once in [true, false] {
            for mut desk in Desk::both(changes) {
                desk.fills_at_once = fills_at_once;
                desk.say("enter stop=9500 lots=2");
                assert_eq!(desk.say_as(RIVAL, "enter stop=9500"), "approved");
                assert_eq!(desk.size(), (v(volume), limit));
            }
        }
    }
}

#[test]
fn a_stop_or_a_target_on_the_wrong_side_is_refused() {
    for mut desk in Desk::both("") {
        desk.quote("9990", "10000");
        // The stop is inside the spread, and the target would gain nothing.
        desk.say("enter stop=9990");
        desk.say("enter stop=9500 target=10000");
        desk.say("enter stop=9800 limit=9800");
        desk.say("enter stop=9500 target=10100 trigger=10200");
        let stop = |stop, price| Refusal::StopOnWrongSide { stop, price };
        let target = |target, price| Refusal::TargetOnWrongSide { target, price };
        let expected = [
            stop(desk.at("9990"), desk.at("9990")),
            target(desk.at("10000"), desk.at("10000")),
            stop(desk.at("9800"), desk.at("9800")),
            target(desk.at("10100"), desk.at("10200")),
        ];
        assert_eq!(desk.refusals(), expected);
        desk.assert_idle();
    }
}

#[test]
fn a_level_that_the_broker_would_not_take_is_refused_and_not_moved() {
    let spec = "  FAR: { digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
                volume_max: 100, leverage: 100, stops_level: 100 }";
    for mut desk in Desk::both_of(two_sided("ftmo-swing", spec), v("FAR"), START) {
        desk.say("enter stop=9900.01");
        desk.say("enter stop=9900 target=10099.99");
        let near = |level| Refusal::TooNear { level: desk.at(level), least: v("100") };
        assert_eq!(desk.refusals(), [near("9900.01"), near("10099.99")]);
        desk.say("enter stop=9900 target=10100");
        desk.assert_position("10", "9900", Some("10100"));
    }
}

#[test]
fn figures_at_the_ends_of_their_range_risk_no_more_than_any_other() {
    let prices = [Price::from_raw(1), v("9500"), v("10500"), Price::MAX];
    let levels = prices.into_iter().flat_map(|at| [Level::Limit(at), Level::Trigger(at)]).map(Some);
    let sizes = [Size::Lots(Lots::MAX), Size::RiskPct(Factor::from_raw(1))];
    let mut opened = 0;
    for mut desk in Desk::both("max_signals_per_minute: 600") {
        for (level, stop) in
            levels.clone().chain([None]).flat_map(|at| prices.map(|stop| (at, stop)))
        {
            for (target, size) in prices.into_iter().flat_map(|at| sizes.map(|size| (at, size))) {
                let (target, size, expires) = (Some(target), Some(size), Some(Timestamp::NEVER));
                let plan =
                    EntryPlan { stop, target, size, level, expires, tag: None, entropy: None };
                let is_long = desk.side == Side::Long;
                let entry = if is_long { Directive::Buy(plan) } else { Directive::Sell(plan) };
                for directive in [entry, Directive::Move { stop: target, target: Some(stop) }] {
                    let told = Instruction { directive, ..desk.instruction("cancel") };
                    desk.give(told);
                    desk.go("10000");
                }
                for (volume, stop) in desk.held() {
                    let risk = (10_000.0 - stop.to_f64()).abs() * volume.to_f64();
                    assert!(risk <= 1_000.0, "{plan:?}");
                    opened += 1;
                }
                desk.say("close");
                desk.say("cancel");
                desk.assert_idle();
                desk.wait(Span::seconds(1));
            }
        }
    }
    assert!(opened > 0);
}

#[test]
fn a_strategy_has_one_position_in_a_symbol() {
    for fills_at_once in [true, false] {
        for mut desk in Desk::both("") {
            desk.fills_at_once = fills_at_once;
            desk.enter();
            for second in ["enter stop=9600", "enter stop=9000 limit=9700", "reverse stop=10500"] {
                assert_eq!(desk.say(second), "position_open");
            }
            desk.go("10000");
            desk.go("9600");
            desk.assert_position("2", "9500", Some("11000"));
        }
    }
}

#[test]
fn two_strategies_share_a_symbol_and_each_obeys_its_own_word() {
    for mut desk in Desk::both("") {
        desk.enter();
        assert_eq!(desk.say_as(RIVAL, "close fraction=0.5"), "no_position");
        assert_eq!(desk.say_as(RIVAL, "close"), "ignored");
        assert_eq!(desk.say_as(RIVAL, "enter stop=9000"), "approved");
        desk.say_as(RIVAL, "move stop=9100");
        assert_eq!(desk.held(), [(v("2"), desk.at("9500")), (v("1"), desk.at("9100"))]);
        desk.say("close");
        desk.assert_position("1", "9100", None);
    }
}

#[test]
fn a_close_and_an_opposite_entry_run_in_order() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.fills_at_once = false;
        assert_eq!([desk.say("close"), desk.say("reverse stop=10600")], ["planned", "waiting"]);
        assert_eq!(recorded!(desk, EntryWaiting)[0].waits_for, WaitsFor::Close);
        assert_eq!(desk.requests()[1..], ["close"]);
        desk.go("10100");
        desk.assert_ended(ExitReason::Strategy, "100200");
        desk.go("10100");
        let open = desk.account().positions[0];
        let expected = (desk.side.opposite(), v("2"), desk.at("10100"));
        assert_eq!((open.side, open.volume, open.open_price), expected);
    }
}

#[test]
fn an_opposite_entry_is_given_up_if_the_close_keeps_failing() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.fates.extend([Fate::Answered(Retcode::INVALID); 20]);
        desk.say("close");
        desk.say("reverse stop=10600");
        for _ in 0..7 {
            desk.go("10000");
            desk.wait(Span::minutes(1));
        }
        desk.fates.clear();
        desk.wait(Span::minutes(5));
        desk.go("10000");
        assert_eq!(desk.codes(), ["stale_signal"]);
        desk.assert_idle();
    }
}

#[test]
fn a_short_needs_leave() {
    let mut desk = Desk::around(Rig::with(""), Side::Short, COIN);
    desk.say("enter stop=9500");
    desk.say("enter stop=9500 limit=9800");
    assert_eq!(desk.refusals(), [Refusal::ShortsNotAllowed, Refusal::ShortsNotAllowed]);
    assert_eq!(desk.say("reverse stop=10500"), "approved");
}

#[test]
fn a_short_that_waits_is_not_sent_once_leave_is_withdrawn() {
    for is_requoted in [false, true] {
        let mut desk = Desk::both("").last().unwrap();
        desk.fates.push_back(Fate::Answered(Retcode::REQUOTE));
        desk.say(if is_requoted { "enter stop=9500" } else { "enter stop=9500 limit=9800" });
        desk.config = config("ftmo-swing", "");
        desk.start();
        desk.go("9800");
        desk.wait(Span::seconds(5));
        assert_eq!(desk.refusals(), [Refusal::ShortsNotAllowed]);
        desk.assert_idle();
    }
}

#[test]
fn no_symbol_is_long_and_short_at_once() {
    for fills_at_once in [true, false] {
        for mut desk in Desk::both("") {
            desk.fills_at_once = fills_at_once;
            desk.enter();
            assert_eq!(desk.say_as(RIVAL, "reverse stop=10500"), "opposite_open");
            assert_eq!(desk.say_as(RIVAL, "reverse stop=10500 limit=10100"), "waiting");
            desk.go("10000");
            desk.go("10100");
            assert_eq!(desk.codes(), ["opposite_open"; 2]);
            desk.assert_position("2", "9500", Some("11000"));
        }
    }
}

#[test]
fn a_short_bars_a_signal_and_a_long_by_hand_bars_a_short() {
    let mut desk = Desk::around(Rig::with("allow_short: true"), Side::Short, COIN);
    desk.say_as(RIVAL, "enter stop=9500");
    assert_eq!(desk.try_buy(COIN), Some(Refusal::OppositeOpen));
    desk.say_as(RIVAL, "close");
    desk.buy_by_hand(COIN, "1", "9000");
    assert_eq!(desk.say("enter stop=9500"), "opposite_open");
}

#[test]
fn the_firms_blackout_binds_an_instruction() {
    for mut desk in Desk::both("") {
        desk.calendar(&[v(NOON)]);
        desk.wait_until(v("2025-01-14T12:15:00Z"));
        desk.go("10000");
        assert_eq!(desk.say("enter stop=9500"), "news_blackout");
        desk.wait(Span::seconds(1));
        desk.enter();
    }
}

#[test]
fn an_entry_that_is_old_or_ahead_of_its_time_is_refused() {
    for (seconds, answer) in [(-301, "stale_signal"), (-300, "approved"), (301, "future_signal")] {
        for mut desk in Desk::both("") {
            let time = desk.now + Span::from_millis(seconds * 1_000);
            let told = Instruction { time, ..desk.instruction("enter stop=9500") };
            assert_eq!(desk.give(told), answer);
        }
    }
}

#[test]
fn none_of_the_scientists_thresholds_or_sizing_touches_an_instruction() {
    let usual = two_sided("ftmo-swing", "");
    let thresholds = r#"{
        "entropy": {"entropy_min_fold": 0.99}, "hysteresis": {"entry_confidence_min": 0.99}
    }"#;
    let text = two_sided("ftmo-swing", "least_confidence_size: 0.1\nstop_atr_h1: 9").text().clone();
    let strict = Config::parse(&ConfigText { thresholds: thresholds.into(), ..text }).unwrap();
    let approvals = |config| {
        Desk::both_of(config, COIN, START).map(|mut desk| {
            desk.say("enter stop=9500 entropy=0.01");
            desk.assert_position("2", "9500", None);
            desk.approval()
        })
    };
    assert!(approvals(usual).eq(approvals(strict.clone())));

    let mut rig = Rig::new(strict, START);
    rig.start();
    rig.warm(TOKEN, "10000", "250", "300");
    let signal = Signal { entropy: Some(0.98), ..rig.signal(TOKEN, State::Long) };
    assert_eq!(rig.offer(signal), Some(Refusal::LowEntropy { value: 0.98, limit: 0.99 }));
}

#[test]
fn the_rate_limit_counts_for_each_strategy_and_symbol() {
    for mut desk in Desk::both("max_signals_per_minute: 2") {
        let answers = ["enter stop=9000 limit=9500"; 3].map(|text| desk.say(text));
        assert_eq!(answers, ["waiting", "waiting", "rate_limit"]);
        assert_eq!(desk.say_as(RIVAL, "enter stop=9000"), "approved");
        desk.symbol = TOKEN;
        desk.go("10000");
        desk.enter();
        desk.symbol = COIN;
        desk.wait(Span::minutes(1));
        desk.enter();
    }
}
