//! The console, served by a brain, a mirror, or a muscle that only guards; and its way to the muscle.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use reqwest::StatusCode;
use rickbrain_auth::{Peers, Tokens};
use rickbrain_config::ConfigError;
use rickbrain_console::{AccessControl, Console, Muscle, Unanswered};
use rickbrain_journal::SigningKey;
use rickbrain_node::link::HostKind;
use secrecy::SecretString;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tracing::{info, warn};

use crate::{Client, ClientError, Destination, HOST_FILE, Settings};

/// A port that is taken is only logged, since trading must not wait for a web page.
pub(crate) fn serve(
    runtime: &Runtime,
    settings: &Settings,
    key: &SigningKey,
    log: &Path,
    muscle: MuscleOf,
) -> Result<(), ConfigError> {
    let (directory, section) = (settings.directory(), &settings.console);
    let Some(address) = section.listen else { return Ok(()) };
    let (tokens, session) = (Some(Tokens::of(directory)), settings.console_session());
    let access = AccessControl::new(address, &section.allow_hosts, tokens, session)
        .map_err(|cause| ConfigError::new(directory.join(HOST_FILE).display(), None, cause))?;
    let acceptor = settings.acceptor(key, address.ip())?;
    let console = Console { log: log.to_owned(), access, muscle: Some(Arc::new(muscle)) };
    let served = async move {
        let listener = TcpListener::bind(address).await?;
        let url = rickbrain_console::url(listener.local_addr()?);
        info!(event = "console", url, "The console is at {url}");
        console.serve(listener, acceptor).await
    };
    runtime.spawn(async move {
        if let Err(cause) = served.await {
            warn!(event = "no_console", "The console cannot be served on {address}: {cause}");
        }
    });
    Ok(())
}

impl Settings {
    pub fn console_session(&self) -> Duration {
        let seconds = self.console.session_seconds;
        seconds.map_or(rickbrain_console::SESSION, |it| Duration::from_secs(it.get().into()))
    }
}

/// The muscle that a directory's commands go to.
pub struct MuscleOf {
    settings: Arc<Settings>,
    address: Option<String>,
    is_paired: bool,
}

impl MuscleOf {
    /// Without `address` the directory is asked for each call, since a muscle may start later.
    pub fn new(settings: Arc<Settings>, address: Option<String>) -> Result<Self, ConfigError> {
        let is_paired = Peers::load(settings.directory())?.muscle_address().is_some();
        Ok(Self { settings, address, is_paired })
    }

    fn client(&self, token: &SecretString) -> Result<Client, ClientError> {
        let peers = Peers::load(self.settings.directory())?;
        let address = match self.address.as_deref().or(peers.muscle_address()) {
            Some(address) => address.to_owned(),
            None => self.settings.local_address(HostKind::Muscle)?.to_string(),
        };
        // On loopback too: the console calls unasked, and another program may have taken the port.
        let destination = Destination::sealed(&address, self.settings.known_hosts())?;
        Ok(Client::new(destination, token.clone()))
    }
}

impl Muscle for MuscleOf {
    fn has_our_tokens(&self) -> bool {
        !self.is_paired
    }

    fn get(&self, token: &SecretString, path: &str) -> Result<Value, Unanswered> {
        // It changes nothing, so giving up early leaves no doubt.
        let client = self.client(token)?.with_patience(Duration::from_secs(5));
        Ok(client.get(path)?)
    }

    fn post(&self, token: &SecretString, path: &str, body: &Value) -> Result<Value, Unanswered> {
        Ok(self.client(token)?.post(path, body)?)
    }
}

impl From<ClientError> for Unanswered {
    fn from(error: ClientError) -> Self {
        match error {
            ClientError::Refused {
                status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN,
                ..
            } => Self::NotItsToken,
            // A host that fails between recording and replying answers as one that is starting.
            ClientError::Refused { status, detail } if !status.is_server_error() => {
                Self::Refused(detail)
            }
            _ => Self::Unreachable(error.to_string()),
        }
    }
}
