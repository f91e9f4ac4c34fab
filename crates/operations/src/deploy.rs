//! Guarded deploys, and the watchdog that mails when a host is down.
//!
//! A deploy asks each build about itself through its command line, and watches the host through its
//! API, so that one build can judge another. It never writes to the log.

mod deployment;
mod ending;
mod files;
mod host;
mod plan;
mod probation;
mod process;
mod proposal;
mod release;
#[cfg(test)]
mod stored;
mod watchdog;

use std::io;
use std::path::{Path, PathBuf};

pub use deployment::Deployment;
pub use ending::Ending;
pub use plan::Plan;
pub use proposal::{Proposal, Request};
pub use release::{About, Edition};
pub use watchdog::{Finding, Watchdog, Watched};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] rickbrain_config::ConfigError),
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    /// What was asked for cannot be done as it stands.
    #[error("{0}")]
    Input(String),
    #[error("{0}")]
    Failed(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;

fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::File { path: path.to_owned(), cause }
}
