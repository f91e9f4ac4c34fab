//! From the time that the driver gives to the stamp of a record.

use rickbrain_events::{ClockSetBack, Event, Setback, Span, Timestamp};
use rickbrain_node::Error;

use crate::MuscleHost;

/// A clock that goes back by less only stands still for that long.
const SETBACK_MIN: Span = Span::seconds(3);

impl MuscleHost {
    /// The true time of the last record.
    pub fn time(&self) -> Timestamp {
        self.setback().time_of(self.node.engine().now())
    }

    pub(super) fn setback(&self) -> Setback {
        self.node.engine().state().setback()
    }

    /// Records first that the clock has been set back, if it has.
    pub(super) fn stamp(&mut self, time: Timestamp) -> Result<Timestamp, Error> {
        if time + SETBACK_MIN < self.time() {
            let latest = self.node.engine().now();
            self.node.input(latest, [Event::ClockSetBack(ClockSetBack { to: time })])?;
        }
        Ok(self.setback().stamp_of(time))
    }

    pub(super) fn record(
        &mut self,
        time: Timestamp,
        events: impl IntoIterator<Item = Event>,
    ) -> Result<(), Error> {
        let stamp = self.stamp(time)?;
        self.node.input(stamp, events)
    }
}
