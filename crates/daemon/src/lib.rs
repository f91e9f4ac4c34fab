//! The hosts as processes.
//!
//! Each host has one thread of its own, which alone touches its state and its log. Sockets, mail and
//! signals live on tokio and reach it through one bounded inbox, so none of them can hold it up.

mod alerts;
mod beating;
mod client;
mod clock;
#[cfg(feature = "console")]
mod console;
mod context;
mod dead_man;
mod destination;
mod dialer;
mod driver;
mod fetch;
mod hush;
mod inbox;
mod lifts;
mod logging;
mod outliner;
#[cfg(feature = "brain")]
mod outside_calls;
mod privacy;
mod process;
#[cfg(feature = "brain")]
mod programs;
mod pump;
mod reload;
mod settings;
mod sockets;
mod task;
mod terminal;
mod tls;
mod venue;

use std::io;

use rickbrain_config::ConfigError;

pub use alerts::{Channel, Channels, is_alert_secret};
pub use client::{Client, ClientError};
#[cfg(feature = "console")]
pub use console::MuscleOf;
pub use destination::Destination;
pub use process::{Launch, run_mirror, run_muscle};
#[cfg(feature = "brain")]
pub use process::{run_both, run_brain};
pub use settings::{GUARD_HOST_TEMPLATE, HOST_FILE, HOST_TEMPLATE, Settings};
pub use terminal::{CalendarSource, Terminal};
pub use venue::{Venue, VenueSource, Wake};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nothing has been touched.
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Host(#[from] rickbrain_node::Error),
    #[error("cannot {0}: {1}")]
    System(String, io::Error),
}

impl Error {
    fn system(action: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::System(action.to_string(), error)
    }
}
