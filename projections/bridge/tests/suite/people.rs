//! The operator's commands, and the owner's hand in the terminal.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, TOKEN, v};

#[test]
fn halt_stops_entries_and_keeps_managing() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy();
    rig.command(Command::Halt);
    rig.start();
    assert_eq!(rig.try_buy(TOKEN), Some(Refusal::Halted(HaltKind::Operator)));
    rig.price("10500");
    rig.assert_holds("1", "10000");
    rig.command(Command::Resume);
    assert_eq!(rig.try_buy(TOKEN), None);
}

#[test]
fn flatten_also_closes_what_fills_after_it() {
    let mut rig = Rig::with("");
    rig.fills_at_once = false;
    rig.buy();
    rig.command(Command::Flatten);
    (0..2).for_each(|_| rig.price("10000"));
    rig.assert_closed_by(ExitReason::Flatten);
}

#[test]
fn a_manual_close_starts_the_cooldown_even_at_a_profit() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.price("10200");
    rig.by_hand(COIN, Action::Close { position: rig.trade().opened.position, volume: v("2") });
    rig.assert_closed_by(ExitReason::Manual);
    let until = rig.now + Span::hours(4);
    assert_eq!(rig.try_buy(COIN), Some(Refusal::LossCooldown { until }));
}

#[test]
fn a_tighter_manual_stop_is_kept_and_a_looser_one_put_back() {
    let mut rig = Rig::with("");
    rig.buy();
    for (moved_to, ends_at) in [("9000", "9500"), ("9800", "9800"), ("9600", "9800")] {
        let position = rig.trade().opened.position;
        rig.by_hand(COIN, Action::MoveStop { position, stop: v(moved_to), target: Retarget::Keep });
        rig.wait(Span::minutes(5));
        rig.assert_holds("2", ends_at);
    }
    rig.price("9800");
    rig.assert_closed_by(ExitReason::ManualStop);
}

#[test]
fn a_removed_stop_is_put_back_even_on_the_last_requests() {
    let mut rig = Rig::with("max_requests_per_day: 2\nexit_request_reserve: 1");
    rig.buy();
    let mut shown = rig.account();
    shown.positions[0].stop = None;
    rig.tell(Event::BrokerSnapshot(shown));
    let action = recorded!(rig, OrderRequested)[1].action;
    assert!(matches!(action, Action::MoveStop { stop, .. } if stop == v("9500")));
}

#[test]
fn a_stranger_s_position_is_left_alone_and_takes_its_symbol() {
    let mut rig = Rig::with("");
    rig.buy_by_hand(COIN, "1", "9000");
    rig.buy();
    rig.bar("12000");
    rig.release();
    rig.command(Command::Flatten);
    rig.assert_holds("1", "9000");
    assert_eq!(rig.standing().equity, v("102000"));
}

#[test]
fn an_operator_who_insists_closes_inside_a_ban() {
    let mut rig = Rig::with("news_trading_forbidden: true");
    rig.calendar(&[]);
    rig.buy();
    rig.calendar(&[rig.now + Span::minutes(5)]);
    rig.command(Command::Flatten);
    let ends = rig.now + Span::minutes(20) + Span::from_millis(1);
    assert_eq!((rig.held().len(), rig.bridge().flatten_waits_until(rig.now)), (1, Some(ends)));
    rig.command(Command::FlattenNow);
    assert_eq!(rig.held(), []);
}
