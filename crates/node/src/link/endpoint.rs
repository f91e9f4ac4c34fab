//! All of a host's connections, and what they have established about its partner.

mod receive;

use std::collections::BTreeMap;

use rickbrain_events::{Role, StreamId, Timestamp};
use rickbrain_journal::{Error, Head, Log};

use crate::link::copies::Copies;
use crate::link::message::Message;
use crate::link::session::{Session, Trouble};
use crate::link::{Ailments, Breach, HostKind, PairedAs, Pulse, Tip};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConnectionId(pub u64);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Frame {
    Data(Vec<u8>),
    /// The link has forgotten the connection.
    Close(Breach),
}

/// How this host's own stream compares with its partner's copy of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Comparison {
    Pending,
    /// The copy is a prefix of the stream.
    Agreed,
    /// The copy has records that the stream lacks, and is being fetched up to this head.
    Recovering(Head),
    /// The copy is here. The host must start again to take it up.
    Recovered,
}

#[derive(Debug, Clone)]
pub struct Partner {
    connection: ConnectionId,
    /// Known once the partner has found its own stream in agreement with our copy.
    pub stream: Option<StreamId>,
    pub pulse: Option<Pulse>,
    pub clock: Timestamp,
}

pub struct Link {
    log: Log,
    side: HostKind,
    /// The partner writes into this same log, so its stream needs no copy.
    shares_log: bool,
    copies: Copies,
    sessions: BTreeMap<ConnectionId, Session>,
    pulse: Pulse,
    partner: Option<Partner>,
    comparison: Comparison,
}

impl Link {
    pub fn open(log: Log, side: HostKind, shares_log: bool) -> Result<Self, Error> {
        let others = [Role::Muscle, Role::Brain].into_iter();
        let copied = others.filter(|&role| !shares_log && Some(role) != side.role());
        Ok(Self {
            copies: Copies::open(log.clone(), copied)?,
            log,
            side,
            shares_log,
            sessions: BTreeMap::new(),
            pulse: Pulse::default(),
            partner: None,
            comparison: Comparison::Pending,
        })
    }

    pub fn partner(&self) -> Option<&Partner> {
        self.partner.as_ref()
    }

    pub fn comparison(&self) -> Comparison {
        self.comparison
    }

    /// The durable end of the partner's stream here, once both hosts have compared heads.
    pub fn joined(&self) -> Option<Tip> {
        let stream =
            self.partner.as_ref()?.stream.filter(|_| self.comparison == Comparison::Agreed)?;
        self.others().find(|tip| tip.stream == stream)
    }

    /// The durable end of each stream in this log.
    pub fn tips(&self) -> Vec<Tip> {
        self.pulse.tip.into_iter().chain(self.others()).collect()
    }

    /// Whether the partner has no record of either stream that this host lacks.
    fn is_whole(&self) -> bool {
        let theirs = self.partner.as_ref().and_then(|partner| partner.pulse.as_ref()?.tip);
        theirs.zip(self.joined()).is_some_and(|(theirs, copy)| copy.head.seq >= theirs.head.seq)
    }

    fn others(&self) -> impl Iterator<Item = Tip> {
        let shared = self.partner.as_ref().filter(|_| self.shares_log);
        self.copies.tips().chain(shared.and_then(|partner| partner.pulse.as_ref()?.tip))
    }

    /// The sides of those who have been admitted.
    pub fn connected(&self) -> impl Iterator<Item = HostKind> {
        self.sessions.values().filter_map(Session::side)
    }

    /// Whether each partner holds all that the other has written, and mirrors have been sent both.
    pub fn is_drained(&self) -> bool {
        let Some((theirs, copy)) =
            self.partner.as_ref().and_then(|one| one.pulse.as_ref()).zip(self.joined())
        else {
            return self.partner.is_none();
        };
        let is_sent = |tip: Tip| self.sessions.values().all(|one| one.has_sent(tip));
        let is_out = |own: Tip| theirs.stored_seq == own.head.seq && is_sent(own);
        theirs.tip == Some(copy) && is_sent(copy) && self.pulse.tip.is_none_or(is_out)
    }

