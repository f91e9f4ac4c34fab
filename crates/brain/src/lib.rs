//! The strategies' host, without its I/O: the scientist and the programs' desks on one stream.

mod calls;
mod host;

use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::{Decisions, Projection, Strategist};
use rickbrain_events::{BarClosed, Cause, Event, Heartbeat, Origin, Record, Timestamp};
use rickbrain_scientist::Scientist;
pub use rickbrain_scientist::{BarStep, IndicatorCache};
use rickbrain_strategies::Desks;
use serde::{Deserialize, Serialize};

pub use host::BrainHost;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Brain {
    scientist: Scientist,
    desks: Desks,
}

impl Brain {
    /// For a backtest that shares its indicators with others.
    pub fn with_indicator_cache(indicator_cache: IndicatorCache) -> Self {
        Self { scientist: Scientist::with_indicator_cache(indicator_cache), ..Self::default() }
    }

    /// Whether the brain takes this record of the muscle's as an input. It never takes a tick.
    #[inline]
    pub fn subscribes_to(record: &Record) -> bool {
        match &record.event {
            Event::Bar(bar) => bar.timeframe.is_coarse(),
            Event::ChartHistory(_)
            | Event::BarClosed(_)
            | Event::PeriodEnded(_)
            | Event::PositionsReported(_)
            | Event::StancesReported(_)
            | Event::SignalRefused(_)
            | Event::SignalIgnored(_)
            | Event::InstructionRefused(_)
            | Event::EntryDropped(_)
            | Event::PositionOpened(_)
            | Event::PositionClosed(_) => record.origin != Origin::Peer,
            _ => false,
        }
    }

    /// See [`Scientist::decide_at_once`]. A program's desk takes bars only as records.
    #[inline(always)]
    pub fn decide_at_once(
        &mut self,
        bar: &BarClosed,
        now: Timestamp,
        wants_reasons: bool,
        tell: impl FnMut(BarStep<'_>),
    ) -> bool {
        self.desks.iter().next().is_none()
            && self.scientist.decide_at_once(bar, now, wants_reasons, tell)
    }

    pub fn heartbeat(&self) -> Heartbeat {
        self.scientist.heartbeat()
    }

    pub fn desks(&self) -> &Desks {
        &self.desks
    }

    #[inline(always)]
    fn strategists(&self) -> [&dyn Strategist; 2] {
        [&self.scientist, &self.desks]
    }

    #[inline(always)]
    fn strategists_mut(&mut self) -> [&mut dyn Strategist; 2] {
        [&mut self.scientist, &mut self.desks]
    }
}

/// Its stream holds no ticks.
impl rickbrain_events::Skim for Brain {}

impl Projection for Brain {
    fn configure(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.strategists_mut().into_iter().try_for_each(|one| one.configure(record))
    }

    #[inline]
    fn evolve(&mut self, record: &Record) {
        self.strategists_mut().into_iter().for_each(|one| one.evolve(record));
    }

    #[inline]
    fn decide(&self, record: &Record, out: &mut Decisions) {
        self.strategists().into_iter().for_each(|one| one.decide(record, out));
    }

    #[inline]
    fn deadline(&self, after: Timestamp) -> Option<Timestamp> {
        self.strategists().into_iter().filter_map(|one| one.deadline(after)).min()
    }

    #[inline]
    fn cause_of(&self, input: &Event) -> Option<Cause> {
        self.strategists().into_iter().find_map(|one| one.cause_of(input))
    }
}
