//! The muscle past a stretch of ticks. Stamps that are not the true time are folded one by one.

use rickbrain_events::{Money, Record, Skim, Stretch};

use crate::{Muscle, MuscleBookkeeping};

impl Skim for Muscle {
    fn can_skim(&self, stretch: &Stretch) -> bool {
        self.setback.is_over_by(stretch.from)
            && self.data.can_skim(stretch)
            && self.bridge.can_skim(stretch)
    }

    fn skim(&mut self, stretch: &Stretch) {
        self.data.skim(stretch);
        self.bridge.skim(stretch);
    }

    fn equity_ceiling(&self, stretch: &Stretch) -> Money {
        self.bridge.equity_ceiling(stretch)
    }

    fn highest_equity(&self) -> Money {
        self.bridge.highest_equity()
    }

    fn raise_highest_equity(&mut self, equity: Money) {
        self.bridge.raise_highest_equity(equity);
    }

    fn needs_highest_equity(&self, record: &Record) -> bool {
        self.bridge.needs_highest_equity(record)
    }
}

impl Skim for MuscleBookkeeping {
    fn can_skim(&self, stretch: &Stretch) -> bool {
        self.setback.is_over_by(stretch.from)
            && (self.execution.mode().is_active() || self.paper_broker.can_skim(stretch))
    }

    fn skim(&mut self, stretch: &Stretch) {
        if !self.execution.mode().is_active() {
            self.paper_broker.skim(stretch);
        }
        stretch.runs.iter().for_each(|run| self.seen.note_run(run));
    }
}
