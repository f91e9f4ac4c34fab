//! Moving the link's frames between one WebSocket and the host's thread.

use std::convert::Infallible;
use std::error::Error;
use std::fmt::Display;
use std::io;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::extract::ws::CloseFrame as ServerClose;
use futures_util::{Sink, SinkExt, Stream, StreamExt};
use rickbrain_node::link::{ConnectionId, Frame, PairedAs, SILENCE_MAX};
use tokio::sync::{Semaphore, mpsc};
use tokio_tungstenite::tungstenite::protocol::CloseFrame as ClientClose;

use crate::inbox::{InboxSender, Message};

/// In each direction. Beyond these, TCP holds the sender back.
const FRAMES_QUEUED_MAX: usize = 4;
/// What a WebSocket's close frame has room for.
const REASON_BYTES_MAX: usize = 123;
const POLICY_VIOLATION: u16 = 1008;
const HUNG_UP: &str = "the other host has hung up";
const HOST_AWAY: &str = "this host is starting again or stopping";

/// What the link needs of a WebSocket library's messages.
pub(crate) trait Wire: Sized {
    fn data(bytes: Vec<u8>) -> Self;
    fn close(reason: &str) -> Self;
    /// None for a message that is none of the link's business, and the reason if it is a close.
    fn read(self) -> Option<Result<Vec<u8>, String>>;
}

macro_rules! wire {
    ($message:ty, $close:ident, $code:expr) => {
        impl Wire for $message {
            fn data(bytes: Vec<u8>) -> Self {
                Self::binary(bytes)
            }

            fn close(reason: &str) -> Self {
                Self::Close(Some($close { code: $code, reason: reason.into() }))
            }

            fn read(self) -> Option<Result<Vec<u8>, String>> {
                match self {
                    Self::Close(Some(frame)) => {
                        Some(Err(format!("the other host says: {}", frame.reason.as_str())))
                    }
                    Self::Close(None) | Self::Ping(_) | Self::Pong(_) => None,
                    data => Some(Ok(data.into_data().into())),
                }
            }
        }
    };
}

wire!(axum::extract::ws::Message, ServerClose, POLICY_VIOLATION);
wire!(tokio_tungstenite::tungstenite::Message, ClientClose, POLICY_VIOLATION.into());

/// Serves one connection, and says why it ended.
pub(crate) async fn pump<M: Wire, E: Error + 'static>(
    socket: impl Stream<Item = Result<M, E>> + Sink<M, Error = E>,
    sender: &InboxSender,
    paired: PairedAs,
) -> String {
    static CONNECTIONS: AtomicU64 = AtomicU64::new(0);
    let id = ConnectionId(CONNECTIONS.fetch_add(1, Ordering::Relaxed));
    let (outlet, frames) = mpsc::channel(FRAMES_QUEUED_MAX);
    sender.post(Message::Connected { id, paired, outlet });
    let (sink, stream) = socket.split();
    let Err(reason) = tokio::select! {
        ended = write(sink, frames, sender) => ended,
        ended = read(stream, id, sender) => ended,
    };
    reason
}

async fn write<M: Wire>(
    sink: impl Sink<M, Error: Display>,
    mut frames: mpsc::Receiver<Frame>,
    sender: &InboxSender,
) -> Result<Infallible, String> {
    let mut sink = pin!(sink);
    let patience = Duration::from_millis(SILENCE_MAX.millis().unsigned_abs());
    for sent in 1_usize.. {
        let (message, breach) = match frames.recv().await.ok_or(HOST_AWAY)? {
            Frame::Data(bytes) => (M::data(bytes), None),
            Frame::Close(breach) => {
                let reason = breach.to_string();
                (M::close(reason.get(..REASON_BYTES_MAX).unwrap_or(&reason)), Some(reason))
            }
        };
        let outcome = tokio::time::timeout(patience, sink.send(message)).await;
        breach.map_or(Ok(()), Err)?;
        outcome.map_err(|_| "the other host takes nothing")?.map_err(|error| error.to_string())?;
        // The host stops composing when the queue is full, and hears of room only from here.
        if sent.is_multiple_of(FRAMES_QUEUED_MAX / 2) {
            sender.post(Message::Wake);
        }
    }
    Err(HOST_AWAY.into())
}

async fn read<M: Wire, E: Error + 'static>(
    stream: impl Stream<Item = Result<M, E>>,
    id: ConnectionId,
    sender: &InboxSender,
) -> Result<Infallible, String> {
    let mut stream = pin!(stream);
    let room = Arc::new(Semaphore::new(FRAMES_QUEUED_MAX));
    loop {
        let permit = Arc::clone(&room).acquire_owned().await.map_err(|_| HOST_AWAY)?;
        let message = stream.next().await.ok_or(HUNG_UP)?.map_err(|error| in_words(&error))?;
        if let Some(bytes) = message.read().transpose()?
            && !sender.post(Message::Frame(id, bytes, permit))
        {
            return Err(HOST_AWAY.into());
        }
    }
}

/// A process that ends says no goodbye in TLS, which its library tells at great length.
fn in_words(error: &(dyn Error + 'static)) -> String {
    let mut causes = std::iter::successors(Some(error), |&cause| cause.source());
    match causes.find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind) {
        Some(io::ErrorKind::UnexpectedEof) => HUNG_UP.to_owned(),
        _ => format!("the other host is gone: {error}"),
    }
}
