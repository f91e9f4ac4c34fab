//! How a trade that an instruction opened is moved and closed, and what may override its trader.

use rickbrain_events::*;

use crate::desk::{Desk, NOON, RIVAL, two_sided};
use crate::rig::{COIN, Fate, START, v};
use crate::trader::OUTSIDER;

#[test]
fn the_bridge_adds_no_exit_of_its_own() {
    for mut desk in Desk::both("before_news: tighten") {
        desk.warm(COIN, "10000", "250", "300");
        desk.calendar(&[v(NOON)]);
        desk.say("enter stop=9500");
        for close in ["10500", "12000", "9600", "12000"] {
            let close = desk.at(close).to_string();
            desk.bar(&close);
            desk.wait(Span::hours(1));
        }
        desk.release();
        desk.assert_position("2", "9500", None);
        assert_eq!(desk.requests().len(), 1);
    }
}

#[test]
fn stop_and_target_rest_at_the_broker_and_work_while_the_host_is_down() {
    for (price, reason, balance) in [
        ("11000", ExitReason::Target, "102000"),
        ("11300", ExitReason::Target, "102600"),
        ("9500", ExitReason::InitialStop, "99000"),
    ] {
        for mut desk in Desk::both("") {
            desk.enter();
            desk.running = false;
            desk.wait(Span::minutes(1));
            desk.go(price);
            assert_eq!(desk.held(), []);
            desk.start();
            desk.assert_ended(reason, balance);
            assert_eq!(desk.requests().len(), 1);
        }
    }
}

#[test]
fn a_stop_only_tightens_and_no_level_moves_to_the_wrong_side() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.quote("10200", "10210");
        assert_eq!(desk.say("move stop=9800"), "planned");
        assert_eq!(desk.say("move stop=9800 target=11000"), "ignored");
        desk.say("move stop=9799.99 target=12000");
        desk.say("move stop=10200");
        desk.say("move target=10200");
        let price = desk.at("10200");
        let expected = [
            Refusal::StopWouldLoosen { stop: desk.at("9799.99"), standing: desk.at("9800") },
            Refusal::StopOnWrongSide { stop: price, price },
            Refusal::TargetOnWrongSide { target: price, price },
        ];
        assert_eq!(desk.refusals(), expected);
        desk.assert_position("2", "9800", Some("11000"));
        desk.go("9800");
        desk.assert_ended(ExitReason::MovedStop, "99600");
    }
}

#[test]
fn a_target_is_added_and_moves_either_way() {
    for mut desk in Desk::both("") {
        assert_eq!(desk.say("move target=11000"), "no_position");
        desk.say("enter stop=9500");
        for target in ["11000", "12000", "10100"] {
            desk.say(&format!("move target={target}"));
            desk.assert_position("2", "9500", Some(target));
        }
        desk.say("move stop=9900 target=10400");
        assert_eq!(desk.requests()[1..], ["stop"; 4]);
        desk.go("10400");
        desk.assert_ended(ExitReason::Target, "100800");
    }
}

#[test]
fn a_level_that_the_broker_has_not_taken_is_honoured_by_closing() {
    for (text, price, reason, balance) in [
        ("move stop=9800", "9800", ExitReason::MovedStop, "99600"),
        ("move target=10300", "10300", ExitReason::Target, "100600"),
    ] {
        for mut desk in Desk::both("") {
            desk.enter();
            desk.fates.push_back(Fate::Answered(Retcode::INVALID_STOPS));
            desk.say(text);
            desk.assert_position("2", "9500", Some("11000"));
            desk.go(price);
            desk.assert_ended(reason, balance);
        }
    }
}

#[test]
fn levels_that_were_loosened_by_hand_are_put_back() {
    for mut desk in Desk::both("") {
        desk.enter();
        let (position, stop) = (desk.trade().opened.position, desk.at("9000"));
        desk.by_hand(COIN, Action::MoveStop { position, stop, target: Retarget::Lift });
        desk.wait(Span::hours(1));
        desk.assert_position("2", "9500", Some("11000"));
    }
}

#[test]
fn a_fraction_is_of_what_is_left_and_a_remainder_too_small_goes_with_it() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.go("10100");
        desk.say("close fraction=0.25");
        desk.assert_position("1.5", "9500", Some("11000"));
        // Two that come before a fill add up, and neither is sent twice.
        desk.fills_at_once = false;
        assert_eq!(["close fraction=0.5"; 2].map(|text| desk.say(text)), ["planned"; 2]);
        (0..3).for_each(|_| desk.go("10200"));
        desk.assert_position("0.38", "9500", Some("11000"));
        assert_eq!(desk.say("close fraction=0.01"), "below_minimum_lot");
        desk.say("close");
        assert_eq!(desk.say("close"), "ignored");
        desk.go("10000");
        desk.assert_ended(ExitReason::Strategy, "100274");
    }
    let spec = "  BULK: { digits: 2, contract_size: 1, volume_min: 1, volume_step: 0.01, \
                volume_max: 100, leverage: 100 }";
    for mut desk in Desk::both_of(two_sided("ftmo-swing", spec), v("BULK"), START) {
        desk.enter();
        desk.say("close fraction=0.6");
        desk.assert_ended(ExitReason::Strategy, "100000");
    }
}

