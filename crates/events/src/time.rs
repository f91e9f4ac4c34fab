//! Instants and spans, in milliseconds.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveTime, SecondsFormat, Utc};
use serde::{Deserialize, Serialize};

use crate::text::{ParseError, text_when_readable};

/// Milliseconds since 1970 in UTC.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Timestamp(i64);

/// A length of time in milliseconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Span(i64);

impl Timestamp {
    pub const EPOCH: Self = Self(0);
    /// The last millisecond of the year 9999: later than any deadline.
    pub const NEVER: Self = Self(253_402_300_799_999);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    /// The start of the UTC-aligned `period` that holds this instant.
    #[inline]
    pub fn floor_to(self, period: Span) -> Self {
        Self(self.0.saturating_sub(self.0.rem_euclid(period.0.max(1))))
    }

    /// Whether it is `start`, or less than `length` later.
    #[inline(always)]
    pub fn is_within(self, start: Self, length: Span) -> bool {
        start <= self && self.0.abs_diff(start.0) < length.0.max(0).cast_unsigned()
    }

    /// Clamped to the years 1970–9999, so that calendar arithmetic on it cannot overflow.
    pub fn to_utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0.clamp(0, Self::NEVER.0)).unwrap_or_default()
    }
}

impl From<DateTime<Utc>> for Timestamp {
    fn from(time: DateTime<Utc>) -> Self {
        Self(time.timestamp_millis())
    }
}

impl Span {
    pub const ZERO: Self = Self(0);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn seconds(seconds: u32) -> Self {
        Self(seconds as i64 * 1_000)
    }

    pub const fn minutes(minutes: u32) -> Self {
        Self(minutes as i64 * 60_000)
    }

    pub const fn hours(hours: u32) -> Self {
        Self(hours as i64 * 3_600_000)
    }

    pub const fn days(days: u32) -> Self {
        Self(days as i64 * 86_400_000)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    pub const fn times(self, count: i64) -> Self {
        Self(self.0.saturating_mul(count))
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;
    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Self;
    fn sub(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.0))
    }
}

impl Sub for Timestamp {
    type Output = Span;
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.to_utc().to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

/// RFC 3339, or a bare date for its first instant in UTC.
impl FromStr for Timestamp {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let midnight = |date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc();
        // `25-12-24` would be a day of the year 25.
        let has_whole_year = text.split('-').next().is_some_and(|year| year.trim().len() >= 4);
        DateTime::parse_from_rfc3339(text)
            .map(|time| time.to_utc())
            .or_else(|_| text.parse().map(midnight))
            .ok()
            .filter(|_| has_whole_year)
            .map(Self::from)
            .ok_or_else(|| {
                ParseError::new(text, "a time such as 2025-03-01 or 2025-03-01T14:30:00Z")
            })
    }
}

text_when_readable!(Timestamp, i64, |time: &Timestamp| time.0, Timestamp);

/// The two largest units, as in `3 d 4 h`.
impl fmt::Display for Span {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seconds = self.0 / 1_000;
        let (large, small) = match seconds.unsigned_abs() {
            0 => ((self.0, "ms"), (0, "")),
            1..60 => ((seconds, "s"), (0, "")),
            60..3_600 => ((seconds / 60, "min"), (seconds % 60, "s")),
            3_600..86_400 => ((seconds / 3_600, "h"), (seconds / 60 % 60, "min")),
            _ => ((seconds / 86_400, "d"), (seconds / 3_600 % 24, "h")),
        };
        match small {
            (0, _) => write!(formatter, "{} {}", large.0, large.1),
            (count, unit) => write!(formatter, "{} {} {} {unit}", large.0, large.1, count.abs()),
        }
    }
}
