//! Training models. A new kind is a recipe here, and its parameters in config.

mod allocator;
mod episode;
mod examples;
mod gate;
mod recorded;
mod regime;
mod weights;

pub(crate) use allocator::AllocatorFit;
pub(crate) use examples::Survey;
pub(crate) use gate::{Foresight, GateFit};
use rickbrain_config::{Config, Model, ModelKind, Parameters, SharpFall, Training};
use rickbrain_events::Digest;
use rickbrain_replay::ScriptedSignal;
use serde::{Deserialize, Serialize};
pub use weights::Calls;

use crate::lab::Session;
use crate::{Period, Prices, Progress, Result, require};

const DAYS_MIN: f64 = 30.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Train {
    pub recipe: Recipe,
    /// Without it, the scientist is run on the prices.
    pub recorded: Option<Recorded>,
}

/// What a host's log holds for a recipe to learn from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recorded {
    Verdicts(Calls),
    Signals(Vec<ScriptedSignal>),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recipe {
    Regime { jump_penalty: f64, features_max: f64 },
    Weights { horizon_hours: u32 },
    Gate { sharp_fall: SharpFall, shuts: f64 },
    Allocator { rounds: u32, drawdown_penalty: f64 },
}

/// What a model is trained on.
pub(crate) struct TrainingData<'a> {
    prices: &'a Prices,
    config: &'a Config,
    period: Period,
    seed: u64,
    recorded: Option<&'a Recorded>,
    progress: &'a dyn Progress,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrainReport {
    pub(crate) digest: Digest,
    pub(crate) model: Model,
    pub(crate) fit: Fit,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fit {
    Regime(regime::RegimeFit),
    Weights(weights::WeightsFit),
    Gate(GateFit),
    Allocator(AllocatorFit),
}

impl Train {
    pub(crate) fn conduct(&self, session: &Session<'_>) -> Result<TrainReport> {
        let subject = session.study.subject()?;
        let data = TrainingData::new(session, &subject, session.study.period);
        self.recipe.train(&TrainingData { recorded: self.recorded.as_ref(), ..data })
    }
}

impl<'a> TrainingData<'a> {
    pub(crate) fn new(session: &'a Session<'_>, config: &'a Config, period: Period) -> Self {
        let (prices, seed) = (session.prices, session.study.seed);
        Self { prices, config, period, seed, recorded: None, progress: session.progress() }
    }

    fn model(&self, parameters: Parameters) -> Model {
        let Period { from, to } = self.period;
        Model { parameters, training: Training { symbols: self.prices.symbols(), from, to } }
    }
}

impl Recipe {
    pub(crate) fn check(self, period: Period) -> Result<()> {
        let days = period.days();
        require(
            days >= DAYS_MIN,
            format!("training takes {DAYS_MIN} days or more, not {days:.0}"),
        )?;
        let horizon = |hours| require((1..=336).contains(&hours), "--horizon-hours is 1 to 336");
        match self {
            Self::Regime { jump_penalty, features_max } => {
                require((0.0..=10_000.0).contains(&jump_penalty), "--jump-penalty is 0 to 10000")?;
                require((1.0..=9.0).contains(&features_max), "--features is 1 to 9")
            }
            Self::Weights { horizon_hours } => horizon(horizon_hours),
            Self::Gate { sharp_fall, shuts } => {
                horizon(sharp_fall.hours)?;
                require((0.1..=100.0).contains(&sharp_fall.atrs), "--fall-atrs is 0.1 to 100")?;
                require((0.01..=0.99).contains(&shuts), "--shuts is a fraction from 0.01 to 0.99")
            }
            Self::Allocator { rounds, drawdown_penalty } => {
                require((1..=10_000).contains(&rounds), "--rounds is 1 to 10000")?;
                require((0.0..=100.0).contains(&drawdown_penalty), "--drawdown-penalty is 0 to 100")
            }
        }
    }

    /// Each is trained on what those before it make of the market.
    pub(crate) fn kind(self) -> ModelKind {
        match self {
            Self::Regime { .. } => ModelKind::Regime,
            Self::Weights { .. } => ModelKind::Weights,
            Self::Gate { .. } => ModelKind::Gate,
            Self::Allocator { .. } => ModelKind::Allocator,
        }
    }

    /// No price from the end of the course's period on has any part in the model.
    pub(crate) fn train(self, data: &TrainingData<'_>) -> Result<TrainReport> {
        let TrainingData { prices, config, period, seed, .. } = *data;
        let trained = match self {
            Self::Regime { jump_penalty, features_max } => {
                regime::train(prices, config, period, (jump_penalty, features_max), seed)
            }
            Self::Weights { horizon_hours } => weights::train(data, horizon_hours),
            Self::Gate { sharp_fall, shuts } => gate::train(data, sharp_fall, shuts),
            Self::Allocator { rounds, drawdown_penalty } => {
                allocator::train(data, rounds, drawdown_penalty)
            }
        };
        data.progress.end();
        let (parameters, fit) = trained?;
        let model = data.model(parameters);
        Ok(TrainReport { digest: Digest::of(model.text()), model, fit })
    }
}
