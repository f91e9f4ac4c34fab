//! Connections as TCP gives them: in order, late, or silently dead.

use std::collections::VecDeque;

use rickbrain_events::{Span, Timestamp};
use rickbrain_node::link::{ConnectionId, Frame, HostKind, Link};

/// Beyond this a sender is held back.
const FRAMES_IN_TRANSIT_MAX: usize = 8;

#[derive(Default)]
pub(crate) struct Network {
    connections: Vec<Connection>,
    dials: u64,
    pub(crate) cut_until: Timestamp,
    /// How late frames are, and until when.
    pub(crate) delay: (Span, Timestamp),
}

struct Connection {
    id: ConnectionId,
    ends: [End; 2],
}

struct End {
    side: HostKind,
    is_open: bool,
    /// Each frame with the time at which it arrives. None is the other end's goodbye.
    incoming: VecDeque<(Timestamp, Option<Vec<u8>>)>,
}

impl Connection {
    /// The open end of this side, and the other.
    fn seen_from(&mut self, side: HostKind) -> Option<(ConnectionId, &mut End, &mut End)> {
        let [first, second] = &mut self.ends;
        let (near, far) = if first.side == side { (first, second) } else { (second, first) };
        (near.side == side && near.is_open).then_some((self.id, near, far))
    }
}

impl Network {
    pub(crate) fn is_cut(&self, now: Timestamp) -> bool {
        now < self.cut_until
    }

    pub(crate) fn is_connected(&mut self, side: HostKind) -> bool {
        self.connections.iter_mut().any(|connection| connection.seen_from(side).is_some())
    }

    pub(crate) fn dial(&mut self, from: HostKind) -> ConnectionId {
        self.connections.retain(|connection| connection.ends.iter().any(|end| end.is_open));
        self.dials += 1;
        let id = ConnectionId(self.dials);
        let end = |side| End { side, is_open: true, incoming: VecDeque::new() };
        self.connections.push(Connection { id, ends: [end(from), end(HostKind::Muscle)] });
        id
    }

    /// Closes a side's ends. A machine that loses its power says no goodbye.
    pub(crate) fn hang_up(&mut self, side: HostKind, says_goodbye: bool) {
        for (_, near, far) in self.connections.iter_mut().filter_map(|one| one.seen_from(side)) {
            near.is_open = false;
            far.incoming.extend(says_goodbye.then_some((Timestamp::EPOCH, None)));
        }
    }

    /// Drops what is in transit, and tells both ends of every connection.
    pub(crate) fn reset(&mut self) {
        for end in self.connections.iter_mut().flat_map(|connection| &mut connection.ends) {
            end.incoming = [(Timestamp::EPOCH, None)].into();
        }
    }

    pub(crate) fn deliver(
        &mut self,
        side: HostKind,
        link: &mut Link,
        now: Timestamp,
        wall: Timestamp,
    ) -> Result<(), rickbrain_journal::Error> {
        if self.is_cut(now) {
            return Ok(());
        }
        for (id, near, _) in self.connections.iter_mut().filter_map(|one| one.seen_from(side)) {
            while near.incoming.front().is_some_and(|(arrives, _)| *arrives <= now)
                && let Some((_, frame)) = near.incoming.pop_front()
            {
                match frame {
                    Some(bytes) => link.receive(id, &bytes, wall)?,
                    None => {
                        link.disconnect(id);
                        near.is_open = false;
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// Returns why any connection was closed.
    pub(crate) fn collect(
        &mut self,
        side: HostKind,
        link: &mut Link,
        now: Timestamp,
        wall: Timestamp,
    ) -> Vec<rickbrain_node::link::Breach> {
        let arrives = if now < self.delay.1 { now + self.delay.0 } else { now };
        let mut breaches = Vec::new();
        for (id, near, far) in self.connections.iter_mut().filter_map(|one| one.seen_from(side)) {
            while near.is_open
                && (far.incoming.len() < FRAMES_IN_TRANSIT_MAX || link.is_silent(id, wall))
                && let Some(frame) = link.next_frame(id, wall)
            {
                let bytes = match frame {
                    Frame::Data(bytes) => Some(bytes),
                    Frame::Close(breach) => {
                        breaches.push(breach);
                        None
                    }
                };
                near.is_open = bytes.is_some();
                far.incoming.push_back((arrives, bytes));
            }
        }
        breaches
    }
}
