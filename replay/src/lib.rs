//! Runs the hosts on simulated time: backtest and replay. Neither has an engine of its own.

#[cfg(feature = "brain")]
mod answers;
#[cfg(feature = "brain")]
mod backtest;
mod beliefs;
#[cfg(feature = "brain")]
mod compare;
#[cfg(feature = "brain")]
mod examination;
#[cfg(feature = "brain")]
mod hindsight;
#[cfg(feature = "brain")]
mod hosts;
#[cfg(feature = "brain")]
mod programs;
#[cfg(feature = "brain")]
mod recorder;
mod replay;
#[cfg(feature = "brain")]
mod rerun;
#[cfg(feature = "brain")]
mod script;
#[cfg(feature = "brain")]
mod simulation;
#[cfg(feature = "brain")]
mod warnings;

#[cfg(feature = "brain")]
pub use answers::Reuse;
#[cfg(feature = "brain")]
pub use backtest::{Backtest, Detail};
pub use beliefs::{Beliefs, BrainView, MuscleView, OpenPosition, Statement, Watched};
#[cfg(feature = "brain")]
pub use compare::{Blame, Comparison, Gap};
#[cfg(feature = "brain")]
pub use programs::{Whereabouts, Withheld};
#[cfg(feature = "brain")]
pub use recorder::Recorder;
pub use replay::{
    Difference, Differences, OtherRules, Replayed, replay, replay_period, replay_stream,
};
#[cfg(feature = "brain")]
pub use rerun::{Figures, Rerun, RunOutcome};
#[cfg(feature = "brain")]
pub use rickbrain_brain::IndicatorCache;
#[cfg(feature = "brain")]
pub use script::ScriptedSignal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error(transparent)]
    Step(#[from] rickbrain_events::engine::StepError),
    #[error(transparent)]
    Config(#[from] rickbrain_events::UnreadableConfig),
    #[error(transparent)]
    Spec(#[from] rickbrain_config::ConfigError),
    #[error("there are no prices in the period asked for")]
    NoPrices,
    #[error("the log's early ticks are pruned; give --from {0} or later, or use the backup")]
    Pruned(rickbrain_events::Timestamp),
    #[error("strategy {} failed {}", .0.strategy, .0.problem)]
    Program(rickbrain_events::ProgramFailed),
    /// The prices cannot make a strategy's bars, for the reason given.
    #[error("{0}")]
    Unchartable(String),
    /// The log cannot answer the question, for the reason given.
    #[error("{0}")]
    Unfit(&'static str),
}

impl From<rickbrain_node::FoldError> for Error {
    fn from(error: rickbrain_node::FoldError) -> Self {
        match error {
            rickbrain_node::FoldError::Log(cause) => cause.into(),
            rickbrain_node::FoldError::Config(cause) => cause.into(),
        }
    }
}
