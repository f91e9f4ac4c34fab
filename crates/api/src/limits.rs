//! Every bound on what a caller can make a host do. `docs/api.md` lists them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rickbrain_auth::TokenId;
use tokio::sync::Semaphore;
use tokio::time::Instant;

pub(crate) const CONNECTIONS_MAX: usize = 256;
pub(crate) const HEAD_BYTES_MAX: usize = 16 << 10;
pub(crate) const BODY_BYTES_MAX: usize = 16 << 10;
/// For a request's head, and again for its body.
pub(crate) const READ_TIME_MAX: Duration = Duration::from_secs(5);
/// A consumer that takes nothing for this long is dropped. It can resume.
pub(crate) const SEND_TIME_MAX: Duration = Duration::from_secs(30);
const CONSUMERS_MAX: usize = 16;
const LINKS_MAX: usize = 8;
const TRACES_WAITING_MAX: usize = 4;
const REQUESTS_A_SECOND: u32 = 200;

pub(crate) struct Limits {
    pub(crate) consumers: Arc<Semaphore>,
    pub(crate) links: Arc<Semaphore>,
    pub(crate) traces: Arc<Semaphore>,
    /// Reading the log takes one core at most, however many ask.
    pub(crate) reading: Arc<Semaphore>,
    /// When each token's second began, and its requests since. Only valid tokens get an entry.
    requests: Mutex<BTreeMap<TokenId, (Instant, u32)>>,
}

impl Default for Limits {
    fn default() -> Self {
        let permits = |count| Arc::new(Semaphore::new(count));
        Self {
            consumers: permits(CONSUMERS_MAX),
            links: permits(LINKS_MAX),
            traces: permits(TRACES_WAITING_MAX),
            reading: permits(1),
            requests: Mutex::default(),
        }
    }
}

impl Limits {
    /// Each token has its own allowance, so a flood on one leaves the operator's whole.
    pub(crate) fn allows_request(&self, token: TokenId) -> bool {
        let now = Instant::now();
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        let (since, count) = requests.entry(token).or_insert((now, 0));
        if now - *since >= Duration::from_secs(1) {
            (*since, *count) = (now, 0);
        }
        *count = count.saturating_add(1);
        *count <= REQUESTS_A_SECOND
    }

    /// Runs `read` off the threads that serve sockets, in its turn.
    pub(crate) async fn read_log<T: Send + 'static>(
        &self,
        read: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let turn = Arc::clone(&self.reading).acquire_owned().await.ok()?;
        tokio::task::spawn_blocking(move || (read(), turn).0).await.ok()
    }
}
