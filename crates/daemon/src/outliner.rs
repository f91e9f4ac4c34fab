//! Keeps the outlines of the muscle's closed segments, on a thread of its own. The next build's start,
//! the console and the index read them in place of the ticks.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TryRecvError};
use std::thread::JoinHandle;
use std::time::Duration;

use rickbrain_events::Role;
use rickbrain_journal::{Error, Head, Log, StreamName};
use rickbrain_node::link::Tip;
use tracing::warn;

const PERIOD: Duration = Duration::from_secs(30);

/// Dropping it ends the thread, after one segment at most.
pub(crate) struct Outliner {
    running: Option<(SyncSender<()>, JoinHandle<()>)>,
    sealed_seq: u64,
}

impl Outliner {
    pub(crate) fn start(log: Log) -> Self {
        let (bell, rung) = mpsc::sync_channel(1);
        let thread = std::thread::Builder::new().name("outlines".to_owned());
        let running = thread.spawn(move || keep(&log, &rung)).ok().map(|thread| (bell, thread));
        Self { running, sealed_seq: 0 }
    }

    /// Sets it to work once a segment is closed, which the host does between the closes of bars.
    pub(crate) fn follow(&mut self, tips: &[Tip]) {
        if let Some(tip) = tips.iter().find(|tip| tip.stream.role() == Role::Muscle)
            && std::mem::replace(&mut self.sealed_seq, tip.sealed_seq) != tip.sealed_seq
            && let Some((bell, _)) = &self.running
        {
            let _ = bell.try_send(());
        }
    }
}

impl Drop for Outliner {
    fn drop(&mut self) {
        if let Some((bell, thread)) = self.running.take() {
            drop(bell);
            let _ = thread.join();
        }
    }
}

fn keep(log: &Log, rung: &Receiver<()>) {
    let (mut done, mut last_problem) = (BTreeMap::new(), None);
    // A ring that this takes is made up for after the period.
    let goes_on = || rung.try_recv() != Err(TryRecvError::Disconnected);
    loop {
        let problem = keep_once(log, &mut done, goes_on).err().map(|error| error.to_string());
        if let Some(problem) = problem.as_ref().filter(|_| problem != last_problem) {
            warn!(event = "no_outline", "The start after an upgrade will be slower: {problem}");
        }
        last_problem = problem;
        if rung.recv_timeout(PERIOD) == Err(RecvTimeoutError::Disconnected) {
            return;
        }
    }
}

fn keep_once(
    log: &Log,
    done: &mut BTreeMap<StreamName, Head>,
    goes_on: impl Fn() -> bool,
) -> Result<(), Error> {
    log.drop_stray_outlines()?;
    for name in log.streams()? {
        if name.id().role() == Role::Muscle && name.branch().is_none() {
            let head = log.keep_outlines(&name, done.get(&name).copied(), &goes_on)?;
            done.insert(name, head);
        }
    }
    Ok(())
}