    /// Says where this host stands. Its tip must be durable: followers are sent all up to it.
    pub fn announce(&mut self, pulse: Pulse) {
        self.pulse = pulse;
    }

    pub fn ailments(&self) -> Ailments {
        self.pulse.ailments
    }

    pub fn set_ailments(&mut self, ailments: Ailments) {
        self.pulse.ailments = ailments;
    }

    /// The muscle's durable end and its ailments, as far as this host has heard.
    pub fn muscles_word(&self) -> Option<(Option<Tip>, Ailments)> {
        let of_muscle = self.sessions.values().find(|one| one.side() == Some(HostKind::Muscle));
        let own = (self.side == HostKind::Muscle).then_some((self.pulse.tip, self.pulse.ailments));
        own.or_else(|| of_muscle?.word)
    }

    /// Puts in place the copies' segments that the log's chores have compressed.
    pub fn upkeep(&mut self) -> Result<(), Error> {
        self.copies.end_closes()
    }

    pub fn connect(&mut self, id: ConnectionId, paired: PairedAs, wall: Timestamp) {
        self.sessions.insert(id, Session::new(self.side, paired, wall));
    }

    pub fn disconnect(&mut self, id: ConnectionId) {
        self.sessions.remove(&id);
        self.forget_partner_on(id);
    }

    fn forget_partner_on(&mut self, id: ConnectionId) {
        let was_partner = self.partner.take_if(|partner| partner.connection == id).is_some();
        if was_partner && self.comparison != Comparison::Recovered {
            self.comparison = Comparison::Pending;
        }
    }

    /// Fails only if this host's own disk does. The other end's faults close the connection.
    pub fn receive(
        &mut self,
        id: ConnectionId,
        frame: &[u8],
        wall: Timestamp,
    ) -> Result<(), Error> {
        let Some(mut session) = self.sessions.remove(&id) else { return Ok(()) };
        let mut outcome = Ok(());
        if session.breach.is_none() {
            match self.take_frame(id, &mut session, frame, wall) {
                Ok(()) => {}
                Err(Trouble::Log(error)) => outcome = Err(error),
                Err(Trouble::Breach(breach)) => {
                    session.breach = Some(breach);
                    self.forget_partner_on(id);
                }
            }
        }
        self.sessions.insert(id, session);
        outcome
    }

    /// A connection that cannot take a frame must still be found dead.
    pub fn is_silent(&self, id: ConnectionId, wall: Timestamp) -> bool {
        self.sessions.get(&id).is_some_and(|session| session.is_silent(wall))
    }

    /// Ask only when the connection can take a frame: that is all the flow control there is.
    pub fn next_frame(&mut self, id: ConnectionId, wall: Timestamp) -> Option<Frame> {
        match self.compose(id, wall) {
            Ok(frame) => frame.map(Frame::Data),
            Err(breach) => {
                self.disconnect(id);
                Some(Frame::Close(breach))
            }
        }
    }

    fn compose(&mut self, id: ConnectionId, wall: Timestamp) -> Result<Option<Vec<u8>>, Breach> {
        let (tips, is_whole) = (self.tips(), self.is_whole());
        self.pulse.stored_seq = self.joined().map_or(0, |copy| copy.head.seq);
        let Some(session) = self.sessions.get_mut(&id) else { return Ok(None) };
        if session.is_silent(wall) {
            return Err(Breach::Silent);
        }
        if let Some(frame) = session.next_queued() {
            return Ok(Some(frame));
        }
        session.breach.take().map_or(Ok(()), Err)?;
        let Some(side) = session.side() else { return Ok(None) };
        let own = self.pulse.tip.filter(|_| self.comparison == Comparison::Agreed);
        let on_offer = if side == HostKind::Mirror { &tips } else { own.as_slice() };
        if let Some(tip) = on_offer.iter().find(|tip| !session.offered.contains(&tip.stream)) {
            session.offered.push(tip.stream);
            return Ok(Some(Message::Offer(tip.stream).encode()));
        }
        let due = session.next_due(&self.log, &tips, is_whole, &self.pulse, wall)?;
        Ok(due.as_ref().map(Message::encode))
    }
}
