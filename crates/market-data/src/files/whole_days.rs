//! Daily bars that were merged into a file of shorter ones.
//!
//! Such a row stands at its day's start, so a strategy would read the day's close before the day.

use std::collections::BTreeMap;

use rickbrain_events::{Bar, Price, Span, Timestamp};

const DAY: Span = Span::days(1);
const WEEK: Span = Span::days(7);
/// A true bar fits the pattern by chance, but not day after day at the same time.
const RUN_MIN: usize = 5;

/// Takes sorted bars, one for each time. Returns the times of those that it drops, in order.
pub(crate) fn drop_from(bars: &mut Vec<Bar>) -> Vec<Timestamp> {
    let mut by_time_of_day: BTreeMap<Span, Vec<Timestamp>> = BTreeMap::new();
    for (bar, _) in with_rest_of_day(bars).filter(|(bar, rest)| foretells(bar, rest)) {
        by_time_of_day.entry(bar.time - bar.time.floor_to(DAY)).or_default().push(bar.time);
    }
    let runs = by_time_of_day
        .values()
        .flat_map(|times| times.chunk_by(|&earlier, &later| later - earlier <= WEEK));
    let mut dropped = Vec::new();
    for run in runs.filter(|run| run.len() >= RUN_MIN) {
        let &[first, .., last] = run else { continue };
        // A day that closes where it opened does not foretell, yet gives its high and low away.
        let days = std::iter::successors(Some(first - WEEK), |&time| Some(time + DAY));
        let days = days.take_while(|&time| time <= last + WEEK);
        dropped.extend(days.filter(|&time| is_wide_at(bars, time)));
    }
    dropped.sort_unstable();
    dropped.dedup();
    bars.retain(|bar| dropped.binary_search(&bar.time).is_err());
    dropped
}

/// Each bar, with the others that start within a day of it.
fn with_rest_of_day(bars: &[Bar]) -> impl Iterator<Item = (&Bar, &[Bar])> {
    let mut end = 0;
    bars.iter().enumerate().map(move |(index, bar)| {
        end += bars[end..].iter().take_while(|later| later.time < bar.time + DAY).count();
        (bar, &bars[index + 1..end])
    })
}

/// The next bar goes on from this one's open, and the day ends at its close. Nothing is exact,
/// since the daily bars may come from another feed.
fn foretells(bar: &Bar, rest: &[Bar]) -> bool {
    let (Some(next), Some(last)) = (rest.first(), rest.last()) else { return false };
    let jump = (bar.close - next.open).abs();
    let is_near = |one: Price, other: Price| (one - other).abs() + (one - other).abs() < jump;
    is_near(bar.open, next.open)
        && is_near(bar.close, last.close)
        && rest.iter().all(|later| range(later) < range(bar))
}

/// Whether a bar starts then, and is at least half as wide as the rest of its day together.
fn is_wide_at(bars: &[Bar], time: Timestamp) -> bool {
    let from = |time| bars.partition_point(|bar| bar.time < time);
    let [bar, rest @ ..] = &bars[from(time)..from(time + DAY)] else { return false };
    let high = rest.iter().map(|later| later.high).max();
    let low = rest.iter().map(|later| later.low).min();
    bar.time == time
        && high.zip(low).is_some_and(|(high, low)| range(bar) + range(bar) >= high - low)
}

fn range(bar: &Bar) -> Price {
    bar.high - bar.low
}
