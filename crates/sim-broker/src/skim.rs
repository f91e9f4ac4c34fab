//! Restoring from a stretch of ticks. Only the last price before a rollover leaves a mark.

use rickbrain_events::{Skim, Stretch};

use crate::SimulatedBroker;

impl Skim for SimulatedBroker {
    fn can_skim(&self, stretch: &Stretch) -> bool {
        self.now.max(stretch.until) < self.next_rollover
    }

    fn skim(&mut self, stretch: &Stretch) {
        stretch.ends().for_each(|end| self.restore_quote(&end.tick, end.at));
    }
}
