//! Meeting an account, with or without its history, and moving on to the next.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, START, config, v};

/// An account that was funded with 100,000, made 4,000 yesterday and has lost 1,000 today.
pub(crate) fn used_account(preset: &str, changes: &str) -> Rig {
    let mut rig = Rig::new(config(preset, changes), START);
    rig.earn(&format!("-{}", rig.config.rules.initial_balance));
    rig.now = rig.now + Span::days(1);
    rig.post(DealKind::Transfer, "100000");
    rig.wait(Span::days(3));
    rig.earn("4000");
    rig.wait(Span::days(1));
    rig.earn("-1000");
    rig.wait(Span::hours(1));
    rig
}

/// The simulated broker opens with money that no deal explains, and `used_account` takes it away.
fn without_first_deal(reply: Event) -> Option<Event> {
    (!matches!(&reply, Event::Deal(deal) if deal.time == v(START))).then_some(reply)
}

#[test]
fn history_gives_the_same_floors_before_or_after_the_first_snapshot() {
    for snapshot_first in [false, true] {
        let mut rig = used_account("ftmo-1step", "");
        if snapshot_first {
            rig.tamper(|_| None);
            rig.start();
        }
        rig.tamper(without_first_deal);
        if snapshot_first {
            rig.tell(Event::BrokerSnapshot(rig.account()));
        } else {
            rig.start();
        }
        rig.wait(Span::minutes(20));
        rig.assert_floors("101000", "94000");
        assert_eq!((rig.standing().balance, rig.standing().profit), (v("103000"), v("3000")));
        assert!(rig.alerts().is_empty());
    }
}

#[test]
fn an_account_of_another_size_than_configured_is_not_touched() {
    for configured in ["50000", "200000"] {
        let mut rig = used_account("ftmo-swing", &format!("initial_balance: {configured}"));
        rig.tamper(without_first_deal);
        rig.start();
        rig.warm(COIN, "10000", "250", "300");
        assert_eq!(rig.try_buy(COIN), Some(Refusal::NotReconciled));
        assert_eq!(rig.alerts(), ["wrong_initial_balance"]);
        rig.config = config("ftmo-swing", "");
        rig.start();
        rig.buy();
    }
}

#[test]
fn a_loss_that_no_deal_explains_is_today_s_and_counts_once_when_one_does() {
    let mut rig = Rig::with("");
    rig.running = false;
    rig.earn("-3000");
    rig.tamper(|reply| (!matches!(reply, Event::Deal(_))).then_some(reply));
    rig.start();
    assert_eq!(rig.try_buy(COIN), Some(Refusal::NotReconciled));
    for _ in 0..2 {
        rig.wait(Span::minutes(20));
        rig.assert_floors("95000", "90000");
        assert_eq!((rig.standing().balance, rig.standing().profit), (v("97000"), v("-3000")));
        rig.mend();
    }
    assert_eq!(
        (recorded!(rig, Deal).len(), rig.alerts()),
        (1, vec!["book_corrected", "floor_near"])
    );
}

#[test]
fn an_empty_log_adopts_an_old_position_and_does_not_split_it_again() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.running = false;
    rig.log.clear();
    rig.wait(Span::days(20));
    rig.start();
    rig.warm(COIN, "10000", "250", "300");
    rig.buy();
    rig.bar("11000");
    assert!(rig.trade().opened.adopted);
    rig.assert_holds("2", "10100");
}

#[test]
fn flatten_closes_a_position_of_ours_that_could_not_be_adopted() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.log.clear();
    rig.tamper(|mut reply| {
        if let Event::BrokerSnapshot(shown) = &mut reply {
            shown.positions.iter_mut().for_each(|open| open.stop = None);
        }
        Some(reply)
    });
    rig.start();
    rig.command(Command::Flatten);
    assert_eq!((rig.held(), recorded!(rig, PositionOpened)), (vec![], vec![]));
}

fn log_in_elsewhere(rig: &mut Rig, changes: &str) {
    rig.config = config("ftmo-swing", changes);
    let loaded = Event::ConfigLoaded(rig.config.record());
    rig.broker.restore(&Record { event: loaded, ..rig.log[0].clone() }).unwrap();
    rig.start();
}

#[test]
fn a_switch_needs_a_flat_book_and_another_login_and_starts_afresh() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.command(Command::SwitchAccount);
    rig.price("9500");
    rig.earn("-8000");
    rig.command(Command::SwitchAccount);
    let obstacles = recorded!(rig, CommandRefused).into_iter().map(|refused| refused.reason);
    assert!(obstacles.eq([CommandObstacle::NotFlat, CommandObstacle::SameAccount]));

    log_in_elsewhere(&mut rig, "phase: verification");
    assert_eq!(rig.alerts().last(), Some(&"wrong_account"));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::Halted(HaltKind::Overall)));
    rig.command(Command::SwitchAccount);
    let Standing { profit, days_traded, profit_target, .. } = rig.standing();
    assert_eq!((profit, days_traded, profit_target), (Money::ZERO, 0, Some(v("5000"))));
    rig.assert_floors("95000", "90000");
    rig.buy();
}

#[test]
fn a_switch_lists_changed_terms_and_keeps_the_operator_s_halt() {
    let mut rig = Rig::with("");
    let terms = crate::field_failures::terms("0.01", "0.01");
    rig.tell(Event::SymbolSpecified(terms));
    rig.command(Command::Flatten);
    log_in_elsewhere(&mut rig, "initial_balance: 200000");
    rig.tell(Event::SymbolSpecified(SymbolSpecified { volume_max: v("3"), ..terms }));
    rig.command(Command::SwitchAccount);
    assert_eq!(recorded!(rig, AccountOpened)[1].changed_specs, [COIN]);
    assert_eq!((rig.halts(), recorded!(rig, Breached)), (vec![HaltKind::Operator], vec![]));
    rig.assert_floors("190000", "180000");
}
