//! Sends a finished run to an MLflow tracking server, over its REST API.
//!
//! Sending a run again completes the copy that is there, so a failure may simply be retried.

use std::error::Error as _;
use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, Url, redirect};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

const API: &str = "api/2.0/mlflow";
const EXPERIMENT: &str = "rickbrain";
/// The tag by which an earlier copy of a run is found.
const ID_TAG: &str = "rickbrain.run";
/// The server's own limit for parameters; for metrics it is higher.
const BATCH_MAX: usize = 100;
const NAME_CHARS_MAX: usize = 250;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
const TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The text is left out, since it may hold a password.
    #[error(
        "the MLflow address must be an http or https URL without a password or query; put \
         credentials in MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and _PASSWORD"
    )]
    Address,
    #[error("{0}")]
    Unreachable(String),
    #[error("{call} was answered with {status} {code}")]
    Refused { call: String, status: u16, code: String },
    #[error("the answer has no `{0}`; is that an MLflow server?")]
    Answer(&'static str),
    #[error("the server keeps artifacts itself only with --serve-artifacts")]
    NoArtifacts,
}

pub struct Run {
    /// Hex digits, the same each time that it is sent.
    pub id: String,
    pub name: String,
    pub start_ms: i64,
    pub end_ms: i64,
    pub parameters: Vec<(String, String)>,
    pub metrics: Vec<(String, f64)>,
    /// Each name, and its content.
    pub files: Vec<(&'static str, String)>,
}

pub struct Tracker {
    server: String,
    token: Option<SecretString>,
    login: Option<(String, SecretString)>,
    client: Client,
}

impl Tracker {
    /// Credentials come from MLflow's own environment variables.
    pub fn new(address: &str) -> Result<Self, Error> {
        let is_plain = |url: &Url| {
            let has_more = url.password().is_some() || url.query().or(url.fragment()).is_some();
            matches!(url.scheme(), "http" | "https") && url.username().is_empty() && !has_more
        };
        let url = Url::parse(address).ok().filter(is_plain).ok_or(Error::Address)?;
        let variable = |name: &str| std::env::var(format!("MLFLOW_TRACKING_{name}")).ok();
        let client = rickbrain_tls::web_client().connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT);
        Ok(Self {
            server: url.as_str().trim_end_matches('/').to_owned(),
            token: variable("TOKEN").map(Into::into),
            login: variable("USERNAME").zip(variable("PASSWORD").map(Into::into)),
            client: client.redirect(redirect::Policy::none()).build().map_err(unreachable)?,
        })
    }

    pub fn server(&self) -> &str {
        &self.server
    }

    /// Gives the server's id for the run.
    pub fn send(&self, run: &Run) -> Result<String, Error> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|cause| Error::Unreachable(cause.to_string()))?.block_on(self.copy(run))
    }

    async fn copy(&self, run: &Run) -> Result<String, Error> {
        let about = self.find_or_create(&self.experiment().await?, run).await?;
        let id = text(&about, "/info/run_id")?;
        let parameters =
            run.parameters.iter().map(|(key, value)| json!({ "key": name(key), "value": value }));
        let metrics = run.metrics.iter().filter(|(_, value)| value.is_finite());
        let metrics = metrics.map(
            |(key, value)| json!({ "key": name(key), "value": value, "timestamp": run.end_ms }),
        );
        for (kind, all) in
            [("params", parameters.collect::<Vec<_>>()), ("metrics", metrics.collect())]
        {
            for batch in all.chunks(BATCH_MAX) {
                self.post("runs/log-batch", json!({ "run_id": id, kind: batch })).await?;
            }
        }
        let folder = text(&about, "/info/artifact_uri")?.strip_prefix("mlflow-artifacts:");
        let folder = folder.ok_or(Error::NoArtifacts)?.trim_matches('/');
        for (file, content) in &run.files {
            let request =
                self.request(Method::PUT, &format!("{API}-artifacts/artifacts/{folder}/{file}"));
            answer(file, request.body(content.clone())).await?;
        }
        let end = json!({ "run_id": id, "status": "FINISHED", "end_time": run.end_ms });
        self.post("runs/update", end).await?;
        Ok(id.to_owned())
    }

    async fn experiment(&self) -> Result<String, Error> {
        let call = "experiments/get-by-name";
        let request =
            self.request(Method::GET, &format!("{API}/{call}?experiment_name={EXPERIMENT}"));
        match answer(call, request).await {
            Err(Error::Refused { status: 404, .. }) => {
                let created =
                    self.post("experiments/create", json!({ "name": EXPERIMENT })).await?;
                text(&created, "/experiment_id").map(str::to_owned)
            }
            found => text(&found?, "/experiment/experiment_id").map(str::to_owned),
        }
    }

    async fn find_or_create(&self, experiment: &str, run: &Run) -> Result<Value, Error> {
        let filter = format!("tags.`{ID_TAG}` = '{}'", run.id);
        let found = self
            .post("runs/search", json!({ "experiment_ids": [experiment], "filter": filter }))
            .await?;
        if let Some(earlier) = found.pointer("/runs/0") {
            return Ok(earlier.clone());
        }
        let new = json!({
            "experiment_id": experiment,
            "run_name": run.name,
            "start_time": run.start_ms,
            "tags": [{ "key": ID_TAG, "value": run.id }],
        });
        Ok(self.post("runs/create", new).await?["run"].clone())
    }

    async fn post(&self, call: &str, body: Value) -> Result<Value, Error> {
        answer(call, self.request(Method::POST, &format!("{API}/{call}")).json(&body)).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/{path}", self.server));
        match (&self.login, &self.token) {
            (Some((user, password)), _) => request.basic_auth(user, Some(password.expose_secret())),
            (None, Some(token)) => request.bearer_auth(token.expose_secret()),
            (None, None) => request,
        }
    }
}

async fn answer(call: &str, request: RequestBuilder) -> Result<Value, Error> {
    let response = request.send().await.map_err(unreachable)?;
    let status = response.status();
    let body: Value =
        serde_json::from_slice(&response.bytes().await.map_err(unreachable)?).unwrap_or_default();
    if status.is_success() {
        return Ok(body);
    }
    let code = body["error_code"].as_str().or(status.canonical_reason()).unwrap_or_default();
    Err(Error::Refused { call: call.to_owned(), status: status.as_u16(), code: code.to_owned() })
}

/// The innermost cause is the one that says what happened.
fn unreachable(error: reqwest::Error) -> Error {
    let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
    Error::Unreachable(cause.map_or_else(|| error.to_string(), ToString::to_string))
}

fn text<'a>(answer: &'a Value, pointer: &'static str) -> Result<&'a str, Error> {
    answer.pointer(pointer).and_then(Value::as_str).ok_or(Error::Answer(pointer))
}

/// In the characters that the server allows.
fn name(key: &str) -> String {
    let allowed = |letter: char| {
        if letter.is_ascii_alphanumeric() || "-.".contains(letter) { letter } else { '_' }
    };
    key.chars().map(allowed).take(NAME_CHARS_MAX).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_could_hold_a_secret_is_refused() {
        for address in [
            "http://me:pw@localhost",
            "http://localhost/?token=x",
            "file:///runs",
            "localhost:5000",
        ] {
            assert!(matches!(Tracker::new(address), Err(Error::Address)), "{address}");
        }
        assert_eq!(name("config.symbols.US30#.spread"), "config.symbols.US30_.spread");
    }
}
