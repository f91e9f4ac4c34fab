//! Telling an outside monitor that this host is well, since a dead one sends no mail.

use std::time::Duration;

use reqwest::Url;
use rickbrain_api::{Published, Stage};
use tokio::sync::watch;
use tokio::time::sleep;

use crate::fetch;

const PERIOD: Duration = Duration::from_secs(60);
const ANSWER_TIME_MAX: Duration = Duration::from_secs(10);

/// An absent broker does not stop the pings: the muscle can mail about that itself.
pub(crate) async fn ping_while_well(url: Url, status: watch::Receiver<Published>) {
    loop {
        if status.borrow().current().stage != Stage::Running {
            sleep(Duration::from_secs(1)).await;
            continue;
        }
        if let Err(error) = fetch::get(&url, ANSWER_TIME_MAX).await {
            tracing::warn!(event = "dead_man_failed", "The dead-man ping failed: {error}");
        }
        sleep(PERIOD).await;
    }
}
