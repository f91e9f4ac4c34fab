//! Whom the bridge believes: its quotes while they are fresh, and otherwise the broker.

use rickbrain_events::*;

use crate::rig::{COIN, Rig, TOKEN, v};

/// The broker's price moves, and no tick tells of it.
fn move_unseen(rig: &mut Rig, symbol: Symbol, bid: &str) {
    rig.broker.quote(&Tick { symbol, time: rig.now, bid: v(bid), ask: v(bid) });
    rig.settle();
}

/// Adds to the equity of each snapshot, and if `is_profit` to its first position's profit.
fn misreport(rig: &mut Rig, amount: &str, is_profit: bool) {
    let amount: Money = v(amount);
    rig.tamper(move |mut reply| {
        if let Event::BrokerSnapshot(shown) = &mut reply {
            shown.equity += amount;
            shown
                .positions
                .iter_mut()
                .take(is_profit.into())
                .for_each(|open| open.profit += amount);
        }
        Some(reply)
    });
}

#[test]
fn a_stale_quote_values_nothing_and_a_fresh_one_takes_over() {
    let mut rig = Rig::with("");
    rig.wait(Span::hours(3));
    move_unseen(&mut rig, COIN, "12000");
    rig.buy_by_hand(COIN, "6", "11000");
    assert_eq!(
        (rig.standing().equity, rig.halts(), recorded!(rig, Breached)),
        (v("100000"), vec![], vec![])
    );
    rig.price("11900");
    assert_eq!(rig.standing().equity, v("99400"));
}

#[test]
fn ticks_that_come_late_neither_kill_nor_take_a_profit() {
    let mut rig = Rig::with("");
    rig.buy();
    rig.buy_by_hand(COIN, "10", "1");
    let then = rig.now;
    rig.wait(Span::minutes(2));
    for bid in ["9550", "10600"] {
        rig.tell(Event::Tick(Tick { symbol: COIN, time: then, bid: v(bid), ask: v(bid) }));
    }
    rig.price("10000");
    assert_eq!((rig.halts(), rig.requests()), (vec![], vec!["buy"]));
}

#[test]
fn a_late_tick_does_not_bring_back_an_older_figure_of_the_brokers() {
    let mut rig = Rig::with("");
    rig.buy_by_hand(COIN, "10", "1");
    rig.price("10300");
    let then = rig.now;
    rig.wait(Span::seconds(30));
    rig.tell(Event::Tick(Tick { symbol: COIN, time: then, bid: v("9000"), ask: v("9000") }));
    assert_eq!(rig.standing().equity, v("103000"));
}

#[test]
fn prices_past_a_stop_that_has_fired_are_not_a_loss() {
    let mut rig = Rig::with("");
    rig.buy_by_hand(COIN, "10", "9600");
    rig.tamper(|_| None);
    rig.price("9600");
    rig.price("9000");
    assert_eq!((rig.standing().equity, rig.halts()), (v("96000"), vec![]));
}

#[test]
fn positions_that_the_broker_has_closed_lose_nothing_while_their_deals_lag() {
    let mut rig = Rig::with("");
    (0..2).for_each(|_| rig.buy_by_hand(COIN, "10", "1"));
    rig.price("9800");
    let late = std::rc::Rc::new(std::cell::RefCell::new(Vec::new()));
    let held_back = late.clone();
    rig.tamper(move |reply| match reply {
        Event::Deal(_) => {
            held_back.borrow_mut().push(reply);
            None
        }
        other => Some(other),
    });
    for open in rig.account().positions {
        rig.by_hand(COIN, Action::Close { position: open.ticket, volume: open.volume });
    }
    rig.tell(Event::BrokerSnapshot(rig.account()));
    rig.tamper(|_| None);
    rig.wait(Span::seconds(20));
    rig.price("9000");
    let Event::Deal(first) = late.borrow()[0].clone() else { unreachable!() };
    // The server's clock is a second ahead.
    rig.tell(Event::Deal(Deal { time: first.time + Span::seconds(1), ..first }));
    assert_eq!((rig.standing().equity, rig.halts()), (v("96000"), vec![]));
}

