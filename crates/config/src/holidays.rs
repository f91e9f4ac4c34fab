//! The days on which exchanges are closed, or close early. Only those that are known a year ahead
//! are here: a backtest must not foresee a storm.

mod hong_kong;

use chrono::Weekday::{Fri, Mon, Thu, Tue, Wed};
use chrono::{Datelike, NaiveDate, NaiveTime, TimeDelta};
use chrono_tz::{America, Asia, Australia, Europe, Tz};
use rickbrain_events::{Timestamp, Zone};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub(crate) enum Holidays {
    None,
    /// Good Friday, 25 December and 1 January, on which nearly every exchange is closed.
    #[default]
    Common,
    Forex,
    /// The stock exchange, and the markets in crops.
    NewYork,
    /// Futures on indices, metals and energy, which trade half of most American holidays.
    Chicago,
    Frankfurt,
    /// Amsterdam and Madrid too.
    Paris,
    London,
    Sydney,
    HongKong,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Closing {
    AllDay,
    From(Timestamp),
}

impl Holidays {
    pub(crate) fn on(self, date: NaiveDate) -> Option<Closing> {
        if self.is_closed(date) {
            return Some(Closing::AllDay);
        }
        let (zone, hour, minute) = self.early_close(date)?;
        let time = date.and_time(NaiveTime::from_hms_opt(hour, minute, 0)?);
        Some(Closing::From(Zone::Named(zone).reaches(time)))
    }

    fn is_closed(self, date: NaiveDate) -> bool {
        let day = (date.month(), date.day(), date.weekday());
        let is_everywhere = matches!(day, (1, 1, _) | (12, 25, _));
        let is_common = is_everywhere || is_from_easter(date, -2);
        let is_european = || is_common || is_from_easter(date, 1) || matches!(day, (12, 26, _));
        // In Britain and Australia a holiday at a weekend moves to the next free weekday.
        let is_made_up = matches!(day, (1, 2 | 3, Mon) | (12, 27 | 28, Mon | Tue));
        let is_american = matches!(day, (1, 2, Mon) | (12, 24, Fri) | (12, 26, Mon));
        match self {
            Self::None => false,
            Self::Common => is_common,
            Self::Forex => is_everywhere,
            Self::NewYork => is_common || is_american || is_federal(date),
            Self::Chicago => is_common || is_american,
            Self::Frankfurt => is_european() || matches!(day, (5, 1, _) | (12, 24 | 31, _)),
            Self::Paris => is_european() || matches!(day, (5, 1, _)),
            Self::London => {
                let is_bank_holiday = matches!(day, (5, 1..=7, Mon) | (5 | 8, 25.., Mon));
                is_european() || is_made_up || is_bank_holiday
            }
            Self::Sydney => {
                let is_australia_day = matches!(day, (1, 26, _) | (1, 27 | 28, Mon));
                let is_own = is_australia_day || matches!(day, (4, 25, _) | (6, 8..=14, Mon));
                is_european() || is_made_up || is_own
            }
            Self::HongKong => {
                is_european() || matches!(day, (5 | 7 | 10, 1, _)) || hong_kong::is_closed(date)
            }
        }
    }

    /// On the exchange's own clock.
    fn early_close(self, date: NaiveDate) -> Option<(Tz, u32, u32)> {
        let day = (date.month(), date.day(), date.weekday());
        let is_eve = matches!(day, (12, 24 | 31, _));
        let is_last_before = is_eve || matches!(day, (12, 22 | 23 | 29 | 30, Fri));
        let is_american_eve =
            matches!(day, (7, 3, Mon | Tue | Wed | Thu) | (11, 23..=29, Fri) | (12, 24, _));
        let (is_early, time) = match self {
            Self::None | Self::Common | Self::Forex => return None,
            Self::NewYork => (is_american_eve, (America::New_York, 13, 0)),
            Self::Chicago => (is_american_eve || is_federal(date), (America::New_York, 13, 0)),
            Self::Frankfurt => {
                (matches!(day, (12, 30, _) | (12, 28 | 29, Fri)), (Europe::Berlin, 14, 0))
            }
            Self::Paris => (is_eve, (Europe::Paris, 14, 0)),
            Self::London => (is_last_before, (Europe::London, 12, 30)),
            Self::Sydney => (is_last_before, (Australia::Sydney, 14, 10)),
            Self::HongKong => {
                (is_eve || hong_kong::is_new_years_eve(date), (Asia::Hong_Kong, 12, 0))
            }
        };
        is_early.then_some(time)
    }
}

/// Those of America's that its exchanges keep, but for Christmas and the new year.
fn is_federal(date: NaiveDate) -> bool {
    match (date.month(), date.day(), date.weekday()) {
        (1, 15..=21, Mon) => date.year() >= 1998,
        (6, 19, _) | (6, 18, Fri) | (6, 20, Mon) => date.year() >= 2022,
        (7, 4, _) | (7, 3, Fri) | (7, 5, Mon) => true,
        (2, 15..=21, Mon) | (5, 25.., Mon) | (9, 1..=7, Mon) | (11, 22..=28, Thu) => true,
        _ => false,
    }
}

fn is_from_easter(date: NaiveDate, days: i64) -> bool {
    matches!(date.month(), 3 | 4) && easter(date.year()) == Some(date - TimeDelta::days(days))
}

/// The Sunday after the church's first full moon from 21 March on.
fn easter(year: i32) -> Option<NaiveDate> {
    let (cycle, century) = (year % 19, year / 100);
    let moon = (19 * cycle + 15 + century - century / 4 - (8 * century + 13) / 25) % 30;
    let moon = moon - i32::from(moon == 29 || (moon == 28 && cycle > 10));
    let full_moon = NaiveDate::from_ymd_opt(year, 3, 21)? + TimeDelta::days(moon.into());
    Some(full_moon + TimeDelta::days(7 - i64::from(full_moon.weekday().num_days_from_sunday())))
}
