//! A host's key as TLS presents and checks it.

use std::sync::Arc;

use ed25519_dalek::VerifyingKey;
use ed25519_dalek::pkcs8::{DecodePublicKey, EncodePrivateKey, EncodePublicKey};
use rickbrain_journal::{PublicKey, SigningKey};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::{CertificateError, DigitallySignedStruct, DistinguishedName, SignatureScheme};

use crate::tls::{Error, provider};

/// TLS puts 64 spaces before what it signs, so none of its signatures can pass for a log's seal.
pub(crate) fn presented(key: &SigningKey) -> Result<Arc<CertifiedKey>, Error> {
    let secret = key.to_pkcs8_der().map_err(Error::setup)?;
    let signer =
        rustls::crypto::ring::sign::any_eddsa_type(&PrivatePkcs8KeyDer::from(secret.as_bytes()));
    let public = key.verifying_key().to_public_key_der().map_err(Error::setup)?.into_vec();
    Ok(Arc::new(CertifiedKey::new(vec![public.into()], signer.map_err(Error::setup)?)))
}

pub(crate) fn read(presented: &CertificateDer<'_>) -> Option<PublicKey> {
    let key = VerifyingKey::from_public_key_der(presented).ok()?;
    Some(PublicKey::from_bytes(key.to_bytes()))
}

pub(crate) fn check_signature(
    message: &[u8],
    presented: &CertificateDer<'_>,
    signature: &DigitallySignedStruct,
) -> Result<HandshakeSignatureValid, rustls::Error> {
    let (key, algorithms) =
        (presented.as_ref().into(), provider().signature_verification_algorithms);
    rustls::crypto::verify_tls13_signature_with_raw_key(message, &key, signature, &algorithms)
}

/// Lets in whoever holds the key that they present. The link then asks whether it is a paired one,
/// and can tell the other end what to do if it is not.
#[derive(Debug)]
pub(crate) struct AnyHolder;

impl ClientCertVerifier for AnyHolder {
    fn requires_raw_public_keys(&self) -> bool {
        true
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        read(presented).ok_or(CertificateError::BadEncoding)?;
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        presented: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        check_signature(message, presented, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ED25519]
    }
}
