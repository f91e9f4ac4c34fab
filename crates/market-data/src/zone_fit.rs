//! Holds the zone in which a file was read against its symbol's sessions.
//!
//! In a wrong zone, rows lie where the market is closed, week after week.

use std::fmt;

use rickbrain_config::{Period, Schedule};
use rickbrain_events::{Imported, Span, Timeframe, Timestamp, Zone};
use rickbrain_journal::Error;

use crate::Source;

const WEEK: Span = Span::days(7);
const WEEKS_MIN: usize = 8;
/// From the first of those weeks' Monday to the last one's Friday.
const LENGTH_MIN: Span = Span::days(53);
/// A year of them says as much as ten.
const WEEKS_MAX: usize = 52;
/// One row of each such period is looked at.
const SLOT: Span = Span::minutes(30);
/// A broker opens minutes after its market, so a short row must lie this deep in a break to count.
const MARGIN: Span = Span::minutes(15);
/// Servers differ by an hour in their summer time, and sessions are estimates.
const FAR: Span = Span::hours(2);
/// How many times fewer misplaced rows make a far better fit.
const BETTER: usize = 3;
/// The first of equals is the one to be named. Fixed offsets follow.
const USUAL: [&str; 12] = [
    "UTC",
    "ny+7",
    "America/New_York",
    "Europe/Athens",
    "Europe/Berlin",
    "Europe/London",
    "America/Chicago",
    "America/Los_Angeles",
    "Asia/Kolkata",
    "Asia/Shanghai",
    "Asia/Tokyo",
    "Australia/Sydney",
];

/// A zone that the sessions contradict.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Misfit {
    pub read_as: Zone,
    pub better: Zone,
    /// The share of rows in a closed market, in each of the two.
    closed: [f64; 2],
}

struct Week {
    rows: Vec<Period>,
    breaks: Vec<Period>,
}

impl Misfit {
    pub fn find(
        source: &Source,
        read_as: Zone,
        schedule: Schedule<'_>,
    ) -> Result<Option<Self>, Error> {
        let Imported { minutes, first, last, .. } = source.about;
        if minutes > Some(Timeframe::H4) || last - first < LENGTH_MIN {
            return Ok(None);
        }
        let weeks = weeks(source, schedule)?;
        let weeks_amiss = weeks.iter().filter(|week| week.misplaced(Span::ZERO) > 0).count();
        if weeks.len() < WEEKS_MIN || weeks_amiss * 4 < weeks.len() {
            return Ok(None);
        }
        let fit = |zone: Zone| {
            let shifts: Vec<Span> = weeks.iter().map(|week| week.shift(read_as, zone)).collect();
            let far = shifts.iter().filter(|shift| shift.millis().abs() >= FAR.millis()).count();
            let misplaced = weeks.iter().zip(shifts).map(|(week, shift)| week.misplaced(shift));
            (zone, far * 2 > weeks.len(), misplaced.sum::<usize>())
        };
        let fits: Vec<_> = [read_as].into_iter().chain(candidates()).map(fit).collect();
        let best = |is_far| fits.iter().filter(|one| one.1 == is_far).min_by_key(|one| one.2);
        let Some((&(.., near), &(.., least))) = best(false).zip(best(true)) else {
            return Ok(None);
        };
        let (.., given) = fits[0];
        // If a near zone does about as well, the error may be no more than an hour.
        if least * BETTER >= given || least * 3 >= near * 2 {
            return Ok(None);
        }
        // Chance alone must not put a rare zone before a usual one.
        let better = fits.iter().find(|one| one.1 && one.2 <= least + given / 50);
        let rows: usize = weeks.iter().map(|week| week.rows.len()).sum();
        let share = |count: usize| count as f64 / rows as f64;
        Ok(better.map(|&(better, _, theirs)| Self {
            read_as,
            better,
            closed: [given, theirs].map(share),
        }))
    }
}

fn candidates() -> impl Iterator<Item = Zone> {
    let offsets = (-12..=14).map(|hours| format!("{hours:+03}:00"));
    USUAL.map(str::to_owned).into_iter().chain(offsets).filter_map(|name| name.parse().ok())
}

/// Spread over the whole file.
fn weeks(source: &Source, schedule: Schedule<'_>) -> Result<Vec<Week>, Error> {
    let (mut rows, mut next) = (Vec::new(), Timestamp::EPOCH);
    for row in source.rows()? {
        let row = row?;
        if row.time() >= next {
            next = row.time() + SLOT;
            let (from, until) = (row.time() - MARGIN, row.time() + MARGIN);
            let is_short = row.end() < until + MARGIN;
            rows.push(if is_short {
                Period { from, until }
            } else {
                Period { from: row.time(), until: row.end() }
            });
        }
    }
    let number = |row: &Period| (row.until - source.about.first).millis() / WEEK.millis();
    let weeks: Vec<&[Period]> = rows.chunk_by(|one, next| number(one) == number(next)).collect();
    let week = |rows: &&[Period]| {
        let from = rows.first()?.from;
        let breaks = schedule.breaks(Period { from: from - WEEK, until: from + WEEK + WEEK });
        Some(Week { rows: rows.to_vec(), breaks })
    };
    Ok(weeks.iter().step_by(weeks.len().div_ceil(WEEKS_MAX).max(1)).filter_map(week).collect())
}

impl Week {
    /// How much later its rows are, if their digits are those of `other`.
    fn shift(&self, read_as: Zone, other: Zone) -> Span {
        let middle = self.rows[self.rows.len() / 2].from;
        other.reaches(read_as.wall_clock(middle)) - middle
    }

    /// The rows that then lie wholly in a break.
    fn misplaced(&self, shift: Span) -> usize {
        let is_misplaced = |row: &&Period| {
            let holds = |closed: &Period| {
                closed.from <= row.from + shift && row.until + shift <= closed.until
            };
            self.breaks.iter().any(holds)
        };
        self.rows.iter().filter(is_misplaced).count()
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { read_as, better, closed } = *self;
        let [ours, theirs] = closed.map(|share| 100.0 * share);
        write!(
            out,
            "read as {read_as}, {ours:.1}% of its prices lie where the market is closed, against \
             {theirs:.1}% as {better}. Give the file's zone, as in --tz {better}"
        )
    }
}
