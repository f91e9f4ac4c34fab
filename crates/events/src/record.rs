//! An event in its place in a stream.

use serde::{Deserialize, Serialize};

use crate::{Event, RecordId, StreamId, Timestamp, TraceId};

/// How a record entered its stream. Replay feeds the first two and must arrive at the third.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Input,
    /// A copy of the other host's record, which `cause` names.
    Peer,
    Decided,
}

/// A record as something to answer: where it stands, and the trace that the answer joins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    pub record: RecordId,
    pub trace: TraceId,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub id: RecordId,
    /// The sequencer's clock, which never runs backwards. Market time is in the event.
    pub at: Timestamp,
    pub origin: Origin,
    pub cause: Option<RecordId>,
    pub trace: TraceId,
    pub event: Event,
}

impl Record {
    /// An input that answers nothing, and so starts a trace.
    #[inline(always)]
    pub fn root(id: RecordId, at: Timestamp, event: Event) -> Self {
        Self { id, at, origin: Origin::Input, cause: None, trace: TraceId::rooted_at(id), event }
    }

    pub fn as_cause(&self) -> Cause {
        Cause { record: self.id, trace: self.trace }
    }

    /// The type that readers see. A copy is `received`, so that each signal or bar shows once.
    pub fn type_name(&self) -> &'static str {
        if self.origin == Origin::Peer { RECEIVED } else { self.event.name() }
    }

    pub fn view(&self) -> RecordView<'_> {
        RecordView {
            stream: self.id.stream,
            seq: self.id.seq,
            at: self.at,
            trace_id: self.trace,
            cause: self.cause,
            origin: self.origin,
            body: match self.origin {
                Origin::Peer => Body::Copy(Received::Received(&self.event)),
                Origin::Input | Origin::Decided => Body::Own(&self.event),
            },
        }
    }
}

pub const RECEIVED: &str = "received";

/// A record as JSON.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(title = "Record"))]
pub struct RecordView<'a> {
    stream: StreamId,
    seq: u64,
    at: Timestamp,
    trace_id: TraceId,
    cause: Option<RecordId>,
    origin: Origin,
    #[serde(flatten)]
    body: Body<'a>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Body<'a> {
    Own(&'a Event),
    Copy(Received<'a>),
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "type", content = "data", rename_all = "snake_case")]
enum Received<'a> {
    Received(&'a Event),
}
