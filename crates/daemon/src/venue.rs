//! Where a muscle's prices and fills come from.

use std::sync::Arc;

use rickbrain_api::Status;
use rickbrain_config::{Config, ConfigError};
use rickbrain_events::{ExecutionMode, Timestamp};
use rickbrain_mt5::Obstacle;
use rickbrain_muscle::MuscleHost;
use rickbrain_muscle::paper::{PaperFeed, PaperSetup, Progress};
use rickbrain_node::Now;

use crate::Error;

/// Gives the host's thread a turn at once. Any thread may call it.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Outlives the host, which is opened again after its log has been restored.
pub trait VenueSource {
    /// Whether records carry this market's time rather than the world's.
    fn has_own_clock(&self) -> bool;

    /// Goes on from where the host's log ends.
    fn open(&mut self, host: &MuscleHost, now: Now, wake: Wake) -> Result<Box<dyn Venue>, Error>;
}

/// It runs on the host's thread, so no call may wait.
pub trait Venue {
    /// How orders are executed, in a word.
    fn mode(&self) -> &'static str;

    /// The time that records carry, for what the machine's clocks show.
    fn clock(&self, machine: Now) -> Timestamp;

    /// Starts the host when it may start, feeds it what has come, and takes its requests.
    fn advance(&mut self, host: &mut MuscleHost, now: Now) -> Result<Progress, Error>;

    /// Feeds the host what must come before anything that the brain has said meanwhile.
    fn catch_up(&mut self, _: &mut MuscleHost, _: Now) -> Result<(), Error> {
        Ok(())
    }

    /// Whether the host may reload `config`.
    fn admits(&self, _: &Config) -> Result<(), ConfigError> {
        Ok(())
    }

    /// Once the host has reloaded.
    fn take_config(&mut self, config: &Config);

    /// Corrects what the bridge alone would report.
    fn describe(&self, _: &mut Status, _: Now) {}
}

/// A paper market is whatever can give its programme, as often as it is asked.
impl<F: FnMut() -> Result<PaperSetup, Error>> VenueSource for F {
    fn has_own_clock(&self) -> bool {
        true
    }

    fn open(&mut self, host: &MuscleHost, _: Now, _: Wake) -> Result<Box<dyn Venue>, Error> {
        if host.would_abandon_trades(ExecutionMode::Shadow) {
            return Err(ConfigError::new("--feed", None, Obstacle::RealTradesOpen).into());
        }
        Ok(Box::new(PaperFeed::new(self()?, host)?))
    }
}

impl Venue for PaperFeed {
    fn mode(&self) -> &'static str {
        "paper"
    }

    fn clock(&self, _: Now) -> Timestamp {
        self.clock()
    }

    fn advance(&mut self, host: &mut MuscleHost, now: Now) -> Result<Progress, Error> {
        Ok(self.advance(host, now.wall)?)
    }

    fn catch_up(&mut self, host: &mut MuscleHost, now: Now) -> Result<(), Error> {
        Ok(self.serve(host, now.wall)?)
    }

    fn take_config(&mut self, config: &Config) {
        self.take_config(config);
    }
}
