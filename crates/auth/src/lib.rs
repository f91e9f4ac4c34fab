//! Who may do what: the host's key, scoped tokens, and the hosts that it is paired with.
//!
//! All of it lives in the config directory, and none of it enters the log.

pub mod approvals;
mod complaint;
mod files;
mod pairing;
mod secrets;
pub mod tls;
mod tokens;

pub use complaint::complaint;
pub use files::read_toml;
pub use pairing::{Code, Peers};
pub use secrets::{Credential, Secrets};
pub use tokens::{Grant, Scope, TokenId, Tokens};

use rickbrain_config::ConfigError;

/// From the operating system.
pub fn random<const BYTES: usize>() -> Result<[u8; BYTES], ConfigError> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| ConfigError::new("the random source", None, error))?;
    Ok(bytes)
}
