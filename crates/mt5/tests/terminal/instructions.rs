//! Shorts, targets and limits, with the muscle and without it.

use rickbrain_events::*;

use crate::rig::*;
use crate::terminal::Held;

const ONE: Strategy = Strategy::literal("one");
const TWO: Strategy = Strategy::literal("two");
const SIDES: [Side; 2] = [Side::Long, Side::Short];
const RELEASE: &str = "2026-01-13T11:00:00Z";

fn unstarted(habits: Habits, rules: &[&str]) -> Rig {
    let mut rig = Rig::new(habits, TUESDAY).with_rules(&[rules, &["allow_short: true"]].concat());
    let listed = |name| serde_json::json!({ "name": name, "http": true, "heartbeat": false });
    rig.config = rig.config.with_strategies(vec![listed(ONE), listed(TWO)], Vec::new()).unwrap();
    rig
}

fn ready(habits: Habits) -> Rig {
    unstarted(habits, &[]).started()
}

/// So far from 50,000, in the direction that the side gains by.
fn level(side: Side, gain: i64) -> Price {
    Price::new(50_000, 0) + side.signed(Price::new(gain, 0))
}

/// Quotes this price on the side of the spread at which a position closes.
fn quote_exit(rig: &mut Rig, side: Side, price: Price) {
    rig.quote(price.to_f64() - if side == Side::Short { SPREAD } else { 0.0 });
}

fn instruct(rig: &mut Rig, strategy: Strategy, directive: Directive) {
    let (symbol, time) = (BTC, rig.now());
    let told = Instruction { strategy, symbol, directive, time, config_hash: None, alias: None };
    rig.input(Event::Instruction(Box::new(told)));
}

/// With its stop 1,000 behind 50,000, and its target 2,000 ahead.
fn entry(side: Side, at: Option<Level>) -> Directive {
    let plan = EntryPlan {
        stop: level(side, -1_000),
        target: Some(level(side, 2_000)),
        size: Some(Size::Lots(Lots::new(2, 1))),
        level: at,
        expires: None,
        tag: None,
        entropy: None,
    };
    if side == Side::Long { Directive::Buy(plan) } else { Directive::Sell(plan) }
}

fn open(rig: &mut Rig, strategy: Strategy, side: Side) -> Held {
    let before = rig.truth().positions.len();
    instruct(rig, strategy, entry(side, None));
    rig.run(Span::seconds(15));
    rig.truth().positions[before]
}

fn levels(rig: &mut Rig) -> Vec<(Price, Price)> {
    rig.truth().positions.iter().map(|held| (held.stop, held.target)).collect()
}

fn retcodes(rig: &mut Rig) -> Vec<u32> {
    rig.truth().requests.iter().map(|request| request.retcode).collect()
}

/// The muscle dies with a position open, and the terminal is closed until `time`.
fn abandoned_before_news(habits: Habits, side: Side, time: &str) -> Rig {
    let rig = unstarted(habits, &["news_trading_forbidden: true"]);
    let mut rig = rig.with(format!("release {} USD high CPI", at(RELEASE).millis())).started();
    open(&mut rig, ONE, side);
    rig.kill_muscle();
    rig.tell("kill");
    rig.run_until(at(time));
    rig.start_expert();
    rig
}

