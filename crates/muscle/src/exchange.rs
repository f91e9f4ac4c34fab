//! The exchange of requests and replies between the bridge and a broker.
//!
//! A backtest, paper trading, shadow trading and a real account all go through [`exchange`].

use rickbrain_events::engine::Committed;
use rickbrain_events::{BrokerQueried, Event, OrderRequested, Record, Tick, Timestamp};
use rickbrain_sim_broker::SimulatedBroker;

#[derive(Debug)]
pub enum BrokerRequest {
    Order(Committed<OrderRequested>),
    Query(BrokerQueried),
}

impl BrokerRequest {
    /// What this record asks of the broker, if anything.
    pub fn of(record: &Committed<Record>) -> Option<Self> {
        match &record.event {
            Event::BrokerQueried(query) => Some(Self::Query(query.clone())),
            _ => record.order().map(Self::Order),
        }
    }
}

pub trait Broker {
    fn take(&mut self, request: BrokerRequest, now: Timestamp);

    /// A reply that is ready at once. A real broker has none: its replies come with its prices.
    fn next_reply(&mut self) -> Option<Event> {
        None
    }

    /// Fills the orders that need not wait for the next quote. Says whether there were any.
    fn fill_waiting(&mut self) -> bool {
        false
    }
}

/// The side that holds the bridge.
pub trait BrokerClient {
    type Error;

    fn hear(&mut self, reply: Event) -> Result<(), Self::Error>;

    /// With the time at which it is sent.
    fn next_request(&mut self) -> Option<(BrokerRequest, Timestamp)>;

    /// Does one piece of work that may lead to a request. Says whether there was any.
    fn work(&mut self) -> Result<bool, Self::Error>;
}

/// Passes messages until neither side has one. Replies go first, so that each request is made in
/// the knowledge of all that the broker has said.
pub fn exchange<C: BrokerClient>(client: &mut C, broker: &mut impl Broker) -> Result<(), C::Error> {
    loop {
        if let Some(reply) = broker.next_reply() {
            client.hear(reply)?;
        } else if let Some((request, now)) = client.next_request() {
            broker.take(request, now);
        } else if !client.work()? && !broker.fill_waiting() {
            return Ok(());
        }
    }
}

/// The simulated broker, at one moment of a tape.
pub struct Simulated<'a> {
    pub broker: &'a mut SimulatedBroker,
    /// Whether a quote still stands, and fills an order that would otherwise wait for the next.
    pub stands: &'a dyn Fn(&Tick) -> bool,
}

impl Broker for Simulated<'_> {
    fn take(&mut self, request: BrokerRequest, now: Timestamp) {
        match request {
            BrokerRequest::Order(order) => self.broker.request(now, &order),
            BrokerRequest::Query(query) => self.broker.query(now, &query),
        }
    }

    fn next_reply(&mut self) -> Option<Event> {
        self.broker.next_reply()
    }

    fn fill_waiting(&mut self) -> bool {
        self.broker.fill_at_standing_quotes(self.stands)
    }
}
