//! The clocks that brokers and firms keep.

use std::fmt;
use std::str::FromStr;

use chrono::{FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone};
use chrono_tz::{America::New_York, Tz};

use crate::text::{ParseError, text_when_readable};
use crate::time::{Span, Timestamp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    Named(Tz),
    Fixed(FixedOffset),
    /// New York plus seven hours: the usual MT5 server clock, whose midnight is the New York close.
    NewYorkPlus7,
}

const SEVEN_HOURS: TimeDelta = TimeDelta::hours(7);

impl Zone {
    pub const UTC: Self = Self::Named(Tz::UTC);
    pub const CENTRAL_EUROPE: Self = Self::Named(Tz::Europe__Prague);

    /// What this zone's clocks show at `time`.
    pub fn wall_clock(self, time: Timestamp) -> NaiveDateTime {
        let utc = time.to_utc();
        match self {
            Self::Named(zone) => utc.with_timezone(&zone).naive_local(),
            Self::Fixed(offset) => utc.with_timezone(&offset).naive_local(),
            Self::NewYorkPlus7 => utc.with_timezone(&New_York).naive_local() + SEVEN_HOURS,
        }
    }

    /// How far its clocks are ahead of UTC then.
    pub fn offset(self, time: Timestamp) -> Span {
        let utc = time.to_utc().naive_utc();
        let of = |zone: Tz| zone.offset_from_utc_datetime(&utc).fix().local_minus_utc();
        let seconds = match self {
            Self::Named(zone) => of(zone).into(),
            Self::Fixed(offset) => offset.local_minus_utc().into(),
            Self::NewYorkPlus7 => i64::from(of(New_York)) + SEVEN_HOURS.num_seconds(),
        };
        Span::from_millis(1_000 * seconds)
    }

    /// The first and last instant at which the clocks show `wall`. They differ in the hour that
    /// autumn repeats, and there are none in the hour that spring skips.
    pub fn instants(self, wall: NaiveDateTime) -> Option<(Timestamp, Timestamp)> {
        fn both(zone: impl TimeZone, wall: NaiveDateTime) -> Option<(Timestamp, Timestamp)> {
            let found = zone.from_local_datetime(&wall).map(|time| Timestamp::from(time.to_utc()));
            found.earliest().zip(found.latest())
        }
        match self {
            Self::Named(zone) => both(zone, wall),
            Self::Fixed(offset) => both(offset, wall),
            Self::NewYorkPlus7 => both(New_York, wall.checked_sub_signed(SEVEN_HOURS)?),
        }
    }

    /// When the clocks reach `wall`; a skipped time counts as the hour after it.
    pub fn reaches(self, wall: NaiveDateTime) -> Timestamp {
        (0..=24)
            .find_map(|hours| self.instants(wall.checked_add_signed(TimeDelta::hours(hours))?))
            .map_or(Timestamp::NEVER, |(first, _)| first)
    }

    pub fn date(self, time: Timestamp) -> NaiveDate {
        self.wall_clock(time).date()
    }

    pub fn start_of(self, date: NaiveDate) -> Timestamp {
        self.reaches(date.and_time(NaiveTime::MIN))
    }

    /// The first midnight after `time`.
    pub fn next_midnight(self, time: Timestamp) -> Timestamp {
        let tomorrow = self.date(time).succ_opt().unwrap_or(NaiveDate::MAX);
        self.start_of(tomorrow).max(time + Span::from_millis(1))
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(zone) => formatter.write_str(zone.name()),
            Self::Fixed(offset) => write!(formatter, "{offset}"),
            Self::NewYorkPlus7 => formatter.write_str("ny+7"),
        }
    }
}

impl FromStr for Zone {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.eq_ignore_ascii_case("ny+7") {
            return Ok(Self::NewYorkPlus7);
        }
        // chrono reads an offset and ignores what follows it.
        let offset = text.parse().ok().filter(|_| text.len() <= "+00:00".len()).map(Self::Fixed);
        offset.or_else(|| Tz::from_str_insensitive(text).ok().map(Self::Named)).ok_or_else(|| {
            ParseError::new(text, "a time zone such as Europe/Prague, UTC, +02:00 or ny+7")
        })
    }
}

text_when_readable!(Zone, String, Zone::to_string, |text| text.parse().unwrap_or(Zone::UTC));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prague_midnight_moves_against_the_server_when_summer_times_differ() {
        let prague: Zone = "Europe/Prague".parse().unwrap();
        for (date, utc, server) in [
            ("2026-01-15", "2026-01-14T23:00:00Z", "01:00:00"),
            ("2026-03-16", "2026-03-15T23:00:00Z", "02:00:00"),
            ("2026-07-15", "2026-07-14T22:00:00Z", "01:00:00"),
            ("2026-10-28", "2026-10-27T23:00:00Z", "02:00:00"),
        ] {
            let midnight = prague.start_of(date.parse().unwrap());
            assert_eq!(midnight.to_string(), utc);
            assert_eq!(Zone::NewYorkPlus7.wall_clock(midnight).time().to_string(), server);
        }
    }

    #[test]
    fn a_skipped_midnight_starts_the_day_at_one() {
        let havana: Zone = "America/Havana".parse().unwrap();
        let start = havana.start_of("2025-03-09".parse().unwrap());
        assert_eq!(start.to_string(), "2025-03-09T05:00:00Z");
    }

    #[test]
    fn spellings() {
        for (text, read) in [("NY+7", "ny+7"), ("utc", "UTC"), ("-05:00", "-05:00")] {
            assert_eq!(text.parse::<Zone>().unwrap().to_string(), read);
        }
        assert!("+02:00 or so".parse::<Zone>().is_err());
    }
}
