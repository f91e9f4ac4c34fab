//! Keeps the outlines of the muscle's closed segments, on a thread of its own. The next build's start,
//! the console and the index read them in place of the ticks.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, TryRecvError};
use std::thread::JoinHandle;
use std::time::Duration;

use rickbrain_events::Role;
use rickbrain_journal::{Error, Head, Log, StreamName};
use tracing::warn;

const PERIOD: Duration = Duration::from_secs(30);

/// Dropping it ends the thread, after one segment at most.
pub(crate) struct Outliner(Option<(Sender<()>, JoinHandle<()>)>);

impl Outliner {
    pub(crate) fn start(log: Log) -> Self {
        let (alive, dropped) = mpsc::channel();
        let thread = std::thread::Builder::new().name("outlines".to_owned());
        Self(thread.spawn(move || keep(&log, &dropped)).ok().map(|thread| (alive, thread)))
    }
}

impl Drop for Outliner {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            let _ = thread.join();
        }
    }
}

fn keep(log: &Log, dropped: &Receiver<()>) {
    let (mut done, mut last_problem) = (BTreeMap::new(), None);
    let goes_on = || dropped.try_recv() == Err(TryRecvError::Empty);
    loop {
        let problem = keep_once(log, &mut done, goes_on).err().map(|error| error.to_string());
        if let Some(problem) = problem.as_ref().filter(|_| problem != last_problem) {
            warn!(event = "no_outline", "The start after an upgrade will be slower: {problem}");
        }
        last_problem = problem;
        if dropped.recv_timeout(PERIOD) != Err(RecvTimeoutError::Timeout) {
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
