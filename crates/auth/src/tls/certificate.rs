//! The certificate that browsers and outside programs are shown: the host's own, or the user's.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use p256::ecdsa::signature::Signer;
use p256::pkcs8::EncodePrivateKey;
use rcgen::{CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose};
use rickbrain_config::read_text;
use rickbrain_journal::{PublicKey, SigningKey};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use rustls::sign::CertifiedKey;
use sha2::{Digest, Sha256};

use crate::tls::{Error, provider};

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];

/// It follows from the host's key and names alone. So there is no further secret to keep, nothing
/// expires, and a host that is rebuilt from its secrets shows the very bytes that callers have pinned.
pub struct OwnCertificate {
    pub pem: String,
    pub(crate) certified: Arc<CertifiedKey>,
}

impl OwnCertificate {
    pub fn new(host_key: &SigningKey, address: IpAddr, names: &[String]) -> Result<Self, Error> {
        let key = WebKey::of(host_key)?;
        let address = Some(address.to_canonical()).filter(|address| !address.is_unspecified());
        let mut all: Vec<String> = LOOPBACK_NAMES.map(String::from).into();
        all.extend(address.iter().map(IpAddr::to_string).chain(names.iter().cloned()));
        all.sort();
        all.dedup();
        // Firefox refuses two certificates that share an issuer and a serial number.
        let serial = blake3::hash(all.join(" ").as_bytes());
        let mut terms = CertificateParams::new(all).map_err(Error::setup)?;
        terms.serial_number = Some(serial.as_bytes()[..16].to_vec().into());
        terms.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        terms.distinguished_name = DistinguishedName::new();
        let subject = format!("RickBrain {:.16}", PublicKey::from(host_key));
        terms.distinguished_name.push(DnType::CommonName, subject);
        let certificate = terms.self_signed(&key).map_err(Error::setup)?;
        let secret = p256::SecretKey::from(&key.secret).to_pkcs8_der().map_err(Error::setup)?;
        let secret = PrivatePkcs8KeyDer::from(secret.as_bytes().to_vec()).into();
        let certified =
            CertifiedKey::from_der(vec![certificate.der().clone()], secret, &provider());
        Ok(Self { pem: certificate.pem(), certified: Arc::new(certified.map_err(Error::setup)?) })
    }
}

/// Browsers take no Ed25519 certificate. These signatures are deterministic (RFC 6979).
struct WebKey {
    secret: p256::ecdsa::SigningKey,
    public: Box<[u8]>,
}

impl WebKey {
    fn of(host_key: &SigningKey) -> Result<Self, Error> {
        let mut bytes = blake3::derive_key("RickBrain certificate key 1", host_key.as_bytes());
        // Without its top bit the number is below the curve's order.
        bytes[0] &= 0x7f;
        let secret = p256::ecdsa::SigningKey::from_slice(&bytes).map_err(Error::setup)?;
        Ok(Self { public: secret.verifying_key().to_encoded_point(false).to_bytes(), secret })
    }
}

impl rcgen::PublicKeyData for WebKey {
    fn der_bytes(&self) -> &[u8] {
        &self.public
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for WebKey {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        let signature: p256::ecdsa::DerSignature = self.secret.sign(message);
        Ok(signature.as_bytes().to_vec())
    }
}

/// The user's certificate with its chain, and its key, as PEM.
#[derive(Debug, Clone, PartialEq)]
pub struct CertificateFiles {
    pub chain: PathBuf,
    pub key: PathBuf,
}

impl CertificateFiles {
    pub(crate) fn load(&self) -> Result<CertifiedKey, Error> {
        let chain = read_chain(&self.chain)?;
        let key =
            PrivateKeyDer::from_pem_slice(read_pem(&self.key)?.as_bytes()).map_err(|cause| {
                Error::file(&self.key)(format!("no private key in PEM without a password: {cause}"))
            })?;
        CertifiedKey::from_der(chain, key, &provider()).map_err(|cause| {
            Error::file(&self.key)(format!("it cannot serve {}: {cause}", self.chain.display()))
        })
    }

    /// The certificates as they would be served. A key that shares their file is left out.
    pub fn pem(&self) -> Result<String, Error> {
        let block = |der: &CertificateDer<'_>| pem::Pem::new("CERTIFICATE", der.to_vec());
        let blocks: Vec<_> = self.load()?.cert.iter().map(block).collect();
        Ok(pem::encode_many(&blocks))
    }
}

fn read_pem(path: &Path) -> Result<String, Error> {
    // The config's reader would advise `init`, which makes no such file.
    std::fs::File::open(path).map_err(Error::file(path))?;
    Ok(read_text(path)?)
}

pub(crate) fn read_chain(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let text = read_pem(path)?;
    let chain = CertificateDer::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>();
    Some(chain.map_err(Error::file(path))?)
        .filter(|chain| !chain.is_empty())
        .ok_or_else(|| Error::file(path)("it holds no certificate as PEM"))
}

/// The first certificate's SHA-256, as a browser shows it.
pub fn fingerprint(pem: &str) -> Result<String, Error> {
    let first = CertificateDer::from_pem_slice(pem.as_bytes()).map_err(Error::setup)?;
    Ok(hex::encode(Sha256::digest(first)))
}
