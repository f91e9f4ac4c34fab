//! Mail about a host that cannot send it itself. It is run by a timer, and remembers in a file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::{Duration, UNIX_EPOCH};

use rickbrain_auth::tls::Pin;
use rickbrain_daemon::{Channels, ClientError, Destination};
use rickbrain_events::{ParseError, Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::deploy::{Error, Result, files};

const ANSWER_TIME_MAX: Duration = Duration::from_secs(10);
/// A second apart. A host that is well counts its uptime on in that time.
const LOOKS_MAX: u32 = 10;
/// Three missed backups.
const BACKUP_AGE_MAX: Span = Span::minutes(15);
const REMINDER_PERIOD: Span = Span::hours(6);

#[derive(Clone)]
pub struct Watched {
    name: String,
    address: String,
    destination: Destination,
}

impl FromStr for Watched {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let read = || {
            let (name, address) = text.split_once('=')?;
            address.rsplit_once(':')?.1.parse::<u16>().ok()?;
            let destination = Destination::new(address, Pin::Anyone).ok()?;
            let is_sound = !name.is_empty() && !address.contains(['/', '?', '#']);
            is_sound.then(|| Self { name: name.into(), address: address.into(), destination })
        };
        read().ok_or_else(|| ParseError::new(text, "a host such as muscle=100.64.0.1:8080"))
    }
}

impl Watched {
    /// Holds a host off loopback to `pin`. Without one it believes any, since it sends no token.
    pub fn pin(&mut self, pin: &Pin) -> Result<(), ClientError> {
        if self.destination.is_sealed() {
            self.destination = Destination::sealed(&self.address, pin.clone())?;
        }
        Ok(())
    }

    /// An absent broker is no failure here: the muscle mails about that itself.
    async fn examine(&self) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Health {
            uptime_seconds: u64,
        }
        let uptime = async || {
            let http = self.destination.http_client(ANSWER_TIME_MAX)?;
            let answer = http.get(self.destination.url("/health")).send().await?;
            answer.json().await.map(|health: Health| health.uptime_seconds)
        };
        let silent = |error| match self.destination.explain(&error) {
            unknown @ ClientError::Unknown(_) => unknown.to_string(),
            _ => format!("no host answers at {}", self.address),
        };
        let first = uptime().await.map_err(silent)?;
        for _ in 0..LOOKS_MAX {
            tokio::time::sleep(Duration::from_secs(1)).await;
            if uptime().await.map_err(silent)? > first {
                return Ok(());
            }
        }
        Err("it answers, but is stuck or has not finished starting".to_owned())
    }
}

#[derive(Serialize)]
pub struct Finding {
    name: String,
    pub problem: Option<String>,
}

