//! Takes a host past stretches of ticks, and finds the highest equity that they hide.
//!
//! A stretch that may hold a new high is put by, with the state before it. Most are soon outdone by
//! later equity. The rest are read only when a record is about to depend on that high.

use std::ops::RangeInclusive;

use rickbrain_events::engine::Engine;
use rickbrain_events::{Money, Record, Stretch, UnreadableConfig};
use rickbrain_journal::{Log, StreamName, Unfolder};

use crate::Host;

/// Each holds a copy of the state.
const DOUBTS_MAX: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum FoldError {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error(transparent)]
    Config(#[from] UnreadableConfig),
}

pub struct Skimmer<H> {
    unfolder: Unfolder,
    /// The highest ceiling last.
    doubts: Vec<Doubt<H>>,
}

struct Doubt<H> {
    ceiling: Money,
    seqs: RangeInclusive<u64>,
    before: Engine<H>,
}

impl<H: Host> Skimmer<H> {
    /// For one engine, and the stretches that its stream has now.
    pub fn new(log: &Log, stream: &StreamName) -> Result<Self, rickbrain_journal::Error> {
        Ok(Self { unfolder: Unfolder::new(log, stream)?, doubts: Vec::new() })
    }

    /// Says whether it could. If not, nothing has changed, and the stretch must be unfolded.
    pub fn skim(&mut self, engine: &mut Engine<H>, stretch: &Stretch) -> Result<bool, FoldError> {
        if !engine.state().can_skim(stretch) {
            return Ok(false);
        }
        let ceiling = engine.state().equity_ceiling(stretch);
        if ceiling > engine.state().highest_equity() {
            let doubt = Doubt { ceiling, seqs: stretch.seqs(), before: engine.clone() };
            self.doubts.insert(self.doubts.partition_point(|it| it.ceiling < ceiling), doubt);
        }
        engine.skim(stretch);
        self.settle_all_but(DOUBTS_MAX, engine).map(|()| true)
    }

    pub fn unfold(
        &mut self,
        stretch: &Stretch,
        mut take: impl FnMut(&Record) -> Result<(), UnreadableConfig>,
    ) -> Result<(), FoldError> {
        self.unfolder.unfold(stretch.seqs(), |record| Ok(take(record)?))
    }

    /// Call it before the engine restores a record that is in no stretch.
    #[inline]
    pub fn prepare(&mut self, engine: &mut Engine<H>, record: &Record) -> Result<(), FoldError> {
        let is_due = !self.doubts.is_empty() && engine.state().needs_highest_equity(record);
        if is_due { self.settle(engine) } else { Ok(()) }
    }

    /// After this the engine's highest equity is exact.
    pub fn settle(&mut self, engine: &mut Engine<H>) -> Result<(), FoldError> {
        self.settle_all_but(0, engine)
    }

    /// How many records of stretches had to be read after all.
    pub fn unfolded(&self) -> u64 {
        self.unfolder.records_given()
    }

    fn settle_all_but(&mut self, kept: usize, engine: &mut Engine<H>) -> Result<(), FoldError> {
        loop {
            self.doubts.retain(|doubt| doubt.ceiling > engine.state().highest_equity());
            let is_over = self.doubts.len() > kept;
            let Some(Doubt { seqs, mut before, .. }) = self.doubts.pop_if(|_| is_over) else {
                return Ok(());
            };
            self.unfolder.unfold(seqs, |record| before.restore(record).map_err(FoldError::from))?;
            engine.raise_highest_equity(before.state().highest_equity());
        }
    }
}
