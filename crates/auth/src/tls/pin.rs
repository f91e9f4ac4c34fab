//! The calling end: whom it believes. Nothing is sent before the other end has proved to be that.

use std::io;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use rickbrain_journal::{PublicKey, SigningKey};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, WantsClientCert};
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, SignatureScheme,
};
use rustls_platform_verifier::Verifier;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::tls::certificate::read_chain;
use crate::tls::{Error, Stream, host_key, provider};

const UNPINNED: CertificateError = CertificateError::ApplicationVerificationFailure;

#[derive(Debug, Clone)]
pub enum Pin {
    HostKeys(Vec<PublicKey>),
    /// The keys of certificates, so that a renewal which keeps its key keeps its callers.
    Certificates(Vec<SubjectPublicKeyInfoDer<'static>>),
    /// Whom the operating system vouches for. Windows fetches most roots only when it is asked so.
    Authorities,
    /// Only for a call that carries no secret.
    Anyone,
}

/// Every HTTP client starts here.
pub fn web_client() -> reqwest::ClientBuilder {
    Pin::Authorities.http_client()
}

/// Whether a call failed since the other end is not one that is believed.
pub fn is_unpinned(error: &(dyn std::error::Error + 'static)) -> bool {
    // An I/O error hides what it wraps from `source`.
    let wrapped = error.downcast_ref().and_then(io::Error::get_ref).map(|inner| inner as _);
    matches!(error.downcast_ref(), Some(rustls::Error::InvalidCertificate(_)))
        || wrapped.or_else(|| error.source()).is_some_and(is_unpinned)
}

impl Pin {
    /// The first certificate in each file.
    pub fn certificates(files: &[PathBuf]) -> Result<Self, Error> {
        let mut keys = Vec::new();
        for path in files {
            let first = read_chain(path)?.first().map(key_of).transpose();
            keys.extend(first.map_err(Error::file(path))?);
        }
        Ok(Self::Certificates(keys))
    }

    pub fn config(self) -> Result<ClientConfig, Error> {
        Ok(self.builder()?.with_no_client_auth())
    }

    pub fn http_client(self) -> reqwest::ClientBuilder {
        #[expect(clippy::disallowed_methods, reason = "this is the one place")]
        let builder = reqwest::Client::builder();
        match self.config() {
            Ok(config) => builder.use_preconfigured_tls(config),
            // It then believes nobody.
            Err(_) => builder,
        }
    }

    /// Seals a link, on which this end proves `own`.
    pub async fn seal(
        self,
        socket: TcpStream,
        own: &SigningKey,
    ) -> io::Result<impl Stream + use<>> {
        let own = host_key::presented(own).map_err(io::Error::other)?;
        let own = Arc::new(AlwaysResolvesClientRawPublicKeys::new(own));
        let config = self.builder().map_err(io::Error::other)?.with_client_cert_resolver(own);
        // A key is pinned, so no name is checked. For an address none is sent either.
        let name = ServerName::from(Ipv4Addr::UNSPECIFIED);
        TlsConnector::from(Arc::new(config)).connect(name, socket).await
    }

    fn builder(self) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, Error> {
        let versions: &[_] = match self {
            Self::HostKeys(_) => &[&rustls::version::TLS13],
            _ => rustls::DEFAULT_VERSIONS,
        };
        let builder = ClientConfig::builder_with_provider(provider());
        let builder = builder.with_protocol_versions(versions).map_err(Error::setup)?;
        let checker = Checker { pin: self, platform: OnceLock::new() };
        Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(checker)))
    }
}

fn key_of(der: &CertificateDer<'_>) -> Result<SubjectPublicKeyInfoDer<'static>, rustls::Error> {
    Ok(ParsedCertificate::try_from(der)?.subject_public_key_info())
}

#[derive(Debug)]
struct Checker {
    pin: Pin,
    /// Made when it is first needed: a machine without roots can still call plain HTTP.
    platform: OnceLock<Result<Verifier, rustls::Error>>,
}

impl ServerCertVerifier for Checker {
    fn requires_raw_public_keys(&self) -> bool {
        matches!(self.pin, Pin::HostKeys(_))
    }

    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let is_pinned = match &self.pin {
            Pin::HostKeys(keys) => host_key::read(presented).is_some_and(|key| keys.contains(&key)),
            Pin::Certificates(keys) => keys.contains(&key_of(presented)?),
            Pin::Authorities => {
                let platform = self.platform.get_or_init(|| Verifier::new(provider()));
                let platform = platform.as_ref().map_err(Clone::clone)?;
                return platform.verify_server_cert(presented, chain, name, ocsp, now);
            }
            Pin::Anyone => true,
        };
        if is_pinned { Ok(ServerCertVerified::assertion()) } else { Err(UNPINNED.into()) }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = provider().signature_verification_algorithms;
        verify_tls12_signature(message, presented, signature, &algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.requires_raw_public_keys() {
            return host_key::check_signature(message, presented, signature);
        }
        let algorithms = provider().signature_verification_algorithms;
        verify_tls13_signature(message, presented, signature, &algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        provider().signature_verification_algorithms.supported_schemes()
    }
}
