//! The learned allocator's network: from an entry's situation to the chance of each size.

use std::array::from_fn;

use rickbrain_events::{Factor, Regime, Situation};
use serde::{Deserialize, Serialize};

use crate::networks::{Dense, softmax};

const HIDDEN: usize = 16;
/// Beyond this many deviations training saw next to nothing, so the policy is not asked to guess.
const SCORE_MAX: f64 = 3.0;
/// A multiplier is a whole number of twentieths.
const STEPS: f32 = 20.0;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    pub scales: [Scale; Policy::INPUTS],
    pub hidden: Dense<{ Policy::INPUTS }, HIDDEN>,
    pub sizes: Dense<HIDDEN, { Policy::SIZES.len() }>,
}

/// How an input was spread in training. One that never varied has no deviation, and is ignored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scale {
    pub mean: f64,
    pub deviation: f64,
}

impl Policy {
    pub const INPUTS: usize = 8;
    pub const SIZES: [f32; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

    pub fn raw_inputs(situation: &Situation) -> [Option<f64>; Self::INPUTS] {
        let regime = situation.regime.map(|regime| match regime {
            Regime::Bull => 1.0,
            Regime::Neutral => 0.0,
            Regime::Bear => -1.0,
        });
        [
            Some(situation.confidence),
            regime,
            situation.entropy,
            Some(situation.volatility),
            Some(situation.open_risk),
            // With nothing else held there is nothing to move with.
            Some(situation.correlation.unwrap_or(0.0)),
            Some(situation.to_daily_floor),
            Some(situation.to_overall_floor),
        ]
    }

    /// Standardised. What is unknown counts as usual.
    pub fn inputs(&self, situation: &Situation) -> [f32; Self::INPUTS] {
        let raw = Self::raw_inputs(situation);
        from_fn(|input| {
            let Scale { mean, deviation } = self.scales[input];
            let score = raw[input].map(|value| (value - mean) / deviation);
            score.filter(|score| score.is_finite()).unwrap_or(0.0).clamp(-SCORE_MAX, SCORE_MAX)
                as f32
        })
    }

    pub fn chances(&self, situation: &Situation) -> [f32; Self::SIZES.len()] {
        softmax(self.sizes.linear(self.hidden.tanh(self.inputs(situation))))
    }

    /// The mean size, from 0 to 1. The likeliest would leap when two are nearly as likely.
    pub fn multiplier(&self, situation: &Situation) -> Factor {
        let chances = self.chances(situation);
        let mean: f32 = chances.iter().zip(Self::SIZES).map(|(chance, size)| chance * size).sum();
        rounded(mean)
    }

    /// One of the sizes, by its chance. `draw` lies between 0 and 1.
    pub fn sample(&self, situation: &Situation, draw: f64) -> Factor {
        let mut left = draw as f32;
        let mut sizes = Self::SIZES.into_iter().zip(self.chances(situation));
        let drawn = sizes.find(|(_, chance)| {
            left -= chance;
            left < 0.0
        });
        rounded(drawn.map_or(1.0, |(size, _)| size))
    }
}

fn rounded(size: f32) -> Factor {
    let steps = libm::roundf(size * STEPS);
    Factor::from_f64(f64::from(steps) / f64::from(STEPS)).clamp(Factor::ZERO, Factor::ONE)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn favouring(biases: [f32; 5]) -> Policy {
        Policy { sizes: Dense::new(vec![0.0; 80], biases.to_vec()).unwrap(), ..Policy::default() }
    }

    #[test]
    fn the_multiplier_is_the_mean_size_and_a_draw_is_one_of_the_sizes() {
        let (even, any) = (Policy::default(), Situation::default());
        assert_eq!(even.multiplier(&any).to_f64(), 0.5);
        let drawn = [0.0, 0.21, 0.5, 0.79, 0.999_999_999].map(|at| even.sample(&any, at).to_f64());
        assert_eq!(drawn, [0.0, 0.25, 0.5, 0.75, 1.0]);
        assert_eq!(favouring([0.0, 0.0, 0.0, 0.0, 1000.0]).multiplier(&any), Factor::ONE);
        assert_eq!(favouring([1000.0, 0.0, 0.0, 0.0, 0.0]).multiplier(&any), Factor::ZERO);
    }

    #[test]
    fn an_input_is_clipped_and_one_that_is_unknown_or_never_varied_counts_as_usual() {
        let mut policy = Policy::default();
        policy.scales[..3].fill(Scale { mean: 0.5, deviation: 0.1 });
        let situation = Situation {
            confidence: 0.6,
            regime: Some(Regime::Bear),
            volatility: 7.0,
            open_risk: f64::NAN,
            ..Situation::default()
        };
        assert_eq!(policy.inputs(&situation), [1.0, -3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0]);
    }
}
