//! A work queue. A job is done at least once, and only its first answer counts.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{Config, RetentionPolicy};
use async_nats::jetstream::{AckKind, Message};
use futures_util::StreamExt;
use rickbrain_events::Digest;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use crate::nats::shelf::Shelf;
use crate::nats::{Cluster, Error, Result, encode, unavailable};

/// A run that is abandoned leaves no more than this for the workers to waste time on.
const OFFERED_MAX: usize = 128;
/// A worker that has been silent for this long is dead, and its job goes to another.
const SILENCE_MAX: Duration = Duration::from_secs(10);
const HEARTBEAT_PERIOD: Duration = Duration::from_secs(2);
/// A job that has outlived this many workers is what kills them.
const DELIVERIES_MAX: i64 = 5;
/// Together these outlast an election, in which an acknowledgement may be lost.
const ACK_TRIES: u32 = 3;
const ACK_TIME_MAX: Duration = Duration::from_secs(5);
const POLL_PERIOD: Duration = Duration::from_millis(100);
const QUIET_POLLS_A_CHECK: u32 = 50;
/// Jobs, answers and a build's consumer, once nobody asks for them.
const KEPT_FOR: Duration = Duration::from_secs(6 * 3_600);

pub(crate) struct Queue {
    jobs: Shelf,
    answers: Shelf,
    /// Named by content, so it never goes stale.
    pub(crate) data: Shelf,
    build: String,
}

#[derive(Serialize, Deserialize)]
struct Order<J> {
    session: u64,
    place: usize,
    job: J,
}

type Answer<A> = (usize, Result<A, String>);

impl Queue {
    /// Each build has a queue of its own, since two may decide differently.
    pub(crate) fn open(cluster: &Cluster, build: &str) -> Result<Self> {
        let shelf = |kind: &str, retention, max_age| {
            let (name, subjects) =
                (format!("rickbrain-{kind}"), vec![format!("rickbrain.{kind}.>")]);
            let config = Config { name, subjects, retention, max_age, ..Config::default() };
            Shelf::new(cluster, config).and_then(|shelf| shelf.create().map(|_| shelf))
        };
        Ok(Self {
            jobs: shelf("jobs", RetentionPolicy::WorkQueue, KEPT_FOR)?,
            answers: shelf("answers", RetentionPolicy::Limits, KEPT_FOR)?,
            data: shelf("data", RetentionPolicy::Limits, Duration::ZERO)?,
            build: build.to_owned(),
        })
    }

    pub(crate) fn say(&self, text: &str) {
        (self.jobs.cluster.say)(text);
    }

    fn token(&self) -> String {
        Digest::of(&self.build).short()
    }

    /// Has `count` jobs done, and hands over each answer once, in any order.
    pub(crate) fn run<J: Serialize, A: DeserializeOwned, E: From<Error>>(
        &self,
        count: usize,
        job: impl Fn(usize) -> J,
        mut done: impl FnMut(usize, A) -> Result<(), E>,
    ) -> Result<(), E> {
        let session = getrandom::u64().map_err(|cause| Error::Failed(cause.to_string()))?;
        let offer = |place| {
            let order = self.data.wrap(&encode(&Order { session, place, job: job(place) }))?;
            self.jobs.publish(&self.jobs.subject(self.token()), order)
        };
        let subject = self.answers.subject(session);
        let (mut unoffered, mut open, mut next_seq) = (0..count, BTreeSet::new(), 1);
        let mut quiet_polls = 0;
        loop {
            for place in unoffered.by_ref().take(OFFERED_MAX - open.len()) {
                offer(place)?;
                open.insert(place);
            }
            if open.is_empty() {
                return Ok(());
            }
            let Some(message) = self.answers.first_from(&subject, next_seq)? else {
                quiet_polls += 1;
                if quiet_polls % QUIET_POLLS_A_CHECK == 0 && self.is_empty(quiet_polls)? {
                    // They have expired, or the servers have lost a stream and begun it anew.
                    next_seq = 1;
                    open.iter().try_for_each(|&place| offer(place))?;
                }
                std::thread::sleep(POLL_PERIOD);
                continue;
            };
            (next_seq, quiet_polls) = (message.sequence + 1, 0);
            if let Some((place, answer)) = self.data.decode::<Answer<A>>(&message.payload)?
                && open.remove(&place)
            {
                done(place, answer.map_err(|why| Error::Failed(format!("a worker says: {why}")))?)?;
            }
        }
    }

