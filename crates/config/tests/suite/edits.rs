//! Changing keys, and naming models.

use std::fs;

use rickbrain_config::*;
use rickbrain_events::{Digest, Factor, Phase, Price, Symbol};
use serde_json::{Value, json};

fn changed(changes: &[(&str, Value)]) -> Result<Config, String> {
    let changes: Vec<_> = changes.iter().map(|(key, to)| (key.to_string(), to.clone())).collect();
    let preset = Config::parse(&Preset::DEFAULT.text()).unwrap();
    preset.with(&changes).map_err(|error| error.to_string())
}

#[test]
fn a_key_is_changed_in_its_own_file_and_comments_stay() {
    let config = changed(&[
        ("gate.awake_bars", json!(7)),
        ("risk_per_trade_pct", json!(0.004)),
        ("symbols.US100.cash.spread", json!(3)),
        ("symbols.US100.cash.all_phases.entry_confidence_min", json!(0.9)),
        ("phases.challenge.profit_target_pct", json!(0.08)),
    ])
    .unwrap();
    let index = Symbol::literal("US100.cash");
    assert_eq!(config.thresholds.gate.awake_bars, 7);
    assert_eq!(config.rules.risk_per_trade_pct, Factor::new(4, 3));
    assert_eq!(config.rules.profit_target_pct, Some(Factor::new(8, 2)));
    assert_eq!(config.spec(index).unwrap().spread, Price::new(3, 0));
    assert_eq!(config.thresholds.panel(index, Phase::Discovery).entry_confidence_min, 0.9);
    assert!(config.text().compliance.contains("# FTMO 2-Step"));
    assert_eq!(changed(&[]).unwrap().text(), &Preset::DEFAULT.text());
}

#[test]
fn a_key_that_the_phase_overrides_is_changed_there() {
    let funded = changed(&[("phase", json!("funded"))]).unwrap();
    let config = funded.with(&[("risk_per_trade_pct".to_owned(), json!(0.002))]).unwrap();
    assert_eq!(config.rules.risk_per_trade_pct, Factor::new(2, 3));
}

#[test]
fn a_wrong_key_or_value_is_named() {
    assert!(changed(&[("gate.awake", json!(7))]).unwrap_err().contains("`gate.awake`: no such"));
    assert!(changed(&[("risk_per_trade_pct", json!(5))]).unwrap_err().contains("write 0.05"));
    assert!(changed(&[("gate..x", json!(1))]).unwrap_err().contains("no such key"));
}

#[test]
fn a_model_is_loaded_by_its_digest_and_changes_the_hash() {
    let training = json!({ "symbols": [], "from": "2024-01-01", "to": "2025-01-01" });
    let model = json!({ "kind": "weights", "parameters": { "trend": 0.5 }, "training": training });
    let model = serde_json::from_value::<Model>(model).unwrap().text();
    let plain = changed(&[]).unwrap();
    let config = plain.with_model(&model, "m.json").unwrap();
    let weights = config.thresholds.panel(Symbol::literal("BTCUSD"), Phase::Discovery).weights;
    assert!(weights.contains(&(Agents::TREND, 0.15)) && weights.contains(&(Agents::REGIME, 0.35)));
    assert_ne!(config.hash(), plain.hash());

    let directory = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
    let load = || Config::load(directory.path()).map_err(|error| error.to_string());
    write(COMPLIANCE_FILE, &config.text().compliance);
    write(THRESHOLDS_FILE, &config.text().thresholds);
    assert!(load().unwrap_err().contains("is missing"));
    fs::create_dir(directory.path().join(MODELS_FOLDER)).unwrap();
    let path = Model::path(Digest::of(&model));
    write(&path, &model.replace('\n', "\r\n"));
    assert_eq!(load().unwrap(), config);
    write(&path, &model.replace("0.5", "0.6"));
    assert!(load().unwrap_err().contains("does not have the digest"));
}

#[test]
fn a_model_file_may_be_laid_out_anew_but_not_changed_or_put_in_another_kinds_place() {
    let parameters = Parameters::Allocator(Box::default());
    let (from, to) = ("2024-01-01".parse().unwrap(), "2025-01-01".parse().unwrap());
    let model = Model { parameters, training: Training { symbols: Vec::new(), from, to } }.text();
    let read = |text: &str| {
        changed(&[]).unwrap().with_model(text, "m.json").map_err(|error| error.to_string())
    };
    let config = read(&model).unwrap();
    assert_eq!(read(&model.replace([' ', '\n'], "")).unwrap(), config);
    for (damaged, cause) in [
        (model.replacen("0.0", "0.1", 1), "its checksum does not match"),
        (model.replacen("2025", "2024", 1), "its checksum does not match"),
        (model[..model.len() / 2].to_owned(), "not a model from `lab train`"),
        (model.replacen("0.0,\n        0.0,", "0.0,", 1), "127 weights and 16 biases where"),
    ] {
        let error = read(&damaged).unwrap_err();
        assert!(error.starts_with("m.json") && error.contains(cause), "{error}");
    }
    let misplaced = config.with(&[("models.gate".to_owned(), json!(Digest::of(&model)))]);
    assert!(misplaced.unwrap_err().to_string().contains("so it cannot be `models.gate`"));
}
