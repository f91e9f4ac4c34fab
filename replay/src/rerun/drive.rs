//! Giving a simulation the inputs of a recording.

use std::collections::BTreeSet;

use rickbrain_config::Config;
use rickbrain_events::{BrokerQueried, Event, Heartbeat, Record, Role, Strategy, Timestamp};

use crate::Error;
use crate::simulation::Simulation;

impl Simulation<'_> {
    /// Loads the config, and ends whatever outage the recording was in.
    pub(super) fn take_over(
        &mut self,
        at: Timestamp,
        config: Option<&Config>,
    ) -> Result<(), Error> {
        if let Some(config) = config {
            let event = Event::ConfigLoaded(config.record());
            self.broker.restore(&Record::root(self.hosts.muscle.last(), at, event.clone()))?;
            self.hosts.tell_muscle(at, event.clone())?;
            self.hosts.tell_brain(at, event)?;
        }
        self.end_suspensions(at)?;
        self.settle(at, Some(Timestamp::NEVER))?;
        if self.hosts.muscle.state().bridge().connection().is_none() {
            self.broker.query(at, &BrokerQueried { deals_since: at, in_doubt: Vec::new() });
        }
        self.settle(at, Some(Timestamp::NEVER))
    }

    /// Has every strategy that the muscle doubts speak up, with the muscle's own config. Recorded
    /// heartbeats are not played, and a needless one would shift every later trace id.
    fn end_suspensions(&mut self, at: Timestamp) -> Result<(), Error> {
        let bridge = self.hosts.muscle.state().bridge();
        let config_hash = bridge.config().hash();
        let unheard = (self.hosts.has_brain() && bridge.awaits_brain()).then_some(Strategy::BRAIN);
        let doubted = bridge.strategies().filter(|one| one.suspended || !one.config_matches);
        let doubted: BTreeSet<_> = doubted.map(|one| one.strategy).chain(unheard).collect();
        doubted.into_iter().try_for_each(|strategy| {
            let heartbeat = Heartbeat { strategy, config_hash, states: Vec::new() };
            self.hosts.tell_muscle(at, Event::Heartbeat(heartbeat))
        })
    }

    pub(super) fn feed(&mut self, mut input: Record) -> Result<(), Error> {
        let (at, mut standing_since) = (input.at, None);
        self.close_ended(at)?;
        self.fire_timers(at)?;
        if input.id.stream.role() == Role::Brain {
            self.hosts.tell_brain(at, input.event)?;
            return self.settle(at, standing_since);
        }
        let is_config = matches!(input.event, Event::ConfigLoaded(_));
        match &mut input.event {
            Event::Tick(quote) | Event::PathQuote(quote) => self.broker.quote_at(quote, at),
            Event::Bar(bar) => self.broker.catch_up(bar, at),
            Event::Signal(signal) => {
                signal.config_hash = self.hosts.muscle.state().bridge().config().hash();
                standing_since = self.tape.standing_since(at).or(Some(at));
            }
            Event::Instruction(told) => told.config_hash = None,
            Event::ConfigLoaded(loaded) => {
                // A brain that had yet to load it was an outage, which the simulation does not have.
                self.hosts.tell_brain(at, Event::ConfigLoaded(loaded.clone()))?;
                self.broker.restore(&input)?;
            }
            other => self.broker.hear(other),
        }
        self.hosts.tell_muscle(at, input.event)?;
        if is_config {
            self.end_suspensions(at)?;
        }
        self.settle(at, standing_since)
    }
}
