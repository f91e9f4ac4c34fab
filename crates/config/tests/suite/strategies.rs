//! `strategies.yaml`, and the programs that it names.

use std::fs;

use rickbrain_config::{Config, ConfigError, Exits};
use rickbrain_events::Factor;
use serde_json::json;

use crate::{LIMITS, v};

const LISTED: &str = "- { name: mine, program: own/mine.py, symbols: [US100.cash] }\n";
const PROGRAM: [(&str, &str); 6] = [
    ("strategies.yaml", LISTED),
    ("own/mine.py", "import numpy, levels\nfrom tools.risk import half\n"),
    ("own/levels.py", "import mine\n"),
    ("own/tools/__init__.py", ""),
    ("own/tools/risk.py", "half = 0.5\n"),
    ("own/unused.py", ""),
];

/// A later file takes the place of an earlier one of its name.
fn load(files: &[(&str, &str)]) -> Result<Config, ConfigError> {
    let directory = tempfile::tempdir().unwrap();
    for (name, text) in [("compliance.yaml", LIMITS), ("thresholds.json", "{}")].iter().chain(files)
    {
        let path = directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Config::load(directory.path())
}

#[test]
fn the_hash_covers_the_list_and_what_its_programs_import() {
    let hash = |file: (&str, &str)| load(&[&PROGRAM[..], &[file]].concat()).unwrap().hash();
    let plain = hash(PROGRAM[0]);
    for (name, text) in &PROGRAM[..5] {
        assert_ne!(hash((name, &format!("{text}# edited\n"))), plain, "{name}");
    }
    assert_eq!(hash(("own/unused.py", "# edited\n")), plain);
    assert_eq!(hash(("own/tools/risk.py", "\u{feff}half = 0.5\r\n")), plain);
    assert_eq!(load(&PROGRAM[1..]).unwrap().hash(), load(&[]).unwrap().hash());
}

#[test]
fn a_recorded_config_needs_no_file() {
    let config = load(&PROGRAM).unwrap();
    assert!(config.spec(v("US100.cash")).is_some());
    assert_eq!(Config::recorded(&config.record()).unwrap(), config);
    let changed =
        config.with(&[("strategies.mine.params.lookback".to_owned(), json!(30))]).unwrap();
    assert_eq!(changed.listed(v("mine")).unwrap().params["lookback"], 30);
    assert_ne!(changed.hash(), config.hash());
}

#[test]
fn regime_is_recorded_with_its_timeframe_and_leaves_the_scientist_out() {
    let config = load(&[("strategies.yaml", "- { name: a, builtin: regime, symbols: [BTCUSD] }")]);
    let config = Config::recorded(&config.unwrap().record()).unwrap();
    assert_eq!(config.listed(v("a")).unwrap().params["timeframe"], "H1");
    assert!(!config.scientist_trades(v("BTCUSD")));
}

#[test]
fn a_target_volatility_is_recorded_only_where_it_is_set_and_excludes_kelly() {
    let plain = load(&[]).unwrap();
    assert!(!plain.record().resolved.unwrap().contains("target_volatility_pct"));
    let set = |config: &Config, key: &str, value| config.with(&[(key.to_owned(), value)]);
    let targeted = set(&plain, "target_volatility_pct", json!(0.1)).unwrap();
    let recorded = Config::recorded(&targeted.record()).unwrap();
    assert_eq!(recorded.rules.target_volatility_pct, Some(v("0.1")));
    let unset = set(&targeted, "target_volatility_pct", json!(null)).unwrap();
    assert_eq!(unset.rules, plain.rules);
    assert!(set(&targeted, "sizing", json!("kelly")).is_err());
    assert!(set(&plain, "target_volatility_pct", json!(10)).is_err());
}

#[test]
fn the_scientist_trades_only_what_is_left_to_it() {
    let trades = |files: &[(&str, &str)]| {
        ["BTCUSD", "XAUUSD"].map(|symbol| load(files).unwrap().scientist_trades(v(symbol)))
    };
    let coins = "- { name: coins, builtin: scientist, symbols: [BTCUSD] }";
    assert_eq!(trades(&[]), [true, true]);
    assert_eq!(trades(&[("strategies.yaml", coins)]), [true, false]);
    for empty in ["[]", "# nothing for now\n"] {
        assert_eq!(trades(&[("strategies.yaml", empty)]), [false, false]);
    }
}

#[test]
fn risk_is_only_lowered_and_the_narrowest_exit_wins() {
    let listed = "- { name: bold, http: true, risk_per_trade_pct: 0.05 }\n\
                  - { name: shy, http: true, risk_per_trade_pct: 0.002, exits: { trailing: false, stop_atr_h1: 4 },\n    \
                      exits_by_symbol: { XAUUSD: { stop_atr_h1: 5 } } }";
    let config = load(&[("strategies.yaml", listed)]).unwrap();
    assert_eq!(
        ["bold", "shy"].map(|name| config.risk_per_trade(v(name))),
        [v::<Factor>("0.01"), v("0.002")]
    );
    let exits = |name, symbol| config.exits(v(name), v(symbol));
    let shy = Exits { trailing: false, stop_atr_h1: v("4"), ..exits("bold", "XAUUSD") };
    assert_eq!(exits("shy", "BTCUSD"), shy);
    assert_eq!(exits("shy", "XAUUSD"), Exits { stop_atr_h1: v("5"), ..shy });
}

#[test]
fn each_mistake_is_refused_with_its_line() {
    for (entry, key, cause) in [
        ("name: mine, http: true", "name", "taken"),
        ("name: a", "name", "needs one of"),
        ("name: a, http: true, builtin: scientist", "name", "needs one of"),
        ("name: unknown, http: true", "name", "reserved"),
        ("name: a, http: true, symbol: [BTCUSD]", "symbol", "no such key"),
        ("name: a, http: true, symbols: [BTCUDS]", "symbols", "BTCUDS has no spec"),
        ("name: a, builtin: oracle", "builtin", "scientist"),
        ("name: a, builtin: regime", "symbols", "needs some"),
        ("name: brain, builtin: regime, symbols: [BTCUSD]", "name", "reserved"),
        ("name: a, builtin: regime, symbols: [BTCUSD], params: { stop: 2 }", "params", "fixed"),
        ("name: a, builtin: regime, symbols: [BTCUSD], params: { timeframe: D1 }", "params", "H4"),
        ("name: a, builtin: regime, symbols: [BTCUSD], exits: { trailing: true }", "exits", "own"),
        ("name: a, program: own/mine.py", "symbols", "a program needs some"),
        ("name: a, program: ../mine.py, symbols: [BTCUSD]", "program", "inside the config"),
        ("name: a, program: /mine.py, symbols: [BTCUSD]", "program", "inside the config"),
        ("name: a, builtin: scientist, heartbeat: false", "heartbeat", "only `http: true`"),
        ("name: a, http: true, risk_per_trade_pct: 2", "risk_per_trade_pct", "0.05 for 5%"),
        ("name: a, http: true, exits: { stop_pct: 2 }", "exits.stop_pct", "0.05 for 5%"),
    ] {
        let listed = format!("# What runs\n{LISTED}- {{ {entry} }}\n");
        let loaded = load(&[&PROGRAM[..], &[("strategies.yaml", &listed)]].concat());
        let message = loaded.map(drop).expect_err(entry).to_string();
        let place = format!("strategies.yaml, line 3, `{key}");
        assert!(message.contains(&place) && message.contains(cause), "{entry}: {message}");
    }
    let missing = load(&PROGRAM[..1]).map(drop).unwrap_err().to_string();
    assert!(missing.ends_with("mine.py: the program is not there"), "{missing}");
}

#[test]
fn every_spelling_of_an_import_is_found() {
    let text = "import a, b.c as d\nfrom e.f import g, h\ndef x():\n\ttry: import i; import j\n\
                from . import k\nimportant = 1\n";
    let paths = ["a", "b", "d", "e", "g", "h", "i", "j"].map(|name| format!("own/{name}.py"));
    let mut files: Vec<_> = paths.iter().map(|path| (path.as_str(), "")).collect();
    files.extend([PROGRAM[0], ("own/mine.py", text)]);
    let found = load(&files).unwrap().text().strategies.clone().unwrap().files;
    let names: Vec<&str> = found.iter().map(|file| &file.path["own/".len()..]).collect();
    assert_eq!(names, ["a.py", "b.py", "e.py", "i.py", "j.py", "mine.py"]);
}
