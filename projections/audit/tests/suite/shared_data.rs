//! Against ffn and QuantStats on a year of daily BTC closes.
use std::collections::BTreeMap;
use std::path::PathBuf;

use rickbrain_audit::metrics::Metrics;

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn metrics_match_the_reference() {
    let shared = PathBuf::from(std::env::var_os("RICKBRAIN_SHARED").expect("set RICKBRAIN_SHARED"));
    let mut bars = csv::Reader::from_path(shared.join("data/market/btcusd_m5_2025.csv")).unwrap();
    let mut closes = BTreeMap::new();
    for bar in bars.records().map(Result::unwrap) {
        closes.insert(bar[0][..10].to_owned(), bar[4].parse::<f64>().unwrap());
    }
    // No day is missing, so counting them gives their times.
    assert_eq!(closes.len(), 365);
    let curve: Vec<_> = (0..).map(|day| day * 86_400_000).zip(closes.into_values()).collect();

    let actual = serde_json::to_value(Metrics::of(&curve, 365.0)).unwrap();
    let actual: BTreeMap<String, f64> = serde_json::from_value(actual).unwrap();
    let text = std::fs::read_to_string(shared.join("reference/metrics.json")).unwrap();
    let expected: BTreeMap<String, f64> = serde_json::from_str(&text).unwrap();
    assert!(actual.keys().eq(expected.keys()));
    for (name, expected) in expected {
        assert!((actual[&name] - expected).abs() < 1e-10, "{name}: {}, {expected}", actual[&name]);
    }
}
