//! Against TA-Lib, NumPy, pandas and jumpmodels on real BTC bars.
use std::path::PathBuf;

use rickbrain_indicators::{AllIndicators, Candle, JumpDecoder, RegimeFeatures};
use serde_json::{Value, from_value};

type Row = (String, Vec<Option<f64>>);

fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("RICKBRAIN_SHARED").expect("set RICKBRAIN_SHARED")).join(path)
}

/// The column names after the timestamp, and the rows.
fn table(path: &str) -> (Vec<String>, Vec<Row>) {
    let mut reader = csv::Reader::from_path(shared(path)).unwrap();
    let columns = reader.headers().unwrap().iter().skip(1).map(str::to_owned).collect();
    (columns, reader.deserialize().map(Result::unwrap).collect())
}

fn bars() -> Vec<(String, Candle)> {
    let bar = |(time, cells): Row| {
        let [high, low, close, volume] = [1, 2, 3, 4].map(|i| cells[i].unwrap());
        (time, Candle { high, low, close, volume })
    };
    table("data/market/btcusd_m5_2025.csv").1.into_iter().map(bar).collect()
}

fn assert_matches(actual: &[Option<f64>], (time, expected): &Row, columns: &[String]) {
    for ((actual, expected), column) in actual.iter().zip(expected).zip(columns) {
        let agrees = match (actual, expected) {
            (Some(actual), Some(expected)) => {
                (actual - expected).abs() <= 1e-6 * expected.abs().clamp(1e-6, 1.0)
            }
            _ => actual == expected,
        };
        assert!(agrees, "{column} at {time}: {actual:?}, not {expected:?}");
    }
}

/// The reference starts after 168 returns.
fn regime_rows() -> Vec<[Option<f64>; 10]> {
    let mut features = RegimeFeatures::new([12.0, 48.0, 168.0]);
    let bars = bars();
    let hours = bars.chunk_by(|(left, _), (right, _)| left[..13] == right[..13]);
    let rows = hours.filter_map(|hour| {
        features.update(hour.last().unwrap().1.close);
        (features.returns_seen() > 168).then(|| features.row())
    });
    rows.collect()
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn indicators_match_on_every_row() {
    let (columns, rows) = table("reference/indicators.csv");
    assert_eq!(columns, AllIndicators::COLUMNS);
    assert_eq!(rows.len(), 2000);
    let mut all = AllIndicators::default();
    for ((_, candle), expected) in bars().iter().zip(&rows) {
        assert_matches(&all.update(candle), expected, &columns);
    }
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn regime_features_match_on_every_row() {
    let (columns, expected) = table("reference/regime_features.csv");
    assert_eq!(columns, RegimeFeatures::new([12.0, 48.0, 168.0]).columns());
    let actual = regime_rows();
    assert_eq!(actual.len(), expected.len());
    for (actual, expected) in actual.iter().zip(&expected) {
        assert_matches(actual, expected, &columns);
    }
}

fn mean_and_deviation(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt())
}

/// Clips and standardises by the training rows, and returns the rest.
fn standardised(column: Vec<f64>, train_rows: usize) -> Vec<f64> {
    let (mean, deviation) = mean_and_deviation(&column[..train_rows]);
    let clip = |x: f64| x.clamp(mean - 3.0 * deviation, mean + 3.0 * deviation);
    let clipped: Vec<f64> = column.into_iter().map(clip).collect();
    let (mean, deviation) = mean_and_deviation(&clipped[..train_rows]);
    clipped[train_rows..].iter().map(|x| (x - mean) / deviation).collect()
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn online_labels_match_for_the_plain_and_the_sparse_model() {
    let text = std::fs::read_to_string(shared("reference/jump_model.json")).unwrap();
    let reference: Value = serde_json::from_str(&text).unwrap();
    let train_rows = from_value(reference["train_rows"].clone()).unwrap();
    let penalty = reference["jump_penalty"].as_f64().unwrap();
    let rows = regime_rows();
    let columns: Vec<_> = (1..10)
        .map(|i| standardised(rows.iter().map(|row| row[i].unwrap()).collect(), train_rows))
        .collect();

    // The sparse model divides its penalty by the root of the number of features.
    let sparse_weights = from_value(reference["sparse"]["feature_weights"].clone()).unwrap();
    let models = [("jump", [1.0; 9], penalty), ("sparse", sparse_weights, penalty / 3.0)];
    for (name, weights, penalty) in models {
        let centres = from_value(reference[name]["centres"].clone()).unwrap();
        let mut decoder = JumpDecoder::new(centres, penalty);
        let label = |row: usize| {
            let features: [f64; 9] = std::array::from_fn(|i| columns[i][row] * weights[i]);
            decoder.update(&features).to_string()
        };
        let labels: String = (0..rows.len() - train_rows).map(label).collect();
        assert_eq!(reference[name]["online_labels"], labels, "{name}");
    }
}
