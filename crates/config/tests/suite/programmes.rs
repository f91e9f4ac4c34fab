//! One trader's config in later phases, and at other firms.

use rickbrain_config::{Config, Drawdown, Preset};
use rickbrain_events::{AccountPhase, ConfigText, Factor, SourceFile, Symbol};
use serde_json::json;

fn preset(name: &str) -> Config {
    Config::parse(&name.parse::<Preset>().unwrap().text()).unwrap()
}

fn targets(phases: &[Config]) -> Vec<Option<f64>> {
    phases.iter().map(|one| one.rules.profit_target_pct.map(Factor::to_f64)).collect()
}

#[test]
fn the_road_has_the_phases_that_the_file_states_from_the_present_one_on() {
    let ahead = |config: Config| targets(&config.phases_ahead().unwrap());
    assert_eq!(ahead(preset("ftmo-swing")), [Some(0.1), Some(0.05), None]);
    assert_eq!(ahead(preset("ftmo-1step")), [Some(0.1), None]);
    let verifying = preset("ftmo-swing").with(&[("phase".into(), json!("verification"))]);
    assert_eq!(ahead(verifying.unwrap()), [Some(0.05), None]);
    let compliance = "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.1\n\
                      drawdown_type: static\nprofit_target_pct: 0.08\n";
    let plain = ConfigText { compliance: compliance.into(), ..Preset::DEFAULT.text() };
    let phases = Config::parse(&plain).unwrap().phases_ahead().unwrap();
    let named: Vec<_> = phases.iter().map(|one| one.rules.phase).collect();
    assert_eq!(named, [AccountPhase::Challenge, AccountPhase::Funded]);
}

#[test]
fn at_another_firm_the_rules_are_that_firms_and_the_risk_is_ones_own() {
    let own =
        [("risk_per_trade_pct".into(), json!(0.003)), ("initial_balance".into(), json!(25_000))];
    let (mine, gold) = (preset("the5ers").with(&own).unwrap(), Symbol::literal("XAUUSD"));
    for firm in Preset::ALL {
        let theirs = preset(firm.name).with(&own).unwrap().phases_ahead().unwrap();
        let moved = mine.phases_at(firm).unwrap();
        assert_eq!(moved.len(), theirs.len());
        for (moved, theirs) in moved.iter().zip(&theirs) {
            assert_eq!((&moved.rules, moved.spec(gold)), (&theirs.rules, theirs.spec(gold)));
        }
    }
    let one_step = mine.phases_at("ftmo-1step".parse().unwrap()).unwrap();
    assert_eq!(one_step[0].rules.drawdown_type, Drawdown::Trailing);
}

#[test]
fn only_sources_that_a_listed_program_reaches_are_kept() {
    let file = |path: &str, text: &str| SourceFile { path: path.into(), text: text.into() };
    let files = vec![
        file("s/main.py", "import helper"),
        file("s/main.py", "the version before"),
        file("s/helper.py", "from tools import a"),
        file("s/tools/a.py", ""),
        file("s/toolshed.py", ""),
        file("t/helper.py", ""),
    ];
    let entry = json!({ "name": "mine", "program": "s/main.py", "symbols": ["BTCUSD"] });
    let config = preset("ftmo-swing").with_strategies(vec![entry], files.clone()).unwrap();
    assert_eq!(config.strategy_files(), [2, 0, 3].map(|place| files[place].clone()));
}
