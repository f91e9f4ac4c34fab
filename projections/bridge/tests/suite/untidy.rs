//! Several symbols, other people's trades, fills in parts, and an old copy of the log.

use rickbrain_bridge::OpenTrade;
use rickbrain_events::*;

use crate::rig::{BTC, COIN, Rig, TOKEN, v};
use crate::trader::OUTSIDER;

const COARSE: Symbol = rickbrain_events::constant!(Symbol, "COARSE");

#[test]
fn a_symbol_whose_least_lot_is_too_large_is_refused_and_halts_nothing() {
    let spec = "  COARSE: { digits: 2, contract_size: 1, volume_min: 2, volume_step: 1, volume_max: 9, leverage: 100 }";
    let mut rig = Rig::with(&format!("risk_per_trade_pct: 0.02\n{spec}"));
    for loss in ["-4140", "-4140"] {
        rig.earn(loss);
        rig.wait(Span::days(1));
    }
    rig.warm(COARSE, "10000", "250", "300");
    assert_eq!((rig.refusal_of(COARSE), rig.halts()), ("below_minimum_lot", vec![]));
    rig.buy();
}

#[test]
fn somebody_elses_open_profit_closes_nothing_of_ours() {
    let mut rig = Rig::with("min_trading_days: 0");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(TOKEN, "10", "10");
    rig.tick(TOKEN, v("11047"), v("11047"));
    let position = rig.account().positions[0].ticket;
    rig.by_hand(TOKEN, Action::MoveStop { position, stop: v("11000"), target: Retarget::Keep });
    rig.wait(Span::minutes(5));
    rig.buy();
    assert_eq!((rig.held().len(), rig.requests()), (2, vec!["buy"]));
}

#[test]
fn nothing_opens_that_the_target_would_close_at_once() {
    let mut rig = Rig::with("min_trading_days: 0");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(TOKEN, "0.1", "9000");
    rig.earn("10500");
    assert_eq!((rig.refusal_of(COIN), rig.requests()), ("target_in_reach", vec![]));
}

#[test]
fn an_adopted_position_obeys_whoever_lets_it_go_and_waits_for_no_brain() {
    let mut rig = Rig::with("");
    let old_copy = rig.log.clone();
    rig.buy();
    rig.log = old_copy;
    rig.start();
    rig.heartbeat(OUTSIDER);
    rig.tell(Event::Suspended(Suspended { strategy: Strategy::BRAIN, lagging: false }));
    rig.wait(Span::hours(3));
    rig.release();
    rig.assert_holds("2", "9750");

    rig.tell(Event::Suspended(Suspended { strategy: OUTSIDER, lagging: false }));
    rig.wait(Span::hours(2));
    rig.assert_closed_by(ExitReason::PanicClose);
}

#[test]
fn kelly_with_a_tiny_edge_trades_the_least_lot() {
    let mut rig = Rig::with("sizing: kelly\nkelly_min_trades: 2\nloss_cooldown_hours: 0");
    for exit in ["10100.01", "9900"] {
        rig.price("10000");
        rig.buy();
        rig.price(exit);
        let OpenTrade { opened, volume, .. } = rig.trade();
        rig.by_hand(COIN, Action::Close { position: opened.position, volume });
    }
    rig.price("10000");
    rig.buy();
    assert_eq!(rig.approval().volume, v("0.01"));
}

#[test]
fn r_is_measured_from_the_mean_of_all_fills() {
    let mut rig = Rig::with("");
    // The order's first half fills at 10,000, and the second at 10,200 after a snapshot.
    let (fills, halved) = (std::rc::Rc::new(std::cell::Cell::new(None)), v::<Lots>("1"));
    let seen = fills.clone();
    rig.tamper(move |mut reply| {
        match &mut reply {
            Event::Deal(deal) => {
                if let DealKind::Entry(fill) = &mut deal.kind {
                    fill.volume = halved;
                    seen.set(Some(*deal));
                }
            }
            Event::BrokerSnapshot(shown) => {
                shown.positions.iter_mut().for_each(|open| open.volume = halved)
            }
            _ => {}
        }
        Some(reply)
    });
    rig.buy();
    rig.tamper(|_| None);
    let first = fills.get().unwrap();
    let kind = DealKind::Entry(Fill { price: v("10200"), ..*first.fill().unwrap() });
    rig.tell(Event::Deal(Deal { ticket: Ticket(7), kind, ..first }));
    assert_eq!((rig.trade().opened.volume, rig.trade().opened.entry_price), (v("2"), v("10100")));
    rig.price("10699");
    assert_eq!(rig.requests(), ["buy"]);
    rig.price("10700");
    assert_eq!(rig.requests()[1], "close");
}

#[test]
fn a_nights_swap_raises_the_kill_level_in_the_hour_before_it() {
    let mut rig = Rig::of(
        "ftmo-swing",
        "  BTCUSD: { leverage: 100, commission_pct: 0, slippage: 0, swap_long_pct_year: -0.72 }",
        "2025-01-14T20:00:00Z",
    );
    rig.warm(BTC, "100000", "250", "300");
    rig.buy_by_hand(BTC, "4", "1");
    // Equity is 95,700, and the night will take 791.40 of it.
    rig.tick(BTC, v("98925"), v("98925"));
    rig.wait_until(v("2025-01-14T20:44:59Z"));
    assert_eq!((rig.halts(), rig.standing().daily.kill), (vec![], v("95500")));
    rig.wait_until(v("2025-01-14T22:30:00Z"));
    assert_eq!((rig.held(), recorded!(rig, Breached)), (vec![], vec![]));
    assert_eq!(recorded!(rig, Halted)[0].level, Some(v("96291.40")));
}

#[test]
fn a_position_that_the_broker_has_closed_owes_no_swap_while_its_deal_lags() {
    let spec = "  BTCUSD: { leverage: 100, commission_pct: 0, swap_long_pct_year: -0.72 }";
    let mut rig = Rig::of("ftmo-swing", spec, "2025-01-14T21:00:00Z");
    rig.warm(BTC, "100000", "250", "300");
    rig.buy_by_hand(BTC, "4", "1");
    // The night will take 800, and the position is 3,600 down.
    rig.tick(BTC, v("99100"), v("99100"));
    rig.tamper(|reply| (!matches!(reply, Event::Deal(_))).then_some(reply));
    let open = rig.account().positions[0];
    rig.by_hand(BTC, Action::Close { position: open.ticket, volume: open.volume });
    rig.buy_by_hand(BTC, "3", "1");
    rig.tell(Event::BrokerSnapshot(rig.account()));
    assert_eq!(rig.halts(), []);
}
