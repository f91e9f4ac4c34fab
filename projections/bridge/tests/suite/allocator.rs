//! How much is bought, across symbols.

use rickbrain_events::*;

use crate::rig::{BTC, COIN, Rig, TOKEN, v};

#[track_caller]
fn assert_sized(rig: &mut Rig, symbol: Symbol, volume: &str, limit: SizeLimit) {
    assert_eq!(rig.try_buy(symbol), None);
    assert_eq!((rig.approval().volume, rig.approval().limited_by), (v(volume), limit));
}

#[test]
fn size_runs_from_half_to_all_of_the_risk_with_confidence() {
    for (confidence, lots) in
        [(0.1, "1"), (0.8, "1"), (0.9, "1.5"), (1.0, "2"), (7.0, "2"), (f64::NAN, "1")]
    {
        let mut rig = Rig::with("");
        rig.offer(Signal { confidence, ..rig.signal(COIN, State::Long) });
        rig.assert_holds(lots, "9500");
    }
}

#[test]
fn each_cap_binds_in_its_turn() {
    let generous = "risk_per_trade_pct: 0.09\nmax_total_open_risk_pct: 0.5";
    for (changes, lots, limit) in [
        ("risk_per_trade_pct: 0.04", "6", SizeLimit::OpenRisk),
        // One cent short of 4,500, since touching the kill level fires it.
        (generous, "8.99", SizeLimit::DailyHeadroom),
        ("max_lots_per_day: 1.5", "1.5", SizeLimit::LotsPerDay),
        ("max_margin_use_pct: 0.001", "1", SizeLimit::Margin),
    ] {
        assert_sized(&mut Rig::with(changes), COIN, lots, limit);
    }
    for (price, lots, limit) in
        [("100000", "0.95", SizeLimit::Margin), ("10000", "5", SizeLimit::SymbolMaximum)]
    {
        let mut rig = Rig::with("");
        rig.warm(BTC, price, "50", "50");
        assert_sized(&mut rig, BTC, lots, limit);
    }
}

#[test]
fn headroom_counts_every_open_stop_whoever_set_it() {
    let mut rig = Rig::with("max_total_open_risk_pct: 0.5");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(TOKEN, "4", "9000");
    assert_sized(&mut rig, COIN, "0.99", SizeLimit::DailyHeadroom);
    rig.price("9500");
    rig.tick(TOKEN, v("9000"), v("9000"));
    assert_eq!((rig.account().balance, rig.halts()), (v("95505"), vec![]));
}

#[test]
fn a_stranger_s_position_without_a_stop_bars_entries() {
    let mut rig = Rig::with("");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.buy_by_hand(TOKEN, "0.01", "1");
    let mut shown = rig.account();
    shown.positions[0].stop = None;
    let ticket = shown.positions[0].ticket;
    rig.tell(Event::BrokerSnapshot(shown));
    assert_eq!(rig.try_buy(COIN), Some(Refusal::UnboundedRisk(ticket)));
}

#[test]
fn symbols_that_move_together_share_one_position() {
    for (with_coin, refused) in [(1, true), (-1, false)] {
        let mut rig = Rig::with("");
        rig.warm(TOKEN, "10000", "250", "300");
        for hour in 0..30 {
            let time = rig.now;
            rig.wait(Span::hours(1));
            for (symbol, sign) in [(COIN, 1), (TOKEN, with_coin)] {
                let close = Price::new(10_000 + sign * (hour * hour % 7) * 10, 0);
                rig.close_bar_of(symbol, Timeframe::H1, time, close, v("250"));
            }
        }
        rig.buy();
        let refusal = rig.try_buy(TOKEN);
        assert_eq!(refusal.map(|reason| reason.code()), refused.then_some("correlated"));
    }
}

