//! The thread that keeps a host's [`Vitals`] current, apart from the one that trades.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{Builder, JoinHandle};

use rickbrain_api::{Published, Vitals};
use tokio::sync::watch;

/// Dropped, it removes the file, so that a console sees an orderly stop at once.
pub(crate) struct Beating {
    stop: Sender<()>,
    thread: Option<JoinHandle<()>>,
}

impl Beating {
    /// No failure here may stop a host. A console then says that none runs, which errs on the safe side.
    pub(crate) fn start(path: PathBuf, status: watch::Receiver<Published>) -> Self {
        let (stop, stopped) = mpsc::channel();
        let beat = move || {
            for beat in 0.. {
                let status = status.borrow().current();
                let _ = Vitals::new(beat, &status).write(&path);
                if stopped.recv_timeout(Vitals::PERIOD) != Err(RecvTimeoutError::Timeout) {
                    break;
                }
            }
            let _ = std::fs::remove_file(&path);
        };
        Self { stop, thread: Builder::new().name("vitals".to_owned()).spawn(beat).ok() }
    }
}

impl Drop for Beating {
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
