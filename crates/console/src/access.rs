//! Who may read, and who may command.

mod place;
mod sessions;

use std::net::{IpAddr, SocketAddr};
use std::sync::Weak;
use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};
use rickbrain_auth::{Scope, TokenId, Tokens};
use rickbrain_events::Strategy;
use rickbrain_journal::Log;
use secrecy::SecretString;

use self::place::Place;
pub(crate) use self::sessions::Outcome;
use self::sessions::{Session, Sessions, id_of};
use crate::muscle::{check_way, operator};
use crate::{Muscle, Shared, Unanswered};

/// How long a browser stays signed in, unless `host.toml` says otherwise.
pub const SESSION: Duration = Duration::from_secs(12 * 3_600);
const TRIAL_PERIOD: Duration = Duration::from_secs(2);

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Denial {
    #[error("Sign in with a token.")]
    NoToken,
    #[error("Your session has ended. Sign in again.")]
    Ended,
    #[error("That token is not known here. It may be mistyped, revoked, or another host's.")]
    UnknownToken,
    #[error("That token is not this host's, and the muscle cannot be asked whether it is its own.")]
    Unvouched,
    #[error("That token lacks the read scope.")]
    MayNotRead,
    #[error("Commands take a token of the muscle's that has the operate scope.")]
    MayNotOperate,
    #[error("This browser cannot show that it signed in here. Sign in again, with JavaScript on.")]
    WrongKey,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Rights {
    pub(crate) name: Strategy,
    may_read: bool,
    pub(crate) may_operate: bool,
}

/// Somebody who may read.
#[derive(Clone, Default)]
pub(crate) struct Visitor {
    /// None for a script's bearer token too, whose commands go to the API.
    pub(crate) signed_in: Option<(Session, Rights)>,
    /// Whether it has a cookie that is worth nothing any more.
    has_lapsed: bool,
}

impl Visitor {
    pub(crate) fn may_operate(&self) -> bool {
        self.operator().is_ok()
    }

    pub(crate) fn operator(&self) -> Result<&Session, Denial> {
        match &self.signed_in {
            Some((session, rights)) if rights.may_operate => Ok(session),
            Some(_) => Err(Denial::MayNotOperate),
            None if self.has_lapsed => Err(Denial::Ended),
            None => Err(Denial::NoToken),
        }
    }

    /// What to show the muscle. `key` came with the command.
    pub(crate) fn token_for_command(&self, key: &str) -> Result<SecretString, Denial> {
        let session = self.operator()?;
        let is_its_own = session.key == Some(TokenId::of(key));
        is_its_own.then(|| session.token.clone()).ok_or(Denial::WrongKey)
    }
}

pub struct AccessControl {
    pub(crate) place: Place,
    tokens: Option<Tokens>,
    sessions: Sessions,
}

impl AccessControl {
    /// `names` are further hosts to answer to. A proxy needs one, so they too call for a token.
    pub fn new(
        address: SocketAddr,
        names: &[String],
        tokens: Option<Tokens>,
        session: Duration,
    ) -> Result<Self, Exposure> {
        let place = Place::new(address, names)?;
        if !place.is_local() && tokens.is_none() {
            return Err(Exposure::NoTokens);
        }
        Ok(Self { place, tokens, sessions: Sessions::new(session) })
    }

    /// To read. A command always takes one.
    pub fn needs_token(&self) -> bool {
        !self.place.is_local()
    }

    /// The token's file is read each time, so revoking it shuts its sessions out at once.
    fn rights_here(&self, token: TokenId, muscle: Option<&dyn Muscle>) -> Option<Rights> {
        let grant = self.tokens.as_ref()?.grant(token)?;
        let may_operate =
            grant.scopes.contains(&Scope::Operate) && muscle.is_some_and(Muscle::has_our_tokens);
        Some(Rights {
            name: grant.name,
            may_read: grant.scopes.contains(&Scope::Read),
            may_operate,
        })
    }

    fn check_reading(&self, rights: Rights) -> Result<Rights, Denial> {
        (rights.may_read || !self.needs_token()).then_some(rights).ok_or(Denial::MayNotRead)
    }

    pub(crate) fn admit(
        &self,
        headers: &HeaderMap,
        muscle: Option<&dyn Muscle>,
    ) -> Result<Visitor, Denial> {
        if let Some(token) = bearer(headers).filter(|_| self.needs_token()) {
            let rights = self.rights_here(token, muscle).ok_or(Denial::UnknownToken)?;
            return self.check_reading(rights).map(|_| Visitor::default());
        }
        let signed_in = self.sessions.find(headers).and_then(|session| {
            let here = || self.rights_here(id_of(&session.token), muscle);
            let rights = self.check_reading(session.vouched.or_else(here).ok_or(Denial::Ended)?)?;
            Ok((session, rights))
        });
        match signed_in {
            Err(denial) if self.needs_token() => Err(denial),
            _ => Ok(Visitor {
                has_lapsed: matches!(signed_in, Err(Denial::Ended)),
                signed_in: signed_in.ok(),
            }),
        }
    }

    /// Gives the value for `Set-Cookie`. It blocks while a muscle elsewhere is asked about the token.
    pub(crate) fn sign_in(
        &self,
        headers: &HeaderMap,
        token: &str,
        key: &str,
        muscle: Option<&dyn Muscle>,
    ) -> Result<String, Denial> {
        let token = SecretString::from(token.trim());
        let here = self.rights_here(id_of(&token), muscle);
        // One of this host's own never leaves it.
        let elsewhere = muscle.filter(|muscle| here.is_none() && !muscle.has_our_tokens());
        let vouched = match elsewhere.map(|muscle| operator(muscle, &token)) {
            Some(Ok(found)) => {
                let may_read = found.scopes.contains(&Scope::Read);
                Some(Rights { name: found.name, may_read, may_operate: true })
            }
            Some(Err(Unanswered::NotItsToken)) | None => None,
            Some(Err(_)) => return Err(Denial::Unvouched),
        };
        self.check_reading(vouched.or(here).ok_or(Denial::UnknownToken)?)?;
        self.sessions.begin(headers, token, key, vouched)
    }

    /// Gives the value for `Set-Cookie`.
    pub(crate) fn sign_out(&self, headers: &HeaderMap) -> String {
        self.sessions.end(headers)
    }

    pub(crate) fn note_outcome(&self, session: &Session, outcome: Outcome) {
        self.sessions.note(session.id, outcome);
    }

    fn try_operators(&self, muscle: &dyn Muscle, log: &Log) {
        for (token, is_vouched) in self.sessions.tokens() {
            let here = || self.rights_here(id_of(&token), Some(muscle));
            if is_vouched || here().is_some_and(|rights| rights.may_operate) {
                self.sessions.take_word(&token, check_way(muscle, &token, log).err());
            }
        }
    }
}

/// So an operator learns of a broken way before an emergency, and a muscle elsewhere can revoke its
/// tokens. No page waits for this thread, which ends with the console.
pub(crate) fn mind_operators(shared: Weak<Shared>) -> std::io::Result<()> {
    let look = |Shared { console, log, .. }: &Shared| {
        console.muscle.as_deref().map(|muscle| console.access.try_operators(muscle, log))
    };
    let mind = move || {
        while shared.upgrade().and_then(|shared| look(&shared)).is_some() {
            std::thread::sleep(TRIAL_PERIOD);
        }
    };
    std::thread::Builder::new().name("console-tokens".to_owned()).spawn(mind).map(drop)
}

fn bearer(headers: &HeaderMap) -> Option<TokenId> {
    let (scheme, token) = text(headers, header::AUTHORIZATION)?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| TokenId::of(token.trim()))
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name)?.to_str().ok()
}

#[cfg(test)]
mod tests;
