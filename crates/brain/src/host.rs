//! The live brain. Whoever drives it supplies the time and the connection to the muscle.

use rickbrain_events::binary;
use rickbrain_events::engine::Engine;
use rickbrain_events::{
    Alert, Event, Found, Outside, Record, RecordId, Role, ServicesChosen, Timestamp,
};
use rickbrain_node::link::{Comparison, HostKind, Link, branches};
use rickbrain_node::{Error, Host, Node, Now, Setup};
use rickbrain_scientist::Scientist;
use rickbrain_strategies::Desks;

use crate::Brain;
use crate::calls::Stopwatches;

impl Host for Brain {
    const SIDE: HostKind = HostKind::Brain;
    const ROLE: Role = Role::Brain;
    type Bookkeeping = ();

    #[inline(never)]
    fn decode(snapshot: &[u8]) -> Option<Engine<Self>> {
        binary::decode(snapshot).ok()
    }

    fn subscribes_to(record: &Record) -> bool {
        Self::subscribes_to(record)
    }

    fn is_asking(&self) -> bool {
        self.strategists().iter().any(|one| one.is_asking())
    }
}

pub struct BrainHost {
    node: Node<Brain>,
    /// The muscle's clock, while that is a feed's.
    feed_clock: Option<Timestamp>,
    is_stopping: bool,
    services: ServicesChosen,
    stopwatches: Stopwatches,
}

impl BrainHost {
    pub fn open(setup: Setup) -> Result<Self, Error> {
        Self::open_with(setup, ServicesChosen::default())
    }

    /// The driver polls these feeds, answers each `asked` record, and brings both to [`Self::hear`].
    pub fn open_with(setup: Setup, services: ServicesChosen) -> Result<Self, Error> {
        let (node, stopwatches) = (Node::open(setup, false)?, Stopwatches::default());
        Ok(Self { node, feed_clock: None, is_stopping: false, services, stopwatches })
    }

    fn scientist(&self) -> &Scientist {
        &self.node.engine().state().scientist
    }

    pub fn desks(&self) -> &Desks {
        self.node.engine().state().desks()
    }

    pub fn node(&self) -> &Node<Brain> {
        &self.node
    }

    pub fn link_mut(&mut self) -> &mut Link {
        self.node.link_mut()
    }

    /// Does whatever time and the link have made due, and commits.
    ///
    /// The brain has nothing to guard, so it writes nothing until it has compared heads. Restored
    /// from an old copy, it therefore fetches the rest of its stream and does not fork.
    pub fn turn(&mut self, now: Now) -> Result<(), Error> {
        let link = self.node.link();
        let pulse = link.partner().and_then(|muscle| Some((muscle.pulse.as_ref()?, muscle.clock)));
        if let Some((pulse, clock)) = pulse {
            self.feed_clock = pulse.on_feed_clock.then_some(clock);
        }
        let may_start = pulse.is_some() && link.comparison() == Comparison::Agreed;
        let at = self.clock(now.at);
        if !self.is_stopping {
            if may_start && !self.node.is_started() {
                self.start(at)?;
            }
            if self.feed_clock.is_none() {
                self.node.keep_pace(now);
            }
            self.node.fire_timers(at)?;
            self.time_out_calls(Now { at, ..now })?;
            if !self.desks().awaits_declaration() {
                self.node.take_from_partner(at)?;
            }
            self.stopwatches.follow(&self.node.engine().state().scientist, now.wall);
        }
        self.commit(Now { at, ..now })
    }

    /// A poll's result, a service's reply, a program's word or an operator's. The next turn commits it.
    pub fn hear(&mut self, mut event: Event, now: Now) -> Result<(), Error> {
        if !self.node.is_started() || self.is_stopping {
            return Ok(());
        }
        let at = self.clock(now.at);
        self.time_out_calls(Now { at, ..now })?;
        match &mut event {
            Event::Replied(replied) => replied.late = !self.awaits(replied.asked),
            Event::Polled(polled) => {
                if let Found::Facts(facts) = &polled.found
                    && self.scientist().knows(polled.feed, facts)
                {
                    polled.found = Found::Unchanged;
                }
            }
            _ => {}
        }
        self.node.input(at, [event])
    }

    /// Whether a reply to this `asked` record would still count.
    pub fn awaits(&self, asked: RecordId) -> bool {
        self.scientist().open_calls().any(|(call, _)| call == asked)
    }

    fn time_out_calls(&mut self, now: Now) -> Result<(), Error> {
        while self.node.is_started()
            && let Some(replied) = self.stopwatches.overdue(self.scientist(), now.wall)
        {
            self.node.input(now.at, [Event::Replied(Box::new(replied))])?;
        }
        Ok(())
    }

    pub fn outside(&self, world: Timestamp) -> Option<Outside> {
        self.scientist().outside(self.clock(world).max(self.node.engine().now()))
    }

    /// The time that this host's records carry, given the world's.
    pub fn clock(&self, world: Timestamp) -> Timestamp {
        self.feed_clock.unwrap_or(world)
    }

    fn start(&mut self, at: Timestamp) -> Result<(), Error> {
        let forks = self.node.new_forks()?;
        // Choosing nothing is worth a record only if something was chosen before.
        let is_news = self.services != ServicesChosen::default() || self.outside(at).is_some();
        let chosen = is_news.then(|| Event::ServicesChosen(self.services.clone()));
        self.node.start_after(chosen, at, at, "the muscle's bars")?;
        let told = forks.iter().map(|fork| Alert::Forked {
            branch: fork.to_string(),
            readable: !branches::is_damaged(fork),
        });
        self.node.input(at, told.map(Event::Alert))
    }

    fn commit(&mut self, now: Now) -> Result<(), Error> {
        let is_alive = self.node.is_started() && !self.is_stopping;
        self.node.commit(now, is_alive.then(|| self.node.engine().state().heartbeat()))
    }

    /// Every record, once it is on disk.
    pub fn next_recorded(&mut self) -> Option<Record> {
        self.node.next_committed().map(|record| record.into_inner())
    }

    /// Whether another turn has work even if nothing arrives.
    pub fn is_busy(&self) -> bool {
        self.node.has_backlog() && !self.is_stopping && !self.desks().awaits_declaration()
    }

    pub fn upkeep(&mut self) -> Result<(), Error> {
        self.node.upkeep()
    }

    /// The muscle held more of this host's stream, and it is here now: open the host again.
    pub fn must_reopen(&self) -> bool {
        self.node.link().comparison() == Comparison::Recovered
    }

    /// Decides nothing more, and seals what it has written.
    pub fn stop(&mut self, now: Now) -> Result<(), Error> {
        self.is_stopping = true;
        self.node.seal()?;
        self.commit(Now { at: self.clock(now.at), ..now })
    }
}
