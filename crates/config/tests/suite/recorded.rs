//! A recorded config keeps its meaning, whatever the defaults of the build that reads it.

use rickbrain_config::{Config, Preset};
use rickbrain_events::{ConfigLoaded, Factor, Money, Symbol};
use serde_json::{Value, json};

use crate::{LIMITS, parse, with};

const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");

/// As a build with other defaults would have recorded the same files.
fn by_another_build(change: impl FnOnce(&mut Value)) -> ConfigLoaded {
    let loaded = with("").unwrap().record();
    let mut resolved = serde_json::from_str(loaded.resolved.as_ref().unwrap()).unwrap();
    change(&mut resolved);
    ConfigLoaded { resolved: Some(resolved.to_string()), ..loaded }
}

#[test]
fn every_preset_and_every_spelling_comes_back_from_its_record() {
    let rules = "phase: funded\nphases: { funded: { min_trading_days: 3 } }\nserver_zone: '+02:00'\n\
        daily_reset_zone: Europe/Prague\nallowed_trading_hours_utc: ['22:00-03:59']\n\
        friday_close_time_utc: '24:00'\nexchange_rates: { EUR: 1.08512345 }\n\
        closures: [{ from: 2025-12-25, until: 2025-12-26 }]\n\
        symbols: { XAUUSD: { sessions: ['Sun 23:00-24:00', 'Sat-Tue 00:00-01:00'] } }";
    let thresholds =
        r#"{"agents": {"own": {"mine": {}}}, "symbols": {"BTCUSD": {"phases": {"cooldown": {}}}}}"#;
    let spelt = parse(&[LIMITS, rules].concat(), thresholds).unwrap();
    let presets = Preset::ALL.map(|preset| Config::parse(&preset.text()).unwrap());
    for config in presets.iter().chain([&spelt]) {
        assert_eq!(&Config::recorded(&config.record()).unwrap(), config);
    }
    let of_format_1 = ConfigLoaded { resolved: None, ..spelt.record() };
    assert_eq!(Config::recorded(&of_format_1).unwrap().hash(), spelt.hash());
}

#[test]
fn a_two_digit_year_is_refused_in_a_file_and_still_opens_from_a_log() {
    let rules = "closures: [{ from: 25-12-24, until: 25-12-26 }]";
    for (rules, key) in [
        (rules.to_owned(), "closures[0].from"),
        (format!("phases: {{ funded: {{ {rules} }} }}"), "phases.funded.closures[0].from"),
    ] {
        let refusal = with(&rules).map(drop).unwrap_err().to_string();
        assert!(refusal.contains(key) && refusal.contains("such as 2025-03-01"), "{refusal}");
    }
    with("closures: [{ from: 1900-01-01, until: 2025-12-26 }]").unwrap();
    let compliance = [LIMITS, rules].concat();
    let old = ConfigLoaded { compliance, resolved: None, ..with("").unwrap().record() };
    let config = Config::recorded(&old).unwrap();
    assert_eq!(config.rules.closures.len(), 1);
    assert_eq!(Config::recorded(&config.record()).unwrap(), config);
}

#[test]
fn the_recorded_value_wins_over_this_builds_default_even_after_an_edit() {
    let loaded = by_another_build(|resolved| {
        resolved["compliance"]["kill_at_fraction"] = json!(0.75);
        resolved["compliance"]["symbols"]["BTCUSD"]["commission_pct"] = json!(0.001);
        resolved["thresholds"]["gate"]["awake_bars"] = json!(7);
    });
    let recorded = Config::recorded(&loaded).unwrap();
    let changes =
        [("initial_balance".into(), json!(5_000)), ("gate.expansion_min".into(), json!(2))];
    let edited = recorded.with(&changes).unwrap();
    for config in [&recorded, &edited] {
        assert_eq!(config.rules.kill_at_fraction, Factor::new(75, 2));
        assert_eq!(config.spec(BTC).unwrap().commission_pct, Factor::new(1, 3));
        assert_eq!(config.thresholds.gate.awake_bars, 7);
    }
    assert_eq!(recorded.hash(), with("").unwrap().hash());
    assert_eq!(
        (edited.rules.initial_balance, edited.thresholds.gate.expansion_min),
        (Money::new(5_000, 0), 2.0)
    );
}

