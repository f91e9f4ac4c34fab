//! A read-only web page over a log or a mirror. `docs/console.md` describes it.
//!
//! One thread follows the log into a model in memory, and pages are drawn from that. It takes no
//! lock of the log's and writes nothing, so a host cannot tell that it is being watched.

mod access;
mod follow;
mod model;
mod pages;
mod routes;
mod series;

use std::net::SocketAddr;
use std::sync::{Arc, RwLock};

use rickbrain_api::Published;
use rickbrain_auth::tls::Acceptor;
use rickbrain_journal::Log;
use tokio::net::TcpListener;
use tokio::sync::watch;

pub use access::{AccessControl, Exposure};

use crate::model::Model;

pub struct Console {
    pub log: Log,
    pub access: AccessControl,
    /// What the process that serves the console says of itself, if that is a host.
    pub host: Option<watch::Receiver<Published>>,
}

/// Where a browser finds a console that listens on `address`.
pub fn url(address: SocketAddr) -> String {
    let scheme = if address.ip().to_canonical().is_loopback() { "http" } else { "https" };
    format!("{scheme}://{address}/")
}

impl Console {
    /// Serves until the task is dropped. It fails only if no thread can be started.
    pub async fn serve(self, listener: TcpListener, acceptor: Acceptor) -> std::io::Result<()> {
        let model = Arc::new(RwLock::new(Model::default()));
        follow::start(self.log.clone(), Arc::downgrade(&model))?;
        rickbrain_api::serve_routes(listener, acceptor, routes::router(self, model)).await;
        Ok(())
    }
}
