//! The two WebSockets: records for consumers, and the link.

use std::sync::Arc;

use axum::extract::Query;
use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use futures_util::stream::SplitSink;
use futures_util::{SinkExt, StreamExt};
use rickbrain_auth::tls::Channel;
use rickbrain_events::{Event, RECEIVED, Record, RecordId, RecordView, Symbol};
use rickbrain_node::link::FRAME_BYTES_MAX;
use rickbrain_node::{Position, Tail};
use serde::{Deserialize, Serialize};

use crate::Status;
use crate::call::{Answered, Api, Call, Problem};
use crate::limits::SEND_TIME_MAX;

/// One turn at the log, which is also all that a slow consumer holds in memory.
const READ_MAX: usize = 20_000;
const SENT_MAX: usize = 500;
/// A consumer has nothing to say but pings and its goodbye.
const CONSUMER_FRAME_BYTES_MAX: usize = 1 << 10;

#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Subscription {
    /// Only these record types, separated by commas.
    #[serde(rename = "type")]
    types: Option<String>,
    /// Only records about this symbol.
    symbol: Option<Symbol>,
    /// `start`, or the `position` of the last record received. Without it, only what is new.
    after: Option<String>,
}

/// Which records a consumer wants. An empty one wants all.
#[derive(Debug, Clone)]
pub struct Filter {
    pub types: Vec<String>,
    pub symbol: Option<Symbol>,
}

impl Filter {
    pub fn wants(&self, record: &Record) -> bool {
        (self.types.is_empty() || self.types.iter().any(|name| name == record.type_name()))
            && self.symbol.is_none_or(|symbol| record.event.symbol() == Some(symbol))
    }
}

/// A record as a consumer gets it: with the position to resume from.
pub fn streamed<'a>(record: &'a Record, position: &Position) -> impl Serialize + use<'a> {
    #[derive(Serialize)]
    struct Streamed<'a> {
        #[serde(flatten)]
        record: RecordView<'a>,
        position: String,
    }
    Streamed { record: record.view(), position: position.to_string() }
}

fn durable_end(status: &Status) -> Position {
    Position(
        status.streams.iter().map(|end| RecordId { stream: end.stream, seq: end.seq }).collect(),
    )
}

pub(crate) async fn subscribe(mut call: Call) -> Answered {
    let Query(Subscription { types, symbol, after }) = call.extract().await?;
    let types: Vec<String> =
        types.iter().flat_map(|list| list.split(',')).map(str::to_owned).collect();
    if let Some(name) =
        types.iter().find(|name| *name != RECEIVED && !Event::NAMES.contains(&name.as_str()))
    {
        return Err(Problem::malformed(format_args!("type: there is no record type {name:?}")));
    }
    let after = after.map(|text| text.parse().map_err(Problem::malformed)).transpose()?;
    let upgrade: WebSocketUpgrade = call.extract().await?;
    let api = Arc::clone(call.api());
    let admission = call.admission(&api.limits.consumers)?;
    let end = durable_end(&call.status());
    if end.0.is_empty() {
        return Err(Problem::unavailable());
    }
    let tail = Tail::new(api.backend.log.clone(), after.unwrap_or(end));
    let upgrade =
        upgrade.max_message_size(CONSUMER_FRAME_BYTES_MAX).max_frame_size(CONSUMER_FRAME_BYTES_MAX);
    Ok(upgrade.on_upgrade(move |socket| async move {
        let (sink, mut heard) = socket.split();
        tokio::select! {
            _ = feed(&api, tail, Filter { types, symbol }, sink) => {}
            () = async { while let Some(Ok(Message::Ping(_) | Message::Pong(_))) = heard.next().await {} } => {}
            () = admission.revoked() => {}
        }
    }))
}

/// Ends when the consumer is too slow, or the host starts again and may have another history.
async fn feed(
    api: &Api,
    mut tail: Tail,
    filter: Filter,
    mut sink: SplitSink<WebSocket, Message>,
) -> Option<()> {
    let mut published = api.backend.status.clone();
    loop {
        let end = Some(durable_end(&published.borrow_and_update().current()))
            .filter(|end| !end.0.is_empty())?;
        let filter = filter.clone();
        let (lines, is_at_end);
        (tail, lines, is_at_end) = api.limits.read_log(move || read(tail, &filter, &end)).await??;
        let mut lines =
            futures_util::stream::iter(lines.into_iter().map(|line| Ok(Message::text(line))));
        tokio::time::timeout(SEND_TIME_MAX, sink.send_all(&mut lines)).await.ok()?.ok()?;
        if is_at_end {
            published.changed().await.ok()?;
        }
    }
}

fn read(mut tail: Tail, filter: &Filter, end: &Position) -> Option<(Tail, Vec<String>, bool)> {
    let mut lines = Vec::new();
    for _ in 0..READ_MAX {
        let Some(record) = tail.next_record(end).ok()? else { return Some((tail, lines, true)) };
        if filter.wants(&record) {
            lines.push(serde_json::to_string(&streamed(&record, tail.position())).ok()?);
        }
        if lines.len() == SENT_MAX {
            break;
        }
    }
    Some((tail, lines, false))
}

pub(crate) async fn link(mut call: Call) -> Answered {
    let Channel::Host(key) = call.channel() else {
        return Err(Problem::tls_required("the link needs TLS under both hosts' keys"));
    };
    let upgrade: WebSocketUpgrade = call.extract().await?;
    let admission = call.admission(&call.api().limits.links)?;
    let take_over = Arc::clone(&call.api().backend.link);
    let upgrade = upgrade.max_message_size(FRAME_BYTES_MAX).max_frame_size(FRAME_BYTES_MAX);
    Ok(upgrade.on_upgrade(move |socket| async move { take_over(socket, key, admission) }))
}
