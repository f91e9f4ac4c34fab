//! Research on the live code. Its job is to keep a trader from being fooled by a backtest.
//!
//! A [`Study`] describes a run, and its digest is the run's id. Conducting it breaks it into
//! [`Trial`]s, each a backtest that any [`Runner`] can do from its description alone. The lab's
//! stream records all of it, and `rickbrain-lab` folds that back.

mod ablation;
mod challenge;
mod consistency;
mod controls;
mod drift;
mod evaluation;
mod jobs;
mod lab;
mod markets;
pub mod mlflow;
mod observer;
mod params;
mod prices;
mod promotion;
mod record;
mod relevance;
mod rivals;
mod runner;
mod search;
mod shadow;
mod sheet;
mod signals_file;
mod space;
mod statistics;
mod study;
mod succession;
mod tracking;
mod train;
mod trial;

pub use ablation::Ablation;
pub use challenge::{Challenge, ChallengeReport, Payouts};
pub use drift::{Drift, drift};
pub use jobs::{Job, Pieces};
pub use lab::{Lab, Progress};
pub use observer::Observer;
pub use params::Params;
pub use prices::Prices;
pub use promotion::{stage, stage_way_back};
pub use record::{RunContents, appraise, read_lab};
pub use runner::{AllCores, Done, Runner};
pub use search::{Sweep, WalkForward};
pub use shadow::{ShadowReport, shadow};
pub use sheet::{RunSummary, Sheet, Verdict};
pub use signals_file::SignalsFile;
pub use space::{Axis, Change, Space, change};
pub use study::{Period, Plan, Report, Study, training_flags};
pub use tracking::export_runs;
pub use train::{Calls, Recipe, Recorded, Train};
pub use trial::Trial;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for cannot be done as it stands.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Config(#[from] rickbrain_config::ConfigError),
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error(transparent)]
    Unreadable(#[from] rickbrain_events::UnreadableConfig),
    #[error(transparent)]
    Ledger(#[from] rickbrain_auth::approvals::Error),
    #[error(transparent)]
    Backtest(#[from] rickbrain_replay::Error),
    #[error(transparent)]
    Statement(#[from] rickbrain_statements::Error),
    #[error(transparent)]
    Training(#[from] rickbrain_learn::Error),
    #[error("a run's record cannot be read by this build: {0}")]
    Record(#[from] serde_json::Error),
}

impl From<rickbrain_lab::UnknownRun> for Error {
    fn from(error: rickbrain_lab::UnknownRun) -> Self {
        Self::Input(error.to_string())
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn require(holds: bool, cause: impl ToString) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Input(cause.to_string())) }
}
