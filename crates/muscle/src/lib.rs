//! The host beside the terminal, without its I/O: data and the bridge on one stream.

mod answers;
mod bookkeeping;
mod callers;
mod exchange;
mod execution;
mod fills;
mod host;
mod letter;
mod liveness;
mod mailbox;
pub mod paper;
mod receipts;
mod seen;
mod skim;
mod witness;

use rickbrain_bridge::Bridge;
use rickbrain_data::Data;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::{Decisions, Projection};
use rickbrain_events::{
    Bar, BarClosed, Cause, Event, Origin, Price, Record, Setback, Side, Symbol, Tick, Timestamp,
};
use rickbrain_market_data::Guide;
use serde::{Deserialize, Serialize};

pub use answers::{Answer, Verdict};
pub use bookkeeping::MuscleBookkeeping;
pub use callers::{Reply, Request, RequestId};
pub use exchange::{Broker, BrokerClient, BrokerRequest, Simulated, exchange};
pub use execution::Execution;
pub use fills::{Change, Filled};
pub use host::{Effect, MuscleHost};
pub use letter::{DaySummary, Kind, Letter, Topic};
pub use receipts::{Receipt, Taken};
pub use seen::{CLOCK_ERROR_MAX, Seen};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Muscle {
    data: Data,
    bridge: Bridge,
    /// Both projections go by the true time, whatever records are stamped with.
    setback: Setback,
}

impl Muscle {
    /// See [`Bridge::exploring`].
    pub fn exploring(seed: u64) -> Self {
        Self { bridge: Bridge::exploring(seed), ..Self::default() }
    }

    #[inline]
    pub fn bridge(&self) -> &Bridge {
        &self.bridge
    }

    pub fn setback(&self) -> Setback {
        self.setback
    }

    /// Whether the muscle takes this record of the brain's as an input. It mails the brain's alerts.
    #[inline]
    pub fn subscribes_to(record: &Record) -> bool {
        record.origin == Origin::Decided
            && matches!(
                record.event,
                Event::Signal(_)
                    | Event::Instruction(_)
                    | Event::Heartbeat(_)
                    | Event::Suspended(_)
                    | Event::ChartWanted(_)
                    | Event::PositionsRequested(_)
                    | Event::Alert(_)
            )
    }

    /// Whether the broker's reply is worth a record: history repeats deals that are known.
    #[inline]
    pub fn is_news(&self, reply: &Event) -> bool {
        match reply {
            Event::Deal(deal) => self.bridge.is_news(deal),
            _ => true,
        }
    }

    /// Takes a quote on a bar's path, of a symbol that the bridge does not [heed](Bridge::heeds).
    /// That decides nothing, so a run without a log needs no record of it.
    #[inline]
    pub fn glance_at(&mut self, quote: &Tick) {
        self.bridge.take_path_quote(quote, quote.time);
    }

    /// The quotes of this M1 or M5 bar are over.
    #[inline(always)]
    pub fn end_path(&mut self, bar: &Bar) {
        self.bridge.take_bar(bar, bar.end());
    }

    /// Takes such a symbol's M1 or M5 bar, where no strategy reads charts. Gives the bars that it closes.
    #[inline(always)]
    pub fn pass_bar(&mut self, bar: &Bar) -> &[BarClosed] {
        self.end_path(bar);
        let closed = self.data.pass_bar(bar);
        for closed in closed {
            self.bridge.close_bar(closed, bar.end());
        }
        closed
    }

    #[cold]
    fn evolve_set_back(&mut self, record: &Record) {
        let record = self.setback.at_true_time(record);
        self.data.evolve(&record);
        self.bridge.evolve(&record);
    }

    #[cold]
    fn decide_set_back(&self, record: &Record, out: &mut Decisions) {
        let record = self.setback.at_true_time(record);
        self.data.decide(&record, out);
        self.bridge.decide(&record, out);
    }
}

impl Guide for Muscle {
    #[inline]
    fn next_level(&self, symbol: Symbol, toward: Price) -> Option<Price> {
        self.bridge.next_level(symbol, toward)
    }

    #[inline]
    fn side_at_stake(&self, symbol: Symbol) -> Option<Side> {
        self.bridge.side_at_stake(symbol)
    }

    #[inline]
    fn side_held(&self, symbol: Symbol) -> Option<Side> {
        self.bridge.side_held(symbol)
    }
}

impl Projection for Muscle {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.bridge.configure(record)?;
        self.data.set_config(self.bridge.stated_config().clone());
        Ok(())
    }

    #[inline(always)]
    fn evolve(&mut self, record: &Record) {
        self.setback.follow(record);
        if !self.setback.is_over_by(record.at) {
            return self.evolve_set_back(record);
        }
        self.data.evolve(record);
        self.bridge.evolve(record);
    }

    #[inline(always)]
    fn decide(&self, record: &Record, out: &mut Decisions) {
        if !self.setback.is_over_by(record.at) {
            return self.decide_set_back(record, out);
        }
        self.data.decide(record, out);
        self.bridge.decide(record, out);
    }

    #[inline(always)]
    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        let after = self.setback.time_of(after);
        let deadline = match (self.data.deadline(after), self.bridge.deadline(after)) {
            (Some(data), Some(bridge)) => Some(data.min(bridge)),
            (data, bridge) => data.or(bridge),
        };
        deadline.map(|time| self.setback.stamp_of(time))
    }

    #[inline]
    fn cause_of(&self, input: &Event) -> Option<Cause> {
        self.bridge.cause_of(input)
    }
}
