//! Leaving a part out, and varying what cannot matter.

use rickbrain_events::{Bar, Span};
use rickbrain_research::*;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn without_a_part_is_the_backtest_of_the_config_that_lacks_it_and_each_is_a_trial() {
    let (prices, mut lab) = (prices(bars(BTC, 12)), lab(None));
    let study = study(&prices, Plan::Ablate(Ablation { switches: Vec::new() }));
    let found = json!(lab.conduct(&study, &prices).unwrap().report().unwrap());
    let parts = found["parts"].as_array().unwrap();
    let of_kind = |kind: &str| parts.iter().filter(|part| part["kind"] == kind).count();
    assert_eq!(["agent", "gate", "exit"].map(of_kind), [4, 7, 6]);
    let tried = lab.state().candidates_tried(&study.symbols, &(study.period.from..study.period.to));
    assert_eq!(tried, parts.len() + 1);

    let swept = report(&Study { plan: sweep(&["agents.trend.weight=0"], 0.0), ..study }, &prices);
    let trend = parts.iter().find(|part| part["name"] == "trend").unwrap();
    assert_eq!(trend["without"], swept["trials"][0]["score"]);
    let returned = |score: &Value| score["total_return"].as_f64().unwrap();
    let lead = returned(&found["whole"]) - returned(&trend["without"]);
    assert!(lead * trend["earns"].as_f64().unwrap() > 0.0, "{trend}");
}

#[test]
fn a_key_that_cannot_matter_is_refused_and_one_that_did_not_is_named() {
    let prices = prices(bars(BTC, 8));
    let regime = json!({ "name": "regime", "builtin": "regime", "symbols": ["BTCUSD"] });
    for (axis, strategy, cause) in [
        ("symbols.ETHUSD.spread=1,2", None, "for the symbols and the phase"),
        ("phases.funded.risk_per_trade_pct=0.002,0.004", None, "for the symbols and the phase"),
        ("profit_target_pct=0.05,0.1", None, "only `lab challenge`"),
        ("suspend_after_seconds=10,20", None, "only to live hosts"),
        ("gate.awake_bars=3,6", Some(&regime), "is the scientist's"),
        ("trail_atr_h4=2,3", Some(&regime), "belongs to 0/1 signals"),
        ("loss_cooldown_hours=1,2", Some(&regime), "`loss_cooldown: true`"),
    ] {
        let strategies = strategy.map(|entry| (vec![entry.clone()], Vec::new()));
        let study = Study { strategies, ..study(&prices, sweep(&[axis], 0.0)) };
        let refusal = lab(None).conduct(&study, &prices).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{axis}: {refusal}");
    }
    let axes = ["max_requests_per_day=1900,2000", "risk_per_trade_pct=0.005,0.01"];
    let warnings = report(&study(&prices, sweep(&axes, 0.0)), &prices)["warnings"].take();
    let idle = "`max_requests_per_day` changed no decision, so varying it only added trials.";
    assert_eq!(warnings, json!([idle]));
}

#[test]
fn regime_is_no_evidence_on_days_that_it_was_chosen_on() {
    let regime = json!({ "name": "regime", "builtin": "regime", "symbols": ["BTCUSD"] });
    for (later_by, is_seen) in [(0, true), (730, false)] {
        let later = |bar: Bar| Bar { time: bar.time + Span::days(later_by), ..bar };
        let prices = prices(bars(BTC, 18).into_iter().map(later).collect());
        let strategies = Some((vec![regime.clone()], Vec::new()));
        let found = report(&Study { strategies, ..study(&prices, sweep(&[], 0.4)) }, &prices);
        assert_eq!(found["evaluation"]["saw_its_test_days"], is_seen);
        assert_eq!(found["warnings"].as_array().unwrap().len(), usize::from(is_seen));
    }
}