#[test]
fn a_configured_group_counts_an_entry_still_in_flight() {
    let mut rig = Rig::with("correlation_groups: [[COIN, TOKEN]]");
    rig.warm(TOKEN, "10000", "250", "300");
    rig.fills_at_once = false;
    rig.buy();
    let weaker = Signal { confidence: 0.9, ..rig.signal(TOKEN, State::Long) };
    let reason =
        Refusal::Correlated { with: COIN, correlation: None, confidence: 0.9, theirs: Some(1.0) };
    assert_eq!(rig.offer(weaker), Some(reason));
}

/// Trades COIN from 10,000 to each exit. An exit 500 away is one R.
fn after_trades(changes: &str, exits: &[&str]) -> Rig {
    let mut rig = Rig::with(&format!("partial_close_at_r: 9\n{changes}"));
    for exit in exits {
        rig.buy();
        rig.price(exit);
        rig.command(Command::Flatten);
        rig.command(Command::Resume);
        rig.wait(Span::hours(4));
        rig.price("10000");
    }
    rig
}

#[test]
fn kelly_risks_its_fraction_of_the_measured_edge_up_to_the_cap() {
    let kelly = "sizing: kelly\nkelly_min_trades: 4";
    // Half win 1.5 R and half lose 1 R, so the edge is 0.5 − 0.5 ÷ 1.5 = 1/6.
    let exits = ["10750", "9500", "10750", "9500"];
    for (fraction, risked) in [("0.03", "0.005"), ("0.25", "0.01")] {
        let mut rig = after_trades(&format!("{kelly}\nkelly_fraction: {fraction}"), &exits);
        assert_eq!(rig.approval().risk_fraction, v("0.01"), "too few trades until now");
        rig.buy();
        assert_eq!(rig.approval().risk_fraction, v(risked));
    }
    let mut rig = after_trades(kelly, &["10250", "9500", "10250", "9500"]);
    assert_sized(&mut rig, COIN, "0.01", SizeLimit::NoEdge);
}

#[test]
fn without_an_edge_even_the_smallest_lot_keeps_to_the_risk_per_trade() {
    let mut rig = after_trades("sizing: kelly\nkelly_min_trades: 2", &["9500", "9500"]);
    rig.warm(TOKEN, "1000000", "75000", "75000");
    assert_eq!(rig.try_buy(TOKEN).unwrap().code(), "below_minimum_lot");
}

#[test]
fn an_entry_may_be_held_near_the_usual_size() {
    let mut rig = after_trades("max_size_vs_median: 1.5", &["10000"; 5]);
    for _ in 0..4 {
        rig.warm(COIN, "10000", "50", "50");
    }
    assert_sized(&mut rig, COIN, "3", SizeLimit::UsualSize);
}

#[test]
fn a_correlation_counts_to_its_last_digits_over_the_shared_hours_of_its_window() {
    let refusal = |limit: f64| {
        let mut rig = Rig::with(&format!("correlation_days: 3\ncorrelation_max: {limit:.6}"));
        rig.warm(TOKEN, "10000", "250", "300");
        for hour in 0..203 {
            let time = rig.now;
            rig.wait(Span::hours(1));
            let (shared, own) = (hour * hour % 7 * 10, hour * hour % 11 * 4);
            // The two were opposed, and wilder, until just before the window.
            let token = if hour < 129 { -30 * shared } else { shared + own };
            rig.close_bar_of(COIN, Timeframe::H1, time, Price::new(10_000 + shared, 0), v("250"));
            if hour % 13 != 0 {
                let close = Price::new(10_000 + token, 0);
                rig.close_bar_of(TOKEN, Timeframe::H1, time, close, v("250"));
            }
        }
        rig.tick(TOKEN, v("10000"), v("10000"));
        rig.price("10000");
        rig.buy();
        rig.try_buy(TOKEN)
    };
    let Some(Refusal::Correlated { correlation: Some(found), .. }) = refusal(0.1) else {
        panic!("they were not found alike")
    };
    assert!((0.5..0.95).contains(&found), "{found}");
    let limits = [found - 1e-5, found + 1e-5, found + 0.02];
    assert_eq!(limits.map(|limit| refusal(limit).is_some()), [true, false, false]);
}
