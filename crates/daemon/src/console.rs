//! The console, served by a brain, a mirror, or a muscle that only guards.

use std::path::Path;

use rickbrain_api::Published;
use rickbrain_auth::Tokens;
use rickbrain_config::ConfigError;
use rickbrain_console::{AccessControl, Console};
use rickbrain_journal::{Log, SigningKey};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::watch;
use tracing::{info, warn};

use crate::{HOST_FILE, Settings};

/// A port that is taken is only logged, since trading must not wait for a web page.
pub(crate) fn serve(
    runtime: &Runtime,
    settings: &Settings,
    key: &SigningKey,
    log: &Path,
    host: watch::Receiver<Published>,
) -> Result<(), ConfigError> {
    let (directory, section) = (settings.directory(), &settings.console);
    let Some(address) = section.listen else { return Ok(()) };
    let access = AccessControl::new(address, &section.allow_hosts, Some(Tokens::of(directory)))
        .map_err(|cause| ConfigError::new(directory.join(HOST_FILE).display(), None, cause))?;
    let acceptor = settings.acceptor(key, address.ip())?;
    let console = Console { log: Log::on_disk(log), access, host: Some(host) };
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
