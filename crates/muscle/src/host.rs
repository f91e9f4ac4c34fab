//! The live muscle. Whoever drives it supplies the time, the broker's side and the sockets.

mod broker;
mod requests;
mod start;
mod testimony;
mod time;

use std::collections::VecDeque;

use rickbrain_bridge::Bridge;

use rickbrain_events::{Event, Record, Span, Strategy, Suspended, Timestamp};
use rickbrain_journal::Chore;
use rickbrain_node::link::{Comparison, Link};
use rickbrain_node::{Error, Node, Now, Setup};

use crate::callers::Callers;
use crate::liveness::Liveness;
use crate::witness::Witness;
use crate::{BrokerRequest, Letter, Muscle, Reply, RequestId};

/// Each follows the commit of the record that it rests on.
#[derive(Debug)]
pub enum Effect {
    /// Every record but a price.
    Recorded(Record),
    /// Feed back `Mailed` once every channel has it. Until then every start hands it out again.
    Mail(Letter),
    Reply(RequestId, Reply),
}

pub struct MuscleHost {
    /// Declared before the node, so that it ends while the stream is still locked.
    witnessing: Option<Chore<()>>,
    node: Node<Muscle>,
    opened_at: Timestamp,
    liveness: Liveness,
    callers: Callers,
    for_broker: VecDeque<BrokerRequest>,
    effects: VecDeque<Effect>,
    /// Letters about records up to this one have been handed out.
    mailed_seq: u64,
    is_stopping: bool,
    /// As it was found, and then as it was last saved, with when that was.
    witness: Option<Witness>,
    witnessed_at: Timestamp,
    /// Since it opened, the brain has shown that it holds no more of this stream.
    has_met_brain: bool,
    wall: Timestamp,
}

impl MuscleHost {
    pub fn open(setup: Setup, on_feed_clock: bool, wall: Timestamp) -> Result<Self, Error> {
        let node = Node::open(setup, on_feed_clock)?;
        Ok(Self {
            witness: Witness::load(&node.setup().log),
            witnessed_at: wall,
            witnessing: None,
            has_met_brain: false,
            wall,
            node,
            opened_at: wall,
            liveness: Liveness::default(),
            callers: Callers::default(),
            for_broker: VecDeque::new(),
            effects: VecDeque::new(),
            mailed_seq: 0,
            is_stopping: false,
        })
    }

    pub fn node(&self) -> &Node<Muscle> {
        &self.node
    }

    pub fn link_mut(&mut self) -> &mut Link {
        self.node.link_mut()
    }

    pub fn bridge(&self) -> &Bridge {
        self.node.engine().state().bridge()
    }

    /// A price, a reply of the broker's, or other news from outside. The host must have started.
    pub fn input(&mut self, at: Timestamp, event: Event) -> Result<(), Error> {
        let is_news = self.node.engine().state().is_news(&event);
        self.record(at, is_news.then_some(event))
    }

    /// Records the earliest timer that is due by `until`, and says when it was.
    pub fn fire_timer(&mut self, until: Timestamp) -> Result<Option<Timestamp>, Error> {
        let setback = self.setback();
        Ok(self.node.fire_timer(setback.stamp_of(until))?.map(|stamp| setback.time_of(stamp)))
    }

    /// Does whatever time and the link have made due, and commits.
    pub fn turn(&mut self, now: Now) -> Result<(), Error> {
        self.has_met_brain |= self.node.link().comparison() == Comparison::Agreed;
        if self.node.is_started() {
            let stamp = self.stamp(now.at)?;
            self.node.fire_timers(stamp)?;
            if !self.is_stopping {
                self.node.take_from_partner(stamp)?;
                self.hear_brain(now)?;
                self.suspend_the_silent(now)?;
            }
        }
        self.commit(now)
    }

    /// A heartbeat counts only when all that the brain wrote before it has been taken. So signals
    /// that piled up during a partition meet a bridge that is still suspended.
    fn hear_brain(&mut self, now: Now) -> Result<(), Error> {
        let link = self.node.link();
        let Some(pulse) = link.joined().and(link.partner()).and_then(|brain| brain.pulse.as_ref())
        else {
            return Ok(());
        };
        self.liveness.expect(Strategy::BRAIN, now.wall);
        let is_current = pulse.tip.is_some_and(|tip| tip.head.seq == self.node.taken_seq());
        let bridge = self.node.engine().state().bridge();
        let as_of = self.liveness.brain_answered(pulse.answered_seq, bridge, now.wall);
        let (Some(heartbeat), Some(as_of), true) = (&pulse.heartbeat, as_of, is_current) else {
            return Ok(());
        };
        // The link vouches for the brain alone, whatever name it gives.
        if heartbeat.strategy != Strategy::BRAIN {
            return Ok(());
        }
        let news = self.liveness.is_news(heartbeat).then(|| Event::Heartbeat(heartbeat.clone()));
        self.liveness.hear(heartbeat, as_of);
        self.record(now.at, news)
    }

