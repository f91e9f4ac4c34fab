//! What crosses the link after the hello.

use rickbrain_events::{Heartbeat, StreamId, Timestamp, binary};
use rickbrain_journal::{Head, MAX_COMMIT_BYTES};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Each host decodes the other's records, so hosts of two formats must not meet: the older would
/// store a record that it cannot read, and stop at it.
pub const PROTOCOL: u16 = rickbrain_events::LOG_FORMAT as u16;
/// The largest commit, and the batch that it may end.
pub const FRAME_BYTES_MAX: usize = MAX_COMMIT_BYTES + (1 << 20);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Message {
    /// To a partner, first of all: how much of its stream the sender holds.
    Holds(Option<(StreamId, Head)>),
    /// The sender vouches for its version of this stream.
    Offer(StreamId),
    Follow {
        stream: StreamId,
        after: Head,
    },
    /// The head in a `Follow` is of another history.
    NotOnChain(StreamId),
    Commits(Batch),
    Pulse(Pulse),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Batch {
    pub(crate) stream: StreamId,
    /// Each commit's count of records and length in `payloads`.
    pub(crate) commits: Vec<(u32, u32)>,
    #[serde(serialize_with = "put_at_once", deserialize_with = "take_at_once")]
    pub(crate) payloads: Vec<u8>,
    /// Where the commits must bring the receiver's chain.
    pub(crate) head: Head,
    pub(crate) seal: Option<Vec<u8>>,
    /// The sender's clock, by which a backlog is old.
    pub(crate) clock: Timestamp,
}

/// The same bytes as a list gives, without a call for each.
fn put_at_once<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

fn take_at_once<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(deserializer).map(<[u8]>::to_vec)
}

/// The durable end of a stream.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tip {
    pub stream: StreamId,
    pub head: Head,
    pub sealed_seq: u64,
}

/// A host's state in brief. It goes out when more than the clock has changed, and every second.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pulse {
    pub clock: Timestamp,
    /// The clock is a feed's rather than the world's, and the brain keeps the same time.
    pub on_feed_clock: bool,
    pub tip: Option<Tip>,
    /// How much of the receiver's stream is on the sender's disk.
    pub stored_seq: u64,
    /// How much of it the sender has answered, by the records up to `tip`.
    pub answered_seq: u64,
    /// The sender awaits an outside answer, and a sped-up feed stands still meanwhile.
    pub is_asking: bool,
    pub heartbeat: Option<Heartbeat>,
    /// A change of these waits for the next second's pulse.
    pub ailments: Ailments,
}

/// What a muscle knows long before its log does. It is for people to see, and decides nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ailments {
    pub is_not_running: bool,
    pub brain_is_missing: bool,
    pub expert_is_silent: bool,
}

impl Pulse {
    pub(crate) fn says_the_same(&self, other: &Self) -> bool {
        (self.tip, self.stored_seq, self.answered_seq, self.is_asking, &self.heartbeat)
            == (other.tip, other.stored_seq, other.answered_seq, other.is_asking, &other.heartbeat)
    }
}

impl Message {
    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut frame = Vec::new();
        binary::append(self, &mut frame);
        frame
    }
}
