//! The brain's calls to outside services, made off its thread. Each comes back through the inbox.

use std::collections::BTreeMap;
use std::sync::Arc;

use rickbrain_events::{
    Asked, ContextFeed, Event, FeedStanding, Freshness, RecordId, ServiceError, Span, Timestamp,
};
use rickbrain_node::Now;
use rickbrain_outside::Services;
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::inbox::{InboxSender, Message};

/// In real time, and longer than a poll can take. It spaces out retries, and a sped-up feed's polls.
const POLL_GAP_MIN: Span = Span::minutes(1);
/// A retry each minute would keep a provider's daily quota spent.
const REFUSED_POLL_GAP: Span = Span::minutes(15);

/// Dropping it ends every call that is still out.
pub(crate) struct OutsideCalls {
    services: Arc<Services>,
    runtime: Handle,
    sender: InboxSender,
    tasks: JoinSet<()>,
    /// Each feed's period, and by real time when it was last polled.
    feeds: BTreeMap<ContextFeed, (Span, Option<Timestamp>)>,
}

impl OutsideCalls {
    pub(crate) fn new(services: Arc<Services>, runtime: Handle, sender: InboxSender) -> Self {
        let feeds =
            services.chosen().feeds.into_iter().map(|(feed, period)| (feed, (period, None)));
        Self { feeds: feeds.collect(), services, runtime, sender, tasks: JoinSet::new() }
    }

    /// Polls each feed at a start, and then whenever its last good poll is a period old.
    pub(crate) fn poll_if_due(&mut self, standing: &FeedStanding, now: Now) {
        let Some((period, last)) = self.feeds.get_mut(&standing.feed) else { return };
        let is_old = standing.age.is_none_or(|age| age >= *period);
        if last.is_none_or(|last| is_old && now.wall - last >= poll_gap(standing)) {
            *last = Some(now.wall);
            let (services, feed) = (Arc::clone(&self.services), standing.feed);
            self.run(async move { Event::Polled(services.poll(feed, now.at).await) });
        }
    }

    pub(crate) fn ask(&mut self, record: RecordId, asked: Asked) {
        let services = Arc::clone(&self.services);
        self.run(async move { Event::Replied(Box::new(services.ask(record, &asked).await)) });
    }

    fn run(&mut self, errand: impl Future<Output = Event> + Send + 'static) {
        while self.tasks.try_join_next().is_some() {}
        let sender = self.sender.clone();
        // What a full inbox loses is a timeout or a missed poll, and the brain knows both.
        let report = async move { _ = sender.post(Message::Input(errand.await)) };
        self.tasks.spawn_on(report, &self.runtime);
    }
}

/// Until a feed expires it is worth every try, and a server that is merely down loses nothing by one.
fn poll_gap(standing: &FeedStanding) -> Span {
    use ServiceError::{Auth, Http, RateLimit};
    match (standing.freshness, standing.error) {
        (Freshness::Expired, Some(Auth | Http | RateLimit)) => REFUSED_POLL_GAP,
        _ => POLL_GAP_MIN,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_feed_that_was_refused_until_it_expired_is_polled_less_often() {
        for (freshness, error, minutes) in [
            (Freshness::Stale, Some(ServiceError::Http), 1),
            (Freshness::Expired, Some(ServiceError::Http), 15),
            (Freshness::Expired, Some(ServiceError::RateLimit), 15),
            (Freshness::Expired, Some(ServiceError::Unreachable), 1),
            (Freshness::Expired, None, 1),
        ] {
            let (feed, error_detail) = (ContextFeed::Vix, String::new());
            let standing = FeedStanding { feed, freshness, age: None, error, error_detail };
            assert_eq!(poll_gap(&standing), Span::minutes(minutes));
        }
    }
}
