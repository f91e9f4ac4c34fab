//! Sends a finished run to an MLflow tracking server, over its REST API.
//!
//! Sending a run again completes the copy that is there, so a failure may simply be retried.

use std::error::Error as _;
use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder, StatusCode, Url, redirect};
use rickbrain_auth::complaint;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

const API: &str = "api/2.0/mlflow";
const ARTIFACTS: &str = "api/2.0/mlflow-artifacts/artifacts";
const EXPERIMENT: &str = "rickbrain";
const EXPERIMENTS_MAX: u32 = 100;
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
    #[error("{call} was answered with {status}: {words}")]
    Refused { call: String, status: u16, words: String },
    #[error("the server does not answer to that name; start it with `--allowed-hosts {0}`")]
    Host(String),
    #[error("the answer has no `{0}`; is that an MLflow server?")]
    Answer(&'static str),
    #[error("{EXPERIMENTS_MAX} experiments of ours are deleted; restore one, or run `mlflow gc`")]
    AllDeleted,
}

pub enum Unsent {
    /// No other run would fare better.
    Any(Error),
    This(Error),
}

pub struct Sent {
    pub remote_id: String,
    /// False where the server takes no files.
    pub has_files: bool,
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
        let client =
            rickbrain_auth::tls::web_client().connect_timeout(CONNECT_TIMEOUT).timeout(TIMEOUT);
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

    pub fn send(&self, run: &Run) -> Result<Sent, Unsent> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|it| Unsent::Any(Error::Unreachable(it.to_string())))?;
        let experiment = runtime.block_on(self.experiment()).map_err(Unsent::Any)?;
        runtime.block_on(self.copy(&experiment, run)).map_err(Unsent::This)
    }

    async fn copy(&self, experiment: &str, run: &Run) -> Result<Sent, Error> {
        let about = self.find_or_create(experiment, run).await?;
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
        let folder = served_folder(text(&about, "/info/artifact_uri")?);
        if let Some(folder) = &folder {
            for (file, content) in &run.files {
                let request = self.request(Method::PUT, &format!("{ARTIFACTS}/{folder}/{file}"));
                self.answer(file, request.body(content.clone())).await?;
            }
        }
        let end = json!({ "run_id": id, "status": "FINISHED", "end_time": run.end_ms });
        self.post("runs/update", end).await?;
        Ok(Sent { remote_id: id.to_owned(), has_files: folder.is_some() })
    }

    /// A deleted experiment keeps its name and takes no run. Restoring it would undo what someone
    /// meant, so the next name is taken.
    async fn experiment(&self) -> Result<String, Error> {
        let call = "experiments/get-by-name";
        let numbered = (2..=EXPERIMENTS_MAX).map(|number| format!("{EXPERIMENT}-{number}"));
        for name in std::iter::once(EXPERIMENT.to_owned()).chain(numbered) {
            let request =
                self.request(Method::GET, &format!("{API}/{call}?experiment_name={name}"));
            match self.answer(call, request).await {
                Ok(found) if found["experiment"]["lifecycle_stage"] == "deleted" => {}
                Err(Error::Refused { status: 404, .. }) => {
                    let created = self.post("experiments/create", json!({ "name": name })).await?;
                    return text(&created, "/experiment_id").map(str::to_owned);
                }
                found => return text(&found?, "/experiment/experiment_id").map(str::to_owned),
            }
        }
        Err(Error::AllDeleted)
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
        self.answer(call, self.request(Method::POST, &format!("{API}/{call}")).json(&body)).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}/{path}", self.server));
        match (&self.login, &self.token) {
            (Some((user, password)), _) => request.basic_auth(user, Some(password.expose_secret())),
            (None, Some(token)) => request.bearer_auth(token.expose_secret()),
            (None, None) => request,
        }
    }

    async fn answer(&self, call: &str, request: RequestBuilder) -> Result<Value, Error> {
        let response = request.send().await.map_err(unreachable)?;
        let (status, host) = (response.status(), response.url().authority().to_owned());
        let body = response.bytes().await.map_err(unreachable)?;
        if status.is_success() {
            return Ok(serde_json::from_slice(&body).unwrap_or_default());
        }
        let secrets = self.token.iter().chain(self.login.iter().map(|(_, password)| password));
        let words = complaint(&body, &secrets.map(ExposeSecret::expose_secret).collect::<Vec<_>>());
        if status == StatusCode::FORBIDDEN && words.contains("Invalid Host header") {
            return Err(Error::Host(host));
        }
        let words = if words.is_empty() { status.to_string() } else { words };
        Err(Error::Refused { call: call.to_owned(), status: status.as_u16(), words })
    }
}

/// Where the server itself takes a run's files. None for a store that each client must reach on its
/// own, such as a bucket or a folder of the server's machine.
fn served_folder(artifact_uri: &str) -> Option<String> {
    let url = Url::parse(artifact_uri).ok()?;
    let folder = match url.scheme() {
        "mlflow-artifacts" => url.path(),
        "http" | "https" => url.path().split_once(ARTIFACTS)?.1,
        _ => return None,
    };
    Some(folder.trim_matches('/').to_owned())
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

    #[test]
    fn files_go_only_where_the_server_takes_them_itself() {
        for (uri, folder) in [
            ("mlflow-artifacts:/1/a/artifacts", Some("1/a/artifacts")),
            ("mlflow-artifacts://lab:5000/1/a/artifacts", Some("1/a/artifacts")),
            ("http://lab/api/2.0/mlflow-artifacts/artifacts/1/a/artifacts", Some("1/a/artifacts")),
            ("s3://bucket/1/a/artifacts", None),
            ("/srv/mlruns/1/a/artifacts", None),
        ] {
            assert_eq!(served_folder(uri).as_deref(), folder, "{uri}");
        }
    }
}