    fn suspend_the_silent(&mut self, now: Now) -> Result<(), Error> {
        let bridge = self.node.engine().state().bridge();
        let owned = bridge.open_trades().filter(|trade| !trade.opened.adopted);
        owned.for_each(|trade| self.liveness.expect(trade.opened.strategy, now.wall));
        let Some(strategy) = self.liveness.take_overdue(bridge, now.wall) else { return Ok(()) };
        let lagging = strategy == Strategy::BRAIN
            && self.brain_lag(now.wall).is_some_and(|lag| lag > Span::ZERO);
        self.record(now.at, [Event::Suspended(Suspended { strategy, lagging })])
    }

    /// How long the oldest record that a connected brain has not answered has been waiting.
    pub fn brain_lag(&self, wall: Timestamp) -> Option<Span> {
        let pulse = self.node.link().partner()?.pulse.as_ref()?;
        Some(wall - self.liveness.brain_current_as_of(pulse.answered_seq, wall))
    }

    /// Whether a brain that counts as alive has yet to answer a bar. A sped-up feed waits for that.
    pub fn is_waiting_for_brain(&self) -> bool {
        let link = self.node.link();
        let pulse = link.joined().and(link.partner()).and_then(|brain| brain.pulse.as_ref());
        let has_answered = pulse.is_some_and(|pulse| {
            pulse.answered_seq >= self.node.bookkeeping().for_brain_seq
                && !pulse.is_asking
                && pulse.heartbeat.is_some()
                && pulse.tip.is_some_and(|tip| tip.head.seq <= self.node.taken_seq())
        });
        self.liveness.expects(Strategy::BRAIN)
            && self.bridge().expects_heartbeat_of(Strategy::BRAIN)
            && !self.bridge().is_suspended(Strategy::BRAIN)
            && !has_answered
    }

    pub fn commit(&mut self, now: Now) -> Result<(), Error> {
        self.node.commit(now, None)?;
        self.wall = now.wall;
        if !self.node.is_started() {
            self.release_replies(now.wall);
            return Ok(());
        }
        // A halt is acknowledged only once it would outlast the loss of its record.
        if self.node.bookkeeping().command_seq > self.witnessed_seq() {
            self.bear_witness();
        }
        self.liveness.note_commit(self.node.tip().head.seq, now.wall);
        while let Some(record) = self.node.next_committed() {
            self.for_broker.extend(BrokerRequest::of(&record));
            self.effects.push_back(Effect::Recorded(record.into_inner()));
        }
        let letters = self.node.bookkeeping().mailbox.unsent_after(self.mailed_seq);
        self.effects.extend(letters.cloned().map(Effect::Mail));
        self.mailed_seq = self.node.tip().head.seq;
        self.release_replies(now.wall);
        Ok(())
    }

    fn release_replies(&mut self, wall: Timestamp) {
        let send = |id, reply| self.effects.push_back(Effect::Reply(id, reply));
        self.callers.release(self.node.bookkeeping(), wall, send);
    }

    pub fn next_effect(&mut self) -> Option<Effect> {
        self.effects.pop_front()
    }

    /// Whether another turn has work even if nothing arrives.
    pub fn is_busy(&self) -> bool {
        !self.for_broker.is_empty() || (self.node.has_backlog() && !self.is_stopping)
    }

    pub fn upkeep(&mut self) -> Result<(), Error> {
        self.renew_witness();
        self.node.upkeep()
    }

    /// The brain held a history that this host lacked, and it is here now. Drop the host and open
    /// it again. An order in flight is seen through first, since that history does not know of it.
    pub fn must_reopen(&self) -> bool {
        let in_flight = self.node.is_started() && self.bridge().has_orders_in_flight();
        self.node.link().comparison() == Comparison::Recovered && !in_flight
    }

    /// Takes no more signals. Prices, the broker's replies and operators are still heard.
    pub fn stop_intake(&mut self) {
        self.is_stopping = true;
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping
    }

    /// Whether nothing is on its way to the broker or to a caller.
    pub fn is_quiet(&self) -> bool {
        !self.node.is_started()
            || !(self.bridge().has_orders_in_flight() || self.callers.is_waiting())
    }

    pub fn unsent_letters(&self) -> impl Iterator<Item = &Letter> {
        self.node.bookkeeping().mailbox.unsent_after(0)
    }

    pub fn seal(&mut self, now: Now) -> Result<(), Error> {
        self.node.seal()?;
        self.bear_witness();
        self.commit(now)
    }
}
