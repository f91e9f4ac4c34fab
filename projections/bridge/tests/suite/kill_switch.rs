//! Halts, which are our guard firing, and breaches, which are the firm's floor being reached.

use rickbrain_events::*;

use crate::rig::{COIN, Fate, GOLD, Rig, TOKEN, v};

/// Our 2 lots of COIN beside 10 of TOKEN that the owner bought by hand.
fn exposed(changes: &str) -> Rig {
    let mut rig = Rig::with(changes);
    rig.buy();
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(TOKEN, "10", "1");
    rig
}

fn token(rig: &mut Rig, bid: &str) {
    rig.tick(TOKEN, v(bid), v(bid));
}

#[test]
fn the_daily_switch_closes_everything_at_nine_tenths_and_lifts_at_midnight() {
    let mut rig = exposed("");
    token(&mut rig, "9550.01");
    assert_eq!(rig.halts(), []);
    token(&mut rig, "9550");
    rig.assert_closed_by(ExitReason::KillSwitch);
    assert_eq!(rig.account().balance, v("95500"));
    assert_eq!(recorded!(rig, FlatConfirmed).len(), 1);
    assert_eq!(rig.alerts(), ["floor_near", "halted"]);

    rig.start();
    rig.command(Command::Resume);
    rig.wait_until(v("2025-01-14T22:59:59.999Z"));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::Halted(HaltKind::Daily)));
    rig.wait(Span::from_millis(1));
    rig.buy();
    rig.assert_floors("90500", "90000");
}

#[test]
fn the_overall_switch_outlasts_midnight_a_restart_and_resume() {
    let mut rig = Rig::with("");
    for _ in 0..2 {
        rig.earn("-4000");
        rig.wait(Span::days(1));
    }
    rig.buy_by_hand(COIN, "10", "1");
    rig.price("9900.01");
    assert_eq!(rig.halts(), []);
    rig.price("9900");
    assert_eq!((rig.held(), rig.account().balance), (vec![], v("91000")));
    rig.wait(Span::days(2));
    rig.start();
    rig.command(Command::Resume);
    assert_eq!(rig.try_buy(COIN), Some(Refusal::Halted(HaltKind::Overall)));
    assert_eq!(recorded!(rig, Breached), []);
}

#[test]
fn an_approval_lifts_only_its_own_halt_and_only_to_a_level_above_the_floor() {
    let mut rig = Rig::with("");
    for loss in ["-4000", "-4000", "-1000"] {
        rig.earn(loss);
        rig.wait(Span::days(1));
    }
    let is_halt = |record: &&Record| matches!(record.event, Event::Halted(_));
    let halt = rig.log.iter().rfind(is_halt).unwrap().id;
    let lift = |halt, level| {
        Event::LiftApproved(LiftApproved { approval: Digest::of(""), halt, kill_level: v(level) })
    };
    for refused in
        [lift(halt, "90000"), lift(halt, "91000"), lift(RecordId { seq: 1, ..halt }, "90400")]
    {
        rig.tell(refused);
        assert_eq!(
            (rig.halts(), rig.standing().overall.kill),
            (vec![HaltKind::Overall], v("91000"))
        );
    }
    rig.tell(lift(halt, "90400"));
    rig.start();
    assert_eq!((rig.halts(), rig.standing().overall.kill), (vec![], v("90400")));
    rig.earn("-600");
    rig.tell(lift(halt, "90100"));
    assert_eq!(rig.halts(), [HaltKind::Overall]);
}

#[test]
fn a_gap_through_the_floor_is_a_breach_and_touching_it_is_too() {
    for (price, breached) in [("9500.01", false), ("9500", true)] {
        let mut rig = exposed("");
        token(&mut rig, price);
        assert_eq!(rig.halts(), [HaltKind::Daily]);
        let breach = Breached { kind: HaltKind::Daily, equity: v("95000"), floor: v("95000") };
        assert_eq!(recorded!(rig, Breached), Vec::from_iter(breached.then_some(breach)));
    }
}

#[test]
fn closed_profit_raises_the_kill_level_so_that_midnight_is_no_breach() {
    let mut rig = Rig::with("");
    rig.earn("4000");
    rig.buy_by_hand(COIN, "10", "1");
    assert_eq!(rig.standing().daily, LossLimit { floor: v("95000"), kill: v("99500") });
    rig.price("9550");
    assert_eq!(rig.halts(), [HaltKind::Daily]);
}

#[test]
fn the_broker_s_equity_counts_when_it_is_the_worse() {
    for (reported, halts) in [("95500", vec![HaltKind::Daily]), ("120000", vec![])] {
        let mut rig = exposed("");
        rig.tell(Event::BrokerSnapshot(BrokerSnapshot { equity: v(reported), ..rig.account() }));
        assert_eq!(rig.halts(), halts);
        assert!(rig.standing().equity <= v("100000"));
    }
}

