//! Trained models. `thresholds.json` names each by the digest of its file in `models/`.

use std::collections::BTreeMap;

use rickbrain_events::{AgentName, Digest, Symbol, Timestamp};
use rickbrain_indicators::networks::Policy;
use serde::{Deserialize, Serialize};

use crate::check::{Checked, require, within};
use crate::{ConfigError, LearnedGate};

pub const MODELS_FOLDER: &str = "models";
/// The mean return, log downside deviation and Sortino ratio, at three half-lives.
pub const REGIME_FEATURES: usize = 9;

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ModelKind {
    Regime,
    Weights,
    Gate,
    Allocator,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    #[serde(flatten)]
    pub parameters: Parameters,
    pub training: Training,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "parameters", rename_all = "snake_case")]
pub enum Parameters {
    Regime(Box<TrainedRegime>),
    /// Each agent's reliability, which multiplies its weight. A coin's is 1.
    Weights(BTreeMap<AgentName, f64>),
    Gate(Box<LearnedGate>),
    Allocator(Box<Policy>),
}

/// A model as its file holds it.
#[derive(Serialize, Deserialize)]
struct Sealed<M> {
    checksum: String,
    #[serde(flatten)]
    model: M,
}

/// Of a file's text without the checksum itself, and without white space, which editors change.
fn checksum(text: &str, stated: &str) -> String {
    Digest::of(text.replacen(stated, "", 1).split_whitespace().collect::<String>()).to_string()
}

/// What a model has seen, and so cannot be tested on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Training {
    pub symbols: Vec<Symbol>,
    pub from: Timestamp,
    pub to: Timestamp,
}

/// A sparse jump model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainedRegime {
    pub half_lives_hours: [f64; 3],
    pub features: [Feature; REGIME_FEATURES],
    /// Of bull, neutral and bear, among prepared features.
    pub centres: [[f64; REGIME_FEATURES]; 3],
    pub jump_penalty: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Feature {
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    pub deviation: f64,
    pub weight: f64,
}

impl Feature {
    /// Clipped, standardised and weighted, as in training.
    pub fn prepare(&self, value: f64) -> f64 {
        (value.max(self.low).min(self.high) - self.mean) / self.deviation * self.weight
    }
}

impl Model {
    /// Where the model of this digest lies in a config directory.
    pub fn path(digest: Digest) -> String {
        format!("{MODELS_FOLDER}/{digest}.json")
    }

    /// `file` is what an error calls it.
    pub fn parse(text: &str, file: &str) -> Result<Self, ConfigError> {
        let sealed: Sealed<Self> = serde_json::from_str(text).map_err(|error| {
            ConfigError::new(file, None, format_args!("not a model from `lab train` ({error})"))
        })?;
        if checksum(text, &sealed.checksum) != sealed.checksum {
            let cause = "damaged or edited since `lab train` wrote it: its checksum does not match";
            return Err(ConfigError::new(file, None, cause));
        }
        let model = sealed.model;
        model.check().map_err(|fault| fault.place(file, text))?;
        Ok(model)
    }

    /// The text of its file.
    pub fn text(&self) -> String {
        let text = |checksum| {
            serde_json::to_string_pretty(&Sealed { checksum, model: self }).unwrap_or_default()
        };
        text(checksum(&text(String::new()), "")) + "\n"
    }

    pub fn kind(&self) -> ModelKind {
        match self.parameters {
            Parameters::Regime(_) => ModelKind::Regime,
            Parameters::Weights(_) => ModelKind::Weights,
            Parameters::Gate(_) => ModelKind::Gate,
            Parameters::Allocator(_) => ModelKind::Allocator,
        }
    }

    fn check(&self) -> Checked {
        require(self.training.from < self.training.to, "training.to", "must be after `from`")?;
        match &self.parameters {
            Parameters::Regime(regime) => {
                for half_life in regime.half_lives_hours {
                    within("parameters.half_lives_hours", half_life, 1.0..=10_000.0)?;
                }
                let is_sound = |one: &Feature| one.deviation > 0.0 && one.low <= one.high;
                let cause = "each needs a deviation above 0, and `low` no higher than `high`";
                require(regime.features.iter().all(is_sound), "parameters.features", cause)?;
                within("parameters.jump_penalty", regime.jump_penalty, 0.0..=10_000.0)
            }
            Parameters::Weights(agents) => agents.iter().try_for_each(|(agent, &reliability)| {
                within(&format!("parameters.{agent}"), reliability, 0.01..=2.0)
            }),
            Parameters::Gate(gate) => gate.check(),
            Parameters::Allocator(policy) => {
                let is_sound = policy.scales.iter().all(|scale| scale.deviation >= 0.0);
                require(is_sound, "parameters.scales", "no deviation can be below 0")
            }
        }
    }
}

/// The models that `thresholds.json` names.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Trained(Vec<Model>);

impl Trained {
    pub(crate) fn find(
        named: &BTreeMap<ModelKind, Digest>,
        texts: &[String],
    ) -> Result<Self, ConfigError> {
        let find = |(&kind, &digest): (&ModelKind, &Digest)| {
            let file = Model::path(digest);
            let refuse = |cause: String| ConfigError::new(&file, None, cause);
            let text = texts.iter().find(|text| Digest::of(text) == digest);
            let changed = "its content does not have the digest that names it; restore the file";
            let model = Model::parse(text.ok_or_else(|| refuse(changed.to_owned()))?, &file)?;
            if model.kind() != kind {
                return Err(refuse(format!(
                    "its kind is {}, so it cannot be `models.{kind}`",
                    model.kind()
                )));
            }
            Ok(model)
        };
        named.iter().map(find).collect::<Result<_, _>>().map(Self)
    }

    pub fn all(&self) -> &[Model] {
        &self.0
    }

    pub fn regime(&self) -> Option<&TrainedRegime> {
        self.0.iter().find_map(|model| match &model.parameters {
            Parameters::Regime(regime) => Some(&**regime),
            _ => None,
        })
    }

    #[inline]
    pub fn gate(&self) -> Option<&LearnedGate> {
        self.0.iter().find_map(|model| match &model.parameters {
            Parameters::Gate(gate) => Some(&**gate),
            _ => None,
        })
    }

    pub fn allocator(&self) -> Option<&Policy> {
        self.0.iter().find_map(|model| match &model.parameters {
            Parameters::Allocator(policy) => Some(&**policy),
            _ => None,
        })
    }

    pub(crate) fn reliability(&self, agent: AgentName) -> f64 {
        let learnt = self.0.iter().find_map(|model| match &model.parameters {
            Parameters::Weights(agents) => agents.get(&agent).copied(),
            _ => None,
        });
        learnt.unwrap_or(1.0)
    }
}
