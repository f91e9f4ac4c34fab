//! What each message means, and from whom it may come.

use rickbrain_events::{StreamId, Timestamp};
use rickbrain_journal::{Error, Head, StreamName};

use super::{Comparison, ConnectionId, Link, Partner};
use crate::link::message::{Batch, Message};
use crate::link::session::{Session, Trouble};
use crate::link::{Breach, HostKind, branches};

type Handled = Result<(), Trouble>;

impl Link {
    pub(super) fn take_frame(
        &mut self,
        id: ConnectionId,
        session: &mut Session,
        frame: &[u8],
        wall: Timestamp,
    ) -> Handled {
        let Some(message) = session.read(frame, wall)? else { return self.greet(id, session) };
        let partner = self.partner.as_mut().filter(|partner| partner.connection == id);
        match (message, partner) {
            (Message::Holds(copy), Some(_)) => self.compare(session, copy),
            (Message::Offer(stream), Some(_)) => self.follow_partner(session, stream),
            (Message::Offer(stream), None) if self.side == HostKind::Mirror => {
                self.follow(session, stream)
            }
            (Message::Follow { stream, after }, _) if self.side != HostKind::Mirror => {
                Ok(session.serve(stream, after)?)
            }
            (Message::NotOnChain(stream), _) => self.start_over(session, stream),
            (Message::Commits(batch), partner) => {
                partner.into_iter().for_each(|partner| partner.clock = batch.clock);
                self.store(session, &batch)
            }
            (Message::Pulse(pulse), partner) => {
                session.word = Some((pulse.tip, pulse.ailments));
                if let Some(partner) = partner {
                    (partner.clock, partner.pulse) = (pulse.clock, Some(pulse));
                }
                Ok(())
            }
            _ => Err(Breach::Malformed.into()),
        }
    }

    fn greet(&mut self, connection: ConnectionId, session: &mut Session) -> Handled {
        let (Some(_), Some(role)) = (self.side.role(), session.side().and_then(HostKind::role))
        else {
            return Ok(());
        };
        // Two brains with one key would each take the other's records for a lost history.
        if self.partner.is_some() {
            return Err(Breach::SecondBrain.into());
        }
        self.partner =
            Some(Partner { connection, stream: None, pulse: None, clock: Timestamp::EPOCH });
        let copy = self.copies.of_role(role).filter(|tip| tip.head.seq > 0);
        session.send(&Message::Holds(copy.map(|tip| (tip.stream, tip.head))));
        Ok(())
    }

    fn compare(&mut self, session: &mut Session, copy: Option<(StreamId, Head)>) -> Handled {
        let Some(own) = self.pulse.tip.filter(|_| self.comparison == Comparison::Pending) else {
            return Ok(());
        };
        let Some((stream, head)) = copy else {
            self.comparison = Comparison::Agreed;
            return Ok(());
        };
        // A host with a history of its own must never trade it for another account's.
        if stream != own.stream && (own.head.seq > 0 || stream.role() != own.stream.role()) {
            return Err(Breach::OtherStream(own.stream, stream).into());
        }
        let here = self.log.head_at(&own.stream.into(), head.seq);
        if here.map_err(|_| Breach::Unreadable(own.stream))? == Some(head) {
            self.comparison = Comparison::Agreed;
            return Ok(());
        }
        self.comparison = Comparison::Recovering(head);
        let incoming = branches::incoming(stream)?;
        if self.copies.head(&incoming)?.seq >= head.seq {
            self.discard(&incoming)?;
        }
        session.ask_for(incoming.clone(), self.copies.head(&incoming)?);
        Ok(())
    }

    fn follow_partner(&mut self, session: &mut Session, stream: StreamId) -> Handled {
        let partner = self.partner.as_mut().filter(|partner| partner.stream.is_none());
        match partner {
            Some(partner) if session.side().and_then(HostKind::role) == Some(stream.role()) => {
                partner.stream = Some(stream);
                if self.shares_log { Ok(()) } else { self.follow(session, stream) }
            }
            _ => Err(Breach::Malformed.into()),
        }
    }

    fn follow(&mut self, session: &mut Session, stream: StreamId) -> Handled {
        if let Some(held) = self.copies.of_role(stream.role()).filter(|held| held.stream != stream)
        {
            if held.head.seq > 0 {
                return Err(Breach::OtherStream(held.stream, stream).into());
            }
            self.discard(&held.stream.into())?;
        }
        session.ask_for(stream.into(), self.copies.head(&stream.into())?);
        Ok(())
    }

    /// A partner's stream was compared before it was offered, so that one never starts over.
    fn start_over(&mut self, session: &mut Session, stream: StreamId) -> Handled {
        let name = self.stored_as(session, stream)?;
        if name.branch().is_some() {
            self.discard(&name)?;
        } else if self.side == HostKind::Mirror {
            self.copies.release(&name);
            branches::keep_as_fork(&self.log, &name)?;
        } else {
            return Err(Breach::BrokenChain(stream).into());
        }
        session.ask_for(name.clone(), self.copies.head(&name)?);
        Ok(())
    }

    fn discard(&mut self, name: &StreamName) -> Result<(), Error> {
        self.copies.release(name);
        self.log.remove_stream(name)
    }

    fn store(&mut self, session: &mut Session, batch: &Batch) -> Handled {
        if self.comparison == Comparison::Recovered {
            return Ok(());
        }
        let name = self.stored_as(session, batch.stream)?;
        let head = self.copies.store(&name, batch)?;
        if name.branch().is_some() && self.comparison == Comparison::Recovering(head) {
            self.copies.release(&name);
            branches::mark_recovered(&self.log, batch.stream)?;
            self.comparison = Comparison::Recovered;
        }
        Ok(())
    }

    /// A copy may have been discarded or renamed since it was asked for.
    fn stored_as(&self, session: &Session, stream: StreamId) -> Result<StreamName, Breach> {
        let asked = session.following.iter().find(|name| name.id() == stream);
        asked.filter(|name| self.copies.is_open(name)).cloned().ok_or(Breach::Malformed)
    }
}
