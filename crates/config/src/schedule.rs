//! When a symbol's market is closed.

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Weekday};
use rickbrain_events::{Span, Symbol, Timestamp, Zone};
use serde::{Deserialize, Serialize};

use crate::clock::Session;
use crate::{Compliance, SymbolSpec};

/// From `from` up to, but not including, `until`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Period {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Period {
    pub fn contains(self, time: Timestamp) -> bool {
        self.from <= time && time < self.until
    }

    pub fn length(self) -> Span {
        self.until - self.from
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.from < other.until && other.from < self.until
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Schedule<'a> {
    pub(crate) symbol: Symbol,
    pub(crate) spec: &'a SymbolSpec,
    pub(crate) rules: &'a Compliance,
}

/// Sessions repeat weekly, so this far to either side finds both ends of any break between them.
const WEEK: Span = Span::days(7);
/// No market is closed for longer.
const MONTH: Span = Span::days(31);
const NOON_MINUTE: i64 = 12 * 60;

impl Schedule<'_> {
    /// When the market reopens, if it is closed at `time`.
    pub fn closed_until(&self, time: Timestamp) -> Option<Timestamp> {
        let instant = Period { from: time, until: time + Span::from_millis(1) };
        self.breaks(instant).first().map(|closed| closed.until)
    }

    /// How much of the period the market is open.
    pub fn open_time(&self, period: Period) -> Span {
        let breaks = if period.from < period.until { self.breaks(period) } else { Vec::new() };
        let closed =
            breaks.iter().map(|one| one.until.min(period.until) - one.from.max(period.from));
        closed.fold(period.until, |end, closed| end - closed) - period.from
    }

    /// Whether more than `limit` of open market lies between the two.
    pub fn is_older(&self, time: Timestamp, now: Timestamp, limit: Span) -> bool {
        let age = now - time;
        age > limit && (age > MONTH || self.open_time(Period { from: time, until: now }) > limit)
    }

    /// Every break that overlaps `window`, whole and in order, with adjoining ones joined.
    pub fn breaks(&self, window: Period) -> Vec<Period> {
        let mut closed = self.between_sessions(window.from - WEEK, window.until + WEEK);
        let closures = self.rules.closures.iter();
        closed.extend(
            closures
                .filter(|dated| dated.symbols.is_empty() || dated.symbols.contains(&self.symbol))
                .map(|dated| Period { from: dated.from, until: dated.until }),
        );
        let mut closed = joined(closed);
        closed.retain(|period| period.overlaps(window));
        closed
    }

    /// The breaks that last `least` or longer. Sessions do not show the holidays on which nearly
    /// every market with sessions closes, so those count without being listed.
    pub fn long_breaks(&self, window: Period, least: Span) -> Vec<Period> {
        // A holiday lengthens the breaks to either side of it.
        let around =
            Period { from: window.from - Span::days(4), until: window.until + Span::days(4) };
        let (zone, mut closed) = (self.rules.server_zone, self.breaks(around));
        // What trades on a Saturday afternoon trades on holidays too.
        let sessions = &self.spec.sessions;
        let at_weekends =
            |one: &Session| one.runs_on(Weekday::Sat) && one.closes_minute > NOON_MINUTE;
        if !sessions.is_empty() && !sessions.iter().any(at_weekends) {
            let holidays = dates(zone, around.from, around.until).filter(|&date| is_holiday(date));
            let starts = holidays.map(|date| zone.start_of(date));
            closed.extend(starts.map(|from| Period { from, until: zone.next_midnight(from) }));
        }
        let mut closed = joined(closed);
        closed.retain(|period| period.overlaps(window) && period.length() >= least);
        closed
    }

    /// From Friday's closing time until the server's Monday, for each weekend that overlaps `window`.
    pub fn weekends(&self, window: Period) -> Vec<Period> {
        let closing = Span::minutes(1).times(self.rules.friday_close_time_utc.0);
        dates(Zone::UTC, window.from - WEEK, window.until)
            .filter(|date| date.weekday() == Weekday::Fri)
            .map(|friday| Period {
                from: Zone::UTC.start_of(friday) + closing,
                until: self.rules.server_zone.start_of(friday + TimeDelta::days(3)),
            })
            .filter(|weekend| weekend.overlaps(window))
            .collect()
    }

    fn between_sessions(&self, from: Timestamp, until: Timestamp) -> Vec<Period> {
        if self.spec.sessions.is_empty() {
            return Vec::new();
        }
        let zone = self.spec.session_zone.or(self.rules.server_zone);
        let open = dates(zone, from, until).flat_map(|date| {
            let at = move |minute| {
                zone.reaches(date.and_time(NaiveTime::MIN) + TimeDelta::minutes(minute))
            };
            let today = self.spec.sessions.iter().filter(move |one| one.runs_on(date.weekday()));
            today
                .map(move |one| Period { from: at(one.opens_minute), until: at(one.closes_minute) })
        });
        let open = joined(open.collect());
        open.windows(2).map(|pair| Period { from: pair[0].until, until: pair[1].from }).collect()
    }
}

fn dates(zone: Zone, from: Timestamp, until: Timestamp) -> impl Iterator<Item = NaiveDate> {
    let last = zone.date(until);
    zone.date(from).iter_days().take_while(move |date| *date <= last)
}

fn is_holiday(date: NaiveDate) -> bool {
    matches!((date.month(), date.day()), (1, 1) | (12, 25))
        || Some(date) == good_friday(date.year())
}

/// Easter is the Sunday after the church's first full moon from 21 March on.
fn good_friday(year: i32) -> Option<NaiveDate> {
    let (cycle, century) = (year % 19, year / 100);
    let moon = (19 * cycle + 15 + century - century / 4 - (8 * century + 13) / 25) % 30;
    let moon = moon - i32::from(moon == 29 || (moon == 28 && cycle > 10));
    let full_moon = NaiveDate::from_ymd_opt(year, 3, 21)? + TimeDelta::days(moon.into());
    Some(full_moon + TimeDelta::days(5 - i64::from(full_moon.weekday().num_days_from_sunday())))
}

fn joined(mut periods: Vec<Period>) -> Vec<Period> {
    periods.sort_unstable();
    periods.dedup_by(|later, earlier| {
        let adjoins = later.from <= earlier.until;
        if adjoins {
            earlier.until = earlier.until.max(later.until);
        }
        adjoins
    });
    periods
}
