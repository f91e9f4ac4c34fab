//! Daily bars that were merged into a file of shorter ones.
//!
//! Such a row stands at its day's start, so a strategy would read the day's close before the day.

use std::collections::BTreeMap;

use rickbrain_events::{Bar, Price, Span, Timestamp};

use crate::files::notes::Notes;
use crate::spill::{Spill, SpillError, Spool, Spooler};

const DAY: Span = Span::days(1);
const WEEK: Span = Span::days(7);
/// A true bar fits the pattern by chance, but not day after day at the same time.
const RUN_MIN: usize = 5;

/// Bars at one time of day that foretell, each within a week of the last.
struct Run {
    first: Timestamp,
    last: Timestamp,
    bars: usize,
}

/// Those that are long enough, by their time of day.
pub(crate) struct Runs(BTreeMap<Span, Vec<Run>>);

/// Takes sorted bars, one for each time.
#[derive(Default)]
pub(crate) struct Search {
    window: DayWindow,
    by_time_of_day: BTreeMap<Span, Vec<Run>>,
}

impl Search {
    #[inline]
    pub(crate) fn add(&mut self, next: &Bar) {
        self.pass(next.time);
        self.window.push(next);
    }

    #[inline]
    fn pass(&mut self, time: Timestamp) {
        while let Some((bar, rest)) = self.window.next_complete_by(time) {
            if !foretells(bar, rest) {
                continue;
            }
            let runs = self.by_time_of_day.entry(time_of_day(bar.time)).or_default();
            match runs.last_mut().filter(|run| bar.time - run.last <= WEEK) {
                Some(run) => (run.last, run.bars) = (bar.time, run.bars + 1),
                None => {
                    runs.pop_if(|run| run.bars < RUN_MIN);
                    runs.push(Run { first: bar.time, last: bar.time, bars: 1 });
                }
            }
        }
    }

    pub(crate) fn finish(mut self) -> Runs {
        self.pass(Timestamp::NEVER);
        self.by_time_of_day.retain(|_, runs| {
            runs.pop_if(|run| run.bars < RUN_MIN);
            !runs.is_empty()
        });
        Runs(self.by_time_of_day)
    }
}

impl Runs {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the bars that stay, and shows each of them to `also`.
    pub(crate) fn drop_from(
        &self,
        bars: Spool<Bar>,
        spill: &Spill,
        notes: &mut Notes,
        mut also: impl FnMut(&Bar),
    ) -> Result<Spool<Bar>, SpillError> {
        let (mut kept, mut window) = (Spooler::new(spill), DayWindow::default());
        let mut pass = |window: &mut DayWindow, time| {
            while let Some((bar, rest)) = window.next_complete_by(time) {
                // A day that closes where it opened does not foretell, yet gives its high and low away.
                if self.are_near(bar.time) && is_wide(bar, rest) {
                    notes.daily_bars_dropped += 1;
                    notes.first_daily_bar.get_or_insert(bar.time);
                } else {
                    also(bar);
                    kept.push(*bar)?;
                }
            }
            Ok::<_, SpillError>(())
        };
        for next in bars.into_rows() {
            let next = next?;
            pass(&mut window, next.time)?;
            window.push(&next);
        }
        pass(&mut window, Timestamp::NEVER)?;
        kept.finish()
    }

    fn are_near(&self, time: Timestamp) -> bool {
        let runs = self.0.get(&time_of_day(time)).map_or(&[][..], Vec::as_slice);
        let next = runs.get(runs.partition_point(|run| run.last + WEEK < time));
        next.is_some_and(|run| run.first - WEEK <= time)
    }
}

fn time_of_day(time: Timestamp) -> Span {
    time - time.floor_to(DAY)
}

/// Gives each bar back with the others that start within a day of it.
#[derive(Default)]
struct DayWindow {
    bars: Vec<Bar>,
    given: usize,
}

impl DayWindow {
    /// All that is complete by its time must have been taken.
    #[inline]
    fn push(&mut self, bar: &Bar) {
        if self.bars.len() == self.bars.capacity() && self.given * 4 > self.bars.len() * 3 {
            self.bars.drain(..std::mem::take(&mut self.given));
        }
        self.bars.push(*bar);
    }

    #[inline]
    fn next_complete_by(&mut self, time: Timestamp) -> Option<(&Bar, &[Bar])> {
        let next = self.bars[self.given..].split_first().filter(|(bar, _)| bar.time + DAY <= time);
        self.given += usize::from(next.is_some());
        next
    }
}

/// The next bar goes on from this one's open, and the day ends at its close. Nothing is exact,
/// since the daily bars may come from another feed.
#[inline]
fn foretells(bar: &Bar, rest: &[Bar]) -> bool {
    let (Some(next), Some(last)) = (rest.first(), rest.last()) else { return false };
    let jump = (bar.close - next.open).abs();
    let is_near = |one: Price, other: Price| (one - other).abs() + (one - other).abs() < jump;
    is_near(bar.open, next.open)
        && is_near(bar.close, last.close)
        && rest.iter().all(|later| range(later) < range(bar))
}

/// Whether it is at least half as wide as the rest of its day together.
fn is_wide(bar: &Bar, rest: &[Bar]) -> bool {
    let high = rest.iter().map(|later| later.high).max();
    let low = rest.iter().map(|later| later.low).min();
    high.zip(low).is_some_and(|(high, low)| range(bar) + range(bar) >= high - low)
}

fn range(bar: &Bar) -> Price {
    bar.high - bar.low
}
