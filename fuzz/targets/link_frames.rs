//! Frames to one end of a link, before its hello or after.
#![no_main]

use std::sync::{Arc, LazyLock};

use rickbrain_events::{Span, StreamId, Timestamp, binary};
use rickbrain_fuzz::{join, pieces, sow};
use rickbrain_journal::{Commit, Head, Log, MemoryStorage, WriterOptions};
use rickbrain_node::link::{ConnectionId, Frame, HostKind, Link, Pulse, Tip};

const ID: ConnectionId = ConnectionId(1);
const START: Timestamp = Timestamp::from_millis(1_768_298_410_000);
const SIDES: [HostKind; 3] = [HostKind::Muscle, HostKind::Brain, HostKind::Mirror];
/// Who listens, and who speaks.
const PAIRS: [(HostKind, HostKind); 4] = [
    (HostKind::Muscle, HostKind::Brain),
    (HostKind::Brain, HostKind::Muscle),
    (HostKind::Muscle, HostKind::Mirror),
    (HostKind::Mirror, HostKind::Muscle),
];
/// In the first byte, above the pair.
const AFTER_HANDSHAKE: u8 = 1 << 2;
const MENDS_BATCHES: u8 = 1 << 3;
/// The hello.
const HANDSHAKE_FRAMES: usize = 1;

/// A batch of commits as it crosses the link, after the number of its message.
type Batch = (u8, StreamId, Vec<(u32, u32)>, Vec<u8>, Head, Option<Vec<u8>>, Timestamp);

/// A host before it connects.
struct Host {
    storage: MemoryStorage,
    tip: Option<Tip>,
}

static HOSTS: LazyLock<[Host; 3]> = LazyLock::new(|| SIDES.map(Host::new));
static SPEECHES: LazyLock<[Vec<Vec<u8>>; 4]> = LazyLock::new(|| PAIRS.map(converse));

libfuzzer_sys::fuzz_target!(init: sow("link_frames", seeds()), |input: &[u8]| {
    if let [choice, frames @ ..] = input {
        listen(*choice, frames);
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let of_pair = |(pair, speech): (u8, &Vec<Vec<u8>>)| {
        let rest = &speech[HANDSHAKE_FRAMES..];
        let proved = pair | AFTER_HANDSHAKE;
        [join(pair, speech), join(proved, rest), join(proved | MENDS_BATCHES, rest)]
    };
    (0..).zip(&*SPEECHES).flat_map(of_pair).collect()
}

impl Host {
    fn new(side: HostKind) -> Self {
        let storage = MemoryStorage::new(0);
        let tip = side.role().map(|role| {
            let (stream, log) = (StreamId::new(role, 1), Log::new(Arc::new(storage.clone())));
            let (mut writer, _) = log.writer(&stream.into(), WriterOptions::default()).unwrap();
            writer.append(&[Commit { records: 2, payload: b"sealed" }]).unwrap();
            writer.close_segment().unwrap();
            let head = writer.append(&[Commit { records: 1, payload: b"open" }; 2]).unwrap();
            Tip { stream, head, sealed_seq: writer.sealed_seq() }
        });
        Self { storage, tip }
    }

    fn connect(side: HostKind) -> (Link, Log) {
        let host = &HOSTS[side as usize];
        let log = Log::new(Arc::new(host.storage.deep_copy()));
        let mut link = Link::open(log.clone(), side, false).unwrap();
        link.announce(Pulse { tip: host.tip, ..Pulse::default() });
        link.connect(ID, SIDES.into(), START);
        (link, log)
    }
}

fn frames_of(link: &mut Link, now: Timestamp) -> Vec<Vec<u8>> {
    let frames = std::iter::from_fn(|| match link.next_frame(ID, now)? {
        Frame::Data(frame) => Some(frame),
        Frame::Close(_) => None,
    });
    frames.collect()
}

/// All that a real speaker says until both have caught up.
fn converse((listener, speaker): (HostKind, HostKind)) -> Vec<Vec<u8>> {
    let (mut listener, mut speaker) = (Host::connect(listener).0, Host::connect(speaker).0);
    let mut speech = Vec::new();
    for _ in 0..10 {
        for frame in frames_of(&mut speaker, START) {
            listener.receive(ID, &frame, START).unwrap();
            speech.push(frame);
        }
        for frame in frames_of(&mut listener, START) {
            speaker.receive(ID, &frame, START).unwrap();
        }
    }
    assert_eq!(listener.connected().count(), 1);
    speech
}

/// Nothing that is said may stop the host, change its own stream, or leave a copy unsound.
fn listen(choice: u8, frames: &[u8]) {
    let pair = usize::from(choice) % PAIRS.len();
    let side = PAIRS[pair].0;
    let (mut link, log) = Host::connect(side);
    let skipped = if choice & AFTER_HANDSHAKE == 0 { 0 } else { HANDSHAKE_FRAMES };
    let handshake = SPEECHES[pair][..skipped].iter().map(Vec::as_slice);
    let mut now = START;
    for frame in handshake.chain(pieces(frames)) {
        now = now + Span::from_millis(300);
        let mended = (choice & MENDS_BATCHES != 0).then(|| mend(frame, &link)).flatten();
        link.receive(ID, mended.as_deref().unwrap_or(frame), now).unwrap();
        frames_of(&mut link, now);
    }
    for name in log.streams().unwrap_or_default() {
        log.verify(&name).unwrap();
    }
    if let Some(own) = HOSTS[side as usize].tip {
        assert_eq!(log.head(&own.stream.into()).unwrap(), own.head);
    }
}

/// Gives a batch the head that its commits lead to.
fn mend(frame: &[u8], link: &Link) -> Option<Vec<u8>> {
    let mut batch: Batch = binary::decode(frame).ok()?;
    let (_, stream, commits, payloads, head, ..) = &mut batch;
    let copy = link.tips().into_iter().find(|tip| tip.stream == *stream);
    *head = copy.map_or_else(|| Head::genesis(*stream), |tip| tip.head);
    let mut rest = payloads.as_slice();
    for &mut (records, length) in commits {
        *head = head.after(Commit { records, payload: rest.split_off(..length as usize)? });
    }
    let mut mended = Vec::new();
    binary::append(&batch, &mut mended);
    Some(mended)
}
