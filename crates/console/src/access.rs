//! Who is let in.
//!
//! Any web page can make its visitor's browser call a loopback port, under its own name if it
//! rebinds that. So Host and Origin are checked even where no token is asked for.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Mutex, PoisonError};

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderName, header};
use rickbrain_auth::{Scope, TokenId, Tokens, random};

const COOKIE: &str = "rickbrain_console";
/// Beyond this the oldest browser must sign in again.
const SESSIONS_MAX: usize = 64;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Exposure {
    #[error(
        "beyond this machine the console needs a token: give --config DIR, and make one with \
         `rickbrain token create --scope read`"
    )]
    NoTokens,
    #[error(
        "{0} is every address of this machine; listen on one, or allow the name that browsers will use"
    )]
    Wildcard(IpAddr),
    #[error("`{}` is not a host's name; give it without a scheme or a port", .0.escape_debug())]
    BadName(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Denial {
    ForeignHost,
    ForeignOrigin,
    NoToken,
    WrongScope,
}

pub struct AccessControl {
    address: IpAddr,
    names: Vec<String>,
    /// None where only this machine can call.
    tokens: Option<Tokens>,
    /// The hash of each cookie, and the token that it stands for. Cookies go to every port of a
    /// host, so the token itself is never one.
    sessions: Mutex<VecDeque<(TokenId, TokenId)>>,
}

impl AccessControl {
    /// `names` are further hosts to answer to. A proxy needs one, so they too call for a token.
    pub fn new(
        address: SocketAddr,
        names: &[String],
        tokens: Option<Tokens>,
    ) -> Result<Self, Exposure> {
        let is_name = |name: &String| name.parse::<Authority>().is_ok_and(|one| one.host() == name);
        if let Some(bad) = names.iter().find(|name| !is_name(name)) {
            return Err(Exposure::BadName(bad.clone()));
        }
        let address = address.ip().to_canonical();
        if address.is_unspecified() && names.is_empty() {
            return Err(Exposure::Wildcard(address));
        }
        let is_local = address.is_loopback() && names.is_empty();
        let tokens = if is_local { None } else { Some(tokens.ok_or(Exposure::NoTokens)?) };
        Ok(Self { address, names: names.to_vec(), tokens, sessions: Mutex::default() })
    }

    pub fn needs_token(&self) -> bool {
        self.tokens.is_some()
    }

    /// The port is not compared with ours, since a tunnel changes it. Gives the Host.
    pub(crate) fn check_place<'a>(&self, headers: &'a HeaderMap) -> Result<&'a str, Denial> {
        let host = text(headers, header::HOST).filter(|host| self.is_ours(host));
        let host = host.ok_or(Denial::ForeignHost)?;
        let is_same = |origin: &str| {
            let rest = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            rest.is_some_and(|rest| rest.eq_ignore_ascii_case(host))
        };
        match headers.get(header::ORIGIN).map(|origin| origin.to_str()) {
            None => Ok(host),
            Some(Ok(origin)) if is_same(origin) => Ok(host),
            Some(_) => Err(Denial::ForeignOrigin),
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

    pub(crate) fn check_token(&self, headers: &HeaderMap) -> Result<(), Denial> {
        let bearer = text(headers, header::AUTHORIZATION).and_then(|value| {
            let (scheme, token) = value.split_once(' ')?;
            scheme.eq_ignore_ascii_case("bearer").then(|| TokenId::of(token.trim()))
        });
        self.check_grant(bearer.or_else(|| self.session(headers)))
    }

    /// The token's file is read each time, so revoking it shuts its sessions out at once.
    fn check_grant(&self, token: Option<TokenId>) -> Result<(), Denial> {
        let Some(tokens) = &self.tokens else { return Ok(()) };
        let grant = token.and_then(|token| tokens.grant(token)).ok_or(Denial::NoToken)?;
        grant.scopes.contains(&Scope::Read).then_some(()).ok_or(Denial::WrongScope)
    }

    fn session(&self, headers: &HeaderMap) -> Option<TokenId> {
        let mut cookies = text(headers, header::COOKIE)?.split(';');
        let secret = cookies.find_map(|one| one.trim().strip_prefix(COOKIE)?.strip_prefix('='))?;
        let sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions.iter().find(|session| session.0 == TokenId::of(secret)).map(|session| session.1)
    }

    /// The value for `Set-Cookie`.
    pub(crate) fn sign_in(&self, token: &str) -> Result<String, Denial> {
        let token = TokenId::of(token.trim());
        self.check_grant(Some(token))?;
        let secret = hex::encode(random::<32>().map_err(|_| Denial::NoToken)?);
        let mut sessions = self.sessions.lock().unwrap_or_else(PoisonError::into_inner);
        sessions.push_front((TokenId::of(&secret), token));
        sessions.truncate(SESSIONS_MAX);
        Ok(format!("{COOKIE}={secret}; Path=/; HttpOnly; SameSite=Strict"))
    }
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests {
    use rickbrain_auth::Grant;
    use rickbrain_events::Strategy;
    use secrecy::ExposeSecret;

    use super::*;

    fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    fn access(
        address: &str,
        names: &[&str],
        tokens: Option<&Tokens>,
    ) -> Result<AccessControl, Exposure> {
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        AccessControl::new(address.parse().unwrap(), &names, tokens.cloned())
    }

    #[test]
    fn only_loopback_under_its_own_name_goes_without_tokens() {
        assert!(!access("127.0.0.1:1", &[], None).unwrap().needs_token());
        assert!(!access("[::1]:1", &[], None).unwrap().needs_token());
        assert_eq!(access("192.0.2.7:1", &[], None).err(), Some(Exposure::NoTokens));
        assert_eq!(access("127.0.0.1:1", &["desk.example"], None).err(), Some(Exposure::NoTokens));
        assert!(matches!(access("0.0.0.0:1", &[], None), Err(Exposure::Wildcard(_))));
        assert!(matches!(access("[::1]:1", &["desk.example:80"], None), Err(Exposure::BadName(_))));
    }

    #[test]
    fn foreign_hosts_and_origins_are_refused() {
        let access = access("127.0.0.1:8083", &[], None).unwrap();
        let check = |pairs: &[(&str, &str)]| access.check_place(&headers(pairs)).map(drop);
        for host in ["127.0.0.1:8083", "LOCALHOST:9000", "[::1]:8090"] {
            assert_eq!(check(&[("host", host), ("origin", &format!("http://{host}"))]), Ok(()));
        }
        for host in ["other.example", "localhost.other.example", "127.0.0.1.example:8083", ""] {
            assert_eq!(check(&[("host", host)]), Err(Denial::ForeignHost), "{host}");
        }
        assert_eq!(check(&[]), Err(Denial::ForeignHost));
        for origin in ["null", "http://localhost:3000", "https://other.example"] {
            let found = check(&[("host", "localhost:8083"), ("origin", origin)]);
            assert_eq!(found, Err(Denial::ForeignOrigin), "{origin}");
        }
    }

    #[test]
    fn a_session_needs_the_read_scope_and_ends_with_its_token() {
        let directory = tempfile::tempdir().unwrap();
        let tokens = Tokens::of(directory.path());
        let token = |name, scope| {
            let grant = Grant { name: Strategy::literal(name), scopes: [scope].into() };
            tokens.create(&grant).unwrap().expose_secret().to_owned()
        };
        let (reader, operator) = (token("phone", Scope::Read), token("desk", Scope::Operate));
        let access = access("192.0.2.7:1", &[], Some(&tokens)).unwrap();
        assert_eq!(access.check_token(&headers(&[])), Err(Denial::NoToken));
        assert_eq!(access.sign_in(&operator), Err(Denial::WrongScope));
        assert_eq!(access.sign_in("rb_0"), Err(Denial::NoToken));

        let cookie = access.sign_in(&reader).unwrap();
        assert!(!cookie.contains(&reader));
        let bearer = headers(&[("authorization", &format!("Bearer {reader}"))]);
        let browser = headers(&[("cookie", &format!("theme=dark; {cookie}"))]);
        assert_eq!([&bearer, &browser].map(|one| access.check_token(one)), [Ok(()); 2]);
        tokens.revoke("phone").unwrap();
        assert_eq!(
            [&bearer, &browser].map(|one| access.check_token(one)),
            [Err(Denial::NoToken); 2]
        );
    }
}
