//! Sizing to a target volatility. Every market here moves 0.5% an hour, which is 46.8% a year.

use rickbrain_events::*;

use crate::desk::{Desk, RIVAL, listing, two_sided};
use crate::rig::{COIN, Rig, START, TOKEN, v};

const TARGET: &str = "target_volatility_pct: 0.10";
/// 10,000 a year, over the 4,680 of a lot.
const WHOLE: &str = "2.13";

/// It turns every `run` hours, so markets of different runs are uncorrelated. It ends at 10,000.
fn swing(rig: &mut Rig, symbol: Symbol, run: i64, hours: i64) {
    for age in (0..hours).rev() {
        let steps = (age % (2 * run)).min(2 * run - age % (2 * run));
        let close = Price::from_f64(1e4 * libm::exp(0.005 * steps as f64));
        let time = rig.now - Span::hours(1).times(age + 1);
        rig.close_bar_of(symbol, Timeframe::H1, time, close, v("250"));
    }
    rig.tick(symbol, v("10000"), v("10000"));
}

fn desks(changes: &str) -> impl Iterator<Item = Desk> + use<> {
    Desk::both(changes).map(|mut desk| {
        swing(&mut desk, COIN, 1, 240);
        desk
    })
}

#[test]
fn a_lone_market_takes_the_whole_budget_wherever_its_stop_is() {
    for stop in ["9900", "9000"] {
        for mut desk in desks(TARGET) {
            assert_eq!(desk.say(&format!("enter stop={stop}")), "approved");
            assert_eq!(desk.size(), (v(WHOLE), SizeLimit::VolatilityShare));
            assert!((desk.approval().volatility.unwrap() - 0.468).abs() < 1e-3);
        }
    }
}

#[test]
fn a_signal_is_sized_alike_whatever_its_confidence() {
    let mut rig = Rig::new(two_sided("ftmo-swing", TARGET), START);
    rig.start();
    swing(&mut rig, COIN, 1, 240);
    rig.warm(COIN, "10000", "250", "300");
    assert_eq!(rig.offer(Signal { confidence: 0.8, ..rig.signal(COIN, State::Long) }), None);
    assert_eq!(rig.approval().volume, v(WHOLE));
}

#[test]
fn without_an_estimate_nothing_opens() {
    for (hours, idle_days) in [(0, 0), (100, 0), (240, 11)] {
        for mut desk in Desk::both(TARGET) {
            swing(&mut desk, COIN, 1, hours);
            desk.wait(Span::days(idle_days));
            desk.go("10000");
            assert_eq!(desk.say("enter stop=9500"), "no_volatility");
        }
    }
}

#[test]
fn every_other_ceiling_still_binds() {
    for (rule, told, lots, limit) in [
        ("", "stop=9500 lots=1", "1", SizeLimit::Asked),
        ("", "stop=9500 risk_pct=0.002", "0.4", SizeLimit::Asked),
        ("", "stop=5000", "0.5", SizeLimit::LossAtStop),
        ("max_total_open_risk_pct: 0.005", "stop=9500", "1", SizeLimit::OpenRisk),
        ("kill_at_fraction: 0.1", "stop=9500", "0.99", SizeLimit::DailyHeadroom),
    ] {
        for mut desk in desks(&format!("{TARGET}\n{rule}")) {
            desk.say(&format!("enter {told}"));
            assert_eq!(desk.size(), (v(lots), limit), "{rule} {told}");
        }
    }
}

#[test]
fn two_markets_share_the_budget_by_how_alike_they_are() {
    for (run, lots) in [(1, "1.06"), (2, "1.50")] {
        for mut desk in desks(TARGET) {
            swing(&mut desk, TOKEN, run, 240);
            desk.say("enter stop=9500");
            assert_eq!(desk.size(), (v(lots), SizeLimit::VolatilityShare));
        }
    }
}

#[test]
fn only_what_is_listed_takes_a_share_and_a_strategys_own_risk_caps_it() {
    let listed = "- { name: outsider, http: true, symbols: [COIN] }\n\
                  - { name: rival, http: true, symbols: [COIN], risk_per_trade_pct: 0.002 }";
    for mut desk in Desk::both_of(listing(&two_sided("ftmo-swing", TARGET), listed), COIN, START) {
        swing(&mut desk, COIN, 1, 240);
        swing(&mut desk, TOKEN, 2, 240);
        desk.say("enter stop=9500");
        assert_eq!(desk.size(), (v("1.06"), SizeLimit::VolatilityShare));
        desk.say_as(RIVAL, "enter stop=9500");
        assert_eq!(desk.size(), (v("0.4"), SizeLimit::LossAtStop));
    }
}

#[test]
fn what_is_open_counts_whoever_opened_it() {
    for mut desk in desks(TARGET) {
        swing(&mut desk, TOKEN, 1, 240);
        desk.buy_by_hand(TOKEN, "1.5", "9900");
        desk.say("enter stop=9500");
        let expected = match desk.side {
            Side::Long => (v("0.63"), SizeLimit::AccountVolatility),
            Side::Short => (v("1.06"), SizeLimit::VolatilityShare),
        };
        assert_eq!(desk.size(), expected);
    }
    let mut desk = desks(TARGET).next().unwrap();
    desk.buy_by_hand(COIN, "3", "9900");
    assert_eq!(desk.say("enter stop=9500"), "below_minimum_lot");
}
