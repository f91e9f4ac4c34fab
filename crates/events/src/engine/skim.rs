//! Restoring from a stretch of ticks in brief.

use crate::engine::{Engine, Projection};
use crate::{Money, Skim, Stretch};

impl<P: Projection + Skim> Engine<P> {
    /// As [`Engine::restore`] of each of its records. The state must have said that it can.
    pub fn skim(&mut self, stretch: &Stretch) {
        stretch.closes.iter().for_each(|close| self.state.evolve(close));
        self.state.skim(stretch);
        (self.last, self.now) = (stretch.last, stretch.until);
    }

    /// To what the ticks of a skimmed stretch were found to have reached.
    pub fn raise_highest_equity(&mut self, equity: Money) {
        self.state.raise_highest_equity(equity);
    }
}
