//! Looking after a running system: backups and evidence packs, deploys, and copies over NATS.

pub mod archive;
pub mod deploy;
#[cfg(feature = "nats")]
pub mod nats;
