//! Short studies of a synthetic market, with a scientist eager enough to trade in them.

use rickbrain_config::{Config, Preset};
use rickbrain_events::*;
use rickbrain_market_data::{Source, Synthetic};
use rickbrain_research::*;
use serde_json::{Value, json};

pub(crate) const BTC: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");
pub(crate) const ETH: Symbol = rickbrain_events::constant!(Symbol, "ETHUSD");
pub(crate) const START: Timestamp = Timestamp::from_millis(1_735_689_600_000);

const EAGER: &str = r#"{
    "regime": {"neutral_hours": 24, "jump_penalty": 0, "half_lives_hours": [2, 3, 4]},
    "gate": {"swing_distance_atr": 100, "expansion_min": 1.05},
    "hysteresis": {"entry_confidence_min": 0.6, "exit_confidence_max": 0.55}
}"#;

pub(crate) fn config() -> Config {
    Config::parse(&ConfigText { thresholds: EAGER.into(), ..Preset::DEFAULT.text() }).unwrap()
}

pub(crate) fn bars(symbol: Symbol, days: usize) -> Vec<Bar> {
    let (seed, price) = if symbol == BTC { (1, 60_000) } else { (2, 3_000) };
    Synthetic::new(symbol, seed, START, Price::new(price, 0)).take(days * 288).collect()
}

pub(crate) fn prices(bars: Vec<Bar>) -> Prices {
    Prices::new(vec![Source::of_bars(bars).unwrap()], Vec::new(), None).unwrap()
}

pub(crate) fn lab(ledger: Option<rickbrain_auth::approvals::Ledger>) -> Lab {
    Lab::open(ledger, "test".to_owned(), || START).unwrap()
}

pub(crate) fn space(axes: &[&str]) -> Space {
    Space { axes: axes.iter().map(|axis| axis.parse().unwrap()).collect(), draws: None }
}

pub(crate) fn sweep(axes: &[&str], holdout: f64) -> Plan {
    Plan::Sweep(Sweep { space: space(axes), holdout, gap_days: 1, random_runs: 1 })
}

pub(crate) fn study(prices: &Prices, plan: Plan) -> Study {
    Study {
        signals_file: None,
        strategies: None,
        whereabouts: None,
        data: prices.digest(),
        symbols: prices.symbols(),
        period: prices.period(None, None).unwrap(),
        config: config().record(),
        changes: Vec::new(),
        models: Vec::new(),
        version: "test".to_owned(),
        seed: 1,
        plan,
    }
}

pub(crate) fn report(study: &Study, prices: &Prices) -> Value {
    json!(lab(None).conduct(study, prices).unwrap().report().unwrap())
}
