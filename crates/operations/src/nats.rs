//! Logs and lab work over NATS JetStream. `schemas/nats.md` gives the subjects and the bytes.
//!
//! No host runs any of this. A relay reads the log as any other reader does, so trading cannot wait
//! for NATS. Every call blocks, and is tried again through an outage.

mod account;
mod batch;
mod cluster;
mod copies;
mod follower;
mod parcel;
mod queue;
mod relay;
mod resume;
#[cfg(test)]
mod samples;
mod shelf;
mod workers;

use rickbrain_events::binary;

pub use account::Account;
pub use cluster::{Cluster, Patience};
pub use follower::Follower;
pub use relay::Relay;
pub use workers::Workers;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// What was asked for cannot be done as it stands.
    #[error("{0}")]
    Input(String),
    #[error("NATS is unavailable: {0}")]
    Unavailable(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error(transparent)]
    Archive(#[from] crate::archive::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn unavailable(cause: impl ToString) -> Error {
    Error::Unavailable(cause.to_string())
}

fn encode(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    binary::append(value, &mut bytes);
    bytes
}