#[test]
fn a_terminal_that_shows_zeros_fires_nothing_and_is_not_flat() {
    let mut rig = exposed("");
    let (balance, equity, positions) = Default::default();
    let zeros = BrokerSnapshot { balance, equity, positions, ..rig.account() };
    rig.tell(Event::BrokerSnapshot(zeros));
    assert_eq!((rig.halts(), rig.bridge().open_trades().count()), (vec![], 1));
}

#[test]
fn closing_is_pursued_until_the_broker_shows_an_empty_account() {
    let mut rig = exposed("");
    let failures = [Fate::Answered(Retcode(10_006)), Fate::Lost, Fate::Answered(Retcode::REQUOTE)];
    rig.fates.extend(failures);
    token(&mut rig, "9550");
    token(&mut rig, "9900");
    assert_eq!((rig.held().len(), recorded!(rig, FlatConfirmed).len()), (2, 0));
    rig.wait(Span::seconds(15));
    assert_eq!((rig.held().len(), recorded!(rig, FlatConfirmed).len()), (0, 1));
}

#[test]
fn a_closed_market_is_waited_out_with_one_request() {
    let mut rig = Rig::of("ftmo-swing", "", "2025-01-17T12:00:00Z");
    rig.warm(GOLD, "2700", "9", "10");
    assert_eq!(rig.try_buy(GOLD), None);
    rig.wait(Span::days(1));
    rig.earn("-4500");
    rig.wait_until(v("2025-01-19T23:04:59Z"));
    assert_eq!((rig.requests(), rig.held().len()), (vec!["buy", "close"], 1));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::Liquidating));
    rig.wait(Span::seconds(1));
    rig.assert_closed_by(ExitReason::KillSwitch);
}

#[test]
fn a_market_that_reopens_before_config_says_so_is_not_waited_for() {
    let mut rig = Rig::with("closures: [{ from: 2025-01-14T14:00:00Z, until: 2025-01-16 }]");
    rig.buy();
    rig.wait(Span::hours(5));
    rig.earn("-4500");
    rig.wait(Span::hours(1));
    assert_eq!(rig.requests(), ["buy", "close"], "no quote, no second try");
    for _ in 0..600 {
        rig.price("10000");
        rig.wait(Span::seconds(1));
    }
    assert_eq!(rig.requests().len(), 4, "one try in five minutes of quotes");
}

#[test]
fn requotes_in_a_falling_market_do_not_slow_the_closing() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.fates.extend([Fate::Answered(Retcode::REQUOTE); 12]);
    rig.earn("-4500");
    rig.wait(Span::seconds(12));
    rig.assert_closed_by(ExitReason::KillSwitch);
}

#[test]
fn a_tick_with_a_wrong_date_does_not_blind_the_switch() {
    for ahead in [Span::seconds(90), Span::hours(3), Span::days(400)] {
        let mut rig = Rig::with("");
        rig.buy();
        rig.earn("-4000");
        let (time, bid) = (rig.now + ahead, v("10000"));
        rig.tell(Event::Tick(Tick { symbol: COIN, time, bid, ask: bid }));
        rig.wait(Span::seconds(1));
        rig.price("9750");
        rig.assert_closed_by(ExitReason::KillSwitch);
    }
}

#[test]
fn a_position_opened_under_a_halt_is_closed_too() {
    let mut rig = exposed("");
    token(&mut rig, "9550");
    rig.buy_by_hand(TOKEN, "1", "1");
    assert_eq!(rig.held(), []);
}

#[test]
fn pending_orders_are_cancelled() {
    let mut rig = Rig::with("");
    let pending = PendingOrder { ticket: Ticket(7), symbol: COIN, magic: IntentId::from_magic(0) };
    rig.tamper(move |reply| match reply {
        Event::BrokerSnapshot(shown) => {
            Some(Event::BrokerSnapshot(BrokerSnapshot { pending_orders: vec![pending], ..shown }))
        }
        reply => Some(reply),
    });
    rig.earn("-4500");
    assert_eq!((rig.requests(), recorded!(rig, FlatConfirmed).len()), (vec!["cancel"], 0));
    rig.mend();
    rig.wait(Span::minutes(1));
    assert_eq!(recorded!(rig, FlatConfirmed).len(), 1);
}

#[test]
fn no_room_for_the_smallest_lot_is_an_overall_halt() {
    let mut rig = Rig::with("");
    for _ in 0..3 {
        rig.earn("-2999");
        rig.wait(Span::days(1));
    }
    assert_eq!(rig.halts(), []);
    assert_eq!(rig.try_buy(COIN).unwrap().code(), "below_minimum_lot");
    assert_eq!(rig.halts(), [HaltKind::Overall]);
}

#[test]
fn a_trade_made_and_closed_during_downtime_is_not_valued_at_other_prices() {
    let mut rig = Rig::with("");
    rig.running = false;
    rig.price("12000");
    rig.buy_by_hand(COIN, "10", "1");
    let position = rig.account().positions[0].ticket;
    rig.by_hand(COIN, Action::Close { position, volume: v("10") });
    rig.start();
    assert_eq!((rig.halts(), recorded!(rig, Breached)), (vec![], vec![]));
}
