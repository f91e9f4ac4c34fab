//! The browsers that have signed in. A restart forgets them.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, header};
use rickbrain_auth::{TokenId, random};
use rickbrain_events::{Command, Span, Timestamp};
use secrecy::{ExposeSecret, SecretString};

use super::{Denial, Rights, text};
use crate::Unanswered;
use crate::clock::{span, world_time};
use crate::muscle::Obstacle;

/// Beyond this the oldest browser must sign in again.
const SESSIONS_MAX: usize = 64;

#[derive(Clone)]
pub(crate) struct Session {
    /// The hash of its cookie.
    pub(super) id: TokenId,
    /// Cookies go to every port of a host, so any server there may come by one. A command also takes
    /// this key, which the browser keeps for the console's origin alone.
    pub(super) key: Option<TokenId>,
    pub(super) token: SecretString,
    /// What a muscle elsewhere has said of its own token. Ours are read from their files each time.
    pub(super) vouched: Option<Rights>,
    /// Why a command would not get through, as of the last time that the muscle was asked.
    pub(crate) obstacle: Option<Obstacle>,
    /// Not by the steady clock, which stands still while a machine sleeps.
    began: Timestamp,
    pub(crate) outcome: Option<Outcome>,
}

/// Of a session's last command.
#[derive(Clone)]
pub(crate) struct Outcome {
    pub(crate) command: Command,
    pub(crate) at: Timestamp,
    /// In words. None while the muscle is being asked.
    pub(crate) answer: Option<Result<[String; 2], String>>,
}

pub(super) struct Sessions {
    life: Span,
    open: Mutex<VecDeque<Session>>,
}

impl Sessions {
    pub(super) fn new(life: Duration) -> Self {
        Self { life: span(life), open: Mutex::default() }
    }

    fn current(&self) -> MutexGuard<'_, VecDeque<Session>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|session| world_time() - session.began < self.life);
        open
    }

    /// Gives the value for `Set-Cookie`. Lax, so that a link in a mail or a chat opens signed in.
    pub(super) fn begin(
        &self,
        headers: &HeaderMap,
        token: SecretString,
        key: &str,
        vouched: Option<Rights>,
    ) -> Result<String, Denial> {
        let secret = hex::encode(random::<32>().map_err(|_| Denial::UnknownToken)?);
        let (id, key) = (TokenId::of(&secret), (!key.is_empty()).then(|| TokenId::of(key)));
        self.end(headers);
        let mut open = self.current();
        open.push_front(Session {
            id,
            key,
            token,
            vouched,
            began: world_time(),
            outcome: None,
            obstacle: None,
        });
        open.truncate(SESSIONS_MAX);
        Ok(cookie(headers, &secret))
    }

    /// Gives the value for `Set-Cookie`.
    pub(super) fn end(&self, headers: &HeaderMap) -> String {
        let id = shown(headers);
        self.current().retain(|session| Some(session.id) != id);
        cookie(headers, "") + "; Max-Age=0"
    }

    pub(super) fn find(&self, headers: &HeaderMap) -> Result<Session, Denial> {
        let id = shown(headers).ok_or(Denial::NoToken)?;
        self.current().iter().find(|session| session.id == id).cloned().ok_or(Denial::Ended)
    }

    pub(super) fn note(&self, id: TokenId, outcome: Outcome) {
        if let Some(session) = self.current().iter_mut().find(|session| session.id == id) {
            session.outcome = Some(outcome);
        }
    }

    /// Each once, with whether a muscle elsewhere has vouched for it.
    pub(super) fn tokens(&self) -> Vec<(SecretString, bool)> {
        let of = |session: &Session| (session.token.clone(), session.vouched.is_some());
        let mut tokens: Vec<_> = self.current().iter().map(of).collect();
        tokens.sort_by_key(|(token, _)| id_of(token));
        tokens.dedup_by_key(|(token, _)| id_of(token));
        tokens
    }

    /// Only a muscle's own word ends a session. While it is silent, its operator most needs to look.
    pub(super) fn take_word(&self, token: &SecretString, obstacle: Option<Obstacle>) {
        let is_revoked = obstacle == Some(Obstacle::Muscle(Unanswered::NotItsToken));
        self.current().retain_mut(|session| {
            if id_of(&session.token) != id_of(token) {
                return true;
            }
            session.obstacle.clone_from(&obstacle);
            !(is_revoked && session.vouched.is_some())
        });
    }
}

pub(super) fn id_of(token: &SecretString) -> TokenId {
    TokenId::of(token.expose_secret())
}

/// With the port, so that the consoles of two accounts on one machine do not sign each other out.
fn cookie_name(headers: &HeaderMap) -> String {
    let host = text(headers, header::HOST).and_then(|host| host.parse::<Authority>().ok());
    let port = host.and_then(|host| host.port_u16()).map(|port| format!("_{port}"));
    format!("rickbrain_console{}", port.unwrap_or_default())
}

fn cookie(headers: &HeaderMap, secret: &str) -> String {
    format!("{}={secret}; Path=/; HttpOnly; SameSite=Lax", cookie_name(headers))
}

fn shown(headers: &HeaderMap) -> Option<TokenId> {
    let (name, mut cookies) = (cookie_name(headers), text(headers, header::COOKIE)?.split(';'));
    cookies.find_map(|one| one.trim().strip_prefix(&name)?.strip_prefix('=')).map(TokenId::of)
}
