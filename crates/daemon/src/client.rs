//! Asking a running host, for the operator's commands.

use std::io;
use std::time::Duration;

use reqwest::StatusCode;
use rickbrain_config::ConfigError;
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

use crate::Destination;

const ANSWER_TIME_MAX: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("{0:?} is not an address such as 127.0.0.1:8080")]
    Address(String),
    #[error("no host answers at {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error(
        "{0} is not a host that is known here, and was sent nothing; give --certificate with what \
         `rickbrain certificate` prints on that host, or in a paired directory leave out https://"
    )]
    Unknown(String),
    #[error("the host says: {detail}")]
    Refused { status: StatusCode, detail: String },
    #[error(transparent)]
    Config(#[from] ConfigError),
}

pub struct Client {
    destination: Destination,
    token: SecretString,
    patience: Duration,
}

pub(crate) fn block_on<T>(work: impl Future<Output = T>) -> io::Result<T> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(work))
}

impl Client {
    pub fn new(destination: Destination, token: SecretString) -> Self {
        Self { destination, token, patience: ANSWER_TIME_MAX }
    }

    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn get(&self, path: &str) -> Result<Value, ClientError> {
        self.call(path, None)
    }

    pub fn post(&self, path: &str, body: &Value) -> Result<Value, ClientError> {
        self.call(path, Some(body))
    }

    fn call(&self, path: &str, body: Option<&Value>) -> Result<Value, ClientError> {
        let url = self.destination.url(path);
        let exchange = async {
            let http = self.destination.http_client(self.patience)?;
            let request = body.map_or(http.get(url.clone()), |body| http.post(url).json(body));
            let answer = request.bearer_auth(self.token.expose_secret()).send().await?;
            Ok::<_, reqwest::Error>((answer.status(), answer.json::<Value>().await?))
        };
        let exchanged = block_on(exchange).map_err(|error| self.destination.unreachable(error))?;
        let (status, value) = exchanged.map_err(|error| self.destination.explain(&error))?;
        if status.is_success() {
            return Ok(value);
        }
        let detail = value["detail"].as_str().unwrap_or(status.as_str()).to_owned();
        Err(ClientError::Refused { status, detail })
    }
}
