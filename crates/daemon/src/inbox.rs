//! The one way into a host's thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::Duration;

use rickbrain_events::Event;
use rickbrain_muscle::{Reply, Request};
use rickbrain_node::link::{ConnectionId, Frame, PairedAs};
use tokio::sync::{OwnedSemaphorePermit, mpsc, oneshot};

use crate::Wake;
use crate::reload::Reload;

/// Several times what all connections can have outstanding, so it fills only if the host is stuck.
const MESSAGES_MAX: usize = 4_096;

pub(crate) enum Message {
    Connected {
        id: ConnectionId,
        paired: PairedAs,
        outlet: mpsc::Sender<Frame>,
    },
    /// The connection reads on once the permit is dropped.
    Frame(ConnectionId, Vec<u8>, OwnedSemaphorePermit),
    /// Why a connection ended, or could not be made.
    LinkProblem(String),
    Ask(Request, oneshot::Sender<Reply>),
    Reload(Box<Reload>),
    #[cfg_attr(not(feature = "brain"), expect(dead_code, reason = "only a brain calls out"))]
    Input(Event),
    Wake,
}

#[derive(Clone)]
pub(crate) struct InboxSender {
    sender: SyncSender<Message>,
    stop: Arc<AtomicBool>,
}

pub(crate) struct Inbox {
    receiver: Receiver<Message>,
    pub(crate) sender: InboxSender,
}

impl InboxSender {
    /// Never waits. False if the host is stuck or gone.
    pub(crate) fn post(&self, message: Message) -> bool {
        self.sender.try_send(message).is_ok()
    }

    pub(crate) fn bell(&self) -> Wake {
        let sender = self.clone();
        // A full inbox wakes the host as well.
        Arc::new(move || _ = sender.post(Message::Wake))
    }

    /// A flag rather than a message, so that a full inbox cannot lose it.
    pub(crate) fn ask_to_stop(&self) {
        self.stop.store(true, Ordering::Relaxed);
        self.post(Message::Wake);
    }
}

impl Inbox {
    pub(crate) fn new() -> Self {
        let (sender, receiver) = sync_channel(MESSAGES_MAX);
        Self { receiver, sender: InboxSender { sender, stop: Arc::default() } }
    }

    pub(crate) fn must_stop(&self) -> bool {
        self.sender.stop.load(Ordering::Relaxed)
    }

    /// Waits for the first message only.
    pub(crate) fn take(&self, wait: Duration) -> impl Iterator<Item = Message> {
        self.receiver.recv_timeout(wait).into_iter().chain(self.receiver.try_iter())
    }
}
