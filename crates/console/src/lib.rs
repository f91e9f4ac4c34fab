//! Web pages over a log or a mirror. `docs/console.md` describes them.
//!
//! One thread follows the log into a model in memory, and pages are drawn from that. It takes no
//! lock of the log's and writes nothing. A command goes to the muscle's API under the operator's own
//! token, so the console can do nothing that its visitor could not.

mod access;
mod clock;
mod condition;
mod feed;
mod follow;
mod hosts;
mod model;
mod muscle;
mod pages;
mod routes;
mod series;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use rickbrain_auth::tls::Acceptor;
use rickbrain_journal::Log;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};

pub use access::{AccessControl, Exposure, SESSION};
pub use muscle::{Muscle, Unanswered};

use crate::hosts::Hosts;
use crate::model::Model;

pub struct Console {
    /// The log's directory.
    pub log: PathBuf,
    pub access: AccessControl,
    /// Without one it only reads.
    pub muscle: Option<Arc<dyn Muscle>>,
}

/// What every request may use.
struct Shared {
    console: Console,
    log: Log,
    model: Arc<RwLock<Model>>,
    hosts: watch::Receiver<Hosts>,
    /// Drawing takes one core at most, however many ask.
    drawing: Arc<Semaphore>,
    /// And so does reading a day's ticks.
    searching: Arc<Semaphore>,
    /// Anyone may try to sign in, so the muscle is asked about one token at a time.
    signing_in: Arc<Semaphore>,
}

/// Where a browser finds a console that listens on `address`.
pub fn url(address: SocketAddr) -> String {
    let scheme = if address.ip().to_canonical().is_loopback() { "http" } else { "https" };
    format!("{scheme}://{address}/")
}

impl Console {
    /// Serves until the task is dropped. It fails only if no thread can be started.
    pub async fn serve(self, listener: TcpListener, acceptor: Acceptor) -> std::io::Result<()> {
        let (log, model) = (Log::on_disk(&self.log), Arc::default());
        follow::start(log.clone(), Arc::downgrade(&model))?;
        let hosts = hosts::watch(self.log.clone())?;
        let [drawing, searching, signing_in] = std::array::from_fn(|_| Arc::new(Semaphore::new(1)));
        let shared =
            Arc::new(Shared { console: self, log, model, hosts, drawing, searching, signing_in });
        access::mind_operators(Arc::downgrade(&shared))?;
        rickbrain_api::serve_routes(listener, acceptor, routes::router(shared)).await;
        Ok(())
    }
}
