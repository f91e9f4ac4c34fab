//! Closing a host's logs to other users. A host that may not do so starts all the same.

use std::io;
use std::path::Path;

use rickbrain_journal::Disk;
use tracing::warn;

pub(crate) fn close_logs(event_log: &Path) {
    if let Err(cause) = Disk::new(event_log).make_private().and(close_diary()) {
        warn!(event = "log_not_private", "Other users may still be able to read {cause}");
    }
}

/// A shell that sends standard error to a file makes it by its own umask.
#[cfg(unix)]
fn close_diary() -> io::Result<()> {
    let handle = std::os::fd::AsFd::as_fd(&io::stderr()).try_clone_to_owned();
    let closed =
        handle.and_then(|handle| rickbrain_journal::storage::private::close_file(&handle.into()));
    closed.map_err(|cause| io::Error::other(format!("the file of standard error: {cause}")))
}

#[cfg(not(unix))]
fn close_diary() -> io::Result<()> {
    Ok(())
}
