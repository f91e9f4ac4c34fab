use std::sync::Arc;

use rickbrain_events::{StreamId, Timestamp};
use rickbrain_journal::{Commit, Head, Log, MemoryStorage, SigningKey, Writer, WriterOptions};
use rickbrain_node::link::{Breach, ConnectionId, Frame, HostKind, Link, Pulse, Tip};

pub(crate) const NOW: Timestamp = Timestamp::from_millis(1_768_298_410_000);
pub(crate) const FIRST: ConnectionId = ConnectionId(1);
pub(crate) const SECOND: ConnectionId = ConnectionId(2);

pub(crate) fn stream_of(side: HostKind) -> StreamId {
    StreamId::new(side.role().unwrap(), 1)
}

pub(crate) struct Host {
    pub(crate) link: Link,
    pub(crate) log: Log,
    pub(crate) disk: MemoryStorage,
    side: HostKind,
    /// A mirror has none.
    writer: Option<Writer>,
    /// Why it last closed a connection.
    pub(crate) breach: Option<Breach>,
}

impl Host {
    pub(crate) fn new(side: HostKind) -> Self {
        let key = SigningKey::from_bytes(&[side as u8; 32]);
        let disk = MemoryStorage::new(0);
        let log = Log::new(Arc::new(disk.clone()));
        let options = WriterOptions { key: Some(key), ..WriterOptions::default() };
        let writer = side.role().map(|_| log.writer(&stream_of(side).into(), options).unwrap().0);
        let link = Link::open(log.clone(), side, false).unwrap();
        let mut host = Self { link, log, disk, side, writer, breach: None };
        if host.writer.is_some() {
            host.write("started");
        }
        host
    }

    pub(crate) fn write(&mut self, text: &str) {
        self.writer().append(&[Commit { records: 2, payload: text.as_bytes() }]).unwrap();
        self.announce();
    }

    pub(crate) fn seal(&mut self) {
        self.writer().close_segment().unwrap();
        self.announce();
    }

    fn writer(&mut self) -> &mut Writer {
        self.writer.as_mut().unwrap()
    }

    fn announce(&mut self) {
        let (head, sealed_seq) = (self.writer().head(), self.writer().sealed_seq());
        let tip = Tip { stream: stream_of(self.side), head, sealed_seq };
        self.link.announce(Pulse { tip: Some(tip), ..Pulse::default() });
    }

    pub(crate) fn head_of(&self, side: HostKind) -> Head {
        self.log.verify(&stream_of(side).into()).unwrap().head
    }

    /// The other end's key is paired as `other`.
    pub(crate) fn connect(&mut self, id: ConnectionId, other: HostKind) {
        self.link.connect(id, vec![other], NOW);
    }

    pub(crate) fn speak(&mut self, id: ConnectionId, now: Timestamp) -> Vec<Vec<u8>> {
        let mut frames = Vec::new();
        while let Some(frame) = self.link.next_frame(id, now) {
            match frame {
                Frame::Data(bytes) => frames.push(bytes),
                Frame::Close(breach) => self.breach = Some(breach),
            }
        }
        frames
    }

    pub(crate) fn hear(&mut self, id: ConnectionId, frames: &[Vec<u8>], now: Timestamp) {
        frames.iter().for_each(|frame| self.link.receive(id, frame, now).unwrap());
    }
}

/// Connects them, and talks.
pub(crate) fn meet(one: &mut Host, other: &mut Host, id: ConnectionId) -> Vec<Vec<u8>> {
    one.connect(id, other.side);
    other.connect(id, one.side);
    talk(one, other, id, NOW)
}

/// Until both are quiet. Returns what `other` said.
pub(crate) fn talk(
    one: &mut Host,
    other: &mut Host,
    id: ConnectionId,
    now: Timestamp,
) -> Vec<Vec<u8>> {
    let mut speech = Vec::new();
    loop {
        let (ours, theirs) = (one.speak(id, now), other.speak(id, now));
        if ours.is_empty() && theirs.is_empty() {
            return speech;
        }
        one.hear(id, &theirs, now);
        other.hear(id, &ours, now);
        speech.extend(theirs);
    }
}

pub(crate) fn joined() -> (Host, Host) {
    let (mut muscle, mut brain) = (Host::new(HostKind::Muscle), Host::new(HostKind::Brain));
    meet(&mut muscle, &mut brain, FIRST);
    assert!(muscle.link.joined().is_some() && brain.link.joined().is_some());
    (muscle, brain)
}

/// Where `text` stands in a frame.
pub(crate) fn find(frame: &[u8], text: &str) -> Option<usize> {
    frame.windows(text.len()).position(|window| window == text.as_bytes())
}
