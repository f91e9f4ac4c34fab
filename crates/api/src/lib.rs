//! The hosts' HTTP API. It holds no state of its own that matters: it reads the status that the
//! host publishes and the log on disk, and everything else is a request to the host.

mod call;
mod commands;
mod described;
mod handlers;
mod limits;
#[cfg(feature = "schema")]
mod openapi;
mod routes;
mod server;
mod status;
mod vitals;

use std::sync::Arc;

use axum::extract::ws::WebSocket;
use rickbrain_auth::Tokens;
use rickbrain_config::Config;
use rickbrain_journal::{Log, PublicKey};
use rickbrain_muscle::{Reply, Request};
use rickbrain_node::link::HostKind;
use tokio::sync::{oneshot, watch};

pub use call::Admission;
pub use commands::{Operator, Recorded, command_request};
pub use handlers::events::{Filter, streamed};
pub use handlers::reload::{Files, NotReloaded};
#[cfg(feature = "schema")]
pub use openapi::openapi;
pub use server::{serve, serve_routes};
pub use status::*;
pub use vitals::Vitals;

/// What the API needs of the process around it.
pub struct Backend {
    pub side: HostKind,
    /// The one in force.
    pub config: watch::Receiver<Arc<Config>>,
    pub files: Arc<dyn Files>,
    pub tokens: Tokens,
    pub log: Log,
    /// Where the log's index is kept.
    pub index_directory: std::path::PathBuf,
    pub status: watch::Receiver<Published>,
    /// Hands a request to the muscle. Dropping the sender means that it cannot be taken.
    pub ask: Box<dyn Fn(Request, oneshot::Sender<Reply>) + Send + Sync>,
    /// Takes over the socket of a brain or a mirror, which has proved this key.
    pub link: Arc<dyn Fn(WebSocket, PublicKey, Admission) + Send + Sync>,
}
