//! Times as people type them, and as MetaTrader prints them.

use chrono::{FixedOffset, NaiveDate, NaiveTime};
use rickbrain_events::{ParseError, Timestamp};

/// A dotted date is day first wherever its year comes last.
const DATE_FORMS: [&str; 6] =
    ["%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d", "%d.%m.%Y", "%d %B %Y", "%B %d %Y"];
const CLOCK_FORMS: [&str; 4] = ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I:%M:%S%.f%p"];

/// What the text should have been. Each completes "`text` is not".
type Expected = &'static str;

const ANY_TIME: Expected = "a time such as 2025-03-04 10:05, 2025.03.04 10:05:30 or 2025-03-04";
const WITH_A_DATE: Expected = "a whole time: it has no date; write it as 2025-03-04 10:05";
const WITH_A_YEAR: Expected = "a time with a four-digit year; write it as 2025-03-04 10:05";
const IN_ONE_ORDER: Expected =
    "clear: its day and month could be either way round; put the year first, as in 2025-03-04";
const OF_THE_CALENDAR: Expected = "a day of the calendar, written as 2025-03-04";
const OF_THE_CLOCK: Expected = "a time of day, from 00:00 to 23:59";
const IN_A_CLEAR_ZONE: Expected =
    "a time in a known zone: end it with UTC or an offset such as +02:00, or with nothing for UTC";

/// A time without a zone is in UTC, and a date is its first instant.
pub fn moment(text: &str) -> Result<Timestamp, ParseError> {
    let text = text.trim();
    read(&text.to_ascii_uppercase()).map_err(|expected| ParseError::new(text, expected))
}

/// Whether it was meant as a time, and not as an id or a ticket.
pub(crate) fn looks_like_a_time(text: &str) -> bool {
    let is_short_number =
        |part: &str| (1..=4).contains(&part.len()) && part.bytes().all(|one| one.is_ascii_digit());
    let parts = || text.trim().split(['-', '.', '/', ':', ' ', 'T']);
    let numbers = parts().take_while(|part| is_short_number(part)).count();
    numbers >= 3 || (numbers > 0 && text.contains(':'))
}

fn read(text: &str) -> Result<Timestamp, Expected> {
    let (day, rest) = match text.split_once(':') {
        Some((before, _)) => {
            text.split_at(before.trim_end_matches(|one: char| one.is_ascii_digit()).len())
        }
        None => (text.trim_end_matches("UTC").trim_end_matches('Z'), "00:00"),
    };
    let day = day.trim_end_matches([' ', '\t', '\u{a0}', 'T', ',', '_']);
    if day.is_empty() {
        return Err(if text.contains(':') { WITH_A_DATE } else { ANY_TIME });
    }
    let (day, (time, zone)) = (date(day)?, clock(rest)?);
    let local = day.and_time(time).and_local_timezone(zone).single().ok_or(ANY_TIME)?;
    Ok(local.to_utc().into())
}

fn date(text: &str) -> Result<NaiveDate, Expected> {
    let text = text.replace(',', "");
    let in_form = |form: &str| NaiveDate::parse_from_str(&text, form).ok();
    let is_numeric = text.split(['-', '.', '/']).map(|part| part.parse::<u16>().is_ok());
    let is_numeric = is_numeric.eq([true; 3]);
    if !text.split(|one: char| !one.is_ascii_digit()).any(|digits| digits.len() == 4) {
        return Err(if is_numeric { WITH_A_YEAR } else { ANY_TIME });
    }
    if let Some(day) = DATE_FORMS.into_iter().find_map(in_form) {
        return Ok(day);
    }
    let day_first = in_form("%d/%m/%Y").or_else(|| in_form("%d-%m-%Y"));
    let month_first = in_form("%m/%d/%Y").or_else(|| in_form("%m-%d-%Y"));
    match (day_first, month_first) {
        (Some(one), Some(other)) if one != other => Err(IN_ONE_ORDER),
        _ => day_first.or(month_first).ok_or(if is_numeric { OF_THE_CALENDAR } else { ANY_TIME }),
    }
}

fn clock(text: &str) -> Result<(NaiveTime, FixedOffset), Expected> {
    let text: String = text.split_whitespace().collect();
    let zone = text.trim_start_matches(|one: char| one.is_ascii_digit() || ":.".contains(one));
    let zone = zone.strip_prefix("AM").or_else(|| zone.strip_prefix("PM")).unwrap_or(zone);
    let digits = text.strip_suffix(zone).unwrap_or(&text);
    let time = CLOCK_FORMS.iter().find_map(|form| NaiveTime::parse_from_str(digits, form).ok());
    Ok((time.ok_or(OF_THE_CLOCK)?, offset(zone).ok_or(IN_A_CLEAR_ZONE)?))
}

/// Other names are refused, since `CST` and `IST` each stand for several zones.
fn offset(zone: &str) -> Option<FixedOffset> {
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let (sign, digits) = match zone.split_at_checked(1) {
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        _ => return FixedOffset::east_opt(0).filter(|_| zone.is_empty()),
    };
    let (hours, minutes) = match digits.split_once(':') {
        Some(both) => both,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "0"),
    };
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok()?);
    let seconds = 3_600 * i32::from(hours) + 60 * i32::from(minutes);
    FixedOffset::east_opt(sign * seconds).filter(|_| minutes < 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instant_has_many_spellings() {
        for text in [
            "2025-03-04T09:05:00Z",
            "2025-03-04t09:05z",
            " 2025-03-04  9:05 ",
            "2025-3-4 9:05 UTC",
            "2025.03.04 09:05",
            "2025.03.04 09:05:00.000",
            "2025/03/04 9:05 am",
            "04.03.2025, 09:05 GMT",
            "4 Mar 2025 09:05",
            "March 4, 2025 9:05",
            "2025-03-04 11:05+02:00",
            "2025-03-04 11:05:00 +0200",
            "2025-03-04 12:05 GMT+3",
            "2025-03-03 11:35 PM UTC-09:30",
        ] {
            assert_eq!(moment(text), "2025-03-04T09:05:00Z".parse(), "{text}");
        }
        for text in ["2025.03.13", "2025-03-13 UTC", "13/03/2025", "03/13/2025"] {
            assert_eq!(moment(text), "2025-03-13".parse(), "{text}");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (text, cause) in [
            ("03/04/2025 10:05", "either way round"),
            ("25-03-04 10:05", "four-digit year"),
            ("10:05", "no date"),
            ("2025-02-30 10:05", "day of the calendar"),
            ("2025-03-04 24:05", "time of day"),
            ("2025-03-04 10:05 CST", "known zone"),
            ("2025-03-04 10:05 +02:75", "known zone"),
            ("2025-03-04 10:05 é", "known zone"),
        ] {
            assert!(moment(text).unwrap_err().to_string().contains(cause), "{text}");
            assert!(looks_like_a_time(text), "{text}");
        }
        for id in ["", "100241", "my-1", "12345678-1234-8123-8123-123456789012"] {
            assert!(moment(id).is_err() && !looks_like_a_time(id), "{id}");
        }
    }
}
