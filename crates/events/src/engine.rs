//! Orders inputs and runs projections over them. Backtest, replay and live trading all step here.

mod follow;
mod outbox;
mod projection;
mod skim;
mod step;
mod strategist;

pub use follow::Divergence;
pub use outbox::{Committed, Outbox};
pub use projection::{Decisions, Projection};
pub use step::{Engine, STEP_RECORDS_MAX, StepError};
pub use strategist::Strategist;
