//! The length of a file's bars, found from their spacing, and the grid that they start on.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rickbrain_events::{Bar, Span, Timeframe, Timestamp};

use crate::files::sequence::Placed;

const MINUTE_MILLIS: i64 = Span::minutes(1).millis();
const HOUR_MILLIS: i64 = Span::hours(1).millis();
/// MT5's periods, up to a week.
const MINUTES: [u16; 20] =
    [1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720, 1_440, 10_080];

/// The most common value, and the least of them in a tie.
fn commonest(values: impl Iterator<Item = i64>) -> Option<i64> {
    let mut counts = BTreeMap::<i64, u32>::new();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().min_by_key(|&(_, count)| Reverse(count)).map(|(value, _)| value)
}

/// The usual step between sorted bars; `None` if they all have one time.
pub(crate) fn spacing(rows: &[Placed<Bar>]) -> Option<Span> {
    let steps = rows.windows(2).map(|pair| (pair[1].value.time - pair[0].value.time).millis());
    commonest(steps.filter(|&step| step > 0)).map(Span::from_millis)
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
    pub(crate) fn of(times: impl Iterator<Item = Timestamp>, timeframe: Timeframe) -> Self {
        let period_millis = timeframe.span().millis();
        let phases = times.map(|time| time.millis().rem_euclid(period_millis));
        let quarters = phases.filter(|phase| phase % (15 * MINUTE_MILLIS) == 0);
        let phase_millis = if timeframe < Timeframe::H1 { None } else { commonest(quarters) };
        Self { period_millis, phase_millis: phase_millis.unwrap_or(0) }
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
