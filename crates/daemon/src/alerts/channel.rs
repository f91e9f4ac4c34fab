//! The channels that the environment names.

use futures_util::future::join_all;
use rickbrain_config::ConfigError;
use rickbrain_muscle::{Kind, Letter};

use super::Sent;
use super::mail::Recipient;
use super::notice::Notice;
use super::variables::{Variables, wrong};
use super::webhook::Webhook;

/// Each takes a thread.
const CHANNELS_MAX: usize = 64;

/// One mail address, or one webhook.
#[derive(Clone)]
pub struct Channel {
    name: String,
    kinds: Vec<Kind>,
    carrier: Carrier,
}

#[derive(Clone)]
enum Carrier {
    Mail(Recipient),
    Webhook(Webhook),
}

pub struct Channels(Vec<Channel>);

impl Channel {
    /// The address, or a name such as `slack_team`. It is no secret.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn is_mail(&self) -> bool {
        matches!(self.carrier, Carrier::Mail(_))
    }

    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub(super) fn is_owed(&self, letter: &Letter) -> bool {
        self.kinds.contains(&letter.kind()) && !letter.taken_by.contains(&self.name)
    }

    pub(super) async fn send(&self, notice: &Notice) -> Sent {
        match &self.carrier {
            Carrier::Mail(recipient) => recipient.send(notice).await,
            Carrier::Webhook(webhook) => webhook.send(notice).await,
        }
    }
}

impl Channels {
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::named_by(&Variables::of_this_process())
    }

    fn named_by(variables: &Variables) -> Result<Self, ConfigError> {
        let mut channels = Vec::new();
        for (name, recipient) in Recipient::all(variables)? {
            let kinds = variables.kinds("ALERT_EMAIL")?;
            channels.push(Channel { name, kinds, carrier: Carrier::Mail(recipient) });
        }
        for (prefix, form) in variables.webhooks()? {
            channels.push(Channel {
                name: prefix.trim_start_matches("ALERT_").to_lowercase(),
                kinds: variables.kinds(prefix)?,
                carrier: Carrier::Webhook(Webhook::new(variables, prefix, form)?),
            });
        }
        if channels.len() > CHANNELS_MAX {
            let cause = format_args!("at most {CHANNELS_MAX} addresses and webhooks can be served");
            return Err(wrong("ALERT_EMAIL_RECIPIENT", cause));
        }
        Ok(Self(channels))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Channel> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether [`Self::raise`] has anybody to tell.
    pub fn hear_of_outages(&self) -> bool {
        self.iter().any(|channel| channel.kinds.contains(&Kind::Critical))
    }

    /// A critical alert from a command that is not a host. Says whether any channel took it.
    pub fn raise(&self, headline: &str, details: &str, mut complain: impl FnMut(String)) -> bool {
        let notice = Notice::new(Kind::Critical, headline, details);
        let outcomes = self.send_now(&notice, |channel| channel.kinds.contains(&notice.kind));
        for (channel, outcome) in &outcomes {
            if let Err(reason) = outcome {
                complain(format!("{}: {reason}", channel.name));
            }
        }
        outcomes.iter().any(|(_, outcome)| outcome.is_ok())
    }

    pub fn test(
        &self,
        is_chosen: impl Fn(&Channel) -> bool,
    ) -> Vec<(&Channel, Result<(), String>)> {
        self.send_now(&Notice::new(Kind::Warning, "Test", "Alerts will reach you here."), is_chosen)
    }

    /// One try through each, all at once.
    fn send_now(
        &self,
        notice: &Notice,
        is_chosen: impl Fn(&Channel) -> bool,
    ) -> Vec<(&Channel, Result<(), String>)> {
        let chosen: Vec<_> = self.iter().filter(|channel| is_chosen(channel)).collect();
        let send = async |channel: &&Channel| {
            channel.send(notice).await.map(drop).map_err(|failure| failure.reason)
        };
        let outcomes = crate::client::block_on(join_all(chosen.iter().map(send)))
            .unwrap_or_else(|error| vec![Err(error.to_string()); chosen.len()]);
        chosen.into_iter().zip(outcomes).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named_by(pairs: &str) -> Result<Vec<(String, usize)>, String> {
        let variables = pairs.split_whitespace().filter_map(|pair| pair.split_once('=')).collect();
        let channels = Channels::named_by(&variables).map_err(|error| error.to_string())?;
        Ok(channels.iter().map(|one| (one.name.clone(), one.kinds.len())).collect())
    }

    #[test]
    fn each_address_and_each_label_is_a_channel_with_its_own_kinds() {
        let channels = named_by(
            "SMTP_SERVER=mail.example ALERT_EMAIL_RECIPIENT=a@b.example,c@b.example,A@b.example
             ALERT_EMAIL_KINDS=summary ALERT_MANAGER_URL=another-program's ALERT_DISCORD_URL=
             ALERT_SLACK_URL=https://slack.example/a ALERT_SLACK_KINDS=critical,Fill
             ALERT_SLACK_MY_TEAM_URL=https://slack.example/b",
        );
        let expected = [("a@b.example", 1), ("c@b.example", 1), ("slack", 2), ("slack_my_team", 4)];
        assert_eq!(channels.unwrap(), expected.map(|(name, kinds)| (name.to_owned(), kinds)));
    }

    #[test]
    fn a_mistake_names_its_variable_and_not_its_value() {
        for (pairs, blamed) in [
            ("ALERT_SLACK_URL=s3cret", "ALERT_SLACK_URL"),
            ("ALERT_SLACK_URL=http://slack.example/s3cret", "ALERT_SLACK_URL"),
            ("ALERT_SLACK_URL=http://127.0.0.1.example/s3cret", "ALERT_SLACK_URL"),
            ("ALERT_SLACK_ULR=https://slack.example/s3cret", "ALERT_SLACK_ULR"),
            ("ALERT_SLACK_KINDS=fill", "ALERT_SLACK_URL"),
            ("ALERT_SLACK_URL=https://a.example ALERT_SLACK_KINDS=s3cret", "ALERT_SLACK_KINDS"),
            ("ALERT_NTFY_URL=https://s3cret.example/", "ALERT_NTFY_URL"),
            ("ALERT_NTFY_URL=https://a.example/b ALERT_NTFY_TOKEN=s3creté", "ALERT_NTFY_TOKEN"),
            ("ALERT_TELEGRAM_TOKEN=1:s3cret", "ALERT_TELEGRAM_CHAT"),
            ("ALERT_TELEGRAM_CHAT=1", "ALERT_TELEGRAM_TOKEN"),
            ("SMTP_SERVER=mail.example:587 ALERT_EMAIL_RECIPIENT=a@b.example", "SMTP_SERVER"),
        ] {
            let error = named_by(pairs).unwrap_err();
            assert!(error.starts_with(blamed) && !error.contains("s3cret"), "{pairs}: {error}");
        }
    }
}