impl Finding {
    pub fn of_backup(stamp: &Path, now: Timestamp) -> Self {
        let touched = stamp.metadata().and_then(|found| found.modified()).map(|time| {
            let since_epoch = time.duration_since(UNIX_EPOCH).unwrap_or_default();
            Timestamp::from_millis(since_epoch.as_millis() as i64)
        });
        let problem = match touched {
            Ok(time) if now - time <= BACKUP_AGE_MAX => None,
            Ok(time) => Some(format!("the last one ended at {time}")),
            Err(cause) => Some(format!("{}: {cause}", stamp.display())),
        };
        Self { name: "backup".to_owned(), problem }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.problem {
            None => write!(out, "{} is up", self.name),
            Some(problem) => write!(out, "{} is DOWN: {problem}", self.name),
        }
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Outage {
    since: Timestamp,
    mailed_at: Option<Timestamp>,
}

pub struct Watchdog {
    channels: Channels,
    state: PathBuf,
    grace: Span,
}

impl Watchdog {
    pub fn new(state: PathBuf, grace: Span) -> Result<Self> {
        let channels = Channels::from_env()?;
        if !channels.hear_of_outages() {
            let cause = "SMTP_SERVER is not set, nor a webhook, or none takes the kind `critical`";
            return Err(Error::Input(format!("{cause}, so nobody would be told")));
        }
        Ok(Self { channels, state, grace })
    }

    pub fn examine(hosts: &[Watched]) -> Result<Vec<Finding>> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let examine = async |host: &Watched| Finding {
            name: host.name.clone(),
            problem: host.examine().await.err(),
        };
        let all = futures_util::future::join_all(hosts.iter().map(examine));
        Ok(runtime.map_err(|cause| Error::Failed(cause.to_string()))?.block_on(all))
    }

    /// An alert that no channel took is tried again by the next run.
    pub fn report(&self, findings: &[Finding], now: Timestamp) -> Result<()> {
        let mut outages: BTreeMap<String, Outage> = files::recall(&self.state);
        let mut unsent = None;
        for finding in findings {
            let send = |headline: &str, body: &str| {
                self.channels.raise(headline, body, |cause| unsent = Some(cause))
            };
            let outage = follow(outages.remove(&finding.name), finding, now, self.grace, send);
            outages.extend(outage.map(|outage| (finding.name.clone(), outage)));
        }
        files::remember(&self.state, &outages)?;
        unsent.map_or(Ok(()), |why| Err(Error::Failed(format!("the alert was not sent to {why}"))))
    }
}

/// Sends what is due, and returns what must be remembered.
fn follow(
    known: Option<Outage>,
    finding: &Finding,
    now: Timestamp,
    grace: Span,
    send: impl FnOnce(&str, &str) -> bool,
) -> Option<Outage> {
    let outage @ Outage { since, mailed_at } =
        known.unwrap_or(Outage { since: now, mailed_at: None });
    let (name, due) = (&finding.name, mailed_at.map_or(since + grace, |at| at + REMINDER_PERIOD));
    match &finding.problem {
        None if mailed_at.is_none() => None,
        None => {
            let body = format!("It was down from {since} to {now}.\n");
            (!send(&format!("{name} is up again"), &body)).then_some(outage)
        }
        Some(_) if now < due => Some(outage),
        Some(problem) => {
            let is_sent = send(&format!("{name} is down"), &format!("Since {since}: {problem}.\n"));
            Some(Outage { since, mailed_at: is_sent.then_some(now).or(mailed_at) })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter an hour: up, down, and each in capitals while the mail server fails.
    fn mails(story: &str) -> Vec<String> {
        let (mut outage, mut sent) = (None, Vec::new());
        for (letter, hour) in story.chars().zip(0..) {
            let problem = letter.eq_ignore_ascii_case(&'d').then(String::new);
            let finding = Finding { name: hour.to_string(), problem };
            let now = Timestamp::EPOCH + Span::hours(hour);
            outage = follow(outage, &finding, now, Span::hours(1), |subject, _| {
                sent.extend(letter.is_lowercase().then(|| subject.to_owned()));
                letter.is_lowercase()
            });
        }
        sent
    }

    #[test]
    fn an_outage_is_mailed_after_its_grace_then_seldom_and_once_it_ends() {
        assert_eq!(mails("ududu"), [""; 0]);
        assert_eq!(mails("uddddddddduu"), ["2 is down", "8 is down", "10 is up again"]);
        assert_eq!(mails("dDddUuu"), ["2 is down", "5 is up again"]);
    }

    /// State that cannot be read counts as none, so an outage would end without its mail.
    #[test]
    fn outages_that_the_first_release_remembered_are_read() {
        let state = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/v1/watchdog.json");
        let outages: BTreeMap<String, Outage> = files::recall(&state);
        let at = |text: &str| text.parse::<Timestamp>().unwrap();
        let read = |name: &str| (outages[name].since, outages[name].mailed_at);
        assert_eq!(read("backup"), (at("2025-01-02T03:10:00Z"), None));
        assert_eq!(read("muscle"), (at("2025-01-02T03:04:05Z"), Some(at("2025-01-02T03:06:05Z"))));
    }
}
