//! Mail to one address. Each gets a letter of its own, since a server refuses a letter as a whole.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use lettre::message::header::ContentType;
use lettre::message::{Mailbox, Mailboxes};
use lettre::transport::smtp::Error;
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use rickbrain_config::ConfigError;

use super::notice::Notice;
use super::variables::{Variables, wrong};
use super::{Outlook, Sent};

const SUBMISSION_PORT: u16 = 587;
/// The one port on which TLS starts at once rather than by STARTTLS.
const TLS_PORT: u16 = 465;
const SEND_TIME_MAX: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub(super) struct Recipient {
    server: Arc<Server>,
    mailbox: Mailbox,
}

struct Server {
    name: String,
    port: u16,
    login: Option<Credentials>,
    greeting: String,
    sender: Mailbox,
    /// What Linux's verifier reads by itself, and no other does.
    roots_file: Option<String>,
}

impl Recipient {
    /// By their addresses. There is none without `SMTP_SERVER`.
    pub(super) fn all(variables: &Variables) -> Result<BTreeMap<String, Self>, ConfigError> {
        let Some(name) = host_name(variables, "SMTP_SERVER")? else { return Ok(BTreeMap::new()) };
        let missing = |name| wrong(name, "it must be set for mail to be sent");
        let login = match (variables.verbatim("SMTP_USER"), variables.verbatim("SMTP_PASS")) {
            (Some(user), Some(password)) => Some(Credentials::new(user.into(), password.into())),
            (Some(_), None) => return Err(missing("SMTP_PASS")),
            (None, _) => None,
        };
        let mailboxes: Mailboxes = variables.parsed("ALERT_EMAIL_RECIPIENT")?.unwrap_or_default();
        let first = mailboxes.iter().next().ok_or_else(|| missing("ALERT_EMAIL_RECIPIENT"))?;
        let user = variables.parsed("SMTP_USER").ok().flatten();
        let sender: Option<Mailbox> = variables.parsed("ALERT_EMAIL_SENDER")?.or(user);
        let sender = sender.unwrap_or_else(|| first.clone());
        let greeting = host_name(variables, "SMTP_HELO_NAME")?.unwrap_or_else(|| {
            greeting(&gethostname::gethostname().to_string_lossy(), sender.email.domain())
        });
        let port = variables.parsed("SMTP_PORT")?.unwrap_or(SUBMISSION_PORT);
        let roots_file = variables.get("SSL_CERT_FILE").filter(|_| !cfg!(target_os = "linux"));
        let roots_file = roots_file.map(str::to_owned);
        let server = Arc::new(Server { name, port, login, greeting, sender, roots_file });
        let named = |mailbox: Mailbox| {
            (
                mailbox.email.to_string().to_lowercase(),
                Self { server: Arc::clone(&server), mailbox },
            )
        };
        Ok(mailboxes.into_iter().map(named).collect())
    }

    fn letter(&self, notice: &Notice) -> Result<Message, lettre::error::Error> {
        let sender = &self.server.sender;
        // By its id a mail program knows a letter that a crash made us send twice.
        let id = notice.id.as_ref().map(|id| format!("<{id}@{}>", sender.email.domain()));
        // A mail program would decode what follows `=?`, line breaks and all.
        let subject = notice.subject().replace("=?", "= ?");
        let draft = Message::builder().from(sender.clone()).to(self.mailbox.clone());
        let draft = id.into_iter().fold(draft, |draft, id| draft.message_id(Some(id)));
        draft.subject(subject).header(ContentType::TEXT_PLAIN).body(notice.body())
    }

    pub(super) async fn send(&self, notice: &Notice) -> Sent {
        let letter = self.letter(notice).map_err(|error| Outlook::Refused.because(error))?;
        let sending = async { self.server.transport()?.send(letter).await };
        match tokio::time::timeout(SEND_TIME_MAX, sending).await {
            Ok(Ok(_)) => Ok(Duration::ZERO),
            Ok(Err(error)) if error.is_permanent() => Err(Outlook::Refused.because(error)),
            Ok(Err(error)) => Err(Outlook::Passing.because(error)),
            Err(_) => Err(Outlook::Passing.because("the mail server does not answer")),
        }
    }
}

impl Server {
    /// It never sends in the clear. It is made for each letter, so that a machine without
    /// certificates fails the mail and not the host's start.
    fn transport(&self) -> Result<AsyncSmtpTransport<Tokio1Executor>, Error> {
        let mut tls = TlsParameters::builder(self.name.clone());
        if let Some(roots) = self.roots_file.as_ref().and_then(|path| std::fs::read(path).ok()) {
            tls = tls.add_root_certificate(Certificate::from_pem(&roots)?);
        }
        let tls = if self.port == TLS_PORT { Tls::Wrapper } else { Tls::Required }(tls.build()?);
        let greeting = match self.greeting.parse() {
            Ok(IpAddr::V4(address)) => ClientId::Ipv4(address),
            Ok(IpAddr::V6(address)) => ClientId::Ipv6(address),
            Err(_) => ClientId::Domain(self.greeting.clone()),
        };
        let relay = AsyncSmtpTransport::<Tokio1Executor>::builder_dangerous(&self.name);
        let relay = relay.port(self.port).tls(tls).hello_name(greeting);
        Ok(self.login.iter().cloned().fold(relay, |relay, login| relay.credentials(login)).build())
    }
}

fn is_host_name(text: &str) -> bool {
    let is_letter = |letter: u8| letter.is_ascii_alphanumeric() || b"-_".contains(&letter);
    let mut labels = text.strip_suffix('.').unwrap_or(text).split('.');
    text.parse::<IpAddr>().is_ok()
        || labels.all(|label| !label.is_empty() && label.bytes().all(is_letter))
}

fn host_name(variables: &Variables, name: &str) -> Result<Option<String>, ConfigError> {
    match variables.get(name) {
        Some(text) if !is_host_name(text) => Err(wrong(name, "it must be a host's name alone")),
        text => Ok(text.map(str::to_owned)),
    }
}

/// Google's relay hangs up on a name that every machine has.
fn greeting(machine: &str, senders_domain: &str) -> String {
    let machine = machine.to_lowercase().replace('_', "-");
    let is_its_own = is_host_name(&machine) && !machine.starts_with("localhost");
    if is_its_own { machine } else { senders_domain.to_owned() }
}

#[cfg(test)]
mod tests {
    use rickbrain_muscle::Kind;

    use super::*;

    #[test]
    fn a_headline_adds_no_header_and_hides_no_code_in_the_subject() {
        let set = [("SMTP_SERVER", "b.example"), ("ALERT_EMAIL_RECIPIENT", "a@b.example")];
        let all = Recipient::all(&set.into_iter().collect()).unwrap();
        let notice = Notice::new(Kind::Warning, "x\r\nBcc: c@b.example =?utf-8?q?=0A?= é", "");
        let headers = all["a@b.example"].letter(&notice).unwrap().headers().to_string();
        assert!(headers.is_ascii() && !headers.contains("\nBcc"), "{headers}");
        assert!(!headers.contains("=?utf-8?q?"), "{headers}");
    }

    #[test]
    fn the_greeting_is_the_machines_own_name_or_else_the_senders_domain() {
        assert_eq!(greeting("WIN_VPS1", "b.example"), "win-vps1");
        for machine in ["localhost", "localhost.localdomain", "", "Büro", "a\r\nQUIT"] {
            assert_eq!(greeting(machine, "b.example"), "b.example");
        }
    }
}
