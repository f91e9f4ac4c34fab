//! What `strategies.yaml` lets each strategy do, and what an operator may do to one.

use rickbrain_events::*;

use crate::desk::{Desk, RIVAL, listing, two_sided};
use crate::rig::{COIN, Rig, START, TOKEN, config, v};
use crate::trader::OUTSIDER;

const TWO: &str = "- { name: outsider, http: true }\n- { name: rival, http: true }";

fn outsider_with(keys: &str) -> String {
    format!("- {{ name: outsider, http: true, {keys} }}\n- {{ name: rival, http: true }}")
}

#[test]
fn only_what_is_listed_enters_and_only_its_own_symbols() {
    for (text, answer) in [
        ("[]", "not_listed"),
        ("- { name: rival, http: true }", "not_listed"),
        (&outsider_with("symbols: [TOKEN]"), "symbol_not_listed"),
        (&outsider_with("symbols: [COIN]"), "approved"),
    ] {
        for mut desk in Desk::both_listed(text) {
            assert_eq!(desk.say("enter stop=9500"), answer);
        }
    }
}

#[test]
fn an_empty_list_still_guards() {
    let mut desk = Desk::both_listed("[]").next().unwrap();
    desk.buy_by_hand(COIN, "10", "1");
    desk.go("9550");
    assert_eq!((desk.halts(), desk.held()), (vec![HaltKind::Daily], vec![]));
}

#[test]
fn a_strategys_own_risk_can_only_be_lower_than_the_accounts() {
    for (risk, volume) in [("0.005", "1"), ("0.02", "2")] {
        for mut desk in Desk::both_listed(&outsider_with(&format!("risk_per_trade_pct: {risk}"))) {
            desk.say("enter stop=9500 risk_pct=0.5");
            assert_eq!(desk.size(), (v(volume), SizeLimit::RiskPerTrade));
        }
    }
}

#[test]
fn the_entropy_check_binds_an_instruction_only_on_request() {
    for (keys, entropy, answer) in [
        ("", "0.1", "approved"),
        ("entropy_min: 0.5", "0.5", "low_entropy"),
        ("entropy_min: 0.5", "0.51", "approved"),
    ] {
        for mut desk in Desk::both_listed(&outsider_with(keys)) {
            assert_eq!(desk.say(&format!("enter stop=9500 entropy={entropy}")), answer);
        }
    }
}

#[test]
fn the_loss_cooldown_binds_only_a_strategy_that_asked_and_only_for_its_own_loss() {
    for (keys, loser, answer) in [
        ("", OUTSIDER, "approved"),
        ("loss_cooldown: true", RIVAL, "approved"),
        ("loss_cooldown: true", OUTSIDER, "loss_cooldown"),
    ] {
        for mut desk in Desk::both_listed(&outsider_with(keys)) {
            desk.say_as(loser, "enter stop=9500");
            desk.go("9500");
            desk.wait(Span::minutes(239));
            desk.go("10000");
            assert_eq!(desk.say("enter stop=9500"), answer);
            desk.say("close");
            desk.wait(Span::minutes(1));
            desk.enter();
        }
    }
}

#[test]
fn one_position_in_a_group_binds_an_instruction_only_on_request() {
    for (keys, answer) in [("", "approved"), ("one_per_group: true", "correlated")] {
        let grouped = two_sided("ftmo-swing", "correlation_groups: [[COIN, TOKEN]]");
        for mut desk in Desk::both_of(listing(&grouped, &outsider_with(keys)), TOKEN, START) {
            desk.say_as(RIVAL, "enter stop=9500");
            desk.symbol = COIN;
            desk.go("10000");
            assert_eq!(desk.say("enter stop=9500"), answer);
        }
    }
}

#[test]
fn once_the_file_has_been_recorded_its_absence_stops_entries_and_alerts() {
    for mut desk in Desk::both_listed(TWO) {
        desk.enter();
        let listed = std::mem::replace(&mut desk.config, two_sided("ftmo-swing", ""));
        (0..2).for_each(|_| desk.start());
        desk.say_as(RIVAL, "enter stop=9000");
        assert_eq!(desk.refusals(), [Refusal::InDoubt(Doubt::StrategiesMissing)]);
        assert_eq!(recorded!(desk, Alert)[0], Alert::InDoubt(Doubt::StrategiesMissing));
        desk.say("move stop=9800");
        desk.assert_position("2", "9800", Some("11000"));
        desk.config = listed;
        desk.start();
        assert_eq!(desk.say_as(RIVAL, "enter stop=9000"), "approved");
    }
}

#[test]
fn a_removed_strategy_loses_its_waiting_entry_and_keeps_its_stop_and_target() {
    for mut desk in Desk::both_listed(TWO) {
        desk.enter();
        desk.say_as(RIVAL, "enter stop=9000 limit=9800");
        desk.suspend(OUTSIDER);
        desk.config = listing(&desk.config, "- { name: renamed, http: true }");
        desk.start();
        desk.wait(Span::days(1));
        desk.go("9800");
        assert_eq!(desk.say_as(v("renamed"), "close"), "ignored");
        assert_eq!((desk.drops(), desk.alerts()), (vec![DropReason::NotListed], vec![]));
        desk.assert_position("2", "9500", Some("11000"));
        desk.go("11000");
        desk.assert_ended(ExitReason::Target, "102000");
    }
}

#[test]
fn a_caller_without_a_heartbeat_is_never_suspended() {
    for mut desk in Desk::both_listed(&outsider_with("heartbeat: false")) {
        assert_eq!(
            [OUTSIDER, RIVAL].map(|one| desk.bridge().expects_heartbeat_of(one)),
            [false, true]
        );
        desk.say("enter stop=9500 target=11000 trigger=10000.01");
        desk.suspend(OUTSIDER);
        desk.go("10000.01");
        desk.wait(Span::days(1));
        desk.assert_position("1.99", "9500", Some("11000"));
        assert_eq!(desk.alerts(), [""; 0]);
    }
}

