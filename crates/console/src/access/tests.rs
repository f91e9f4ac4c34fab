use std::sync::Mutex;

use rickbrain_auth::Grant;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

const LOOPBACK: &str = "127.0.0.1:1";
const EXPOSED: &str = "192.0.2.7:1";

pub(super) fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
    pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
}

struct StandIn {
    has_our_tokens: bool,
    answer: Mutex<Result<Value, Unanswered>>,
}

impl Muscle for StandIn {
    fn has_our_tokens(&self) -> bool {
        self.has_our_tokens
    }

    fn get(&self, _: &SecretString, _: &str) -> Result<Value, Unanswered> {
        self.answer.lock().unwrap().clone()
    }

    fn post(&self, _: &SecretString, _: &str, _: &Value) -> Result<Value, Unanswered> {
        unreachable!("signing in commands nothing")
    }
}

struct Desk {
    access: AccessControl,
    muscle: StandIn,
    tokens: Tokens,
    directory: TempDir,
}

impl Desk {
    fn new(address: &str, has_our_tokens: bool, life: Duration) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let tokens = Tokens::of(directory.path());
        let access = AccessControl::new(address.parse().unwrap(), &[], Some(tokens.clone()), life);
        let muscle = StandIn { has_our_tokens, answer: Mutex::new(Err(Unanswered::NotItsToken)) };
        Self { access: access.unwrap(), muscle, tokens, directory }
    }

    fn token(&self, name: &'static str, scopes: &[Scope]) -> String {
        let grant =
            Grant { name: Strategy::literal(name), scopes: scopes.iter().copied().collect() };
        self.tokens.create(&grant).unwrap().expose_secret().to_owned()
    }

    /// Gives what the browser then sends.
    fn sign_in(&self, token: &str, key: &str) -> Result<HeaderMap, Denial> {
        let cookie = self.access.sign_in(&headers(&[]), token, key, Some(&self.muscle))?;
        assert!(!cookie.contains(token));
        Ok(headers(&[("cookie", &format!("theme=dark; {cookie}"))]))
    }

    fn reads(&self, browser: &HeaderMap) -> Result<(), Denial> {
        self.access.admit(browser, Some(&self.muscle)).map(drop)
    }

    fn commands(&self, browser: &HeaderMap, key: &str) -> Result<(), Denial> {
        self.access.admit(browser, Some(&self.muscle))?.token_for_command(key).map(drop)
    }

    fn muscle_says(&self, answer: Result<Value, Unanswered>) {
        *self.muscle.answer.lock().unwrap() = answer;
        self.access.try_operators(&self.muscle, &Log::on_disk(self.directory.path()));
    }
}

#[test]
fn only_loopback_under_its_own_name_goes_without_tokens() {
    let access = |address: &str, names: &[&str]| {
        let names: Vec<_> = names.iter().map(ToString::to_string).collect();
        AccessControl::new(address.parse().unwrap(), &names, None, SESSION)
    };
    assert!(!access(LOOPBACK, &[]).unwrap().needs_token());
    assert!(!access("[::1]:1", &[]).unwrap().needs_token());
    assert_eq!(access(EXPOSED, &[]).err(), Some(Exposure::NoTokens));
    assert_eq!(access(LOOPBACK, &["desk.example"]).err(), Some(Exposure::NoTokens));
    assert!(matches!(access("0.0.0.0:1", &[]), Err(Exposure::Wildcard(_))));
    assert!(matches!(access("[::1]:1", &["desk.example:80"]), Err(Exposure::BadName(_))));
}

#[test]
fn a_session_needs_the_read_scope_and_ends_with_its_token() {
    let desk = Desk::new(EXPOSED, true, SESSION);
    let reader = desk.token("phone", &[Scope::Read]);
    assert_eq!(desk.reads(&headers(&[])), Err(Denial::NoToken));
    assert_eq!(desk.sign_in(&desk.token("desk", &[Scope::Operate]), ""), Err(Denial::MayNotRead));
    assert_eq!(desk.sign_in("rb_0", ""), Err(Denial::UnknownToken));

    let browser = desk.sign_in(&reader, "key").unwrap();
    let script = headers(&[("authorization", &format!("Bearer {reader}"))]);
    assert_eq!([&script, &browser].map(|one| desk.reads(one)), [Ok(()); 2]);
    assert_eq!(desk.commands(&browser, "key"), Err(Denial::MayNotOperate));
    desk.tokens.revoke("phone").unwrap();
    let denials = [Err(Denial::UnknownToken), Err(Denial::Ended)];
    assert_eq!([&script, &browser].map(|one| desk.reads(one)), denials);
}

#[test]
fn a_command_takes_the_cookie_and_the_key_even_on_loopback() {
    let desk = Desk::new(LOOPBACK, true, SESSION);
    let token = desk.token("desk", &[Scope::Operate]);
    let script = headers(&[("authorization", &format!("Bearer {token}"))]);
    for stranger in [headers(&[]), script] {
        assert_eq!(desk.reads(&stranger), Ok(()));
        assert_eq!(desk.commands(&stranger, "key"), Err(Denial::NoToken));
    }
    assert_eq!(desk.commands(&desk.sign_in(&token, "").unwrap(), ""), Err(Denial::WrongKey));

    let browser = desk.sign_in(&token, "key").unwrap();
    let tried = ["key", "", "other"].map(|key| desk.commands(&browser, key));
    assert_eq!(tried, [Ok(()), Err(Denial::WrongKey), Err(Denial::WrongKey)]);
    desk.access.sign_out(&browser);
    assert_eq!(
        (desk.reads(&browser), desk.commands(&browser, "key")),
        (Ok(()), Err(Denial::Ended))
    );
}

#[test]
fn a_session_expires() {
    let desk = Desk::new(EXPOSED, true, Duration::ZERO);
    let browser = desk.sign_in(&desk.token("phone", &[Scope::Read]), "").unwrap();
    assert_eq!(desk.reads(&browser), Err(Denial::Ended));
}

#[test]
fn beside_a_muscle_elsewhere_only_its_tokens_command_and_it_alone_ends_them() {
    let desk = Desk::new(EXPOSED, false, SESSION);
    let ours = desk.sign_in(&desk.token("desk", &[Scope::Read, Scope::Operate]), "key").unwrap();
    assert_eq!(desk.commands(&ours, "key"), Err(Denial::MayNotOperate));

    desk.muscle_says(Ok(json!({ "name": "phone", "scopes": ["operate"], "streams": [] })));
    assert_eq!(desk.sign_in("rb_theirs", "key"), Err(Denial::MayNotRead));
    desk.muscle_says(Ok(json!({ "name": "phone", "scopes": ["read", "operate"], "streams": [] })));
    let theirs = desk.sign_in("rb_theirs", "key").unwrap();
    desk.muscle_says(Err(Unanswered::Unreachable("timed out".to_owned())));
    assert_eq!(desk.commands(&theirs, "key"), Ok(()));
    assert_eq!(desk.sign_in("rb_theirs", "key"), Err(Denial::Unvouched));
    desk.muscle_says(Err(Unanswered::NotItsToken));
    assert_eq!([&theirs, &ours].map(|one| desk.reads(one)), [Err(Denial::Ended), Ok(())]);
}
