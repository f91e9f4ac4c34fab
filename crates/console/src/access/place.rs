//! Under which names the console answers, and to which sites.
//!
//! Any web page can make its visitor's browser call a loopback port, under its own name if it
//! rebinds that. So Host and Origin are checked even where no token is asked for.

use std::net::{IpAddr, SocketAddr};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};

use super::{Exposure, text};

const OF_PROXIES: [&str; 4] = ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Foreign {
    #[error("The console does not answer to this name. Use its address, or allow the name.")]
    Host,
    #[error(
        "Other sites may not call the console. If this is its own page, have the proxy pass on \
         the Host header with its port."
    )]
    Origin,
    #[error(
        "This request came through a proxy, and the console asks for no token. Allow the proxy's \
         name with --allow-host, or with allow_hosts in host.toml."
    )]
    Proxy,
}

pub(crate) struct Place {
    address: IpAddr,
    names: Vec<String>,
}

impl Place {
    pub(super) fn new(address: SocketAddr, names: &[String]) -> Result<Self, Exposure> {
        let is_name = |name: &String| name.parse::<Authority>().is_ok_and(|one| one.host() == name);
        if let Some(bad) = names.iter().find(|name| !is_name(name)) {
            return Err(Exposure::BadName(bad.clone()));
        }
        let address = address.ip().to_canonical();
        if address.is_unspecified() && names.is_empty() {
            return Err(Exposure::Wildcard(address));
        }
        Ok(Self { address, names: names.to_vec() })
    }

    /// Whether only this machine is meant to call.
    pub(super) fn is_local(&self) -> bool {
        self.address.is_loopback() && self.names.is_empty()
    }

    /// The port is not compared with ours, since a tunnel changes it. Gives the Host.
    pub(crate) fn check<'a>(&self, headers: &'a HeaderMap) -> Result<&'a str, Foreign> {
        let host = text(headers, header::HOST).filter(|host| self.is_ours(host));
        let host = host.ok_or(Foreign::Host)?;
        if self.is_local() && OF_PROXIES.iter().any(|&name| headers.contains_key(name)) {
            return Err(Foreign::Proxy);
        }
        let is_same = |origin: &str| {
            let rest = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            rest.is_some_and(|rest| rest.eq_ignore_ascii_case(host))
        };
        // A proxy may change the Host. No page can set this header, so it is the browser's own word.
        let is_vouched = !self.is_local()
            && headers.get("sec-fetch-site").is_some_and(|site| site == "same-origin");
        match headers.get(header::ORIGIN).map(|origin| origin.to_str()) {
            None => Ok(host),
            Some(Ok(origin)) if is_same(origin) || is_vouched => Ok(host),
            Some(_) => Err(Foreign::Origin),
        }
    }

    fn is_ours(&self, host: &str) -> bool {
        let Ok(authority) = host.parse::<Authority>() else { return false };
        let name = authority.host();
        let is_our_address = |address: IpAddr| address.is_loopback() || address == self.address;
        name.eq_ignore_ascii_case("localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(is_our_address)
            || self.names.iter().any(|ours| ours.eq_ignore_ascii_case(name))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::headers;
    use super::*;

    fn check(names: &[String], pairs: &[(&str, &str)]) -> Result<(), Foreign> {
        let place = Place::new(([127, 0, 0, 1], 8083).into(), names).unwrap();
        place.check(&headers(pairs)).map(drop)
    }

    #[test]
    fn foreign_hosts_and_origins_are_refused() {
        for host in ["127.0.0.1:8083", "LOCALHOST:9000", "[::1]:8090"] {
            let origin = format!("http://{host}");
            assert_eq!(check(&[], &[("host", host), ("origin", &origin)]), Ok(()));
        }
        for host in ["other.example", "localhost.other.example", "127.0.0.1.example:8083", ""] {
            assert_eq!(check(&[], &[("host", host)]), Err(Foreign::Host), "{host}");
        }
        assert_eq!(check(&[], &[]), Err(Foreign::Host));
        for origin in ["null", "http://localhost:3000", "https://other.example"] {
            let found = check(&[], &[("host", "localhost:8083"), ("origin", origin)]);
            assert_eq!(found, Err(Foreign::Origin), "{origin}");
        }
    }

    #[test]
    fn a_proxy_is_served_only_where_tokens_are_asked_for() {
        let (named, host) = (["desk.example".to_owned()], ("host", "127.0.0.1:8083"));
        let forwarded = [host, ("x-forwarded-for", "192.0.2.9")];
        assert_eq!(
            [check(&[], &forwarded), check(&named, &forwarded)],
            [Err(Foreign::Proxy), Ok(())]
        );
        let from = |site| [host, ("origin", "https://desk.example"), ("sec-fetch-site", site)];
        assert_eq!(check(&named, &from("same-origin")), Ok(()));
        assert_eq!(check(&named, &from("same-site")), Err(Foreign::Origin));
        assert_eq!(check(&[], &from("same-origin")), Err(Foreign::Origin));
    }
}