#[test]
fn halting_one_strategy_stops_its_entries_alone_until_it_is_resumed() {
    for mut desk in Desk::both_listed(TWO) {
        desk.enter();
        desk.say_as(RIVAL, "enter stop=9300 limit=9800");
        desk.command(Command::HaltStrategy(OUTSIDER));
        desk.start();
        desk.command(Command::Resume);
        desk.go("9800");
        assert_eq!((desk.held().len(), desk.halts()), (2, vec![]));
        desk.say("close");
        assert_eq!(desk.say("enter stop=9500"), "strategy_halted");
        desk.command(Command::ResumeStrategy(OUTSIDER));
        desk.enter();
        desk.command(Command::HaltStrategy(v("nobody")));
        let obstacles = recorded!(desk, CommandRefused).into_iter().map(|one| one.reason);
        assert_eq!(obstacles.collect::<Vec<_>>(), [CommandObstacle::NoSuchStrategy]);
    }
}

#[test]
fn a_checkpoint_carries_a_strategys_halt_to_a_new_log() {
    for (mut old, mut new) in Desk::both_listed(TWO).zip(Desk::both_listed(TWO)) {
        old.command(Command::HaltStrategy(OUTSIDER));
        new.tell(Event::Inherited(Inherited { checkpoint: old.bridge().checkpoint() }));
        let answers = [OUTSIDER, RIVAL].map(|name| new.say_as(name, "enter stop=9500"));
        assert_eq!(answers, ["strategy_halted", "approved"]);
    }
}

/// It has bought on a signal, as [`Rig::with`] describes.
fn signalled(keys: &str) -> Rig {
    let mut rig = Rig::new(listing(&config("ftmo-swing", ""), &outsider_with(keys)), START);
    rig.start();
    rig.warm(COIN, "10000", "250", "300");
    rig.buy();
    rig
}

#[test]
fn each_part_of_a_signals_exits_can_be_off() {
    const NONE: &str = "exits: { partial_close: false, break_even: false, trailing: false }";
    for (keys, volume, at_one_r, far_on) in [
        ("", "1", "10000", "11100"),
        ("exits: { partial_close: false }", "2", "10000", "11100"),
        ("exits: { break_even: false }", "1", "9600", "11100"),
        ("exits: { trailing: false }", "1", "10000", "10000"),
        ("exits: { partial_close: false, break_even: false }", "2", "9600", "11100"),
        (NONE, "2", "9500", "9500"),
        (
            &format!("{NONE}, exits_by_symbol: {{ COIN: {{ break_even: true }} }}"),
            "2",
            "10000",
            "10000",
        ),
        ("exits_by_symbol: { TOKEN: { trailing: false } }", "1", "10000", "11100"),
    ] {
        let mut rig = signalled(keys);
        for (close, stop) in [("10500", at_one_r), ("12000", far_on)] {
            rig.bar(close);
            assert_eq!(rig.held(), [(v(volume), v(stop))], "{keys}");
        }
    }
}

#[test]
fn a_signals_stop_can_be_a_share_of_the_price_in_place_of_the_atr() {
    signalled("exits: { stop_pct: 0.02 }").assert_holds("5", "9800");
    signalled("exits: { stop_atr_h1: 4 }").assert_holds("1", "9000");
}

#[test]
fn without_tight_trailing_state_0_closes_at_market() {
    let mut rig = signalled("exits: { tight_trailing: false }");
    rig.release();
    rig.assert_closed_by(ExitReason::Strategy);
}

#[test]
fn a_signals_exits_leave_another_strategys_instruction_on_the_symbol_alone() {
    let mut desk = Desk::around(signalled(""), Side::Long, COIN);
    desk.say_as(RIVAL, "enter stop=9000");
    desk.bar("12000");
    assert_eq!(desk.held(), [(v("1"), v("11100")), (v("1"), v("9000"))]);
}

#[test]
fn a_signals_strategy_that_is_renamed_does_not_open_its_symbol_again() {
    let mut rig = signalled("");
    rig.config = listing(&rig.config, "- { name: renamed, http: true }");
    rig.start();
    rig.price("10000");
    rig.offer(Signal { strategy: v("renamed"), ..rig.signal(COIN, State::Long) });
    assert!(recorded!(rig, SignalIgnored)[0].position_open);
    assert_eq!(rig.requests(), ["buy"]);
}

#[test]
fn a_brain_is_not_missed_once_the_account_is_only_guarded() {
    for (listed, alerts) in [(TWO, vec!["long_suspend"]), ("[]", vec![])] {
        let mut rig = Rig::with("");
        rig.heartbeat(Strategy::BRAIN);
        rig.suspend(Strategy::BRAIN);
        rig.config = listing(&rig.config, listed);
        rig.start();
        rig.wait(Span::hours(1));
        assert_eq!(rig.bridge().expects_heartbeat_of(Strategy::BRAIN), !alerts.is_empty());
        assert_eq!(rig.alerts(), alerts);
    }
}

#[test]
fn the_owners_positions_are_listed_apart_and_valued_by_the_last_tick() {
    let mut rig = signalled("");
    rig.buy_by_hand(COIN, "0.5", "9000");
    rig.price("9900");
    let others = rig.bridge().other_positions().map(|open| (open.volume, open.profit));
    assert_eq!(others.collect::<Vec<_>>(), [(v("0.5"), v("-50"))]);
}
