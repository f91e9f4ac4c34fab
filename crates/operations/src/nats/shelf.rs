//! One JetStream stream.
//!
//! It is read by sequence number from its leader. That leaves no consumer on the server to lose or
//! to mend, so a reader's whole state is one number.

use std::future::ready;
use std::ops::RangeInclusive;

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::{PublishMessage, StreamMessage};
use async_nats::jetstream::stream::{Config, RawMessageError, RawMessageErrorKind, Stream};
use futures_util::StreamExt;

use crate::nats::{Cluster, Result, unavailable};

pub(crate) struct Shelf {
    pub(crate) cluster: Cluster,
    pub(crate) stream: Stream<()>,
    config: Config,
}

impl Shelf {
    /// Reading takes a stream that does not exist for an empty one.
    pub(crate) fn new(cluster: &Cluster, config: Config) -> Result<Self> {
        let named = async || cluster.jetstream.get_stream_no_info(&config.name).await;
        let stream = cluster.runtime.block_on(named()).map_err(unavailable)?;
        let config = Config { num_replicas: cluster.replicas(), ..config };
        Ok(Self { cluster: cluster.clone(), stream, config })
    }

    /// Says how many replicas it has.
    pub(crate) fn create(&self) -> Result<usize> {
        self.cluster.endure(async || self.try_to_create().await)
    }

    pub(crate) async fn try_to_create(&self) -> Result<usize> {
        let stream = self.cluster.jetstream.get_or_create_stream(self.config.clone()).await;
        Ok(stream.map_err(unavailable)?.cached_info().config.num_replicas)
    }

    /// A subject of this stream. With `>` it stands for all of them.
    pub(crate) fn subject(&self, ending: impl std::fmt::Display) -> String {
        format!("{}{ending}", self.config.subjects.concat().trim_end_matches('>'))
    }

    pub(crate) fn at(&self, seq: u64) -> Result<Option<StreamMessage>> {
        self.cluster.endure(async || found(self.stream.get_raw_message(seq).await))
    }

    pub(crate) fn last(&self, subject: &str) -> Result<Option<StreamMessage>> {
        let get = async || found(self.stream.get_last_raw_message_by_subject(subject).await);
        self.cluster.endure(get)
    }

    pub(crate) fn first_from(&self, subject: &str, seq: u64) -> Result<Option<StreamMessage>> {
        let get = async || found(self.stream.get_first_raw_message_by_subject(subject, seq).await);
        self.cluster.endure(get)
    }

    /// Asks for several at once, and stops short of the first that fails or is missing.
    pub(crate) fn several(&self, seqs: RangeInclusive<u64>, at_once: usize) -> Vec<StreamMessage> {
        let asked = futures_util::stream::iter(seqs).map(|seq| self.stream.get_raw_message(seq));
        let answers = asked.buffered(at_once).take_while(|answer| ready(answer.is_ok()));
        self.cluster.runtime.block_on(answers.filter_map(|answer| ready(answer.ok())).collect())
    }

    /// Stores it at least once.
    pub(crate) fn publish(&self, subject: &str, payload: Vec<u8>) -> Result<()> {
        self.send(subject, PublishMessage::build().payload(payload.into())).map(drop)
    }

    /// Stores it only if `last_seq` is the subject's last message, or 0 while it has none, and so at
    /// most once. None means that another message has got there, which may be this one's first try.
    pub(crate) fn publish_after(
        &self,
        subject: &str,
        last_seq: u64,
        payload: Vec<u8>,
    ) -> Result<Option<u64>> {
        let message = PublishMessage::build().expected_last_subject_sequence(last_seq);
        self.send(subject, message.payload(payload.into()))
    }

    fn send(&self, subject: &str, message: PublishMessage) -> Result<Option<u64>> {
        let jetstream = &self.cluster.jetstream;
        let send =
            async || jetstream.send_publish(subject.to_owned(), message.clone()).await?.await;
        self.cluster.endure(async || match send().await {
            Ok(stored) => Ok(Some(stored.sequence)),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(None),
            // It has no leader just now, or the servers have lost it.
            Err(error) if error.kind() == PublishErrorKind::StreamNotFound => {
                self.try_to_create().await.and(Err(unavailable("the stream has no leader")))
            }
            Err(error) => Err(unavailable(error)),
        })
    }
}

fn found(answer: Result<StreamMessage, RawMessageError>) -> Result<Option<StreamMessage>> {
    answer.map(Some).or_else(|error| match error.kind() {
        RawMessageErrorKind::NoMessageFound => Ok(None),
        RawMessageErrorKind::JetStream(it) if it.error_code() == ErrorCode::STREAM_NOT_FOUND => {
            Ok(None)
        }
        _ => Err(unavailable(error)),
    })
}
