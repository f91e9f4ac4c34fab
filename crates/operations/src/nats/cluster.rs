//! The connection, and waiting out its failures.

use std::rc::Rc;
use std::time::Duration;

use async_nats::jetstream::{Context, ContextBuilder};
use async_nats::rustls::ClientConfig;
use async_nats::{ConnectErrorKind, ConnectOptions, Event, ServerAddr};
use rickbrain_auth::tls::Pin;
use tokio::runtime::Runtime;
use tokio::time::{Instant, sleep, timeout};

use crate::nats::{Error, Result, unavailable};

const ANSWER_TIME_MAX: Duration = Duration::from_secs(10);
/// For an attempt of a few requests. It also ends one that waits for room in the client's queue.
const ATTEMPT_TIME_MAX: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_secs(1);
/// An election takes about ten seconds.
const BRIEF_OUTAGE_MAX: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Patience {
    /// The servers must be there at first, and may then be away for two minutes.
    Brief,
    Endless,
}

#[derive(Clone)]
pub struct Cluster {
    pub(crate) jetstream: Context,
    pub(crate) runtime: Rc<Runtime>,
    pub(crate) say: fn(&str),
    /// The servers ask for a login, or are on this machine.
    pub(crate) is_private: bool,
    patience: Patience,
}

impl Cluster {
    /// `say` is told of whatever an operator would want to know.
    pub fn connect(servers: &str, patience: Patience, say: fn(&str)) -> Result<Self> {
        let servers = addresses(servers)?;
        // Its one thread keeps the connection alive while the caller computes.
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(|cause| Error::Failed(cause.to_string()))?;
        let tls = Pin::Authorities.config().map_err(|cause| Error::Input(cause.to_string()))?;
        let connect = async || match options(say, &servers, tls.clone())
            .connect(servers.clone())
            .await
        {
            Ok(client) => Ok(ContextBuilder::new()
                .timeout(ANSWER_TIME_MAX)
                .ack_timeout(ANSWER_TIME_MAX)
                .build(client)),
            Err(error) if error.kind() == ConnectErrorKind::AuthorizationViolation => Err(
                Error::Input("NATS refuses the login; check NATS_USER and NATS_PASSWORD".into()),
            ),
            Err(error) => Err(unavailable(error)),
        };
        let jetstream = match patience {
            Patience::Brief => runtime.block_on(connect()),
            Patience::Endless => runtime.block_on(endure(patience, say, connect)),
        };
        let jetstream = jetstream?;
        let is_here =
            |server: &ServerAddr| matches!(server.host(), "localhost" | "127.0.0.1" | "::1");
        let is_private =
            jetstream.client().server_info().auth_required || servers.iter().all(is_here);
        Ok(Self { jetstream, runtime: Rc::new(runtime), say, is_private, patience })
    }

    /// An attempt that timed out may still take effect, so each must be safe to repeat.
    pub(crate) fn endure<T>(&self, attempt: impl AsyncFn() -> Result<T>) -> Result<T> {
        self.runtime.block_on(endure(self.patience, self.say, attempt))
    }

    /// For a new stream. One that exists is left as its operator has set it.
    pub(crate) fn replicas(&self) -> usize {
        if self.jetstream.client().server_info().cluster.is_some() { 3 } else { 1 }
    }
}

async fn endure<T>(
    patience: Patience,
    say: fn(&str),
    attempt: impl AsyncFn() -> Result<T>,
) -> Result<T> {
    let (began, mut causes) = (Instant::now(), Vec::new());
    loop {
        let attempted = timeout(ATTEMPT_TIME_MAX, attempt()).await;
        let may_wait = patience == Patience::Endless || began.elapsed() < BRIEF_OUTAGE_MAX;
        match attempted.unwrap_or_else(|_| Err(unavailable("no answer"))) {
            Err(Error::Unavailable(cause)) if may_wait => {
                if !causes.contains(&cause) {
                    say(&format!("Waiting for NATS: {cause}"));
                    causes.push(cause);
                }
                sleep(PAUSE).await;
            }
            Ok(value) if !causes.is_empty() => {
                say(&format!("NATS is back after {} s", began.elapsed().as_secs()));
                return Ok(value);
            }
            outcome => return outcome,
        }
    }
}

fn options(say: fn(&str), servers: &[ServerAddr], tls: ClientConfig) -> ConnectOptions {
    // A missing permission is told only here. The request itself just goes unanswered.
    let options = ConnectOptions::new().name("rickbrain").tls_client_config(tls).event_callback(
        move |event| async move {
            if let Event::ServerError(error) = event {
                say(&format!("NATS says: {error}"));
            }
        },
    );
    // Naming a verifier would otherwise demand TLS, which only a `tls://` among them should.
    let demands_tls = servers.iter().any(ServerAddr::tls_required);
    let options = if demands_tls { options } else { options.tls_optional() };
    match (std::env::var("NATS_USER"), std::env::var("NATS_PASSWORD")) {
        (Ok(user), Ok(password)) => options.user_and_password(user, password),
        _ => options,
    }
}

fn addresses(servers: &str) -> Result<Vec<ServerAddr>> {
    if servers.contains('@') {
        let cause = "a login in a URL shows in every process list; use NATS_USER and NATS_PASSWORD";
        return Err(Error::Input(cause.to_owned()));
    }
    let address = |text: &str| {
        let advice = || format!("{text:?} is not a NATS server, such as nats://100.64.0.5:4222");
        text.trim().parse().map_err(|_| Error::Input(advice()))
    };
    servers.split(',').map(address).collect()
}
