//! A simulated MetaTrader 5 broker, for backtests and paper trading.
//!
//! It stands outside the engine and speaks only in messages: requests and quotes go in, and results,
//! deals and snapshots come out of [`SimulatedBroker::next_reply`].

mod account;
mod broker;
mod execution;
mod marks;
mod restore;
mod skim;
mod swap;
mod take_over;

pub use broker::{Path, SimulatedBroker};
