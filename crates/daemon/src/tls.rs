//! `[tls]` in `host.toml`, and the keys by which a directory's commands know a host.

use std::io::Write;
use std::net::IpAddr;
use std::path::PathBuf;

use rickbrain_auth::tls::{Acceptor, CertificateFiles, OwnCertificate, Pin};
use rickbrain_auth::{Peers, Secrets};
use rickbrain_config::ConfigError;
use rickbrain_journal::storage::private;
use rickbrain_journal::{PublicKey, SigningKey};
use rickbrain_node::link::HostKind;
use serde::Deserialize;
use tracing::warn;

use crate::{HOST_FILE, Settings};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TlsSection {
    certificate: Option<PathBuf>,
    key: Option<PathBuf>,
    names: Vec<String>,
    allow_plain: bool,
}

impl Settings {
    /// A slip in `[tls]` must not keep a muscle from guarding, so it then shows its plainest certificate.
    pub fn acceptor(&self, key: &SigningKey, address: IpAddr) -> Result<Acceptor, ConfigError> {
        let warn = |error: &ConfigError| {
            warn!(event = "bad_certificate", "The certificate is not used: {error}");
        };
        let files = self.certificate_files().inspect_err(warn).unwrap_or_default();
        let own = self.own_certificate(key, address).inspect_err(warn);
        let own = own.or_else(|_| OwnCertificate::new(key, address, &[]));
        own.and_then(|own| Acceptor::new(key, own, files, self.tls.allow_plain))
            .map_err(|cause| self.fault(cause))
    }

    /// What a listener on `address` shows, as PEM. The user's own needs no key of ours.
    pub fn certificate(
        &self,
        key: impl FnOnce() -> Result<SigningKey, ConfigError>,
        address: IpAddr,
    ) -> Result<String, ConfigError> {
        match self.certificate_files()? {
            Some(files) => files.pem().map_err(|cause| self.fault(cause)),
            None => Ok(self.own_certificate(&key()?, address)?.pem),
        }
    }

    pub fn allows_plain(&self) -> bool {
        self.tls.allow_plain
    }

    pub fn certificate_files(&self) -> Result<Option<CertificateFiles>, ConfigError> {
        let place = |path: &PathBuf| self.directory().join(path);
        match (self.tls.certificate.as_ref().map(place), self.tls.key.as_ref().map(place)) {
            (Some(chain), Some(key)) => Ok(Some(CertificateFiles { chain, key })),
            (None, None) => Ok(None),
            _ => Err(self.fault("give both tls.certificate and tls.key, or neither")),
        }
    }

    fn own_certificate(
        &self,
        key: &SigningKey,
        address: IpAddr,
    ) -> Result<OwnCertificate, ConfigError> {
        OwnCertificate::new(key, address, &self.tls.names)
            .map_err(|cause| self.fault(format_args!("tls.names: {cause}")))
    }

    fn fault(&self, cause: impl std::fmt::Display) -> ConfigError {
        ConfigError::new(self.directory().join(HOST_FILE).display(), None, cause)
    }

    /// A deploy may not read the host's secret key, and an installed host may write only to its log.
    fn key_note(&self, side: HostKind) -> PathBuf {
        self.log().join(format!("{}.pub", side.name()))
    }

    pub(crate) fn note_key(&self, side: HostKind, key: PublicKey) {
        // With `--log` there may be no such folder. Commands then go by `secrets/`.
        let _ = private::create(&self.key_note(side)).and_then(|mut file| write!(file, "{key}"));
    }

    /// The hosts that run from this directory, and its partner. Each source may be closed to us.
    pub fn known_hosts(&self) -> Pin {
        let noted = |side| {
            let text = std::fs::read_to_string(self.key_note(side)).ok()?;
            hex::FromHex::from_hex(text).ok().map(PublicKey::from_bytes)
        };
        let own = Secrets::of(self.directory()).host_key().ok().map(|key| PublicKey::from(&key));
        let sides = [HostKind::Muscle, HostKind::Brain, HostKind::Mirror];
        let peers = Peers::load(self.directory()).unwrap_or_default();
        let keys = own.into_iter().chain(sides.into_iter().filter_map(noted));
        Pin::HostKeys(keys.chain(peers.partner_keys()).collect())
    }
}
