//! One server: its address and key, and a request that is bounded in time and size.

use std::time::Duration;

use reqwest::header::{HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode, Url};
use rickbrain_events::{ServiceError, ServiceFault, Span};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::settings::{Address, Variable};

const ERROR_BYTES_MAX: usize = 64 << 10;
/// A quota for the day can come with a delay of seconds, after which it would only refuse again.
const DAILY_QUOTA_PAUSE: Span = Span::hours(1);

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
        let client =
            rickbrain_tls::web_client().redirect(reqwest::redirect::Policy::none()).no_proxy();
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
}

/// The body of a 200.
pub(crate) async fn fetch(
    request: RequestBuilder,
    patience: Span,
    bytes_max: usize,
) -> Result<Vec<u8>, ServiceFault> {
    let patience = Duration::from_millis(patience.millis().unsigned_abs());
    let response = request.timeout(patience).send().await.map_err(broken)?;
    let status = response.status();
    let error = match status {
        StatusCode::OK => return read(response, bytes_max).await,
        StatusCode::TOO_MANY_REQUESTS => return Err(rate_limit(response).await),
        StatusCode::NO_CONTENT => ServiceError::Empty,
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => ServiceError::Auth,
        _ => ServiceError::Http,
    };
    // The body of an error is never kept: it may quote our key, or the server's own.
    Err(error.because(format_args!("HTTP {}", status.as_u16())))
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

/// Most servers give the wait in a header. Google's is in the body, which may be in an array.
async fn rate_limit(response: Response) -> ServiceFault {
    let header = response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok());
    let in_header = header.and_then(seconds);
    let body = read(response, ERROR_BYTES_MAX).await.unwrap_or_default();
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let details = body.get(0).unwrap_or(&body)["error"]["details"].as_array();
    let details = || details.into_iter().flatten();
    let in_body = details().find_map(|one| seconds(one["retryDelay"].as_str()?.strip_suffix('s')?));
    let mut quotas = details().filter_map(|one| one["violations"].as_array()).flatten();
    let is_daily =
        quotas.any(|one| one["quotaId"].as_str().is_some_and(|id| id.contains("PerDay")));
    let retry_after = in_header.max(in_body).max(is_daily.then_some(DAILY_QUOTA_PAUSE));
    ServiceFault { retry_after, ..ServiceError::RateLimit.because("HTTP 429") }
}

fn seconds(text: &str) -> Option<Span> {
    let seconds = text.trim().parse().ok().filter(|seconds: &f64| *seconds >= 0.0)?;
    Some(Span::from_millis((seconds * 1_000.0).ceil() as i64))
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
