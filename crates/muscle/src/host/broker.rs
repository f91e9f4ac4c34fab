//! The live muscle's side of the exchange with a broker. A request leaves only after its commit.

use rickbrain_events::{Event, Timestamp};
use rickbrain_node::{Error, Now};

use crate::{Broker, BrokerClient, BrokerRequest, MuscleHost, exchange};

struct Client<'a> {
    host: &'a mut MuscleHost,
    now: Now,
}

impl MuscleHost {
    /// Passes messages between the bridge and the broker until neither has one.
    pub fn serve(&mut self, broker: &mut impl Broker, now: Now) -> Result<(), Error> {
        exchange(&mut Client { host: self, now }, broker)
    }
}

impl BrokerClient for Client<'_> {
    type Error = Error;

    fn hear(&mut self, reply: Event) -> Result<(), Error> {
        self.host.input(self.now.at, reply)
    }

    fn next_request(&mut self) -> Option<(BrokerRequest, Timestamp)> {
        self.host.for_broker.pop_front().map(|request| (request, self.now.at))
    }

    fn work(&mut self) -> Result<bool, Error> {
        let node = &self.host.node;
        let awaits_commit = node.bookkeeping().for_broker_seq > node.tip().head.seq;
        if awaits_commit {
            self.host.commit(self.now)?;
        }
        Ok(awaits_commit)
    }
}
