//! The length of a file's bars, found from their spacing, and the grid that they start on.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rickbrain_events::{Bar, Span, Timeframe, Timestamp};

use crate::files::sequence::Part;
use crate::spill::SpillError;

const MINUTE_MILLIS: i64 = Span::minutes(1).millis();
const HOUR_MILLIS: i64 = Span::hours(1).millis();
/// MT5's periods, up to a week.
const MINUTES: [u16; 20] =
    [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1_440, 10_080];

/// How often each length of time was seen. Steps that all differ fill the years that a file may
/// span before there are three million of them.
#[derive(Default)]
struct Counts {
    earlier: BTreeMap<i64, u32>,
    /// The last length, and how often it has come in a row.
    streak: (i64, u32),
}

impl Counts {
    #[inline]
    fn add(&mut self, millis: i64) {
        if millis != self.streak.0 {
            self.end_streak();
        }
        self.streak = (millis, self.streak.1 + 1);
    }

    fn end_streak(&mut self) {
        if let (millis, count @ 1..) = std::mem::take(&mut self.streak) {
            *self.earlier.entry(millis).or_default() += count;
        }
    }

    /// The least of them in a tie.
    fn commonest(mut self) -> Option<i64> {
        self.end_streak();
        let counts = self.earlier.into_iter();
        counts.min_by_key(|&(_, count)| Reverse(count)).map(|(millis, _)| millis)
    }
}

/// The steps from bar to bar, for as long as they come in order.
#[derive(Default)]
pub(crate) struct Steps {
    counts: Counts,
    last: Option<Timestamp>,
    has_gone_back: bool,
}

impl Steps {
    pub(crate) fn of(sorted: &Part<Bar>) -> Result<Self, SpillError> {
        let mut steps = Self::default();
        sorted.rows().try_for_each(|row| row.map(|row| steps.add(row.value.time)))?;
        Ok(steps)
    }

    pub(crate) fn add(&mut self, time: Timestamp) {
        let step = self.last.replace(time).map_or(0, |last| (time - last).millis());
        self.has_gone_back |= step < 0;
        if step > 0 && !self.has_gone_back {
            self.counts.add(step);
        }
    }

    /// `None` if the bars all have one time.
    pub(crate) fn usual(self) -> Option<Span> {
        self.counts.commonest().map(Span::from_millis)
    }
}

pub(crate) fn of_spacing(spacing: Span) -> Option<Timeframe> {
    MINUTES.into_iter().map(Timeframe).find(|timeframe| timeframe.span() == spacing)
}

pub(crate) struct Grid {
    period_millis: i64,
    phase_millis: i64,
}

impl Grid {
    /// Short bars start on UTC's grid. Longer ones follow a server's day or an exchange's opening,
    /// which can be any quarter of an hour, so most of the rows decide.
    pub(crate) fn of(
        parts: &[Part<Bar>],
        timeframe: Timeframe,
        time_of: impl Fn(&Bar) -> Option<Timestamp>,
    ) -> Result<Self, SpillError> {
        let (period_millis, mut quarters) = (timeframe.span().millis(), Counts::default());
        for part in parts.iter().filter(|_| timeframe >= Timeframe::H1) {
            for row in part.rows() {
                let Some(time) = time_of(&row?.value) else { continue };
                let phase = time.millis().rem_euclid(period_millis);
                if phase % (15 * MINUTE_MILLIS) == 0 {
                    quarters.add(phase);
                }
            }
        }
        Ok(Self { period_millis, phase_millis: quarters.commonest().unwrap_or(0) })
    }

    /// The last point of the grid at or before `time`.
    pub(crate) fn floor(&self, time: Timestamp) -> Timestamp {
        time - Span::from_millis((time.millis() - self.phase_millis).rem_euclid(self.period_millis))
    }

    /// Summer time moves a server's grid by an hour against UTC.
    pub(crate) fn has(&self, time: Timestamp) -> bool {
        let since_phase = time.millis() - self.phase_millis;
        [0, HOUR_MILLIS, -HOUR_MILLIS]
            .iter()
            .any(|shift| (since_phase + shift) % self.period_millis == 0)
    }
}
