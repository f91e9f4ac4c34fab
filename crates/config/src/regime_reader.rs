//! The regime, decoded bar by bar with the built-in jump model or a trained one.

use rickbrain_events::Regime;
use rickbrain_indicators::{JumpDecoder, RegimeFeatures};
use serde::{Deserialize, Serialize};

use crate::{Feature, REGIME_FEATURES, Thresholds};

const REGIMES: [Regime; 3] = [Regime::Bull, Regime::Neutral, Regime::Bear];
const BUILT_IN_CENTRES: [f64; 3] = [1.0, 0.0, -1.0];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RegimeReader {
    features: RegimeFeatures,
    scaling: Scaling,
    decoder: JumpDecoder,
    neutral_hours: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
enum Scaling {
    BuiltIn { scales: [f64; 3], clip: f64 },
    Trained(Box<[Feature; REGIME_FEATURES]>),
}

impl RegimeReader {
    pub fn new(Thresholds { regime, trained, .. }: &Thresholds) -> Self {
        let (half_lives, scaling, decoder) = match trained.regime() {
            Some(model) => (
                model.half_lives_hours,
                Scaling::Trained(Box::new(model.features)),
                JumpDecoder::new(model.centres.map(Vec::from).into(), model.jump_penalty),
            ),
            None => {
                let centres = BUILT_IN_CENTRES.map(|centre| vec![centre; regime.scales.len()]);
                (
                    regime.half_lives_hours,
                    Scaling::BuiltIn { scales: regime.scales, clip: regime.clip },
                    JumpDecoder::new(centres.into(), regime.jump_penalty),
                )
            }
        };
        let features = RegimeFeatures::new(half_lives);
        Self { features, scaling, decoder, neutral_hours: regime.neutral_hours }
    }

    /// At each half-life, before scaling.
    pub fn sortinos(&self) -> [Option<f64>; 3] {
        self.features.sortinos()
    }

    pub fn update(&mut self, close: f64) -> Regime {
        self.features.update(close);
        if self.features.returns_seen() <= self.neutral_hours {
            return Regime::Neutral;
        }
        match &self.scaling {
            &Scaling::BuiltIn { scales, clip } => {
                let (sortinos, means) = (self.features.sortinos(), self.features.mean_returns());
                let scaled: [f64; 3] = std::array::from_fn(|index| match sortinos[index] {
                    Some(sortino) => (sortino / scales[index]).clamp(-clip, clip),
                    // Gains without a single loss: the ratio is unbounded.
                    None if means[index] > Some(0.0) => clip,
                    None => 0.0,
                });
                REGIMES[self.decoder.update(&scaled)]
            }
            Scaling::Trained(features) => {
                let [_, values @ ..] = self.features.row();
                let prepare = |(value, one): (Option<f64>, &Feature)| Some(one.prepare(value?));
                let row: Option<Vec<f64>> =
                    values.into_iter().zip(&**features).map(prepare).collect();
                // The model has seen no such hour, so it has nothing to say of it.
                row.map_or(Regime::Neutral, |row| REGIMES[self.decoder.update(&row)])
            }
        }
    }
}
