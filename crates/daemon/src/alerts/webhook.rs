//! One call of a webhook, and what its answer means.

use std::error::Error as _;
use std::net::IpAddr;
use std::time::Duration;

use chrono::{DateTime, Utc};
use reqwest::header::HeaderMap;
use reqwest::{Client, StatusCode, Url, redirect};
use rickbrain_config::ConfigError;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use super::forms::Form;
use super::notice::Notice;
use super::secrets::SecretWords;
use super::variables::{Variables, wrong};
use super::{Outlook, Sent};
use crate::clock::precise_time;

const TELEGRAM_SERVER: &str = "https://api.telegram.org";
const ANSWER_TIME_MAX: Duration = Duration::from_secs(15);
const ANSWER_BYTES_MAX: usize = 16 * 1024;
/// So that one mad answer cannot close a channel for good.
const WAIT_MAX: Duration = Duration::from_secs(60 * 60);

#[derive(Clone)]
pub(super) struct Webhook {
    form: Form,
    url: Url,
    bearer: Option<SecretString>,
    chat: String,
    secret_words: SecretWords,
}

struct Answer {
    status: StatusCode,
    headers: HeaderMap,
    /// Null unless it is JSON.
    json: Value,
    text: String,
}

impl Webhook {
    pub(super) fn new(
        variables: &Variables,
        prefix: &str,
        form: Form,
    ) -> Result<Self, ConfigError> {
        let get = |ending| variables.get(&format!("{prefix}_{ending}"));
        let blame = |ending, cause| wrong(&format!("{prefix}_{ending}"), cause);
        let need = |ending| get(ending).ok_or_else(|| blame(ending, "it must be set as well"));
        let is_telegram = form == Form::Telegram;
        let address =
            if is_telegram { get("URL").unwrap_or(TELEGRAM_SERVER) } else { need("URL")? };
        let mut url = (Url::parse(address).ok().filter(is_private))
            .ok_or_else(|| blame("URL", "it must be an https URL, or http on this machine"))?;
        if form == Form::Ntfy && url.path() == "/" {
            return Err(blame("URL", "it must end in the topic"));
        }
        let token = get("TOKEN");
        if token.is_some_and(|token| !token.bytes().all(|letter| letter.is_ascii_graphic())) {
            return Err(blame("TOKEN", "it has a character that no token has"));
        }
        let secret_words = SecretWords::of([address, url.as_str()].into_iter().chain(token));
        if !is_telegram {
            let bearer = token.map(Into::into);
            return Ok(Self { form, url, bearer, chat: String::new(), secret_words });
        }
        let bot = format!("bot{}", need("TOKEN")?);
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend([&bot, "sendMessage"]);
        }
        Ok(Self { form, url, bearer: None, chat: need("CHAT")?.to_owned(), secret_words })
    }

    pub(super) async fn send(&self, notice: &Notice) -> Sent {
        let (outlook, reason) = match self.call(notice).await {
            Ok(answer) if answer.status.is_success() => return Ok(answer.rest(self.form)),
            Ok(answer) => {
                let explanation = self.secret_words.strike_from(answer.explanation());
                let reason = format!("HTTP {} {explanation}", answer.status.as_u16());
                (answer.outlook(self.form, precise_time()), reason)
            }
            Err(error) if error.is_timeout() => (Outlook::Passing, "it does not answer".to_owned()),
            Err(error) => {
                let error = error.without_url();
                let root = std::iter::successors(error.source(), |&cause| cause.source()).last();
                let cause = root.map_or_else(|| error.to_string(), ToString::to_string);
                (Outlook::Passing, self.secret_words.strike_from(&cause))
            }
        };
        Err(outlook.because(reason.trim_end()))
    }

    /// A redirect would hand the secret to another host, and so would a proxy without TLS.
    fn client(&self) -> reqwest::Result<Client> {
        let client = rickbrain_auth::tls::web_client()
            .redirect(redirect::Policy::none())
            .user_agent(concat!("rickbrain/", env!("CARGO_PKG_VERSION")))
            .timeout(ANSWER_TIME_MAX);
        if self.url.scheme() == "https" { client } else { client.no_proxy() }.build()
    }

    async fn call(&self, notice: &Notice) -> reqwest::Result<Answer> {
        let mut post = self.client()?.post(self.url.clone());
        if let Some(token) = &self.bearer {
            post = post.bearer_auth(token.expose_secret());
        }
        let mut response = self.form.fill_in(post, notice, &self.chat).send().await?;
        let mut body = Vec::new();
        // The status is the verdict, even if the rest never comes.
        while !response.status().is_success()
            && body.len() < ANSWER_BYTES_MAX
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend(chunk);
        }
        Ok(Answer::new(response.status(), response.headers().clone(), &body))
    }
}