#[test]
fn a_close_that_overtakes_the_fill_closes_the_position_as_it_opens() {
    for mut desk in Desk::both("") {
        desk.fills_at_once = false;
        desk.enter();
        desk.say("close");
        desk.go("10000");
        desk.go("10050");
        desk.assert_ended(ExitReason::Strategy, "100100");
    }
}

#[test]
fn whatever_lowers_risk_passes_every_obstacle_to_an_entry() {
    type Obstacle = fn(&mut Desk, &mut Instruction);
    let obstacles: [(Obstacle, &str); 6] = [
        (|desk, _| desk.command(Command::Halt), "halted"),
        (|desk, _| desk.command(Command::HaltStrategy(OUTSIDER)), "strategy_halted"),
        (|desk, _| desk.suspend(OUTSIDER), "suspended"),
        (|desk, _| (0..12).for_each(|_| assert_eq!(desk.say("cancel"), "ignored")), "rate_limit"),
        (|_, told| told.config_hash = Some(ConfigHash::default()), "config_mismatch"),
        (|desk, told| told.time = desk.now - Span::hours(1), "stale_signal"),
    ];
    for (obstacle, code) in obstacles {
        for mut desk in Desk::both("") {
            desk.enter();
            let mut say = |text| {
                let mut told = desk.instruction(text);
                obstacle(&mut desk, &mut told);
                (desk.give(told), desk.held())
            };
            let (tightened, halved) = (say("move stop=9800"), say("close fraction=0.5"));
            let (closed, entered) = (say("close"), say("enter stop=9500"));
            assert_eq!(tightened, ("planned", vec![(v("2"), desk.at("9800"))]), "{code}");
            assert_eq!(halved, ("planned", vec![(v("1"), desk.at("9800"))]), "{code}");
            assert_eq!((closed, entered), (("planned", vec![]), (code, vec![])));
        }
    }
}

#[test]
fn over_the_rate_limit_a_cancel_is_taken_and_a_new_target_is_not() {
    for mut desk in Desk::both("max_signals_per_minute: 1") {
        desk.enter();
        assert_eq!(desk.say("move target=12000"), "rate_limit");
        assert_eq!(desk.say_as(RIVAL, "enter stop=9000 limit=9800"), "waiting");
        assert_eq!(desk.say_as(RIVAL, "cancel"), "cancelled");
    }
}

#[test]
fn moved_levels_leave_a_quarter_of_the_requests_for_entries_and_still_hold() {
    for mut desk in Desk::both("max_requests_per_day: 12\nexit_request_reserve: 6") {
        desk.enter();
        for stop in ["9600", "9700", "9800"] {
            assert_eq!(desk.say(&format!("move stop={stop}")), "planned");
        }
        desk.assert_position("2", "9700", Some("11000"));
        desk.go("9800");
        desk.assert_ended(ExitReason::MovedStop, "99600");
        assert_eq!(desk.codes(), [""; 0]);
    }
}

#[test]
fn the_kill_switch_goes_by_the_closing_price_and_names_itself() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.say_as(RIVAL, "enter stop=9000 limit=9700");
        desk.earn("-4000");
        desk.quote("9750.01", "9790");
        assert_eq!(desk.halts(), []);
        desk.quote("9750", "9790");
        desk.assert_ended(ExitReason::KillSwitch, "95500");
        assert_eq!((desk.halts(), desk.drops()), (vec![HaltKind::Daily], vec![DropReason::Halted]));
        assert_eq!(recorded!(desk, Breached), []);
    }
}

#[test]
fn the_firms_rules_override_the_trader_and_name_themselves() {
    let funded = || two_sided("ftmo-standard", "phase: funded");
    for (start, releases, reason) in [
        (START, vec![v(NOON)], ExitReason::News),
        ("2025-01-17T10:00:00Z", vec![], ExitReason::MarketBreak),
    ] {
        for mut desk in Desk::both_of(funded(), COIN, start) {
            desk.calendar(&releases);
            desk.enter();
            desk.wait(Span::hours(11));
            desk.assert_ended(reason, "100000");
        }
    }
}

#[test]
fn the_panic_close_takes_only_the_silent_strategys_trade() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.say_as(RIVAL, "enter stop=9000");
        desk.suspend(OUTSIDER);
        desk.wait(Span::minutes(119));
        assert_eq!(desk.held().len(), 2);
        desk.wait(Span::minutes(1));
        desk.assert_position("1", "9000", None);
        assert_eq!(recorded!(desk, PositionClosed)[0].reason, ExitReason::PanicClose);
    }
}

