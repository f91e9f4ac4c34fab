//! The kinds of model that can be trained, with their options and what a log holds for them.

use std::path::Path;

use clap::{Args, ValueEnum};

use rickbrain_config::SharpFall;

use rickbrain_journal::Log;

use rickbrain_research::{Recipe, Recorded};

use crate::failure::Outcome;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Kind {
    /// The sparse jump model
    #[value(aliases = ["jump", "jump-model"])]
    Regime,
    /// Each agent's reliability, from its verdicts
    #[value(aliases = ["agents", "reliability"])]
    Weights,
    /// A graph-attention encoder that shuts the gate before a sharp fall
    Gate,
    /// A policy, trained by PPO, that takes a share of each entry's size
    Allocator,
}

#[derive(Args)]
pub(super) struct Fitting {
    /// Regime: what a change of regime costs
    #[arg(long, value_name = "X", default_value_t = 50.0)]
    jump_penalty: f64,
    /// Regime: how many of the nine features may count in full
    #[arg(long, value_name = "X", default_value_t = 4.0)]
    features: f64,
    /// Weights and gate: how far ahead price is looked at [default: 24 and 4]
    #[arg(long, value_name = "HOURS")]
    horizon_hours: Option<u32>,
    /// Gate: how deep a sharp fall is, in H1 ATRs
    #[arg(long, value_name = "X", default_value_t = 2.0)]
    fall_atrs: f64,
    /// Gate: the share that it shuts, of the bars that the plain gate lets through
    #[arg(long, value_name = "FRACTION", default_value_t = 0.2)]
    shuts: f64,
    /// Allocator: rounds of 16 episodes
    #[arg(long, value_name = "N", default_value_t = 60)]
    rounds: u32,
    /// Allocator: what deepening the worst drawdown costs, on top of the loss itself
    #[arg(long, value_name = "X", default_value_t = 0.25)]
    drawdown_penalty: f64,
}

impl Fitting {
    pub(super) fn recipe(&self, kind: Kind) -> Recipe {
        let Self { jump_penalty, horizon_hours, shuts, rounds, drawdown_penalty, .. } = *self;
        match kind {
            Kind::Regime => Recipe::Regime { jump_penalty, features_max: self.features },
            Kind::Weights => Recipe::Weights { horizon_hours: horizon_hours.unwrap_or(24) },
            Kind::Gate => {
                let hours = horizon_hours.unwrap_or(4);
                Recipe::Gate { sharp_fall: SharpFall { hours, atrs: self.fall_atrs }, shuts }
            }
            Kind::Allocator => Recipe::Allocator { rounds, drawdown_penalty },
        }
    }
}

impl Kind {
    pub(super) fn recorded_in(self, directory: &Path) -> Outcome<Option<Recorded>> {
        let log = Log::on_disk(directory);
        Ok(match self {
            Self::Regime | Self::Gate => None,
            Self::Weights => Recorded::verdicts_in(&log)?,
            Self::Allocator => Recorded::signals_in(&log)?,
        })
    }
}
