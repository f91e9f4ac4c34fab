//! When a symbol's market is closed.

use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta, Weekday};
use rickbrain_events::{Span, Symbol, Timestamp, Zone};
use serde::{Deserialize, Serialize};

use crate::clock::Session;
use crate::holidays::{Closing, Holidays};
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
        // Mostly a session of that very day is running, and no week need be laid out.
        let is_in_session = self.sessions(time, time).any(|open| open.contains(time));
        if is_in_session && !self.closures().any(|closed| closed.contains(time)) {
            return None;
        }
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
        closed.extend(self.closures());
        let mut closed = joined(closed);
        closed.retain(|period| period.overlaps(window));
        closed
    }

    /// The breaks that last `least` or longer, holidays included. A broker may trade on a holiday
    /// after all, so elsewhere the market counts as open then, and no exit waits.
    pub fn long_breaks(&self, window: Period, least: Span) -> Vec<Period> {
        // A holiday lengthens the breaks to either side of it.
        let around = Period { from: window.from - WEEK, until: window.until + WEEK };
        let mut closed = self.breaks(around);
        closed.extend(self.holidays(around));
        let mut closed = joined(closed);
        closed.retain(|period| period.overlaps(window) && period.length() >= least);
        closed
    }

    /// For each weekend that overlaps `window`: from Friday's closing time, or from the start of a
    /// holiday that is then under way, until the server's Monday.
    pub fn weekends(&self, window: Period) -> Vec<Period> {
        let closing = Span::minutes(1).times(self.rules.friday_close_time_utc.0);
        let around = Period { from: window.from - WEEK, until: window.until + WEEK };
        let has_holiday = self.holidays(around).next().is_some();
        let breaks = if has_holiday { self.long_breaks(around, Span::ZERO) } else { Vec::new() };
        let weekend = |friday| {
            let usual = Zone::UTC.start_of(friday) + closing;
            let under_way =
                breaks.iter().find(|closed| closed.contains(usual)).filter(|&&closed| {
                    self.holidays(closed)
                        .any(|holiday| holiday.overlaps(closed) && holiday.from < usual)
                });
            Period {
                from: under_way.map_or(usual, |closed| closed.from),
                until: self.rules.server_zone.start_of(friday + TimeDelta::days(3)),
            }
        };
        dates(Zone::UTC, around.from, around.until)
            .filter(|date| date.weekday() == Weekday::Fri)
            .map(weekend)
            .filter(|weekend| weekend.overlaps(window))
            .collect()
    }

    /// The clock of its sessions.
    pub fn zone(&self) -> Zone {
        self.spec.session_zone.or(self.rules.server_zone)
    }

    fn holidays(&self, window: Period) -> impl Iterator<Item = Period> {
        let (zone, sessions) = (self.zone(), &self.spec.sessions);
        // What trades on a Saturday afternoon trades on holidays too.
        let at_weekends =
            |one: &Session| one.runs_on(Weekday::Sat) && one.closes_minute > NOON_MINUTE;
        let calendar = match sessions.is_empty() || sessions.iter().any(at_weekends) {
            true => Holidays::None,
            false => self.spec.holidays.unwrap_or_default(),
        };
        dates(zone, window.from, window.until).filter_map(move |date| {
            let from = match calendar.on(date)? {
                Closing::AllDay => zone.start_of(date),
                Closing::From(time) => time,
            };
            Some(Period { from, until: zone.next_midnight(from) })
        })
    }

    fn closures(&self) -> impl Iterator<Item = Period> {
        (self.rules.closures.iter())
            .filter(|dated| dated.symbols.is_empty() || dated.symbols.contains(&self.symbol))
            .map(|dated| Period { from: dated.from, until: dated.until })
    }

    fn between_sessions(&self, from: Timestamp, until: Timestamp) -> Vec<Period> {
        if self.spec.sessions.is_empty() {
            return Vec::new();
        }
        let open = joined(self.sessions(from, until).collect());
        open.windows(2).map(|pair| Period { from: pair[0].until, until: pair[1].from }).collect()
    }

    /// Those of the dates from one time to the other.
    fn sessions(&self, from: Timestamp, until: Timestamp) -> impl Iterator<Item = Period> {
        let zone = self.zone();
        let steady = steady_offset(zone, from, until);
        dates(zone, from, until).flat_map(move |date| {
            let (midnight, weekday) = (date.and_time(NaiveTime::MIN), date.weekday());
            let steadily = steady.map(|offset| Timestamp::from(midnight.and_utc()) - offset);
            let at = move |minute| match steadily {
                Some(start) => start + Span::minutes(1).times(minute),
                None => zone.reaches(midnight + TimeDelta::minutes(minute)),
            };
            let today = self.spec.sessions.iter().filter(move |one| one.runs_on(weekday));
            today
                .map(move |one| Period { from: at(one.opens_minute), until: at(one.closes_minute) })
        })
    }
}

/// How far the zone is ahead of UTC, if its clocks do not change within days of that time. No zone
/// changes them twice in a week. Looking up each session's start and end costs ten times as much.
fn steady_offset(zone: Zone, from: Timestamp, until: Timestamp) -> Option<Span> {
    let offset = |time| zone.offset(time);
    let (first, last) = (from - Span::days(2), until + Span::days(3));
    let weekly = std::iter::successors(Some(first), |&time| Some(time + WEEK));
    let steady = offset(last);
    weekly.take_while(|&time| time < last).all(|time| offset(time) == steady).then_some(steady)
}

fn dates(zone: Zone, from: Timestamp, until: Timestamp) -> impl Iterator<Item = NaiveDate> {
    let last = zone.date(until);
    zone.date(from).iter_days().take_while(move |date| *date <= last)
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
