//! Turns closed bars into signals of 0 or 1. It knows nothing of brokers.
//!
//! Each M5 bar runs down one chain of records: gate, verdicts, fusion, signal. A question to an
//! outside service is a record in that chain, and its reply is an input that takes it up again.

mod agents;
mod context;
mod deliberation;
mod fusion;
mod gate;
mod indicator_cache;
mod meter;
mod prompt;
mod readings;
mod router;
mod scientist;
mod symbol_state;

pub use indicator_cache::IndicatorCache;
pub use scientist::{BarStep, Scientist};
