//! One server: its address and key, and a request that is bounded in time and size.

use std::time::Duration;

use reqwest::header::{HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use rickbrain_auth::complaint;
use rickbrain_events::{ServiceError, ServiceFault, Span, Timestamp};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use tokio::time::Instant;

use crate::quota::Quota;
use crate::settings::{Address, Variable};

const ERROR_BYTES_MAX: usize = 64 << 10;

pub(crate) enum Miss {
    /// The server objects to the request itself, and might take it in other words.
    Rejected(ServiceFault),
    Failed(ServiceFault),
}

impl From<Miss> for ServiceFault {
    fn from(miss: Miss) -> Self {
        let (Miss::Rejected(fault) | Miss::Failed(fault)) = miss;
        fault
    }
}

pub(crate) struct Endpoint {
    pub(crate) client: Client,
    pub(crate) url: Url,
    key: Option<SecretString>,
}

impl Endpoint {
    pub(crate) fn new(
        Address(url): &Address,
        variable: Option<&Variable>,
        environment: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let read = |Variable(name): &Variable| {
            let key = environment(name).map(|key| key.trim().to_owned());
            let key = key.filter(|key| !key.is_empty() && HeaderValue::from_str(key).is_ok());
            key.map(SecretString::from).ok_or(format!("key_variable: set {name} to the key"))
        };
        let key = variable.map(read).transpose()?;
        // A redirect or a proxy would take the key and the prompt to a host that nobody named.
        let client = rickbrain_auth::tls::web_client()
            .redirect(reqwest::redirect::Policy::none())
            .no_proxy();
        let client = client.user_agent("rickbrain").build().map_err(|error| error.to_string())?;
        Ok(Self { client, url: url.clone(), key })
    }

    pub(crate) fn key(&self) -> Option<&str> {
        self.key.as_ref().map(ExposeSecret::expose_secret)
    }

    /// The address with more segments to its path.
    pub(crate) fn below<'a>(&self, segments: impl IntoIterator<Item = &'a str>) -> Url {
        let mut url = self.url.clone();
        // Every http URL has a path.
        _ = url.path_segments_mut().map(|mut path| _ = path.pop_if_empty().extend(segments));
        url
    }

    pub(crate) fn post_as_bearer(&self, url: Url, body: &Value) -> RequestBuilder {
        self.key().into_iter().fold(self.client.post(url).json(body), RequestBuilder::bearer_auth)
    }

    /// A server's words, fit to be recorded: cut short, and without the key if it echoes that.
    pub(crate) fn recordable(&self, text: &str, characters_max: usize) -> String {
        let hidden = self.key().map(|key| text.replace(key, "(key)"));
        hidden.as_deref().unwrap_or(text).chars().take(characters_max).collect()
    }

    /// The body of a 200. `now` tells how long a daily quota has to run.
    pub(crate) async fn fetch(
        &self,
        request: RequestBuilder,
        deadline: Instant,
        bytes_max: usize,
        now: Timestamp,
    ) -> Result<Vec<u8>, Miss> {
        let patience = deadline.saturating_duration_since(Instant::now());
        let response =
            request.timeout(patience).send().await.map_err(broken).map_err(Miss::Failed)?;
        match response.status() {
            StatusCode::OK => read(response, bytes_max).await.map_err(Miss::Failed),
            StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {
                Err(Miss::Rejected(self.fault(response, now).await))
            }
            _ => Err(Miss::Failed(self.fault(response, now).await)),
        }
    }

    async fn fault(&self, response: Response, now: Timestamp) -> ServiceFault {
        let (status, header) = (response.status(), response.headers().get(RETRY_AFTER).cloned());
        let error = match status {
            StatusCode::TOO_MANY_REQUESTS => ServiceError::RateLimit,
            StatusCode::NO_CONTENT => ServiceError::Empty,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => ServiceError::Auth,
            _ => ServiceError::Http,
        };
        let body = read(response, ERROR_BYTES_MAX).await.unwrap_or_default();
        let header = header.as_ref().and_then(|value| value.to_str().ok());
        let quota = (error == ServiceError::RateLimit).then(|| Quota::of(header, &body, now));
        let (retry_after, spent) = quota.map_or((None, None), |quota| (quota.wait, quota.spent));
        // Of a login, the password may be quoted alone.
        let password = self.key().and_then(|key| Some(key.split_once(':')?.1));
        let keys: Vec<&str> = self.key().into_iter().chain(password).collect();
        let words = Some(complaint(&body, &keys)).filter(|words| !words.is_empty());
        let parts = [Some(format!("HTTP {}", status.as_u16())), spent, words];
        let detail = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
        ServiceFault { error, detail, retry_after }
    }
}

pub(crate) fn deadline_in(patience: Span) -> Instant {
    Instant::now() + Duration::from_millis(patience.millis().unsigned_abs())
}

async fn read(mut response: Response, bytes_max: usize) -> Result<Vec<u8>, ServiceFault> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if body.len() + chunk.len() > bytes_max {
            return Err(
                ServiceError::TooLarge.because(format_args!("over {} KiB", bytes_max >> 10))
            );
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

fn broken(error: reqwest::Error) -> ServiceFault {
    if error.is_timeout() {
        ServiceError::Timeout.into()
    } else if error.is_body() || error.is_decode() {
        ServiceError::CutOff.because("the connection broke")
    } else {
        let error = error.without_url();
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |one| one.source());
        ServiceError::Unreachable
            .because(causes.last().map(ToString::to_string).unwrap_or_default())
    }
}

/// serde's own message would quote the text.
pub(crate) fn not_as_documented(error: serde_json::Error) -> ServiceFault {
    match error.classify() {
        serde_json::error::Category::Data => {
            ServiceError::Invalid.because("a field is missing, unknown or of another type")
        }
        _ => ServiceError::Invalid.because("not JSON"),
    }
}
