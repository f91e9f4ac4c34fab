//! Entries that wait in the muscle: for a limit, a trigger or an open market.

use rickbrain_events::*;

use crate::desk::{Desk, NOON, RIVAL, two_sided};
use crate::rig::{Fate, v};
use crate::trader::OUTSIDER;

const LIMIT: &str = "enter stop=9300 target=10800 limit=9800";
const TRIGGER: &str = "enter stop=9700 target=11200 trigger=10200";

#[test]
fn a_limit_is_sent_only_at_its_price_or_better() {
    for (entry, volume) in [("9800", "2"), ("9700", "2.5")] {
        for mut desk in Desk::both("") {
            assert_eq!(desk.say(LIMIT), "waiting");
            desk.quote("9790", "9800.01");
            assert_eq!(desk.requests(), [""; 0]);
            desk.go(entry);
            desk.assert_position(volume, "9300", Some("10800"));
            assert_eq!(desk.trade().opened.entry_price, desk.at(entry));
        }
    }
}

#[test]
fn a_trigger_enters_once_price_has_reached_it_and_is_sized_there() {
    for (entry, volume) in [("10200", "2"), ("10700", "1")] {
        for mut desk in Desk::both("") {
            assert_eq!(desk.say(TRIGGER), "waiting");
            desk.go("10199.99");
            assert_eq!(desk.requests(), [""; 0]);
            desk.go(entry);
            desk.assert_position(volume, "9700", Some("11200"));
        }
    }
}

#[test]
fn a_level_between_two_ticks_is_never_taken_early() {
    for (text, short_of_it, there) in [
        ("enter stop=9300 limit=9800.009", "9800.01", "9800"),
        ("enter stop=9700 trigger=10199.991", "10199.99", "10200"),
    ] {
        for mut desk in Desk::both("") {
            desk.say(text);
            desk.go(short_of_it);
            assert_eq!(desk.held(), []);
            desk.go(there);
            assert_eq!(desk.held().len(), 1);
        }
    }
}

#[test]
fn a_level_that_price_has_reached_already_enters_at_once() {
    for text in ["enter stop=9500 limit=10100", "enter stop=9500 trigger=9900"] {
        for mut desk in Desk::both("") {
            assert_eq!(desk.say(text), "approved");
            desk.assert_position("2", "9500", None);
        }
    }
}

/// The order is at the broker, and will be answered at the next quote.
fn with_a_limit_in_flight(text: &str) -> impl Iterator<Item = Desk> {
    Desk::both("").map(move |mut desk| {
        desk.fills_at_once = false;
        desk.say(text);
        desk.go("9800");
        assert_eq!(desk.requests().len(), 1);
        desk
    })
}

/// Price leaves the limit before the order executes, and comes back later.
fn miss_and_return(desk: &mut Desk) {
    desk.go("9800.01");
    desk.wait(Span::minutes(30));
    assert_eq!(desk.held(), []);
    (0..2).for_each(|_| desk.go("9800"));
}

#[test]
fn a_limit_that_price_left_before_the_fill_waits_again() {
    for mut desk in with_a_limit_in_flight(LIMIT) {
        miss_and_return(&mut desk);
        desk.assert_position("2", "9300", Some("10800"));
    }
}

#[test]
fn a_limit_that_was_withdrawn_in_flight_does_not_wait_again() {
    for text in ["cancel", "close", "enter stop=9000 limit=9500"] {
        for mut desk in with_a_limit_in_flight(LIMIT) {
            let told = desk.instruction(text);
            assert_eq!(desk.bridge().lowers_risk(&told), !told.directive.verb().opens(), "{text}");
            desk.give(told);
            miss_and_return(&mut desk);
            desk.assert_idle();
            assert_eq!(desk.codes().last(), Some(&"never_executed"), "{text}");
        }
    }
}

#[test]
fn a_cancel_that_comes_too_late_leaves_the_position() {
    for mut desk in with_a_limit_in_flight(LIMIT) {
        desk.say("cancel");
        (0..2).for_each(|_| desk.go("9800"));
        desk.assert_position("2", "9300", Some("10800"));
    }
}

