//! How much a row's date says. Many providers leave out the zone, and some the time of day.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use rickbrain_events::{Span, Timestamp, Zone};
use serde_json::Value;

/// No clock is further behind UTC.
const LAG_MAX: Span = Span::hours(12);

#[derive(Clone, Copy)]
pub(super) enum When {
    Exactly(Timestamp),
    /// By a clock in an unknown zone.
    Somewhere(NaiveDateTime),
    /// On a day of this zone, if it is known.
    Sometime(NaiveDate, Option<Zone>),
}

impl When {
    /// `zone` is the owner's word for the times that come without one.
    pub(super) fn read(value: &Value, zone: Option<Zone>) -> Option<Self> {
        let text = value.as_str()?;
        // chrono would take a year of any length, so that `25-12-24` is of the year 25.
        text.split_once('-').filter(|(year, _)| year.len() == 4)?;
        if let Ok(day) = text.parse() {
            return Some(Self::Sometime(day, zone));
        }
        let Ok(wall) = text.parse::<NaiveDateTime>() else {
            return text.parse().ok().map(Self::Exactly);
        };
        Some(match zone {
            // This is how Nasdaq writes "all day" and "tentative".
            _ if wall.time() == NaiveTime::MIN => Self::Sometime(wall.date(), zone),
            Some(zone) => Self::Exactly(zone.reaches(wall)),
            None => Self::Somewhere(wall),
        })
    }

    /// It may be hours out, which will do to order rows and to tell today's news from last week's.
    pub(super) fn roughly(self) -> Timestamp {
        match self {
            Self::Exactly(time) => time,
            Self::Somewhere(wall) => Zone::UTC.reaches(wall),
            Self::Sometime(day, _) => Zone::UTC.start_of(day),
        }
    }

    pub(super) fn at_the_latest(self) -> Timestamp {
        match self {
            Self::Exactly(time) => time,
            Self::Somewhere(_) => self.roughly() + LAG_MAX,
            Self::Sometime(day, Some(zone)) => zone.next_midnight(zone.start_of(day)),
            Self::Sometime(_, None) => self.roughly() + Span::days(1) + LAG_MAX,
        }
    }
}
