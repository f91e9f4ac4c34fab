//! Telling the owner, by mail and by webhook.
//!
//! Each mail address and each webhook is a channel with a queue and a thread of its own, so none
//! waits for another.

mod channel;
mod dispatch;
mod forms;
mod mail;
mod notice;
mod queue;
mod secrets;
mod variables;
mod webhook;

use std::time::Duration;

pub use channel::{Channel, Channels};
pub(crate) use dispatch::Dispatch;
pub use variables::is_alert_secret;

/// How one try ended. If it was taken, how long the channel wants to be left alone.
type Sent = Result<Duration, Failure>;

#[derive(Debug, Clone, PartialEq)]
struct Failure {
    outlook: Outlook,
    /// One line, with no secret in it.
    reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Outlook {
    /// No answer, or one that says to try later.
    Passing,
    /// Too many were sent. It lasts at least this long.
    Limited(Duration),
    /// The same letter would be refused again.
    Refused,
    /// The service asks not to be called with this address again.
    Gone,
}

impl Outlook {
    fn because(self, reason: impl ToString) -> Failure {
        Failure { outlook: self, reason: rickbrain_audit::printable(&reason.to_string()) }
    }
}