/// Holding one lot, it hears at 11:43 of a release at noon. Closing is banned from 11:45 to 12:15.
fn caught_by_news() -> impl Iterator<Item = Desk> {
    Desk::both_of(two_sided("ftmo-standard", "phase: funded"), COIN, START).map(|mut desk| {
        desk.calendar(&[]);
        desk.enter();
        desk.wait_until(v("2025-01-14T11:43:00Z"));
        // The broker will not close it, and the seventh try falls at 11:44:03.
        desk.fates.extend([Fate::Answered(Retcode::INVALID); 6]);
        desk.calendar(&[v(NOON)]);
        desk.wait_until(v("2025-01-14T11:43:59Z"));
        desk.assert_position("1", "9500", Some("11000"));
        desk.wait(Span::seconds(1));
        desk.fates.push_back(Fate::Answered(Retcode::INVALID));
        desk.assert_position("1", "9500", None);
        desk
    })
}

#[test]
fn a_target_is_lifted_a_minute_before_a_ban_on_closing_and_put_back_after_it() {
    for mut desk in caught_by_news() {
        desk.wait_until(v(NOON));
        desk.go("11100");
        desk.go("10500");
        desk.wait_until(v("2025-01-14T12:15:00Z"));
        desk.assert_position("1", "9500", None);
        desk.fates.push_back(Fate::Answered(Retcode::INVALID));
        desk.wait(Span::seconds(1));
        desk.assert_position("1", "9500", Some("11000"));
        desk.go("11000");
        desk.assert_ended(ExitReason::Target, "101000");
    }
}

#[test]
fn where_closing_is_allowed_a_target_stands_through_the_news() {
    for mut desk in Desk::both("") {
        desk.calendar(&[v(NOON)]);
        desk.enter();
        desk.wait_until(v(NOON));
        desk.go("11000");
        desk.assert_ended(ExitReason::Target, "102000");
        assert_eq!(desk.requests().len(), 1);
    }
}

#[test]
fn a_close_waits_out_a_ban_unless_the_operator_insists() {
    for mut desk in caught_by_news() {
        desk.wait_until(v(NOON));
        let position = desk.trade().opened.position;
        desk.say("close");
        desk.command(Command::Close { position, force: false });
        assert_eq!(desk.held().len(), 1);
        desk.command(Command::Close { position, force: true });
        assert_eq!(desk.held(), []);
    }
}

#[test]
fn the_operator_closes_one_position_and_halts_nothing() {
    for mut desk in Desk::both("") {
        desk.enter();
        let position = desk.trade().opened.position;
        desk.say_as(RIVAL, "enter stop=9000");
        (0..2).for_each(|_| desk.command(Command::Close { position, force: false }));
        desk.assert_position("1", "9000", None);
        assert_eq!(recorded!(desk, PositionClosed)[0].reason, ExitReason::Operator);
        assert_eq!(recorded!(desk, CommandRefused)[0].reason, CommandObstacle::NoSuchPosition);
        desk.enter();
    }
}

#[test]
fn each_side_pays_its_own_swap_and_a_short_without_a_rate_earns_nothing() {
    for (rates, balances) in [
        ("swap_long_pct_year: -0.36, swap_short_pct_year: -0.72", ["99980", "99960"]),
        ("swap_long_pct_year: -0.36, swap_short_pct_year: 0.18", ["99980", "100010"]),
        ("swap_long_pct_year: -0.36", ["99980", "99980"]),
        ("swap_long_pct_year: 0.36", ["100020", "100000"]),
    ] {
        let spec = format!(
            "  DEAR: {{ digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
             volume_max: 100, leverage: 100, {rates} }}"
        );
        let desks = Desk::both_of(two_sided("ftmo-swing", &spec), v("DEAR"), START);
        for (mut desk, balance) in desks.zip(balances) {
            desk.enter();
            desk.wait(Span::days(1));
            desk.go("10000");
            assert_eq!(desk.standing().equity, v(balance), "{rates}");
            desk.say("close");
            desk.assert_ended(ExitReason::Strategy, balance);
        }
    }
}

#[test]
fn a_target_that_price_has_overtaken_does_not_keep_the_stop_from_moving() {
    for mut desk in Desk::both("") {
        desk.enter();
        desk.go("10300");
        desk.say("move stop=10100 target=10200");
        assert_eq!(desk.codes(), ["target_on_wrong_side"]);
        desk.assert_position("2", "10100", Some("11000"));
    }
}

#[test]
fn moved_targets_leave_that_quarter_too_and_close_where_they_were_last_put() {
    for (last, at_broker) in [("10900", Some("11200")), ("11300", None)] {
        for mut desk in Desk::both("max_requests_per_day: 12\nexit_request_reserve: 6") {
            desk.enter();
            for target in ["11100", "11200", last] {
                assert_eq!(desk.say(&format!("move target={target}")), "planned");
            }
            desk.assert_position("2", "9500", at_broker);
            desk.go(last);
            desk.assert_closed_by(ExitReason::Target);
        }
    }
}
