//! The way to the muscle's API, which alone decides who may command it.

use rickbrain_api::{Operator, Recorded, command_request};
use rickbrain_events::{Command, Role};
use rickbrain_journal::Log;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::Value;

/// Its calls block.
pub trait Muscle: Send + Sync {
    /// Whether it runs from the console's own config directory.
    fn has_our_tokens(&self) -> bool;

    fn get(&self, token: &SecretString, path: &str) -> Result<Value, Unanswered>;

    fn post(&self, token: &SecretString, path: &str, body: &Value) -> Result<Value, Unanswered>;
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unanswered {
    #[error("the muscle does not know this token as an operator's")]
    NotItsToken,
    #[error("the muscle says: {0}")]
    Refused(String),
    #[error("{0}")]
    Unreachable(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error(transparent)]
    Muscle(#[from] Unanswered),
    #[error(
        "the muscle of this config directory does not write the log that is shown here, so it may \
         hold another account"
    )]
    AnotherLog,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum NotDone {
    #[error("Nothing was done: {0}.")]
    Stopped(#[from] Obstacle),
    #[error(
        "The command was sent, and no answer came ({0}). It may have been taken: look at Alerts. \
         Sending it again does no harm."
    )]
    InDoubt(String),
}

pub(crate) fn operator(muscle: &dyn Muscle, token: &SecretString) -> Result<Operator, Unanswered> {
    read(&muscle.get(token, Operator::PATH)?)
}

/// Whether a command would reach the account of `log`, which the operator is looking at.
pub(crate) fn check_way(
    muscle: &dyn Muscle,
    token: &SecretString,
    log: &Log,
) -> Result<(), Obstacle> {
    let streams = operator(muscle, token)?.streams;
    match (streams.into_iter().find(|stream| stream.role() == Role::Muscle), log.streams()) {
        (Some(written), Ok(shown)) if shown.iter().all(|name| name.id() != written) => {
            Err(Obstacle::AnotherLog)
        }
        // A log that cannot be listed shows no account, and must not stand in the way of an exit.
        _ => Ok(()),
    }
}

pub(crate) fn command(
    muscle: &dyn Muscle,
    token: &SecretString,
    log: &Log,
    command: Command,
    reason: &str,
) -> Result<Recorded, NotDone> {
    check_way(muscle, token, log)?;
    let (path, body) = command_request(command, Some(reason.trim()));
    match muscle.post(token, path, &body).and_then(|answer| read(&answer)) {
        Ok(recorded) => Ok(recorded),
        Err(Unanswered::Unreachable(cause)) => Err(NotDone::InDoubt(cause)),
        Err(refusal) => Err(Obstacle::Muscle(refusal).into()),
    }
}

fn read<'a, T: Deserialize<'a>>(answer: &'a Value) -> Result<T, Unanswered> {
    T::deserialize(answer).map_err(|error| Unanswered::Unreachable(error.to_string()))
}