    fn is_empty(&self, quiet_polls: u32) -> Result<bool> {
        let consumer = self.jobs.cluster.endure(async || self.consumer().await)?;
        let state = consumer.cached_info();
        if quiet_polls == QUIET_POLLS_A_CHECK && state.num_ack_pending + state.num_waiting == 0 {
            self.say(&format!("Waiting for a `rickbrain lab worker` of build {}", self.build));
        }
        Ok(state.num_pending == 0 && state.num_ack_pending == 0)
    }

    async fn consumer(&self) -> Result<PullConsumer> {
        let config = pull::Config {
            durable_name: Some(self.token()),
            filter_subject: self.jobs.subject(self.token()),
            ack_wait: SILENCE_MAX,
            inactive_threshold: KEPT_FOR,
            ..pull::Config::default()
        };
        match self.jobs.stream.get_or_create_consumer(&self.token(), config).await {
            Ok(consumer) => Ok(consumer),
            Err(error) => self.jobs.try_to_create().await.and(Err(unavailable(error))),
        }
    }

    /// Waits for a job, does it and answers.
    pub(crate) fn serve_one<J: DeserializeOwned, A: Serialize>(
        &self,
        work: impl FnOnce(J) -> Result<A, String>,
    ) -> Result<()> {
        let (cluster, message) = (&self.jobs.cluster, Arc::new(self.take()?));
        let heartbeat = cluster.runtime.spawn(keep_claim(Arc::clone(&message)));
        // A job that cannot be acknowledged would be handed out again every few seconds.
        let claim = self.acknowledge(&message, AckKind::Progress);
        if let Some(Order { session, place, job }) = self.data.decode(&message.payload)? {
            let deliveries = message.info().map_or(1, |info| info.delivered);
            if deliveries > 1 {
                self.say("Taking over a job from a worker that went silent");
            }
            let answer = match (&claim, deliveries) {
                (Err(refusal), _) => Err(refusal.to_string()),
                (_, ..=DELIVERIES_MAX) => work(job),
                _ => Err(format!("{DELIVERIES_MAX} workers died on one job; it may lack memory")),
            };
            let answer: Answer<A> = (place, answer);
            let subject = self.answers.subject(session);
            self.answers.publish(&subject, self.data.wrap(&encode(&answer))?)?;
        }
        heartbeat.abort();
        claim?;
        self.acknowledge(&message, AckKind::Ack)
    }

    /// A server answers no message that it refuses, so a refusal is silence from one that is up.
    fn acknowledge(&self, message: &Message, kind: AckKind) -> Result<()> {
        let cluster = &self.jobs.cluster;
        for _ in 0..ACK_TRIES {
            let send = async { timeout(ACK_TIME_MAX, message.double_ack_with(kind)).await };
            if let Ok(Ok(())) = cluster.runtime.block_on(send) {
                return Ok(());
            }
            cluster.endure(async || self.consumer().await)?;
        }
        Err(Error::Failed(
            "NATS hands out jobs and takes no acknowledgement of them; let this user publish to \
             $JS.ACK.rickbrain-jobs.> and $JS.ACK.*.*.rickbrain-jobs.>"
                .to_owned(),
        ))
    }

    fn take(&self) -> Result<Message> {
        let ask = async || {
            let consumer = self.consumer().await?;
            let one = consumer.batch().max_messages(1).expires(HEARTBEAT_PERIOD).messages().await;
            one.map_err(unavailable)?.next().await.transpose().map_err(unavailable)
        };
        loop {
            if let Some(message) = self.jobs.cluster.endure(ask)? {
                return Ok(message);
            }
        }
    }
}

async fn keep_claim(message: Arc<Message>) {
    loop {
        tokio::time::sleep(HEARTBEAT_PERIOD).await;
        let _ = message.ack_with(AckKind::Progress).await;
    }
}
