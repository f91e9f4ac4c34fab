//! Against jumpmodels 0.1.1, on a year of BTC: fitted on the first half, decoded on the second.
use std::path::PathBuf;

use ndarray::Axis;
use rickbrain_indicators::JumpDecoder;
use rickbrain_learn::jump::{Array2, Scale, Settings, fit, fit_sparse};
use serde_json::{Value, from_value};

struct Reference {
    expected: Value,
    settings: Settings,
    train: Array2<f64>,
    test: Array2<f64>,
    returns: Vec<f64>,
}

fn reference() -> Reference {
    let folder = PathBuf::from(std::env::var_os("RICKBRAIN_SHARED").unwrap()).join("reference");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("jump_model.json")).unwrap()).unwrap();
    let mut file = csv::Reader::from_path(folder.join("regime_features.csv")).unwrap();
    let table: Vec<_> = file.records().map(Result::unwrap).collect();
    let cell = |row: usize, column: usize| table[row][column].parse::<f64>().unwrap();
    let all = Array2::from_shape_fn((table.len(), 9), |(row, column)| cell(row, column + 2));
    let cut = expected["train_rows"].as_u64().unwrap() as usize;
    let (train, test) = all.view().split_at(Axis(0), cut);
    let (train, test) = (train.to_owned(), test.to_owned());
    let scales = Scale::of_columns(&train);
    Reference {
        settings: Settings {
            states: 3,
            penalty: expected["jump_penalty"].as_f64().unwrap(),
            seed: 0,
        },
        expected,
        train: Scale::apply(&scales, &train),
        test: Scale::apply(&scales, &test),
        returns: (0..cut).map(|row| cell(row, 1)).collect(),
    }
}

fn digits(labels: impl IntoIterator<Item = usize>) -> String {
    labels.into_iter().map(|label| label.to_string()).collect()
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn the_given_centres_yield_the_given_online_labels() {
    let Reference { expected, settings, test, .. } = reference();
    let sparse_weights = from_value(expected["sparse"]["feature_weights"].clone()).unwrap();
    for (name, weights, penalty) in [
        ("jump", vec![1.0; 9], settings.penalty),
        ("sparse", sparse_weights, settings.penalty / 3.0),
    ] {
        let centres = from_value(expected[name]["centres"].clone()).unwrap();
        let mut decoder = JumpDecoder::new(centres, penalty);
        let labels = test.rows().into_iter().map(|row| {
            decoder.update(&row.iter().zip(&weights).map(|(x, w)| x * w).collect::<Vec<_>>())
        });
        assert_eq!(digits(labels), expected[name]["online_labels"], "{name}");
    }
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn the_same_seed_gives_the_same_fits() {
    let Reference { expected, settings, train, returns, .. } = reference();
    let plain = fit(&train, &returns, settings).unwrap();
    let features_max = expected["sparse"]["max_feats"].as_f64().unwrap();
    let sparse = fit_sparse(&train, &returns, settings, features_max).unwrap();
    for (name, ours) in [("jump", plain), ("sparse", sparse.fit)] {
        let theirs = expected[name]["objective"].as_f64().unwrap();
        assert!((ours.objective / theirs - 1.0).abs() < 1e-9, "{name}: {}", ours.objective);
        assert_eq!(digits(ours.labels), expected[name]["fitted_labels"], "{name}");
    }
    let theirs: Vec<f64> = from_value(expected["sparse"]["feature_weights"].clone()).unwrap();
    let apart = sparse.feature_weights.iter().zip(theirs).map(|(a, b)| (a - b).abs());
    let furthest = apart.fold(0.0, f64::max);
    assert!(furthest < 1e-9, "weights differ by {furthest}");
}
