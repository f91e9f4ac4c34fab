//! Challenges whose ending is known beforehand.

use rickbrain_events::*;
use rickbrain_market_data::Source;
use rickbrain_replay::ScriptedSignal;
use rickbrain_research::*;
use serde_json::{Value, json};

use crate::support::*;

/// Buys every six hours from day 3 on, in a market whose price is a function of the day.
fn odds(price: fn(f64) -> f64) -> Value {
    let template = bars(BTC, 1)[0];
    let bar = |index: u32| {
        let [open, close] =
            [0.0, 0.999].map(|part| Price::new(price((f64::from(index) + part) / 288.0) as i64, 0));
        let (wick, time) = (Price::new(400, 0), START + Span::minutes(5 * index));
        let (high, low) = (open.max(close) + wick, open.min(close) - wick);
        Bar { time, open, high, low, close, ..template }
    };
    let scripted = |hour| ScriptedSignal::new(START + Span::hours(hour), BTC, State::Long, 1.0);
    let source = Source::of_bars((0..20 * 288).map(bar).collect()).unwrap();
    let prices =
        Prices::new(vec![source], Vec::new(), Some((72..480).step_by(6).map(scripted).collect()))
            .unwrap();
    let plan = Challenge {
        risks: vec![0.001],
        days: Some(15),
        every_days: Some(2),
        paths: 0,
        payouts: Payouts::default(),
    };
    let mut study = study(&prices, Plan::Challenge(plan));
    study.changes =
        vec![("min_trading_days".into(), json!(1)), ("risk_per_trade_pct".into(), json!(0.02))];
    report(&study, &prices)
}

#[test]
fn a_rise_passes_a_slide_halts_and_a_gap_breaches() {
    let rates = |found: &Value| {
        ["pass_rate", "halt_rate", "breach_rate"].map(|name| found[name].as_f64().unwrap())
    };
    let rise = odds(|day| 60_000.0 + 2_000.0 * day);
    assert_eq!(rates(&rise), [1.0, 0.0, 0.0]);
    assert_eq!(rates(&odds(|day| 120_000.0 - 4_000.0 * day)), [0.0, 1.0, 0.0]);
    assert_eq!(rates(&odds(|day| if day < 8.0 { 60_000.0 } else { 45_000.0 })), [0.0, 0.0, 1.0]);

    // Each start goes on into the verification, and then lives on what the rest of the rise pays.
    assert_eq!(
        [&rise["funded_rate"], &rise["history"][0]["funded_rate"]],
        [&json!(1.0), &json!(0.0)]
    );
    assert!(rise["days_to_funded"][1].as_f64() > rise["history"][1]["days_to_pass"][1].as_f64());
    assert!(
        rise["mean_net"].as_f64() > Some(0.0)
            && rise["no_skill"]["funded_rate"].as_f64() < Some(0.3)
    );

    let (timid, bold) = (&rise["history"][0], &rise["history"][1]);
    assert_eq!((&timid["undecided"]["rate"], &timid["attempts"]), (&json!(1.0), &json!(3)));
    assert!((5.0..15.0).contains(&bold["days_to_pass"][1].as_f64().unwrap()));
    // Three attempts on the same fortnight prove little.
    assert!(bold["pass"]["interval"]["low"].as_f64().unwrap() < 0.45);
}
