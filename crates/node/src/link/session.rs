//! One connection: its hello, its liveness, and what is flowing over it.

use std::collections::VecDeque;

use rickbrain_events::{Span, StreamId, Timestamp, binary};
use rickbrain_journal::{Error, Head, Log, StreamName};

use crate::link::message::Message;
use crate::link::sending::Sending;
use crate::link::{Ailments, HostKind, PROTOCOL, PairedAs, Pulse, Tip, hello};

/// A connection that has said nothing for this long is dead, whatever TCP believes.
pub const SILENCE_MAX: Span = Span::seconds(10);
const PULSE_PERIOD: Span = Span::seconds(1);
/// Two streams, each started over once. Every `Follow` costs a search of the log.
const FOLLOWS_MAX: u32 = 4;

/// Why a connection is closed. The words are sent to the other end, so they fit a close frame.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Breach {
    #[error("a frame was malformed or out of turn")]
    Malformed,
    #[error("the hosts speak link protocols {PROTOCOL} and {theirs}; run one release on both")]
    Protocol { theirs: u16 },
    #[error("the {}'s host key is not the paired one; run `rickbrain pair`", .0.name())]
    NotPaired(HostKind),
    #[error("another brain is connected")]
    SecondBrain,
    #[error("one log has {0} and the other {1}; give one host an empty log")]
    OtherStream(StreamId, StreamId),
    #[error("the commits sent do not continue {0}")]
    BrokenChain(StreamId),
    #[error("{0} cannot be read here; run `rickbrain log verify`")]
    Unreadable(StreamId),
    #[error("nothing was heard for {SILENCE_MAX}")]
    Silent,
}

/// The other end's fault closes a connection. Our own disk's stops the host.
pub(crate) enum Trouble {
    Breach(Breach),
    Log(Error),
}

impl From<Breach> for Trouble {
    fn from(breach: Breach) -> Self {
        Self::Breach(breach)
    }
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Log(error)
    }
}

enum Stage {
    AwaitingHello(PairedAs),
    Open(HostKind),
}

pub(crate) struct Session {
    own: HostKind,
    stage: Stage,
    pub(crate) breach: Option<Breach>,
    queue: VecDeque<Vec<u8>>,
    heard_at: Timestamp,
    pulsed: Option<(Pulse, Timestamp)>,
    /// From the other end's last pulse.
    pub(crate) word: Option<(Option<Tip>, Ailments)>,
    pub(crate) offered: Vec<StreamId>,
    sending: Vec<Sending>,
    follows: u32,
    /// Where each stream that was asked for is stored.
    pub(crate) following: Vec<StreamName>,
}

impl Session {
    pub(crate) fn new(own: HostKind, paired: PairedAs, wall: Timestamp) -> Self {
        Self {
            own,
            stage: Stage::AwaitingHello(paired),
            breach: None,
            queue: [hello::encode(own)].into(),
            heard_at: wall,
            pulsed: None,
            word: None,
            offered: Vec::new(),
            sending: Vec::new(),
            follows: 0,
            following: Vec::new(),
        }
    }

    /// The other end's side, once its hello is admitted.
    pub(crate) fn side(&self) -> Option<HostKind> {
        match self.stage {
            Stage::Open(side) => Some(side),
            Stage::AwaitingHello(_) => None,
        }
    }

    pub(crate) fn send(&mut self, message: &Message) {
        self.queue.push_back(message.encode());
    }

    /// None for the hello.
    pub(crate) fn read(
        &mut self,
        frame: &[u8],
        wall: Timestamp,
    ) -> Result<Option<Message>, Breach> {
        self.heard_at = wall;
        if let Stage::AwaitingHello(paired) = &self.stage {
            self.stage = Stage::Open(hello::admit(self.own, frame, paired)?);
            return Ok(None);
        }
        binary::decode(frame).map(Some).map_err(|_| Breach::Malformed)
    }

    pub(crate) fn ask_for(&mut self, name: StreamName, after: Head) {
        self.send(&Message::Follow { stream: name.id(), after });
        self.following.retain(|known| known.id() != name.id());
        self.following.push(name);
    }

    pub(crate) fn serve(&mut self, stream: StreamId, after: Head) -> Result<(), Breach> {
        self.follows += 1;
        self.sending.retain(|sending| sending.stream != stream);
        self.sending.push(Sending::new(stream, after));
        if self.follows > FOLLOWS_MAX { Err(Breach::Malformed) } else { Ok(()) }
    }

    pub(crate) fn has_sent(&self, tip: Tip) -> bool {
        self.sending.iter().all(|sending| sending.stream != tip.stream || sending.is_caught_up(tip))
    }

    pub(crate) fn is_silent(&self, wall: Timestamp) -> bool {
        wall - self.heard_at >= SILENCE_MAX
    }

    /// What was queued before a breach still goes out: our hello tells the other end our version.
    pub(crate) fn next_queued(&mut self) -> Option<Vec<u8>> {
        self.queue.pop_front()
    }

    /// Commits go before a pulse that has changed, since it speaks of them.
    pub(crate) fn next_due(
        &mut self,
        log: &Log,
        tips: &[Tip],
        is_whole: bool,
        pulse: &Pulse,
        wall: Timestamp,
    ) -> Result<Option<Message>, Breach> {
        let overdue = self.pulsed.as_ref().is_none_or(|&(_, at)| wall - at >= PULSE_PERIOD);
        for sending in self.sending.iter_mut().filter(|_| !overdue) {
            let Some(&tip) = tips.iter().find(|tip| tip.stream == sending.stream) else { continue };
            let next = sending.next(log, tip, is_whole, pulse.clock);
            if let Some(message) = next.map_err(|_| Breach::Unreadable(tip.stream))? {
                return Ok(Some(message));
            }
        }
        let changed = self.pulsed.as_ref().is_none_or(|(last, _)| !last.says_the_same(pulse));
        let with_mirror = self.side() == Some(HostKind::Mirror) || self.own == HostKind::Mirror;
        if !overdue && (with_mirror || !changed) {
            return Ok(None);
        }
        self.pulsed = Some((pulse.clone(), wall));
        Ok(Some(Message::Pulse(pulse.clone())))
    }
}