#[test]
fn a_requoted_entry_is_not_sent_again_once_it_has_expired() {
    for mut desk in Desk::both("") {
        desk.say(&format!("{LIMIT} expires={NOON}"));
        desk.wait_until(v("2025-01-14T11:59:59.500Z"));
        desk.fates.push_back(Fate::Answered(Retcode::REQUOTE));
        desk.go("9800");
        desk.wait(Span::seconds(5));
        desk.assert_idle();
        assert_eq!(desk.drops(), [DropReason::Expired]);
    }
}

#[test]
fn a_requoted_entry_waits_out_a_wide_spread() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        desk.fates.push_back(Fate::Answered(Retcode::REQUOTE));
        desk.go("9800");
        desk.quote("9740", "9800");
        desk.wait(Span::seconds(5));
        assert_eq!((desk.held(), desk.codes()), (vec![], vec![]));
        desk.go("9800");
        desk.assert_position("2", "9300", Some("10800"));
    }
}

#[test]
fn it_reserves_no_risk_and_is_sized_by_what_is_left_when_it_is_touched() {
    for mut desk in Desk::both("max_total_open_risk_pct: 0.01") {
        desk.say(LIMIT);
        desk.say_as(RIVAL, "enter stop=9000");
        assert_eq!(desk.size().0, v("1"));
        // Equity is 99,800, and 800 of the 998 allowed are at risk.
        desk.go("9800");
        assert_eq!(desk.size(), (v("0.39"), SizeLimit::OpenRisk));
    }
}

#[test]
fn it_meets_the_blackout_of_the_moment_when_it_is_touched() {
    for (given, touched, held) in [("11:00", "12:00", 0), ("12:00", "13:00", 1)] {
        for mut desk in Desk::both("") {
            desk.calendar(&[v(NOON)]);
            desk.wait_until(v(&format!("2025-01-14T{given}:00Z")));
            assert_eq!(desk.say(LIMIT), "waiting");
            desk.wait_until(v(&format!("2025-01-14T{touched}:00Z")));
            desk.go("9800");
            assert_eq!((desk.held().len(), desk.codes()), (held, vec!["news_blackout"; 1 - held]));
            assert_eq!(desk.bridge().waiting_entries().count(), 0);
        }
    }
}

#[test]
fn it_survives_restarts_and_enters_once() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        for price in ["9900", "9800", "9900", "9800"] {
            desk.wait(Span::days(1));
            desk.start();
            desk.go(price);
        }
        desk.assert_position("2", "9300", Some("10800"));
        assert_eq!(desk.requests().len(), 1);
    }
}

#[test]
fn it_outlasts_an_edit_of_the_config_and_is_sized_by_the_new_one() {
    for mut desk in Desk::both("") {
        let config_hash = Some(desk.config.hash());
        let told = Instruction { config_hash, ..desk.instruction(LIMIT) };
        desk.give(told);
        desk.config = two_sided("ftmo-swing", "risk_per_trade_pct: 0.005");
        desk.start();
        desk.heartbeat(OUTSIDER);
        desk.fates.push_back(Fate::Answered(Retcode::REQUOTE));
        desk.go("9800");
        desk.wait(Span::seconds(1));
        desk.assert_position("1", "9300", Some("10800"));
        assert_eq!(desk.alerts(), [""; 0]);
    }
}

#[test]
fn it_is_refused_if_its_strategy_runs_another_config_when_it_is_touched() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        let (config_hash, states) = Default::default();
        desk.tell(Event::Heartbeat(Heartbeat { strategy: OUTSIDER, config_hash, states }));
        desk.go("9800");
        assert_eq!(desk.codes(), ["config_mismatch"]);
        desk.assert_idle();
    }
}

#[test]
fn a_new_entry_replaces_it_even_if_that_is_refused() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        desk.say_as(RIVAL, "cancel");
        assert_eq!(desk.say(TRIGGER), "waiting");
        desk.go("9800");
        assert_eq!(desk.say("enter stop=10500"), "stop_on_wrong_side");
        assert_eq!(desk.drops(), [DropReason::Replaced; 2]);
        desk.go("10200");
        desk.assert_idle();
    }
}