scenarios! {
    fn an_entry_carries_both_levels_and_each_fires_on_its_own_side_of_the_spread(habits) {
        for side in SIDES {
            for (gain, reason) in [(2_000_i64, DealReason::TakeProfit), (-1_000, DealReason::StopLoss)] {
                let mut rig = ready(habits);
                let held = open(&mut rig, ONE, side);
                assert_eq!((held.stop, held.target), (level(side, -1_000), level(side, 2_000)));
                rig.assert_agrees(1);
                quote_exit(&mut rig, side, level(side, gain - gain.signum()));
                rig.run(Span::seconds(15));
                assert_eq!(rig.truth().positions, [held]);
                quote_exit(&mut rig, side, level(side, gain));
                rig.run(Span::seconds(15));
                assert_eq!(logged!(rig, Deal).pop().unwrap().fill().unwrap().reason, reason);
                assert_eq!(rig.exits() == [ExitReason::Target], gain > 0);
                assert_eq!(retcodes(&mut rig), [10_009]);
                rig.assert_agrees(0);
            }
        }
    }

    fn a_target_that_a_gap_passes_while_all_is_down_is_booked_as_one(habits) {
        for side in SIDES {
            let mut rig = ready(habits);
            open(&mut rig, ONE, side);
            rig.kill_muscle();
            rig.tell("kill");
            quote_exit(&mut rig, side, level(side, 2_500));
            rig.run(Span::minutes(5));
            rig.start_expert();
            rig.start_muscle();
            rig.run(Span::minutes(1));
            let closed = logged!(rig, PositionClosed)[0];
            let gain = if habits == Habits::Plain { 2_497 } else { 2_000 };
            assert_eq!((closed.reason, closed.exit_price), (ExitReason::Target, level(side, gain)));
            rig.assert_agrees(0);
        }
    }

    fn each_level_moves_alone_and_a_partial_close_keeps_both(habits) {
        for side in SIDES {
            let mut rig = ready(habits);
            open(&mut rig, ONE, side);
            let (stop, target) = (level(side, -500), level(side, 900));
            for (directive, expected) in [
                (Directive::Move { stop: Some(stop), target: None }, (stop, level(side, 2_000))),
                (Directive::Move { stop: None, target: Some(target) }, (stop, target)),
                (Directive::Close { fraction: Factor::HALF }, (stop, target)),
            ] {
                instruct(&mut rig, ONE, directive);
                rig.run(Span::seconds(30));
                assert_eq!(levels(&mut rig), [expected]);
                rig.assert_agrees(1);
            }
            assert_eq!(rig.truth().positions[0].volume, Lots::new(1, 1));
            assert_eq!(retcodes(&mut rig), [10_009; 4]);
        }
    }

    fn a_move_on_its_way_never_loosens_a_stop_that_a_person_has_just_tightened(habits) {
        for side in SIDES {
            let mut rig = ready(habits);
            let held = open(&mut rig, ONE, side);
            let (by_hand, target) = (level(side, -200), level(side, 900));
            instruct(&mut rig, ONE, Directive::Move { stop: Some(level(side, -500)), target: Some(target) });
            rig.tell(format!("position {} stop {by_hand}", held.id));
            rig.run(Span::minutes(1));
            let sent = &rig.truth().requests[1];
            assert_eq!((sent.stop, sent.target), (by_hand, target));
            rig.assert_agrees(1);
        }
    }

    fn levels_that_the_broker_drops_or_a_person_removes_are_put_back(habits) {
        for side in SIDES {
            let mut rig = ready(habits).with("set keeps_stop 0");
            let held = open(&mut rig, ONE, side);
            rig.tell(format!("position {} target 0", held.id));
            rig.run(Span::minutes(1));
            assert_eq!(levels(&mut rig), [(level(side, -1_000), level(side, 2_000))]);
            assert_eq!(retcodes(&mut rig), [10_009; 3]);
        }
    }

    fn a_symbol_that_takes_no_target_still_has_its_stop_moved_and_its_target_honoured(habits) {
        let mut rig = ready(habits).with("symbol BTCUSD order_mode 31");
        let (side, Directive::Sell(plan)) = (Side::Short, entry(Side::Short, None)) else { panic!() };
        instruct(&mut rig, ONE, Directive::Sell(EntryPlan { target: None, ..plan }));
        rig.run(Span::seconds(15));
        let (stop, target) = (level(side, -500), level(side, 900));
        instruct(&mut rig, ONE, Directive::Move { stop: Some(stop), target: Some(target) });
        rig.run(Span::seconds(30));
        assert_eq!(levels(&mut rig), [(stop, Price::ZERO)]);
        quote_exit(&mut rig, side, target);
        rig.run(Span::seconds(30));
        assert_eq!(rig.exits(), [ExitReason::Target]);
    }

    fn a_position_that_is_frozen_by_its_target_is_closed_once_it_thaws(habits) {
        for side in SIDES {
            let mut rig = ready(habits).with("symbol BTCUSD freeze_points 5000");
            open(&mut rig, ONE, side);
            quote_exit(&mut rig, side, level(side, 1_951));
            instruct(&mut rig, ONE, Directive::Close { fraction: Factor::ONE });
            rig.run(Span::seconds(10));
            assert_eq!(retcodes(&mut rig).pop(), Some(10_029));
            quote_exit(&mut rig, side, level(side, 1_949));
            rig.run(Span::minutes(2));
            rig.assert_agrees(0);
        }
    }

    fn a_limit_is_sent_at_its_price_and_never_at_a_worse_one(habits) {
        for side in SIDES {
            let mut rig = ready(habits).with("symbol BTCUSD execution 1 slippage 0");
            let limit = level(side, -100);
            instruct(&mut rig, ONE, entry(side, Some(Level::Limit(limit))));
            // An entry is dealt where the other side would close.
            quote_exit(&mut rig, side.opposite(), limit);
            while rig.sent.is_empty() {
                rig.step(TIMER);
            }
            quote_exit(&mut rig, side.opposite(), limit + side.signed(Price::new(1, 2)));
            rig.run(Span::seconds(30));
            assert_eq!(logged!(rig, OrderResult)[0].retcode, Retcode::PRICE_CHANGED);
            assert!(rig.truth().requests.is_empty());

            quote_exit(&mut rig, side.opposite(), limit);
            rig.run(Span::seconds(30));
            let truth = rig.truth();
            assert_eq!((truth.positions[0].price, truth.requests[0].deviation), (limit, 0));
            rig.assert_agrees(1);
        }
    }

    fn a_sell_is_not_sent_after_the_bid_has_fallen_away(habits) {
        for (bid, is_sent) in [(49_950.0, true), (49_949.9, false)] {
            let mut rig = ready(habits);
            instruct(&mut rig, ONE, entry(Side::Short, None));
            rig.quote(bid);
            rig.run(Span::seconds(10));
            assert_eq!(logged!(rig, OrderResult)[0].retcode == Retcode::DONE, is_sent);
        }
    }

    fn nothing_opens_against_what_a_person_has_just_opened(habits) {
        for (side, other) in [
            (Side::Long, "open BTCUSD sell"),
            (Side::Short, "open BTCUSD buy"),
            (Side::Short, "pending BTCUSD buy"),
        ] {
            let mut rig = ready(habits).with("set position_lag_ms 0");
            instruct(&mut rig, ONE, entry(side, None));
            rig.tell(format!("{other} 0.1 0 7"));
            rig.run(Span::seconds(30));
            assert_eq!(logged!(rig, OrderResult)[0].retcode, Retcode(10_046));
            assert!(rig.truth().requests.is_empty());
        }
    }

    fn a_close_and_an_opposite_entry_run_in_order(habits) {
        for side in SIDES {
            let mut rig = ready(habits).with("set fill_delay_ms 2000");
            open(&mut rig, ONE, side);
            instruct(&mut rig, ONE, Directive::Close { fraction: Factor::ONE });
            instruct(&mut rig, ONE, entry(side.opposite(), None));
            for _ in 0..300 {
                rig.step(Span::from_millis(100));
                assert!(rig.truth().positions.len() <= 1);
            }
            rig.run(Span::seconds(30));
            assert_eq!(rig.truth().positions[0].is_buy, side == Side::Short);
            rig.assert_agrees(1);
        }
    }

    fn a_sell_whose_answer_is_lost_is_found_and_never_resent(habits) {
        let mut rig = ready(habits).with("mishap 10012 1 0").with("set history_lag_ms 30000 position_lag_ms 30000");
        instruct(&mut rig, ONE, entry(Side::Short, None));
        rig.run(Span::minutes(2));
        assert!(!logged!(rig, PositionOpened)[0].adopted);
        assert_eq!(retcodes(&mut rig), [10_012]);
        rig.assert_agrees(1);
    }

    fn two_strategies_on_a_symbol_each_have_their_own_position(habits) {
        let (mut rig, side) = (ready(habits), Side::Short);
        let (first, second) = (open(&mut rig, ONE, side), open(&mut rig, TWO, side));
        instruct(&mut rig, TWO, Directive::Move { stop: Some(level(side, -300)), target: None });
        rig.run(Span::seconds(15));
        assert_eq!(levels(&mut rig), [(first.stop, first.target), (level(side, -300), second.target)]);
        instruct(&mut rig, ONE, Directive::Close { fraction: Factor::ONE });
        rig.run(Span::seconds(15));
        assert_eq!(rig.truth().positions[0].id, second.id);
        rig.assert_agrees(1);
    }

    fn the_guard_gives_each_short_its_own_stop_back_and_keeps_the_targets(habits) {
        let (mut rig, side) = (ready(habits), Side::Short);
        let first = open(&mut rig, ONE, side);
        let Directive::Sell(plan) = entry(side, None) else { panic!() };
        instruct(&mut rig, TWO, Directive::Sell(EntryPlan { stop: level(side, -600), ..plan }));
        rig.run(Span::seconds(15));
        let (before, held) = (levels(&mut rig), rig.truth().positions);
        rig.kill_muscle();
        rig.tell("kill");
        for one in &held {
            rig.tell(format!("position {} blank", one.id));
            rig.tell(format!("position {} stop 0", one.id));
        }
        rig.start_expert();
        rig.run(Span::minutes(1));
        assert_eq!(levels(&mut rig), before);

        // The ask has reached the nearer stop, and the bid has not.
        held.iter().for_each(|one| rig.tell(format!("position {} stop 0", one.id)));
        quote_exit(&mut rig, side, level(side, -600));
        rig.run(Span::seconds(20));
        assert_eq!(levels(&mut rig), [(first.stop, first.target)]);
        rig.start_muscle();
        rig.run(Span::minutes(1));
        assert_eq!(logged!(rig, Deal).pop().unwrap().fill().unwrap().reason, DealReason::StopLoss);
        rig.assert_agrees(1);
    }

    fn the_guard_closes_every_short_at_the_panic_time_and_at_the_kill_level(habits) {
        for reason in [DealReason::GuardPanic, DealReason::GuardKill] {
            let mut rig = unstarted(habits, &["suspend_panic_close_minutes: 15"]).started();
            for strategy in [ONE, TWO] {
                open(&mut rig, strategy, Side::Short);
            }
            rig.kill_muscle();
            if reason == DealReason::GuardKill {
                rig.tell("open BTCUSD sell 6 0 7");
                rig.quote(50_800.0);
            }
            rig.run(Span::minutes(if reason == DealReason::GuardKill { 1 } else { 17 }));
            assert_eq!(rig.truth().positions, []);
            rig.start_muscle();
            rig.run(Span::minutes(1));
            let deals = logged!(rig, Deal);
            assert!(deals.iter().rev().take(2).all(|deal| deal.fill().unwrap().reason == reason));
            rig.assert_agrees(0);
        }
    }

    // The ban is from 10:45 to 11:15, and the position should have closed at 10:35.
    fn the_guard_lifts_the_target_of_a_position_that_is_caught_in_a_ban(habits) {
        for side in SIDES {
            let mut rig = abandoned_before_news(habits, side, "2026-01-13T10:46:00Z");
            rig.run(Span::seconds(20));
            assert_eq!(levels(&mut rig), [(level(side, -1_000), Price::ZERO)]);
            quote_exit(&mut rig, side, level(side, 2_100));
            rig.run_until(at("2026-01-13T11:14:50Z"));
            assert_eq!(retcodes(&mut rig), [10_009; 2]);
            rig.run(Span::seconds(30));
            assert_eq!(rig.truth().positions, []);
        }
    }

    fn a_position_that_will_not_close_loses_its_target_before_the_ban(habits) {
        let mut rig = abandoned_before_news(habits, Side::Short, "2026-01-13T10:40:00Z");
        rig.tell("symbol BTCUSD filling 0");
        rig.run_until(at("2026-01-13T10:43:55Z"));
        assert!(rig.truth().positions[0].target.is_positive());
        rig.run_until(at("2026-01-13T10:44:55Z"));
        assert_eq!(levels(&mut rig), [(level(Side::Short, -1_000), Price::ZERO)]);
    }

    fn the_muscle_lifts_a_target_in_a_ban_as_well(habits) {
        let mut rig = abandoned_before_news(habits, Side::Short, "2026-01-13T10:46:00Z");
        rig.start_muscle();
        rig.tell("set terminal_allows 0");
        rig.run(Span::minutes(1));
        rig.tell("set terminal_allows 1");
        rig.run(Span::minutes(1));
        assert!(matches!(rig.sent[1].action, Action::MoveStop { target: Retarget::Lift, .. }));
        assert_eq!(levels(&mut rig), [(level(Side::Short, -1_000), Price::ZERO)]);
    }
}
