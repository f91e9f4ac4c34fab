//! The mail server that the environment names.

use std::fmt::Display;
use std::time::Duration;

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, Mailboxes};
use lettre::transport::smtp::authentication::Credentials;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use rickbrain_config::ConfigError;

const SUBMISSION_PORT: u16 = 587;
/// The one port on which TLS starts at once rather than by STARTTLS.
const TLS_PORT: u16 = 465;
const SEND_TIME_MAX: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Mailer {
    transport: AsyncSmtpTransport<Tokio1Executor>,
    sender: Mailbox,
    recipients: Mailboxes,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn parsed<T: std::str::FromStr<Err: Display>>(name: &str) -> Result<Option<T>, ConfigError> {
    let value = variable(name).map(|text| text.trim().parse()).transpose();
    value.map_err(|error| ConfigError::new(name, None, error))
}

impl Mailer {
    /// None without `SMTP_SERVER`. It never sends in the clear.
    pub fn from_env() -> Result<Option<Self>, ConfigError> {
        let Some(server) = variable("SMTP_SERVER") else { return Ok(None) };
        let missing = |name| ConfigError::new(name, None, "it must be set for mail to be sent");
        let port = parsed("SMTP_PORT")?.unwrap_or(SUBMISSION_PORT);
        let relay = match port {
            TLS_PORT => AsyncSmtpTransport::<Tokio1Executor>::relay(server.trim()),
            _ => AsyncSmtpTransport::<Tokio1Executor>::starttls_relay(server.trim()),
        };
        let mut relay = relay.map_err(|error| ConfigError::new("SMTP_SERVER", None, error))?;
        if let Some(user) = variable("SMTP_USER") {
            let password = variable("SMTP_PASS").ok_or_else(|| missing("SMTP_PASS"))?;
            relay = relay.credentials(Credentials::new(user, password));
        }
        let recipients: Mailboxes = parsed("ALERT_EMAIL_RECIPIENT")?.unwrap_or_default();
        let first = recipients.iter().next().ok_or_else(|| missing("ALERT_EMAIL_RECIPIENT"))?;
        let sender = parsed("ALERT_EMAIL_SENDER")?.or(parsed("SMTP_USER").ok().flatten());
        let sender = sender.unwrap_or_else(|| first.clone());
        Ok(Some(Self { transport: relay.port(port).build(), sender, recipients }))
    }

    pub(crate) async fn send(
        &self,
        id: Option<&str>,
        subject: &str,
        body: String,
    ) -> Result<(), String> {
        let mut draft = Message::builder().from(self.sender.clone()).subject(subject);
        if let Some(id) = id {
            draft = draft.message_id(Some(format!("<{id}@{}>", self.sender.email.domain())));
        }
        let draft = self.recipients.iter().cloned().fold(draft, |draft, to| draft.to(to));
        let letter = draft.header(ContentType::TEXT_PLAIN).body(body);
        let sending = self.transport.send(letter.map_err(|error| error.to_string())?);
        let sent = tokio::time::timeout(SEND_TIME_MAX, sending).await;
        sent.map_err(|_| "the mail server does not answer")?.map(drop).map_err(|e| e.to_string())
    }

    /// For a command that is not a host. It waits until the server has answered.
    pub fn send_now(&self, subject: &str, body: &str) -> Result<(), String> {
        let sending = self.send(None, subject, body.to_owned());
        crate::client::block_on(sending).map_err(|error| error.to_string())?
    }
}
