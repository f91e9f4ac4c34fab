//! Bars from runs of ticks. Only a run's first tick can open or close one.

use rickbrain_events::engine::Projection;
use rickbrain_events::{Event, Record, Skim, Stretch};

use crate::Data;

impl Skim for Data {
    fn can_skim(&self, _: &Stretch) -> bool {
        true
    }

    fn skim(&mut self, stretch: &Stretch) {
        for run in &stretch.runs {
            self.evolve(&Record::root(stretch.first, run.first.at, Event::Tick(run.first.tick)));
            self.series.change(run.first.tick.symbol, |series| series.add_rest_of(run));
        }
        // What the latest input closed is forgotten at the next.
        if stretch.closes.last().is_none_or(|close| close.id != stretch.last) {
            self.closed.clear();
            self.ended = None;
        }
    }
}
