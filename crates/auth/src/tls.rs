//! TLS, for those who listen and those who call.
//!
//! Hosts know each other by the Ed25519 keys that pairing exchanged, which TLS 1.3 takes as raw
//! public keys (RFC 7250). Browsers and other programs know only certificates, and are shown one.

mod accept;
mod certificate;
mod host_key;
mod pin;
mod served;
#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

pub use accept::{Acceptor, Channel, Stream};
pub use certificate::{CertificateFiles, OwnCertificate, fingerprint};
pub use pin::{Pin, is_unpinned, web_client};
use rickbrain_config::ConfigError;
use rustls::crypto::CryptoProvider;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    File(#[from] ConfigError),
    #[error("TLS cannot be set up: {0}")]
    Setup(String),
}

impl Error {
    fn file<Cause: Display>(path: &Path) -> impl FnOnce(Cause) -> Self {
        move |cause| ConfigError::new(path.display(), None, cause).into()
    }

    fn setup(cause: impl ToString) -> Self {
        Self::Setup(cause.to_string())
    }
}

#[expect(
    deprecated,
    reason = "it lacks post-quantum key exchange; the other provider is a large C build"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