#[test]
fn a_close_leaves_it_and_a_cancel_drops_it() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        let answers = ["close", "cancel", "cancel"].map(|text| desk.say(text));
        assert_eq!(answers, ["ignored", "cancelled", "ignored"]);
        desk.go("9800");
        desk.assert_idle();
    }
}

#[test]
fn it_is_dropped_at_its_expiry_whether_or_not_the_host_is_up() {
    for running in [true, false] {
        for mut desk in Desk::both("") {
            let text = format!("{LIMIT} expires={NOON}");
            desk.say(&text);
            desk.wait_until(v("2025-01-14T11:59:59.999Z"));
            assert_eq!(desk.drops(), []);
            desk.running = running;
            desk.wait_until(v(NOON));
            if !running {
                desk.start();
            }
            assert_eq!(desk.drops(), [DropReason::Expired]);
            assert_eq!(desk.say(&text), "expired");
            desk.go("9800");
            desk.assert_idle();
        }
    }
}

#[test]
fn a_halt_or_a_suspension_drops_it_for_good() {
    type Trouble = fn(&mut Desk);
    let troubles: [(Trouble, DropReason); 4] = [
        (|desk| desk.command(Command::Halt), DropReason::Halted),
        (|desk| desk.command(Command::Flatten), DropReason::Halted),
        (|desk| desk.command(Command::HaltStrategy(OUTSIDER)), DropReason::Halted),
        (|desk| desk.suspend(OUTSIDER), DropReason::Suspended),
    ];
    for (trouble, reason) in troubles {
        for mut desk in Desk::both("") {
            desk.say(LIMIT);
            trouble(&mut desk);
            assert_eq!(desk.drops(), [reason]);
            desk.command(Command::Resume);
            desk.command(Command::ResumeStrategy(OUTSIDER));
            desk.heartbeat(OUTSIDER);
            desk.go("9800");
            desk.assert_idle();
        }
    }
}

#[test]
fn it_is_dropped_once_price_has_passed_its_stop() {
    for (text, stop, level) in [(LIMIT, "9300", "9800"), (TRIGGER, "9700", "10200")] {
        for mut desk in Desk::both("") {
            desk.say(text);
            desk.go(stop);
            assert_eq!(desk.drops(), [DropReason::StopPassed]);
            desk.go(level);
            desk.assert_idle();
        }
    }
}

#[test]
fn history_shows_that_its_stop_was_passed_while_the_host_was_down() {
    for mut desk in Desk::both("") {
        desk.say(LIMIT);
        let (symbol, time, open, worst) = (desk.symbol, desk.now, v("10000"), desk.at("9300"));
        desk.wait(Span::hours(1));
        desk.start();
        let (high, low, (volume, spread)) = (worst.max(open), worst.min(open), Default::default());
        let timeframe = Timeframe::M1;
        let bar = Bar { symbol, timeframe, time, open, high, low, close: open, volume, spread };
        desk.tell(Event::Bar(bar));
        desk.go("9800");
        assert_eq!(desk.drops(), [DropReason::StopPassed]);
        desk.assert_idle();
    }
}

#[test]
fn neither_a_wide_spread_nor_a_stop_that_lay_ahead_drops_it() {
    for mut desk in Desk::both("") {
        desk.say(TRIGGER);
        desk.say_as(RIVAL, "enter stop=10100 trigger=10200 lots=1");
        desk.quote("9600", "10000");
        desk.go("9900");
        desk.go("10200");
        assert_eq!(desk.held(), [(v("2"), desk.at("9700")), (v("1"), desk.at("10100"))]);
    }
}

const MONDAY: &str = "2025-01-19T22:00:00Z";

/// At a Friday's D1 close. The market opens again at [`MONDAY`], by the server's clock.
fn at_the_weeks_close(before: fn(&mut Desk)) -> impl Iterator<Item = Desk> {
    let spec = "  ORE: { digits: 2, contract_size: 1, volume_min: 0.01, volume_step: 0.01, \
                volume_max: 100, leverage: 100, max_allowed_spread: 50, \
                sessions: ['Mon-Fri 00:00-24:00'] }";
    let desks = Desk::both_of(two_sided("ftmo-swing", spec), v("ORE"), "2025-01-17T09:00:00Z");
    desks.map(move |mut desk| {
        before(&mut desk);
        desk.wait_until(v("2025-01-17T21:59:59Z"));
        desk.go("10000");
        desk.wait(Span::seconds(1));
        desk
    })
}

