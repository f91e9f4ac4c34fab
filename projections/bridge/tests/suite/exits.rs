//! The partial close and both ways of trailing.

use rickbrain_events::*;

use crate::rig::{COIN, Fate, Rig, v};
use crate::trader::OUTSIDER;

#[test]
fn the_stop_rests_until_one_r_and_then_trails_on_closes_by_whole_steps() {
    let mut rig = Rig::with("");
    rig.buy();
    for (close, volume, stop) in [
        ("10499.99", "2", "9500"),
        ("10500", "1", "10000"),
        ("10924", "1", "10000"),
        ("10925", "1", "10025"),
        ("12000", "1", "11100"),
        ("11200", "1", "11100"),
    ] {
        rig.bar(close);
        rig.assert_holds(volume, stop);
    }
    rig.price("13000");
    rig.assert_holds("1", "11100");
    rig.price("11100");
    rig.assert_closed_by(ExitReason::TrailingStop);
    assert_eq!(rig.account().balance, v("101600"));
}

#[test]
fn state_0_trails_tightly_and_never_closes_at_market() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.price("10100");
    rig.release();
    rig.assert_holds("2", "9850");
    rig.bar("10300");
    rig.buy();
    rig.bar("10100");
    rig.assert_holds("2", "10050");
    rig.price("10050");
    rig.assert_closed_by(ExitReason::TightStop);
    assert_eq!(rig.requests(), ["buy", "stop", "stop"]);
    assert_eq!(rig.account().balance, v("100100"));
}

#[test]
fn tightening_never_lowers_a_stop() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.price("9600");
    rig.release();
    rig.assert_holds("2", "9500");
}

#[test]
fn a_position_too_small_to_split_only_moves_to_break_even() {
    let mut rig = Rig::with("risk_per_trade_pct: 0.00005");
    rig.buy();
    rig.price("10500");
    rig.assert_holds("0.01", "10000");
}

#[test]
fn r_survives_a_change_of_config() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.config = crate::rig::config("ftmo-swing", "stop_atr_h1: 8");
    rig.start();
    rig.price("10500");
    rig.assert_holds("1", "10000");
}

#[test]
fn a_stop_that_the_broker_would_not_take_is_honoured_by_closing() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.fates.push_back(Fate::Answered(Retcode::INVALID_STOPS));
    rig.release();
    rig.assert_holds("2", "9500");
    rig.price("9750");
    rig.assert_closed_by(ExitReason::TightStop);
}

#[test]
fn a_heartbeat_heals_a_lost_0_and_opens_nothing() {
    let mut rig = Rig::with("");
    let (strategy, config_hash) = (OUTSIDER, rig.config.hash());
    let beat =
        |state| Event::Heartbeat(Heartbeat { strategy, config_hash, states: vec![(COIN, state)] });
    rig.tell(beat(State::Long));
    assert_eq!(rig.held(), []);
    rig.buy();
    rig.tell(beat(State::Flat));
    rig.assert_holds("2", "9750");
}

#[test]
fn only_the_strategy_that_opened_a_position_can_let_it_go() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.offer(Signal { strategy: v("other"), ..rig.signal(COIN, State::Flat) });
    rig.assert_holds("2", "9500");
}

#[test]
fn state_0_passes_a_halt_a_suspend_the_rate_limit_and_its_own_age() {
    let mut rig = Rig::with("max_signals_per_minute: 1");
    rig.buy();
    rig.command(Command::Halt);
    rig.tell(Event::Suspended(Suspended { strategy: OUTSIDER, lagging: false }));
    rig.offer(Signal { time: Timestamp::EPOCH, ..rig.signal(COIN, State::Flat) });
    rig.assert_holds("2", "9750");
}

#[test]
fn a_bar_s_path_pauses_at_the_stop_and_at_one_r() {
    let mut rig = Rig::with("");
    rig.buy();
    let level = |toward| rig.bridge().next_level(COIN, v(toward));
    assert_eq!([level("9000"), level("9500")], [Some(v("9500")), None]);
    assert_eq!([level("11000"), level("10400")], [Some(v("10500")), None]);
}
