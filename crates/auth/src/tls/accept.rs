//! The listening end. One port serves the link, which is always sealed, and callers on loopback,
//! who need not be.

use std::io;
use std::sync::Arc;

use rickbrain_journal::{PublicKey, SigningKey};
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{
    AlwaysResolvesServerRawPublicKeys, CertificateType, ClientHello, WebPkiClientVerifier,
};
use rustls::{ContentType, ServerConfig};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::LazyConfigAcceptor;

use crate::tls::host_key::{self, AnyHolder};
use crate::tls::served::Served;
use crate::tls::{CertificateFiles, Error, OwnCertificate, provider};

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

/// How a request has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// In clear over a network. It must be refused.
    Exposed,
    /// In clear on loopback, or where the owner allows it.
    Plain,
    Sealed,
    /// Sealed, from a host that has proved this key.
    Host(PublicKey),
}

impl Channel {
    /// From a request's extensions. One that does not say is taken for exposed.
    pub fn of(extensions: &http::Extensions) -> Self {
        extensions.get().copied().unwrap_or(Self::Exposed)
    }
}

pub struct Acceptor {
    for_hosts: Arc<ServerConfig>,
    /// Our own commands know the host's key, and have none of their own.
    for_commands: Arc<ServerConfig>,
    for_others: Arc<ServerConfig>,
    allows_plain: bool,
}

impl Acceptor {
    pub fn new(
        host_key: &SigningKey,
        own: OwnCertificate,
        files: Option<CertificateFiles>,
        allows_plain: bool,
    ) -> Result<Self, Error> {
        let builder = || ServerConfig::builder_with_provider(provider());
        let raw = Arc::new(AlwaysResolvesServerRawPublicKeys::new(host_key::presented(host_key)?));
        let by_key = |callers: Arc<dyn ClientCertVerifier>| {
            let builder = builder().with_protocol_versions(&[&rustls::version::TLS13]);
            let builder = builder.map_err(Error::setup)?.with_client_cert_verifier(callers);
            let mut config = builder.with_cert_resolver(raw.clone());
            // Each connection proves its keys anew.
            config.send_tls13_tickets = 0;
            Ok::<_, Error>(Arc::new(config))
        };
        let served = Arc::new(Served::new(own.certified, files));
        let others = builder().with_safe_default_protocol_versions().map_err(Error::setup)?;
        Ok(Self {
            for_hosts: by_key(Arc::new(AnyHolder))?,
            for_commands: by_key(WebPkiClientVerifier::no_client_auth())?,
            for_others: Arc::new(others.with_no_client_auth().with_cert_resolver(served)),
            allows_plain,
        })
    }

    /// It waits on the caller, so bound its time.
    pub async fn accept(&self, socket: TcpStream) -> io::Result<(Box<dyn Stream>, Channel)> {
        let mut first = [0];
        socket.peek(&mut first).await?;
        if ContentType::from(first[0]) != ContentType::Handshake {
            let is_allowed =
                self.allows_plain || socket.local_addr()?.ip().to_canonical().is_loopback();
            return Ok((
                Box::new(socket),
                if is_allowed { Channel::Plain } else { Channel::Exposed },
            ));
        }
        let start = LazyConfigAcceptor::new(rustls::server::Acceptor::default(), socket).await?;
        let config = Arc::clone(self.config_for(&start.client_hello()));
        let stream = start.into_stream(config).await?;
        let key = stream.get_ref().1.peer_certificates().and_then(<[_]>::first);
        let channel = key.and_then(host_key::read).map_or(Channel::Sealed, Channel::Host);
        Ok((Box::new(stream), channel))
    }

    fn config_for(&self, hello: &ClientHello<'_>) -> &Arc<ServerConfig> {
        let is_raw = |types| types == Some(&[CertificateType::RawPublicKey][..]);
        match (is_raw(hello.server_cert_types()), is_raw(hello.client_cert_types())) {
            (true, true) => &self.for_hosts,
            (true, false) => &self.for_commands,
            (false, _) => &self.for_others,
        }
    }
}
