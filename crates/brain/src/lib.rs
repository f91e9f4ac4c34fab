//! The strategy's host, without its I/O: the scientist on a stream of its own.

mod calls;
mod host;

use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::{Decisions, Projection};
use rickbrain_events::{Cause, Event, Heartbeat, Origin, Record, Strategy, Timestamp};
pub use rickbrain_scientist::IndicatorCache;
use rickbrain_scientist::Scientist;
use serde::{Deserialize, Serialize};

pub use host::BrainHost;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Brain {
    scientist: Scientist,
}

impl Brain {
    /// For a backtest that shares its indicators with others.
    pub fn with_indicator_cache(indicator_cache: IndicatorCache) -> Self {
        Self { scientist: Scientist::with_indicator_cache(indicator_cache) }
    }

    /// Whether the brain takes this record of the muscle's as an input. It never takes a tick.
    #[inline]
    pub fn subscribes_to(record: &Record) -> bool {
        record.origin == Origin::Decided
            && match &record.event {
                Event::BarClosed(_) | Event::PositionsReported(_) => true,
                Event::SignalRefused(refused) => refused.strategy == Strategy::BRAIN,
                Event::SignalIgnored(ignored) => ignored.strategy == Strategy::BRAIN,
                _ => false,
            }
    }

    pub fn heartbeat(&self) -> Heartbeat {
        self.scientist.heartbeat()
    }
}

impl Projection for Brain {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.scientist.configure(record)
    }

    #[inline]
    fn evolve(&mut self, record: &Record) {
        self.scientist.evolve(record);
    }

    #[inline]
    fn decide(&self, record: &Record, out: &mut Decisions) {
        self.scientist.decide(record, out);
    }

    #[inline]
    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        self.scientist.deadline(after)
    }

    #[inline]
    fn cause_of(&self, input: &Event) -> Option<Cause> {
        self.scientist.cause_of(input)
    }
}