#[test]
fn a_disagreement_either_way_stops_entries_asks_again_and_alerts() {
    for (amount, is_profit, equity) in [
        ("700", true, "100700"),
        ("-700", true, "99300"),
        ("700", false, "100000"),
        ("-700", false, "99300"),
    ] {
        let mut rig = Rig::with("");
        rig.warm(TOKEN, "10000", "250", "300");
        rig.buy();
        misreport(&mut rig, amount, is_profit);
        rig.wait(Span::seconds(299));
        rig.price("10000");
        let asked = recorded!(rig, BrokerQueried).len();
        rig.wait(Span::seconds(1));
        assert_eq!((rig.alerts(), rig.refusal_of(TOKEN)), (vec![], "in_doubt"));
        rig.wait(Span::seconds(2));
        assert_eq!(
            (recorded!(rig, BrokerQueried).len() - asked, rig.alerts()),
            (2, vec!["in_doubt"])
        );
        assert_eq!((rig.standing().equity, rig.halts()), (v(equity), vec![]));
        rig.mend();
        rig.wait(Span::seconds(2));
        assert_eq!(rig.refusal_of(TOKEN), "none");
    }
}

#[test]
fn a_quote_that_the_broker_contradicts_kills_nothing() {
    let mut rig = Rig::with("");
    rig.buy_by_hand(COIN, "10", "1");
    rig.price("9800");
    // The contract is a tenth of what config says.
    rig.tamper(|mut reply| {
        if let Event::BrokerSnapshot(shown) = &mut reply {
            shown.positions.iter_mut().for_each(|open| open.profit = open.profit * v("0.1"));
            shown.equity = shown.balance + shown.positions.iter().map(|open| open.profit).sum();
        }
        Some(reply)
    });
    rig.wait_until(rig.now + Span::seconds(298));
    for bid in ["9800", "9800", "9000", "9000"] {
        rig.price(bid);
        rig.wait(Span::seconds(2));
    }
    assert_eq!((rig.standing().equity, rig.halts()), (v("99000"), vec![]));
    rig.price("5400");
    rig.wait(Span::seconds(2));
    let Halted { kind, equity, .. } = recorded!(rig, Halted)[0];
    assert_eq!((kind, equity), (HaltKind::Daily, v("95400")));
}

#[test]
fn equity_that_no_position_explains_is_taken_for_credit_and_never_counted() {
    let mut rig = Rig::with("");
    misreport(&mut rig, "5000", false);
    rig.wait(Span::minutes(6));
    assert_eq!(rig.refusal_of(COIN), "in_doubt");
    rig.wait(Span::minutes(5));
    assert_eq!((rig.refusal_of(COIN), rig.approval().equity), ("none", v("100000")));
}

#[test]
fn a_payout_whose_deal_lags_is_no_loss() {
    let mut rig = Rig::with("");
    rig.earn("8000");
    rig.wait(Span::days(1));
    rig.price("10000");
    rig.buy_by_hand(COIN, "1", "1");
    let shown = BrokerSnapshot {
        balance: v("100000"),
        equity: v("100000"),
        positions: vec![],
        ..rig.account()
    };
    rig.tamper(|_| None);
    rig.tell(Event::BrokerSnapshot(shown));
    assert_eq!((rig.halts(), recorded!(rig, Breached)), (vec![], vec![]));
}

#[test]
fn a_tick_from_just_before_a_manual_trade_does_not_value_it() {
    let mut rig = Rig::with("");
    let before = rig.now + Span::seconds(1);
    rig.wait(Span::seconds(2));
    rig.buy_by_hand(COIN, "10", "1");
    rig.tell(Event::Tick(Tick { symbol: COIN, time: before, bid: v("9400"), ask: v("9400") }));
    assert_eq!((rig.standing().equity, rig.halts()), (v("100000"), vec![]));
}
