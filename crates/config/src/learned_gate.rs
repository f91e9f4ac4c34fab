//! The learned gate's model: what it foresees, and how much danger shuts it.

use rickbrain_events::{Graphs, Reading};
use rickbrain_indicators::networks::Encoder;
use serde::{Deserialize, Serialize};

use crate::check::{Checked, within};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LearnedGate {
    pub sharp_fall: SharpFall,
    pub judge: Judge,
    /// For each of [`Judge::ALL`]. In training, each shut the same share of bars.
    pub limits: [f64; 3],
    pub encoder: Encoder,
}

/// A low within `hours` that lies `atrs` H1 ATRs or more under the close.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SharpFall {
    pub hours: u32,
    pub atrs: f64,
}

/// The two plain ones let the lab hold the encoder against them on equal terms.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    Encoder,
    Entropy,
    Volatility,
}

/// What a judge may go by at a bar's close.
#[derive(Debug, Clone, Copy)]
pub struct GateInputs<'a> {
    pub graphs: Option<&'a Graphs>,
    pub entropy: Option<f64>,
    pub expansion: Option<f64>,
}

impl Judge {
    pub const ALL: [Self; 3] = [Self::Encoder, Self::Entropy, Self::Volatility];

    /// Higher is worse. None while warming up.
    pub fn danger(self, encoder: &Encoder, inputs: GateInputs<'_>) -> Option<f64> {
        match self {
            Self::Encoder => inputs.graphs.map(|graphs| encoder.danger(graphs)),
            Self::Entropy => inputs.entropy.map(|entropy| 1.0 - entropy),
            Self::Volatility => inputs.expansion,
        }
    }
}

impl LearnedGate {
    /// Nothing passes while the danger is unknown.
    pub fn read(&self, inputs: GateInputs<'_>) -> Reading {
        let value = self.judge.danger(&self.encoder, inputs);
        let limit = self.limits[self.judge as usize];
        Reading { value, limit, passed: value.is_some_and(|danger| danger <= limit) }
    }

    pub(crate) fn check(&self) -> Checked {
        within("parameters.sharp_fall.hours", self.sharp_fall.hours, 1..=336)?;
        within("parameters.sharp_fall.atrs", self.sharp_fall.atrs, 0.1..=100.0)?;
        self.limits.iter().try_for_each(|&limit| within("parameters.limits", limit, 0.0..=10_000.0))
    }
}
