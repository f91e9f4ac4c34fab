//! A model sees only its own period, says which that was, and changes what is decided.

use rickbrain_events::*;
use rickbrain_research::*;
use serde_json::json;

use crate::support::*;

const REGIME: Recipe = Recipe::Regime { jump_penalty: 10.0, features_max: 4.0 };
const WEIGHTS: Recipe = Recipe::Weights { horizon_hours: 24 };
const TRAINED_UNTIL: Timestamp = Timestamp::from_millis(START.millis() + Span::days(30).millis());

fn model(prices: &Prices, recipe: Recipe, recorded: Option<Recorded>) -> String {
    let mut study = study(prices, Plan::Train(Train { recipe, recorded }));
    study.period.to = TRAINED_UNTIL;
    lab(None).conduct(&study, prices).unwrap().report().unwrap().model().unwrap()
}

#[test]
fn later_prices_change_no_model_and_testing_on_earlier_ones_is_flagged() {
    let (short, long) = (prices(bars(BTC, 30)), prices(bars(BTC, 33)));
    for recipe in [REGIME, WEIGHTS] {
        let text = model(&short, recipe, None);
        assert_eq!(text, model(&long, recipe, None));
        let config = config().with_model(&text, "model").unwrap();
        let flags = |from| training_flags(&config, Period { from, to: Timestamp::NEVER }).len();
        assert_eq!((flags(TRAINED_UNTIL - Span::days(1)), flags(TRAINED_UNTIL)), (1, 0));

        let few_days = prices(bars(BTC, 7));
        let plain = study(&few_days, sweep(&[], 0.0));
        let [without, with] = [Vec::new(), vec![text]]
            .map(|models| report(&Study { models, ..plain.clone() }, &few_days));
        assert_ne!(without["trials"][0]["decisions_hash"], with["trials"][0]["decisions_hash"]);
        assert_eq!([without, with].map(|one| one["warnings"].as_array().unwrap().len()), [0, 1]);
    }
}

#[test]
fn an_agent_that_was_right_gains_weight_and_one_that_was_wrong_loses_it() {
    let bars = bars(BTC, 30);
    let calls = |says: fn(bool) -> f64| {
        let call = |day: usize| {
            (bars[day * 288].end(), says(bars[day * 288 + 288].close > bars[day * 288].close))
        };
        json!({ "BTCUSD": (0..20).map(call).collect::<Vec<_>>() })
    };
    let recorded = json!({ "trend": calls(f64::from), "volume": calls(|rose| f64::from(!rose)), "regime": calls(|_| 0.5) });
    let text = model(
        &prices(bars),
        WEIGHTS,
        Some(Recorded::Verdicts(serde_json::from_value(recorded).unwrap())),
    );
    // Twenty days of evidence weigh as much as the twenty of the prior.
    let found: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(found["parameters"], json!({ "regime": 1.0, "trend": 1.5, "volume": 0.5 }));
}
