//! The host's end of its connections: a queue to each pump.

use std::collections::BTreeMap;

use rickbrain_events::Timestamp;
use rickbrain_node::link::{ConnectionId, Frame, Link};
use tokio::sync::mpsc::Sender;
use tokio::sync::mpsc::error::TrySendError;

#[derive(Default)]
pub(crate) struct Sockets(BTreeMap<ConnectionId, Sender<Frame>>);

impl Sockets {
    pub(crate) fn add(&mut self, id: ConnectionId, outlet: Sender<Frame>) {
        self.0.insert(id, outlet);
    }

    /// Hands each connection what it has room for, and forgets those that have ended.
    pub(crate) fn flush(&mut self, link: &mut Link, wall: Timestamp) {
        self.0.retain(|&id, outlet| {
            let is_open = fill(outlet, link, id, wall);
            if !is_open {
                link.disconnect(id);
            }
            is_open
        });
    }

    /// Whether the pumps have taken every frame.
    pub(crate) fn are_empty(&self) -> bool {
        self.0.values().all(|outlet| outlet.capacity() == outlet.max_capacity())
    }
}

/// One queue's worth at most, so that a fast follower cannot keep the host to itself.
fn fill(outlet: &Sender<Frame>, link: &mut Link, id: ConnectionId, wall: Timestamp) -> bool {
    for _ in 0..outlet.max_capacity() {
        let place = match outlet.try_reserve() {
            Ok(place) => place,
            Err(TrySendError::Full(())) => return !link.is_silent(id, wall),
            Err(TrySendError::Closed(())) => return false,
        };
        let Some(frame) = link.next_frame(id, wall) else { break };
        let is_last = matches!(frame, Frame::Close(_));
        place.send(frame);
        if is_last {
            return false;
        }
    }
    true
}