fn with_an_entry_for_monday() -> impl Iterator<Item = Desk> {
    at_the_weeks_close(|_| {}).map(|mut desk| {
        assert_eq!(desk.say("enter stop=9500 target=11000"), "waiting");
        assert_eq!(recorded!(desk, EntryWaiting)[0].waits_for, WaitsFor::Market);
        desk.wait_until(v(MONDAY));
        desk
    })
}

#[test]
fn in_a_closed_market_it_waits_for_the_first_quote_within_the_spread_limit() {
    for mut desk in with_an_entry_for_monday() {
        desk.quote("10000", "10050.01");
        desk.wait(Span::hours(1));
        assert_eq!(desk.requests(), [""; 0]);
        desk.quote("10450", "10500");
        desk.assert_position("1", "9500", Some("11000"));
    }
}

#[test]
fn it_is_checked_at_the_open() {
    for (open, codes, drops) in [
        ("11000", vec!["target_on_wrong_side"], vec![]),
        ("9500", vec![], vec![DropReason::StopPassed]),
    ] {
        for mut desk in with_an_entry_for_monday() {
            desk.go(open);
            assert_eq!((&desk.codes(), &desk.drops()), (&codes, &drops));
            desk.assert_idle();
        }
    }
}

#[test]
fn a_spread_that_stays_wide_for_two_hours_refuses_it() {
    for mut desk in with_an_entry_for_monday() {
        for (span, codes) in [(Span::ZERO, 0), (Span::hours(2), 0), (Span::seconds(1), 1)] {
            desk.wait(span);
            desk.quote("9940", "10000");
            assert_eq!(desk.codes(), vec!["spread"; codes]);
        }
        desk.assert_idle();
    }
}

#[test]
fn a_holiday_that_nobody_listed_does_not_age_it() {
    for mut desk in with_an_entry_for_monday() {
        desk.wait(Span::days(1));
        desk.go("10000");
        desk.assert_position("2", "9500", Some("11000"));
    }
}

#[test]
fn its_age_counts_open_time_only() {
    for (arrives, answer) in [("22:04:00", "approved"), ("22:04:01", "stale_signal")] {
        for mut desk in at_the_weeks_close(|_| {}) {
            let time = desk.now - Span::minutes(1);
            let told = Instruction { time, ..desk.instruction("enter stop=9500") };
            desk.wait_until(v(&format!("2025-01-19T{arrives}Z")));
            desk.go("10000");
            assert_eq!(desk.give(told), answer);
        }
    }
}

#[test]
fn a_close_drops_an_entry_that_only_waits_for_the_open() {
    for mut desk in with_an_entry_for_monday() {
        assert_eq!(desk.say("close"), "cancelled");
        desk.go("10000");
        desk.assert_idle();
    }
}

#[test]
fn a_move_given_in_a_closed_market_reaches_the_broker_at_the_open() {
    for mut desk in at_the_weeks_close(Desk::enter) {
        assert_eq!(desk.say("move stop=9800 target=10600"), "planned");
        desk.wait_until(v(MONDAY));
        desk.go("10000");
        desk.assert_position("2", "9800", Some("10600"));
        assert_eq!((desk.requests().len(), desk.alerts()), (3, vec![]));
    }
}

#[test]
fn a_reversal_given_in_a_closed_market_runs_in_order_at_the_open() {
    for mut desk in at_the_weeks_close(Desk::enter) {
        desk.fills_at_once = false;
        assert_eq!([desk.say("close"), desk.say("reverse stop=10600")], ["planned", "waiting"]);
        desk.wait_until(v(MONDAY));
        (0..2).for_each(|_| desk.go("10100"));
        let (account, side) = (desk.account(), desk.side.opposite());
        let open = account.positions.iter().map(|open| (open.side, open.volume));
        assert_eq!((account.balance, open.collect()), (v("100200"), vec![(side, v("2"))]));
    }
}
