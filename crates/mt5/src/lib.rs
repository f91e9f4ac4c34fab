//! The gateway to MetaTrader 5: the muscle's end of the conversation with the Expert Advisor.
//!
//! `schemas/terminal.md` gives the protocol. Nothing here does I/O: it takes bytes and the time,
//! and gives bytes and events, so that a simulator can drive it. A live muscle has a [`TerminalDriver`].

mod activation;
mod block;
mod checkup;
mod clock;
mod command;
mod driver;
mod expert;
mod fields;
mod gateway;
mod reply;
mod secret;
mod survey;
mod timekeeper;
mod wire;

pub use activation::Obstacle;
pub use block::quoted_text;
pub use checkup::{Checkup, Finding, Grade, Trial};
pub use driver::{DriverError, TerminalDriver};
pub use expert::{PROGRAMS, Program};
pub use gateway::{Gateway, Past, Settings};
pub use reply::Status;
pub use secret::{BadSecret, Secret};
pub use survey::{Survey, Surveyed};
pub use wire::{PROTOCOL_VERSION, Wire};

/// As many as `host.toml` may list.
pub const SYMBOLS_MAX: usize = 500;
