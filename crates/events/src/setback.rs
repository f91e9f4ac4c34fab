//! The true time of a record, after a clock that ran ahead has been put right.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{Event, Record, Span, Timestamp};

payloads! {
    /// Records were stamped ahead of the true time, which is now `to`.
    #[derive(Copy)]
    pub struct ClockSetBack {
        pub to: Timestamp,
    }
}

/// Stamps never decrease, so after a setback they run at half speed until the true time has caught
/// up. Either follows from the other, and so projections can go by the true time at once.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Setback {
    stamp: Timestamp,
    time: Timestamp,
    /// When stamps are true again.
    ends: Timestamp,
}

impl Setback {
    #[inline]
    pub fn follow(&mut self, record: &Record) {
        if let Event::ClockSetBack(ClockSetBack { to }) = record.event {
            *self = Self { stamp: record.at, time: to, ends: record.at + (record.at - to) };
        }
    }

    #[inline]
    pub fn is_over_by(self, stamp: Timestamp) -> bool {
        stamp >= self.ends
    }

    #[inline]
    pub fn time_of(self, stamp: Timestamp) -> Timestamp {
        if self.is_over_by(stamp) { stamp } else { self.time + (stamp - self.stamp).times(2) }
    }

    /// Rounded up, so that a timer with this stamp is not early.
    #[inline]
    pub fn stamp_of(self, time: Timestamp) -> Timestamp {
        if self.is_over_by(time) {
            return time;
        }
        self.stamp + Span::from_millis((time - self.time).millis().saturating_add(1) / 2)
    }

    pub fn at_true_time(self, record: &Record) -> Cow<'_, Record> {
        if self.is_over_by(record.at) {
            return Cow::Borrowed(record);
        }
        Cow::Owned(Record { at: self.time_of(record.at), ..record.clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{RecordId, Role, StreamId};

    #[test]
    fn stamps_rise_and_meet_the_true_time() {
        let at = Timestamp::from_millis;
        let id = RecordId { stream: StreamId::new(Role::Muscle, 1), seq: 1 };
        let mut setback = Setback::default();
        setback.follow(&Record::root(
            id,
            at(100),
            Event::ClockSetBack(ClockSetBack { to: at(40) }),
        ));
        let stamps = [40, 41, 42, 100, 159, 160, 200].map(|time| setback.stamp_of(at(time)));
        assert_eq!(stamps, [100, 101, 101, 130, 160, 160, 200].map(at));
        assert_eq!(stamps.map(|at| setback.time_of(at)), [40, 42, 42, 100, 160, 160, 200].map(at));
    }
}
