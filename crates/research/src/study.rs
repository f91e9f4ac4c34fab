//! What a run is asked to do, and what it found.

use std::fmt;

use rickbrain_config::{Builtin, Config, Model, STRATEGY_KEYS};
use rickbrain_events::{ConfigLoaded, Digest, SourceFile, Span, Symbol, Timestamp};
use rickbrain_replay::Whereabouts;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::ablation::AblationReport;
use crate::challenge::ChallengeReport;
use crate::evaluation::Evaluation;
use crate::lab::Session;
use crate::markets::Scenario;
use crate::search::{SweepReport, WalkForwardReport};
use crate::train::TrainReport;
use crate::trial::Purpose;
use crate::{
    Ablation, Challenge, Change, Prices, Recipe, Result, SignalsFile, Sweep, Train, Trial,
    WalkForward, require,
};

pub(crate) const OUT_OF_SAMPLE: &str = "out of sample";

/// From `from` up to, but not including, `to`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Period {
    pub(crate) fn of_days(from: Timestamp, days: u32) -> Self {
        Self { from, to: from + Span::days(days) }
    }

    pub fn days(self) -> f64 {
        (self.to - self.from).millis() as f64 / Span::days(1).millis() as f64
    }

    pub(crate) fn contains(self, time: Timestamp) -> bool {
        self.from <= time && time < self.to
    }

    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.from < other.to && other.from < self.to
    }
}

/// The first day and the last.
impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, last] = [self.from, self.to - Span::from_millis(1)].map(Timestamp::to_utc);
        write!(out, "{} to {}", first.date_naive(), last.date_naive())
    }
}

/// All that a run depends on. Its report is a function of this alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Study {
    pub data: Digest,
    pub symbols: Vec<Symbol>,
    pub period: Period,
    /// What is in production, and would be replaced.
    pub config: ConfigLoaded,
    /// Made to `config` for every trial.
    pub changes: Vec<Change>,
    /// The text of model files, likewise.
    pub models: Vec<String>,
    pub version: String,
    pub seed: u64,
    pub plan: Plan,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signals_file: Option<SignalsFile>,
    /// The entries and programs that run in place of production's `strategies.yaml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub strategies: Option<(Vec<Value>, Vec<SourceFile>)>,
    /// Only where there are programs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whereabouts: Option<Whereabouts>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Plan {
    Sweep(Sweep),
    WalkForward(WalkForward),
    Challenge(Challenge),
    Train(Train),
    Ablate(Ablation),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Report {
    Sweep(Box<SweepReport>),
    WalkForward(Box<WalkForwardReport>),
    Challenge(Box<ChallengeReport>),
    Train(TrainReport),
    Ablate(AblationReport),
}

impl Study {
    /// The config that trials start from.
    pub(crate) fn subject(&self) -> Result<Config> {
        let (of_strategies, others): (Vec<_>, Vec<_>) =
            self.changes.iter().cloned().partition(|(key, _)| key.starts_with(STRATEGY_KEYS));
        let mut changed = Config::recorded(&self.config)?.with(&others)?;
        if let Some((entries, files)) = self.strategies.clone() {
            changed = changed.with_strategies(entries, files)?;
        }
        let changed = changed.with(&of_strategies)?;
        Ok(self
            .models
            .iter()
            .try_fold(changed, |config, model| config.with_model(model, "the model"))?)
    }

    pub(crate) fn trial(&self, config: &Config, period: Period, purpose: Purpose) -> Trial {
        Trial {
            data: self.data,
            version: self.version.clone(),
            market: Scenario::History,
            config: config.record(),
            whereabouts: self.whereabouts.clone().unwrap_or_default(),
            period,
            running: period,
            script: None,
            withheld: None,
            purpose,
        }
    }

    pub(crate) fn runs_the_scientist(&self, config: &Config) -> bool {
        runs_the_scientist(config, self.signals_file.is_some())
    }