#[test]
fn an_edit_means_what_its_text_would_mean_in_a_file() {
    let config = with(
        "phases: { challenge: { min_trading_days: 3 } }\nsymbols: { BTCUSD: { slippage: 9 } }",
    )
    .unwrap();
    for changes in [
        json!({ "symbols.BTCUSD": { "spread": 30 } }),
        json!({ "symbols": { "ETHUSD": { "spread": 3 } } }),
        json!({ "symbols.BTCUSD.spread": 30, "symbols": {} }),
        json!({ "min_trading_days": 5, "phase": "funded" }),
        json!({ "phases.challenge": {}, "exchange_rates.EUR": 1.1 }),
        json!({ "gate": { "awake_bars": 3 }, "agents.own.mine.weight": 0.2, "agents": {} }),
    ] {
        let edited = config.with(&Vec::from_iter(changes.as_object().unwrap().clone())).unwrap();
        let parsed = Config::parse(edited.text()).unwrap();
        assert_eq!(
            (&edited.rules, &edited.thresholds),
            (&parsed.rules, &parsed.thresholds),
            "{changes}"
        );
        assert!(
            parsed.symbols().all(|symbol| edited.spec(symbol) == parsed.spec(symbol)),
            "{changes}"
        );
    }
}

/// Promotion asks this of a run's config and production's.
#[test]
fn configs_are_equal_by_their_values_and_not_by_how_a_build_spelt_them() {
    let with_leverage = |leverage: Value| {
        let loaded =
            by_another_build(|all| all["compliance"]["symbols"]["BTCUSD"]["leverage"] = leverage);
        Config::recorded(&loaded).unwrap()
    };
    assert_eq!(with_leverage(json!(3)), with_leverage(json!(3.0)));
    assert_ne!(with_leverage(json!(3)), with_leverage(json!(4)));
}

#[test]
fn format_1_has_the_defaults_of_its_own_build() {
    let own = "symbols: { COIN: { digits: 2, contract_size: 1, volume_min: 1, volume_step: 1, volume_max: 5, leverage: 1 } }";
    let text =
        parse(&[LIMITS, own].concat(), r#"{"agents": {"own": {"mine": {}}}}"#).unwrap().record();
    let config = Config::recorded(&ConfigLoaded { resolved: None, ..text }).unwrap();
    assert_eq!(
        (config.rules.initial_balance, config.rules.kill_at_fraction),
        (Money::new(100_000, 0), Factor::new(9, 1))
    );
    assert_eq!(config.spec(BTC).unwrap().commission_pct, Factor::new(325, 6));
    assert_eq!(config.spec(Symbol::literal("COIN")).unwrap().profit_currency.as_str(), "USD");
    assert_eq!(config.symbols().count(), 7);
    assert_eq!(config.thresholds.agents.own.values().map(|agent| agent.weight).sum::<f64>(), 0.1);
}

#[test]
fn a_record_that_lacks_a_key_or_has_a_strange_one_is_refused_by_name() {
    let remove = |section: &mut Value, key| drop(section.as_object_mut().unwrap().remove(key));
    for (loaded, cause) in [
        (
            by_another_build(|all| remove(&mut all["compliance"], "initial_balance")),
            "lacks `compliance.initial_balance`",
        ),
        (
            by_another_build(|all| remove(&mut all["compliance"]["symbols"]["AAPL"], "spread")),
            "symbols.AAPL.spread`",
        ),
        (by_another_build(|all| remove(&mut all["thresholds"], "gate")), "lacks `thresholds.gate`"),
        (
            by_another_build(|all| all["compliance"]["from_the_future"] = json!(1)),
            "from_the_future",
        ),
        (by_another_build(|all| *all = json!("words")), "the resolved config"),
        (ConfigLoaded { compliance: "[".into(), ..ConfigLoaded::default() }, "compliance.yaml"),
    ] {
        let error = Config::recorded(&loaded).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
