//! Both ends over a real socket: who is believed, and who is not.

use std::net::Ipv4Addr;

use ed25519_dalek::pkcs8::{EncodePrivateKey, EncodePublicKey};
use rickbrain_journal::{PublicKey, SigningKey};
use rustls::client::AlwaysResolvesClientRawPublicKeys;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, ServerConfig};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use super::*;

const MUSCLE: u8 = 1;
const BRAIN: u8 = 2;
const STRANGER: u8 = 3;

fn key(whose: u8) -> SigningKey {
    SigningKey::from_bytes(&[whose; 32])
}

fn pin(whose: u8) -> Pin {
    Pin::HostKeys(vec![PublicKey::from(&key(whose))])
}

fn certificate(whose: u8, last_byte: u8) -> OwnCertificate {
    OwnCertificate::new(&key(whose), Ipv4Addr::new(100, 64, 0, last_byte).into(), &[]).unwrap()
}

/// The calling end, and the called one.
async fn sockets() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let caller = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    (caller, listener.accept().await.unwrap().0)
}

/// What the muscle makes of a caller.
async fn hear(socket: TcpStream) -> Option<Channel> {
    let acceptor = Acceptor::new(&key(MUSCLE), certificate(MUSCLE, 1), None, false).unwrap();
    acceptor.accept(socket).await.ok().map(|(_, channel)| channel)
}

async fn call(config: ClientConfig) -> (std::io::Result<()>, Option<Channel>) {
    let (caller, called) = sockets().await;
    let name = Ipv4Addr::LOCALHOST.into();
    let calling = TlsConnector::from(Arc::new(config)).connect(name, caller);
    let (made, heard) = tokio::join!(calling, hear(called));
    (made.map(drop), heard)
}

/// A public key is no secret, so anybody can show one.
fn forged(shown: u8) -> Arc<CertifiedKey> {
    let secret = key(STRANGER).to_pkcs8_der().unwrap();
    let secret = PrivatePkcs8KeyDer::from(secret.as_bytes());
    let signer = rustls::crypto::ring::sign::any_eddsa_type(&secret).unwrap();
    let public = key(shown).verifying_key().to_public_key_der().unwrap().into_vec();
    Arc::new(CertifiedKey::new(vec![public.into()], signer))
}

#[tokio::test]
async fn each_host_learns_the_others_key_and_a_stranger_is_not_spoken_to() {
    let brain = key(BRAIN);
    let (caller, called) = sockets().await;
    let (sealed, heard) = tokio::join!(pin(MUSCLE).seal(caller, &brain), hear(called));
    assert!(sealed.is_ok());
    assert_eq!(heard, Some(Channel::Host((&brain).into())));

    let (caller, called) = sockets().await;
    let (sealed, heard) = tokio::join!(pin(STRANGER).seal(caller, &brain), hear(called));
    assert!(sealed.is_err_and(|error| is_unpinned(&error)));
    assert_eq!(heard, None);
}

#[tokio::test]
async fn a_caller_that_shows_the_brains_key_without_holding_it_is_refused() {
    for (shown, heard) in [(BRAIN, None), (STRANGER, Some(Channel::Host((&key(STRANGER)).into())))]
    {
        let mut config = pin(MUSCLE).config().unwrap();
        config.client_auth_cert_resolver =
            Arc::new(AlwaysResolvesClientRawPublicKeys::new(forged(shown)));
        assert_eq!(call(config).await.1, heard);
    }
}

#[tokio::test]
async fn a_listener_that_shows_the_muscles_key_without_holding_it_is_refused() {
    for (shown, is_believed) in [(MUSCLE, false), (STRANGER, true)] {
        let resolver = Arc::new(AlwaysResolvesServerRawPublicKeys::new(forged(shown)));
        let config = pin(shown).config().unwrap();
        let impostor = ServerConfig::builder_with_provider(provider());
        let impostor = impostor.with_safe_default_protocol_versions().unwrap();
        let impostor = impostor.with_no_client_auth().with_cert_resolver(resolver);
        let (caller, called) = sockets().await;
        let connector = TlsConnector::from(Arc::new(config));
        let (made, _) = tokio::join!(
            connector.connect(Ipv4Addr::LOCALHOST.into(), caller),
            TlsAcceptor::from(Arc::new(impostor)).accept(called)
        );
        assert_eq!(made.is_ok(), is_believed);
    }
}

#[tokio::test]
async fn only_a_caller_that_proves_a_key_counts_as_a_host() {
    assert_eq!(call(pin(MUSCLE).config().unwrap()).await.1, Some(Channel::Sealed));
    assert_eq!(call(Pin::Anyone.config().unwrap()).await.1, Some(Channel::Sealed));
    let (mut caller, called) = sockets().await;
    caller.write_all(b"GET").await.unwrap();
    assert_eq!(hear(called).await, Some(Channel::Plain));
}

#[tokio::test]
async fn a_pinned_certificate_outlasts_a_change_of_address_and_admits_no_other_host() {
    let directory = tempfile::tempdir().unwrap();
    let file = [directory.path().join("muscle.pem")];
    for (whose, is_believed) in [(MUSCLE, true), (STRANGER, false)] {
        std::fs::write(&file[0], certificate(whose, 2).pem).unwrap();
        let (made, _) = call(Pin::certificates(&file).unwrap().config().unwrap()).await;
        assert_eq!(
            made.map_err(|error| is_unpinned(&error)),
            is_believed.then_some(()).ok_or(true)
        );
    }
    assert!(call(Pin::Authorities.config().unwrap()).await.0.is_err());
}

/// Callers have pinned these bytes, so no later build may make others of the same key and names.
#[test]
fn a_hosts_own_certificate_never_changes() {
    let fingerprint = fingerprint(&certificate(MUSCLE, 1).pem).unwrap();
    assert_eq!(fingerprint, "471eaf54639b3cdf89676896d6d41ffad11e14da2e8fe46ccbb20e5df9087537");
}
