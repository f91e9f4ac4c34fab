//! Orders inputs and runs projections over them. Backtest, replay and live trading all step here.

mod engine;
mod outbox;
mod projection;

pub use engine::{Engine, Runaway};
pub use outbox::{Committed, Outbox};
pub use projection::{Decisions, Projection};