/// Whether nobody between here and there can read it.
fn is_private(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_here = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.is_loopback());
    url.scheme() == "https" || (url.scheme() == "http" && is_here)
}

fn wait_of(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds.clamp(0.0, WAIT_MAX.as_secs_f64())).ok()
}

impl Answer {
    fn new(status: StatusCode, headers: HeaderMap, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body).unwrap_or_default();
        Self { status, headers, json, text: String::from_utf8_lossy(body).into_owned() }
    }

    fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// How long to wait after a success.
    fn rest(&self, form: Form) -> Duration {
        match form {
            // Both ask for no more than one a second.
            Form::Telegram | Form::Slack => Duration::from_secs(1),
            Form::Discord if self.header("x-ratelimit-remaining") == Some("0") => {
                let seconds = self.header("x-ratelimit-reset-after");
                seconds.and_then(|text| wait_of(text.parse().ok()?)).unwrap_or_default()
            }
            Form::Discord | Form::Ntfy | Form::Json => Duration::ZERO,
        }
    }

    fn outlook(&self, form: Form, now: DateTime<Utc>) -> Outlook {
        match (self.status.as_u16(), self.asked_wait(now)) {
            (429, wait) => Outlook::Limited(wait.unwrap_or_default()),
            (500.., Some(wait)) => Outlook::Limited(wait),
            (408 | 425 | 500.., _) => Outlook::Passing,
            // Discord bars a machine that goes on calling a deleted webhook.
            (401 | 404, _) if form == Form::Discord => Outlook::Gone,
            _ => Outlook::Refused,
        }
    }

    /// The header has seconds or a date. Discord and Telegram each have a field besides.
    fn asked_wait(&self, now: DateTime<Utc>) -> Option<Duration> {
        let until =
            |date| Some((DateTime::parse_from_rfc2822(date).ok()?.to_utc() - now).as_seconds_f64());
        let header =
            self.header("retry-after").and_then(|text| text.parse().ok().or_else(|| until(text)));
        let fields = [&self.json["retry_after"], &self.json["parameters"]["retry_after"]];
        fields.into_iter().filter_map(Value::as_f64).chain(header).filter_map(wait_of).max()
    }

    /// The service's own words. Slack's are one bare word, and a page of HTML has none.
    fn explanation(&self) -> &str {
        if self.status.is_redirection() {
            return "is a redirect, which is not followed";
        }
        let is_word = self.text.bytes().all(|letter| letter.is_ascii_lowercase() || letter == b'_');
        let field =
            ["description", "message", "error"].into_iter().find_map(|key| self.json[key].as_str());
        field.or(is_word.then_some(&self.text)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outlook(status: u16, retry_after: Option<&str>, body: &str) -> Outlook {
        let header = |text: &str| (reqwest::header::RETRY_AFTER, text.parse().unwrap());
        let headers = retry_after.into_iter().map(header).collect();
        let answer = Answer::new(status.try_into().unwrap(), headers, body.as_bytes());
        answer.outlook(Form::Json, "2031-03-04T12:00:00Z".parse().unwrap())
    }

    #[test]
    fn a_wait_is_read_wherever_it_is_given_and_is_bounded() {
        for (status, header, body, seconds) in [
            (429, Some("30"), "", 30.0),
            (503, Some("Tue, 04 Mar 2031 12:02:00 GMT"), "", 120.0),
            (429, Some("Tue, 04 Mar 2031 11:00:00 GMT"), "", 0.0),
            (429, None, r#"{"retry_after": 64.5}"#, 64.5),
            (429, Some("2"), r#"{"parameters": {"retry_after": 7}}"#, 7.0),
            (429, Some("1e300"), "[]", 3_600.0),
            (429, Some("NaN"), r#"{"retry_after": -1}"#, 0.0),
        ] {
            let wait = Duration::from_secs_f64(seconds);
            assert_eq!(outlook(status, header, body), Outlook::Limited(wait), "{header:?} {body}");
        }
    }

    #[test]
    fn only_a_fault_of_the_server_is_tried_again() {
        assert_eq!([408, 500, 502].map(|status| outlook(status, None, "")), [Outlook::Passing; 3]);
        assert_eq!([307, 400, 404].map(|status| outlook(status, None, "")), [Outlook::Refused; 3]);
    }
}