    /// A model reaches only the scientist, or with an allocator any 0/1 signal.
    pub(crate) fn require_use_for(&self, recipe: Recipe) -> Result<()> {
        let subject = self.subject()?;
        let is_used = self.strategies.is_none() && !subject.has_chart_readers()
            || self.runs_the_scientist(&subject)
            || self.signals_file.is_some();
        let cause = format!(
            "the {} model changes nothing for a strategy that gives its own instructions; \
             `lab walk-forward` chooses such a strategy's parameters",
            recipe.kind()
        );
        require(is_used, cause)?;
        let cause =
            "a model is trained on the scientist or on --signals alone; name one with --strategy";
        require(!subject.has_chart_readers(), cause)
    }

    pub(crate) fn hindsight(&self) -> Option<&String> {
        self.signals_file.as_ref()?.hindsight.as_ref()
    }

    /// What the days after a choice may be called.
    pub(crate) fn test_days(&self) -> &'static str {
        if self.signals_file.is_some() { "on the later days" } else { OUT_OF_SAMPLE }
    }

    /// Whatever flatters a run of this config on these days.
    pub(crate) fn flags(&self, config: &Config) -> Vec<String> {
        let caveats = config.caveats().filter(|_| config.has_seen(self.period.from));
        let flags = self.hindsight().cloned().into_iter().chain(caveats);
        flags.chain(training_flags(config, self.period)).collect()
    }

    /// Refuses what cannot work before anything is recorded.
    pub(crate) fn check(&self, prices: &Prices) -> Result<()> {
        self.subject()?;
        match &self.plan {
            Plan::Sweep(sweep) => sweep.check(self, prices),
            Plan::WalkForward(walk) => walk.check(self, prices),
            Plan::Challenge(challenge) => challenge.check(self),
            Plan::Train(Train { recipe, .. }) => {
                self.require_use_for(*recipe).and(recipe.check(self.period))
            }
            Plan::Ablate(_) => Ok(()),
        }
    }
}

impl Plan {
    pub(crate) fn conduct(&self, session: &mut Session<'_>) -> Result<Report> {
        Ok(match self {
            Self::Sweep(sweep) => Report::Sweep(Box::new(sweep.conduct(session)?)),
            Self::WalkForward(walk) => Report::WalkForward(Box::new(walk.conduct(session)?)),
            Self::Challenge(challenge) => Report::Challenge(Box::new(challenge.conduct(session)?)),
            Self::Train(train) => Report::Train(train.conduct(session)?),
            Self::Ablate(ablation) => Report::Ablate(ablation.conduct(session)?),
        })
    }
}

impl Report {
    /// Only a run that tested its choice on unseen days has one.
    pub(crate) fn evaluation(&self) -> Option<&Evaluation> {
        match self {
            Self::Sweep(sweep) => sweep.evaluation.as_ref(),
            Self::WalkForward(walk) => Some(&walk.evaluation),
            Self::Challenge(_) | Self::Train(_) | Self::Ablate(_) => None,
        }
    }

    /// The text of the model's file.
    pub fn model(&self) -> Option<String> {
        if let Self::Train(train) = self { Some(train.model.text()) } else { None }
    }
}

/// Without `strategies.yaml`, a file of signals takes its place.
pub(crate) fn runs_the_scientist(config: &Config, has_signals_file: bool) -> bool {
    config.roster().map_or(!has_signals_file, |roster| {
        roster.iter().any(|listed| listed.builtin == Some(Builtin::Scientist))
    })
}

/// A warning for each of the config's models that was trained on days of `period`. The symbol does
/// not matter, since markets move together.
pub fn training_flags(config: &Config, period: Period) -> Vec<String> {
    let flag = |model: &Model| {
        let seen = Period { from: model.training.from, to: model.training.to };
        let both = Period { from: seen.from.max(period.from), to: seen.to.min(period.to) };
        seen.overlaps(period).then(|| {
            format!(
                "The {} model was trained on {both}: results on those days flatter it.",
                model.kind()
            )
        })
    };
    config.thresholds.trained.all().iter().filter_map(flag).collect()
}
