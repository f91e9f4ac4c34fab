//! Every bound on what a caller can make a host do. `docs/api.md` lists them.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rickbrain_auth::TokenId;
use tokio::sync::Semaphore;
use tokio::time::Instant;

/// A caller may ask for each of 500 symbols at once. Many systems give a process 1,024 handles.
pub(crate) const CONNECTIONS_MAX: usize = 640;
pub(crate) const HEAD_BYTES_MAX: usize = 16 << 10;
/// A heartbeat with the state of 500 symbols of the longest names takes 20 KiB.
pub(crate) const BODY_BYTES_MAX: usize = 64 << 10;
/// For a TLS handshake, again for a request's head, and again for its body.
pub(crate) const READ_TIME_MAX: Duration = Duration::from_secs(5);
/// A consumer that takes nothing for this long is dropped. It can resume.
pub(crate) const SEND_TIME_MAX: Duration = Duration::from_secs(30);
const CONSUMERS_MAX: usize = 16;
const LINKS_MAX: usize = 8;
const TRACES_WAITING_MAX: usize = 4;
/// A token earns one request in this time, which is 200 a second,
const REQUEST_PERIOD: Duration = Duration::from_millis(5);
/// and saves up this many: four for each of 500 symbols at one close.
const REQUESTS_AT_ONCE: u32 = 2_000;

pub(crate) struct Limits {
    pub(crate) consumers: Arc<Semaphore>,
    pub(crate) links: Arc<Semaphore>,
    pub(crate) traces: Arc<Semaphore>,
    /// Reading the log takes one core at most, however many ask.
    pub(crate) reading: Arc<Semaphore>,
    /// When each token will have earned all that it has spent. Only valid tokens get an entry.
    requests: Mutex<BTreeMap<TokenId, Instant>>,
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
        spend(requests.entry(token).or_insert(now), now)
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

fn spend(paid_off_at: &mut Instant, now: Instant) -> bool {
    let later = now.max(*paid_off_at) + REQUEST_PERIOD;
    let is_allowed = later <= now + REQUEST_PERIOD * REQUESTS_AT_ONCE;
    if is_allowed {
        *paid_off_at = later;
    }
    is_allowed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_at_every_close_passes_and_a_loop_gets_200_a_second() {
        let start = Instant::now();
        let mut paid_off_at = start;
        let mut allowed_of_5_000 = |seconds| {
            let now = start + Duration::from_secs(seconds);
            (0..5_000).filter(|_| spend(&mut paid_off_at, now)).count()
        };
        assert_eq!(
            [0, 300, 301, 302, 600].map(&mut allowed_of_5_000),
            [2_000, 2_000, 200, 200, 2_000]
        );
    }
}
