//! The risk engine. It alone can cause an order, and it trusts no signal.
//!
//! `state` folds records and decides nothing. `rules` reads that state and emits at most one event
//! for each record, the most urgent that is due. That event is a record too, so the rules run on
//! until nothing is left to do, and each of them always sees what the last one did.

mod bridge;
mod rules;
mod state;

pub use bridge::{Bridge, OpenTrade, StrategyStatus};
pub use state::calendar::Timetable;
