//! The simple rules that a learned model would replace, tried on the same days as the model.

use rickbrain_config::{Config, Judge, Model, ModelKind, Parameters};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::evaluation::Choice;
use crate::train::{Foresight, Survey};
use crate::{Period, Prices, Result, Trial};

/// Kelly's rule waits for a track record, and the usual one is longer than a test window gives.
const KELLY_TRADES: u32 = 10;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rival {
    #[strum(to_string = "Without the learned gate")]
    NoGate,
    #[strum(to_string = "Entropy in its place")]
    Entropy,
    #[strum(to_string = "Volatility in its place")]
    Volatility,
    #[strum(to_string = "Without the learned allocator")]
    NoAllocator,
    #[strum(to_string = "Fixed sizing in its place")]
    FixedSizing,
    #[strum(to_string = "Kelly in its place")]
    Kelly,
}

fn brings(config: &Config, production: &Config, kind: ModelKind) -> bool {
    let model = config.thresholds.models.get(&kind);
    model.is_some() && model != production.thresholds.models.get(&kind)
}

impl Rival {
    /// Those of each learned model that `config` has and production has not.
    pub(crate) fn of(config: &Config, production: &Config) -> Vec<Self> {
        let all = [
            (ModelKind::Gate, [Self::NoGate, Self::Entropy, Self::Volatility]),
            (ModelKind::Allocator, [Self::NoAllocator, Self::FixedSizing, Self::Kelly]),
        ];
        let brought = all.into_iter().filter(|&(kind, _)| brings(config, production, kind));
        brought.flat_map(|(_, rivals)| rivals).collect()
    }

    pub(crate) fn in_place(self, trial: &Trial) -> Result<Trial> {
        let config = Config::recorded(&trial.config)?;
        let sized = |changes: &[(&str, Value)]| {
            let changes = changes.iter().map(|(key, value)| (key.to_string(), value.clone()));
            config.without_model(ModelKind::Allocator)?.with(&Vec::from_iter(changes))
        };
        Ok(trial.with_config(&match self {
            Self::NoGate => config.without_model(ModelKind::Gate)?,
            Self::Entropy => judged_by(&config, Judge::Entropy)?,
            Self::Volatility => judged_by(&config, Judge::Volatility)?,
            Self::NoAllocator => sized(&[])?,
            Self::FixedSizing => {
                sized(&[("sizing", json!("confidence")), ("least_confidence_size", json!(1))])?
            }
            Self::Kelly => {
                sized(&[("sizing", json!("kelly")), ("kelly_min_trades", json!(KELLY_TRADES))])?
            }
        }))
    }
}

fn judged_by(config: &Config, judge: Judge) -> Result<Config> {
    let mut models = config.thresholds.trained.all().iter().cloned();
    let swapped = models.find_map(|Model { parameters, training }| match parameters {
        Parameters::Gate(mut gate) => {
            gate.judge = judge;
            Some(Model { parameters: Parameters::Gate(gate), training })
        }
        _ => None,
    });
    let with = |model: Model| config.with_model(&model.text(), "the plain gate");
    Ok(swapped.map_or_else(|| Ok(config.clone()), with)?)
}

/// How well each leg's new gate foresaw the falls of its test window.
pub(crate) fn foresight(
    legs: &[(Choice, Period)],
    production: &Config,
    prices: &Prices,
) -> Result<Option<Foresight>> {
    let mut parts = Vec::new();
    for (Choice { config, .. }, test) in legs {
        let gate = config.thresholds.trained.gate();
        if let Some(gate) = gate.filter(|_| brings(config, production, ModelKind::Gate)) {
            let plain = config.without_model(ModelKind::Gate)?;
            parts.push((gate, Survey::of(prices, &plain, *test, gate.sharp_fall)?.samples()));
        }
    }
    let judged: Vec<_> =
        parts.iter().map(|(gate, samples)| (&gate.encoder, &samples[..])).collect();
    Ok(parts.first().map(|(gate, _)| Foresight::of(gate.sharp_fall, &judged)))
}
