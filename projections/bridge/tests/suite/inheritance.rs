//! Checkpoints, and taking one over after a fork or a lost disk.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, START, config, v};

const TRAILING: &str = "drawdown_type: trailing";

/// Halted for the day and by the operator, under a peak of 103,000.
fn their_checkpoint() -> Checkpoint {
    let mut rig = Rig::with(TRAILING);
    rig.buy_by_hand(COIN, "10", "1");
    rig.price("10300");
    rig.price("9550");
    rig.command(Command::Halt);
    rig.bridge().checkpoint()
}

fn inherit(rig: &mut Rig, checkpoint: Checkpoint) {
    rig.tell(Event::Inherited(Inherited { checkpoint }));
}

fn yet_to_meet_the_broker() -> Rig {
    let mut rig = Rig::new(config("ftmo-swing", TRAILING), START);
    rig.tamper(|_| None);
    rig.start();
    rig.mend();
    rig
}

#[test]
fn a_live_host_records_a_checkpoint_each_day_and_a_backtest_none() {
    for (mode, expected) in [(Mode::Live, 3), (Mode::Backtest, 0)] {
        let mut rig = Rig::new(config("ftmo-swing", ""), START);
        rig.mode = mode;
        rig.start();
        rig.wait(Span::days(2));
        let checkpoints = recorded!(rig, Checkpoint);
        assert_eq!(checkpoints.len(), expected);
        assert!(checkpoints.iter().all(|one| *one == rig.bridge().checkpoint()));
    }
}

#[test]
fn the_stricter_halts_and_peak_hold_before_or_after_the_first_snapshot() {
    for mut rig in [Rig::with(TRAILING), yet_to_meet_the_broker()] {
        (0..2).for_each(|_| inherit(&mut rig, their_checkpoint()));
        assert_eq!(rig.halts(), [HaltKind::Daily, HaltKind::Operator]);
        assert_eq!(recorded!(rig, Halted).len(), 2);
        rig.start();
        rig.assert_floors("95000", "93000");
        rig.wait_until(v("2025-01-14T22:59:59Z"));
        assert_eq!(rig.halts().len(), 2);
        rig.wait(Span::seconds(1));
        assert_eq!(rig.halts(), [HaltKind::Operator]);
    }
}

#[test]
fn nothing_laxer_is_inherited() {
    let mut rig = Rig::with(TRAILING);
    let carefree = rig.bridge().checkpoint();
    inherit(&mut rig, their_checkpoint());
    let before = rig.bridge().checkpoint();
    inherit(&mut rig, carefree);
    assert_eq!(rig.bridge().checkpoint(), before);
}

#[test]
fn a_daily_halt_whose_day_is_over_is_not_inherited() {
    let mut rig = Rig::of("ftmo-swing", TRAILING, "2025-01-14T23:00:00Z");
    inherit(&mut rig, their_checkpoint());
    assert_eq!(recorded!(rig, Halted).len(), 1);
    assert_eq!(rig.halts(), [HaltKind::Operator]);
}

#[test]
fn another_account_s_checkpoint_changes_nothing_and_pins_a_host_that_has_none() {
    let account = Some(Account { login: 77, server: v("elsewhere") });
    let foreign = Checkpoint { account, ..their_checkpoint() };
    let mut rig = Rig::with(TRAILING);
    inherit(&mut rig, foreign.clone());
    assert_eq!(rig.halts(), []);

    let mut rig = yet_to_meet_the_broker();
    inherit(&mut rig, foreign);
    rig.wait(Span::minutes(1));
    assert_eq!((rig.bridge().standing(), rig.alerts().pop()), (None, Some("wrong_account")));
    rig.command(Command::SwitchAccount);
    rig.assert_floors("95000", "90000");
}

#[test]
fn a_deposit_in_the_history_of_a_lost_log_raises_the_peak() {
    let mut rig = Rig::new(config("ftmo-1step", ""), START);
    rig.earn("-100000");
    rig.wait(Span::hours(1));
    rig.post(DealKind::Transfer, "100000");
    rig.earn("-500");
    rig.post(DealKind::Transfer, "3000");
    rig.tamper(|reply| {
        (!matches!(&reply, Event::Deal(deal) if deal.time == v(START))).then_some(reply)
    });
    rig.start();
    assert_eq!(rig.standing().overall.floor, v("93000"));
}

#[test]
fn a_payout_that_the_inherited_peak_allows_for_does_not_lower_it_again() {
    let mut rig = Rig::with(&format!("{TRAILING}\nphase: funded"));
    let old_copy = rig.log.clone();
    rig.earn("6000");
    rig.post(DealKind::Transfer, "-2000");
    rig.earn("-3000");
    let checkpoint = rig.bridge().checkpoint();
    rig.log = old_copy;
    rig.tamper(|_| None);
    rig.start();
    inherit(&mut rig, checkpoint);
    rig.mend();
    rig.wait(Span::minutes(1));
    assert_eq!(rig.standing().overall.floor, v("94000"));
}
