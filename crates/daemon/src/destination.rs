//! Where a host is, and whom to believe there.

use std::error::Error as _;
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::time::Duration;

use reqwest::Url;
use reqwest::redirect::Policy;
use rickbrain_auth::Peers;
use rickbrain_auth::tls::{Pin, is_unpinned};
use rickbrain_node::link::HostKind;

use crate::{ClientError, Settings};

#[derive(Clone)]
pub struct Destination {
    base: Url,
    pin: Pin,
}

impl Destination {
    /// Only loopback is called in clear, whatever scheme is written. `https://NAME` is a proxy,
    /// or a host that has the user's certificate, so no host key is asked of it.
    pub fn new(address: &str, pin: Pin) -> Result<Self, ClientError> {
        let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
        let parse = |scheme| {
            Url::parse(&format!("{scheme}://{rest}"))
                .map_err(|_| ClientError::Address(address.to_owned()))
        };
        let (plain, sealed) = (parse("http")?, parse("https")?);
        match (scheme.to_ascii_lowercase().as_str(), pin) {
            ("http" | "https", pin @ Pin::Certificates(_)) => Ok(Self { base: sealed, pin }),
            ("https", Pin::HostKeys(keys)) if sealed.domain().is_none() && !keys.is_empty() => {
                Ok(Self { base: sealed, pin: Pin::HostKeys(keys) })
            }
            ("https", _) => Ok(Self { base: sealed, pin: Pin::Authorities }),
            ("http", pin) if is_loopback(&plain) => Ok(Self { base: plain, pin }),
            ("http", pin) => Ok(Self { base: sealed, pin }),
            _ => Err(ClientError::Address(address.to_owned())),
        }
    }

    /// On loopback too, where a tunnel may begin.
    pub fn sealed(address: &str, pin: Pin) -> Result<Self, ClientError> {
        Ok(Self { pin, ..Self::new(&format!("https://{address}"), Pin::Authorities)? })
    }

    /// In clear, if `address` is this machine's own and not loopback, so that no network is crossed.
    pub fn within_this_machine(address: SocketAddr) -> Option<Self> {
        let is_own = !address.ip().is_loopback() && UdpSocket::bind((address.ip(), 0)).is_ok();
        let base = Url::parse(&format!("http://{address}")).ok().filter(|_| is_own)?;
        Some(Self { base, pin: Pin::Authorities })
    }

    pub fn is_sealed(&self) -> bool {
        self.base.scheme() == "https"
    }

    pub fn url(&self, path: &str) -> Url {
        let mut url = self.base.clone();
        url.set_path(path);
        url
    }

    /// Neither a proxy from the environment nor a redirect may take a call elsewhere.
    pub fn http_client(&self, patience: Duration) -> reqwest::Result<reqwest::Client> {
        let builder = self.pin.clone().http_client().no_proxy().redirect(Policy::none());
        builder.timeout(patience).build()
    }

    pub fn explain(&self, error: &reqwest::Error) -> ClientError {
        if is_unpinned(error) {
            return ClientError::Unknown(self.base.authority().to_owned());
        }
        let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
        self.unreachable(root.unwrap_or(error))
    }

    pub(crate) fn unreachable(&self, cause: impl ToString) -> ClientError {
        let address = self.base.origin().ascii_serialization();
        ClientError::Unreachable { address, cause: cause.to_string() }
    }
}

impl Settings {
    /// The host of this side that runs from this directory.
    pub fn local_host(&self, side: HostKind) -> Result<Destination, ClientError> {
        Destination::new(&self.local_address(side)?.to_string(), self.known_hosts())
    }

    /// Only the muscle takes commands, so a brain's directory sends them there.
    pub fn muscle(&self) -> Result<Destination, ClientError> {
        match Peers::load(self.directory())?.muscle_address() {
            Some(address) => Destination::sealed(address, self.known_hosts()),
            None => self.local_host(HostKind::Muscle),
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    address.map_or(host == "localhost", |address| address.to_canonical().is_loopback())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_called_in_clear() {
        let key = rickbrain_journal::PublicKey::from_bytes([1; 32]);
        let called = |address| {
            let found = Destination::new(address, Pin::HostKeys(vec![key])).ok()?;
            Some((found.url("/").to_string(), matches!(found.pin, Pin::HostKeys(_))))
        };
        let cases = [
            ("127.0.0.1:8080", "http://127.0.0.1:8080/", true),
            ("http://LOCALHOST:8080", "http://localhost:8080/", true),
            ("[::1]:8080", "http://[::1]:8080/", true),
            ("100.64.0.1:8080", "https://100.64.0.1:8080/", true),
            ("HTTP://100.64.0.1:80", "https://100.64.0.1:80/", true),
            ("localhost.example:8080", "https://localhost.example:8080/", true),
            ("127.0.0.1@muscle:8080", "https://127.0.0.1@muscle:8080/", true),
            ("https://100.64.0.1:8080", "https://100.64.0.1:8080/", true),
            ("https://proxy.example", "https://proxy.example/", false),
        ];
        for (address, url, is_by_key) in cases {
            assert_eq!(called(address), Some((url.to_owned(), is_by_key)));
        }
        assert_eq!(called("ftp://muscle"), None);
    }
}
