//! Slow work that a host hands over, so that its own thread goes on deciding.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

/// Does a chore, unless its owner has done it or dropped it meanwhile.
pub type Errand = Box<dyn FnOnce() + Send>;

/// Whoever does the chores. By default the caller does, at once.
#[derive(Clone)]
pub struct Chores(Arc<dyn Fn(Errand) + Send + Sync>);

impl Default for Chores {
    fn default() -> Self {
        Self::by(|errand| errand())
    }
}

impl Chores {
    /// `helper` may run each errand at any later time, on any thread, and must run it once.
    pub fn by(helper: impl Fn(Errand) + Send + Sync + 'static) -> Self {
        Self(Arc::new(helper))
    }

    /// A thread for each, so that a short one never waits behind a long one.
    pub fn on_threads() -> Self {
        Self::by(|errand| {
            let (give, take) = std::sync::mpsc::channel::<Errand>();
            let helper = std::thread::Builder::new().name("chore".to_owned());
            // If no thread can be had, its end of the channel is gone, and the errand comes back.
            drop(helper.spawn(move || take.recv().map(|errand| errand())));
            give.send(errand).unwrap_or_else(|unsent| unsent.0());
        })
    }

    pub fn start<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Chore<T> {
        let stage = Arc::new(Mutex::new(Stage::Waiting(Box::new(work))));
        let shared = Arc::clone(&stage);
        self.0(Box::new(move || lock(&shared).advance()));
        Chore(stage)
    }
}

/// Dropping it calls the work off, or waits for it if it has begun. So no work outlives its owner,
/// and none touches a stream whose lock has been given up.
pub struct Chore<T>(Arc<Mutex<Stage<T>>>);

/// It is locked for as long as the work runs.
enum Stage<T> {
    Waiting(Box<dyn FnOnce() -> T + Send>),
    Done(T),
    Gone,
}

impl<T> Stage<T> {
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Gone)
    }

    fn advance(&mut self) {
        *self = match self.take() {
            Self::Waiting(work) => Self::Done(work()),
            later => later,
        }
    }
}

fn lock<T>(stage: &Mutex<Stage<T>>) -> MutexGuard<'_, Stage<T>> {
    stage.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T> Chore<T> {
    /// Whether [`Self::finish`] would return at once.
    pub fn is_done(&self) -> bool {
        match self.0.try_lock() {
            Ok(stage) => !matches!(*stage, Stage::Waiting(_)),
            Err(TryLockError::Poisoned(_)) => true,
            Err(TryLockError::WouldBlock) => false,
        }
    }

    /// Waits for the work, or does it if nobody has begun. None if it has panicked.
    pub fn finish(self) -> Option<T> {
        let mut stage = lock(&self.0);
        stage.advance();
        match stage.take() {
            Stage::Done(result) => Some(result),
            Stage::Waiting(_) | Stage::Gone => None,
        }
    }
}

impl<T> Drop for Chore<T> {
    fn drop(&mut self) {
        lock(&self.0).take();
    }
}

/// Chores that are done only when told, for tests and the fault simulator.
#[derive(Clone, Default)]
pub struct Backlog(Arc<Mutex<Vec<Errand>>>);

impl Backlog {
    pub fn chores(&self) -> Chores {
        let backlog = self.clone();
        Chores::by(move |errand| backlog.errands().push(errand))
    }

    /// Says how many errands there were.
    pub fn work_off(&self) -> usize {
        let errands = std::mem::take(&mut *self.errands());
        errands.into_iter().map(|errand| errand()).count()
    }

    fn errands(&self) -> MutexGuard<'_, Vec<Errand>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    #[test]
    fn work_is_done_once_by_whoever_comes_first_and_never_after_a_drop() {
        let (backlog, (tell, told)) = (Backlog::default(), channel());
        let [helped, hurried, dropped] = [1, 2, 3].map(|number| {
            let tell = tell.clone();
            backlog.chores().start(move || tell.send(number).is_ok())
        });
        assert_eq!(hurried.finish(), Some(true));
        drop(dropped);
        assert!(!helped.is_done());
        assert_eq!(backlog.work_off(), 3);
        assert!(helped.is_done());
        assert_eq!((helped.finish(), told.try_iter().collect()), (Some(true), vec![2, 1]));
    }

    #[test]
    fn on_a_thread_the_owner_goes_on_while_the_work_is_under_way() {
        let ((begin, begun), (release, released)) = (channel(), channel());
        let chore = Chores::on_threads().start(move || begin.send(()).map(|()| released.recv()));
        begun.recv().unwrap();
        assert!(!chore.is_done());
        release.send(7).unwrap();
        assert_eq!(chore.finish(), Some(Ok(Ok(7))));
    }
}
