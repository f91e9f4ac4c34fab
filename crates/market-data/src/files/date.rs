//! Dates, and the order of their day and month.

use chrono::{Datelike, NaiveDate};

use crate::files::error::Fault;
use crate::files::limits::YEARS;

/// Spellings that cannot be mistaken. `%B` also takes a month's short name.
const FORMATS: [&str; 8] =
    ["%Y-%m-%d", "%Y.%m.%d", "%Y/%m/%d", "%Y%m%d", "%d-%B-%Y", "%d %B %Y", "%B %d, %Y", "%B %d %Y"];

pub(crate) const NOT_A_TIME: &str = "is not a date and time; write it like 2025-03-01 14:30:00";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DayOrder {
    DayFirst,
    MonthFirst,
}

/// Three numbers with the same mark between them, and the text after them.
pub(crate) struct NumericDate<'a> {
    parts: [&'a str; 3],
    pub(crate) mark: char,
    rest: &'a str,
}

impl<'a> NumericDate<'a> {
    pub(crate) fn find(text: &'a str) -> Option<Self> {
        let (first, rest) = leading_digits(text);
        let mark = rest.chars().next().filter(|mark| matches!(mark, '.' | '/' | '-'))?;
        let (second, rest) = leading_digits(rest.strip_prefix(mark)?);
        let (third, rest) = leading_digits(rest.strip_prefix(mark)?);
        let parts = [first, second, third];
        (!parts.contains(&"")).then_some(Self { parts, mark, rest })
    }

    pub(crate) fn has_year_last(&self) -> bool {
        self.parts[0].len() <= 2
    }

    fn read(&self, order: DayOrder) -> Option<NaiveDate> {
        let [first, second, year] = self.parts;
        let (day, month) =
            if order == DayOrder::DayFirst { (first, second) } else { (second, first) };
        NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
    }

    /// The only order in which this is a date.
    pub(crate) fn proves(&self) -> Option<DayOrder> {
        match (self.read(DayOrder::DayFirst), self.read(DayOrder::MonthFirst)) {
            (Some(_), None) => Some(DayOrder::DayFirst),
            (None, Some(_)) => Some(DayOrder::MonthFirst),
            _ => None,
        }
    }

    fn read_year_last(&self, order: Option<DayOrder>, text: &str) -> Result<NaiveDate, Fault> {
        let doubt = |cause| {
            let complaint = format_args!("{cause}; save the dates year first, like 2025-03-01");
            Err(Fault::of(text, complaint).spoiling_file())
        };
        if self.parts[2].len() <= 2 {
            return Err(Fault::of(text, "has no four-digit year; write it like 2025-03-01"));
        }
        let order = if self.mark == '.' { Some(DayOrder::DayFirst) } else { order };
        match (self.read(DayOrder::DayFirst), self.read(DayOrder::MonthFirst), order) {
            (None, None, _) => Err(Fault::of(text, NOT_A_TIME)),
            (Some(date), _, Some(DayOrder::DayFirst)) => Ok(date),
            (_, Some(date), Some(DayOrder::MonthFirst)) => Ok(date),
            (Some(date), Some(swapped), None) if date == swapped => Ok(date),
            (.., None) => doubt("may be day first or month first, and no date in the file tells"),
            _ if self.mark == '.' => doubt("has the month first, but dotted dates are day first"),
            _ => doubt("has day and month in the opposite order to an earlier row"),
        }
    }
}

pub(crate) fn leading_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The date that `text` starts with, and what follows it.
pub(crate) fn read_date(text: &str, order: Option<DayOrder>) -> Result<(NaiveDate, &str), Fault> {
    let (date, rest) = match NumericDate::find(text.trim_start_matches('+')) {
        Some(date) if date.has_year_last() => (date.read_year_last(order, text)?, date.rest),
        Some(date) if date.parts[0].len() > 4 => {
            return Err(implausible_year(text, date.parts[0].parse().unwrap_or(i32::MAX)));
        }
        // What the first three formats would find, at a fraction of their cost.
        Some(NumericDate { parts: [year, month, day], rest, .. })
            if [year, month, day].map(str::len) == [4, 2, 2] =>
        {
            let date = || {
                NaiveDate::from_ymd_opt(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
            };
            (date().ok_or_else(|| Fault::of(text, NOT_A_TIME))?, rest)
        }
        // chrono would read a date out of any six or seven digits.
        None if (5..8).contains(&leading_digits(text).0.len()) => {
            return Err(Fault::of(text, NOT_A_TIME));
        }
        _ => FORMATS
            .iter()
            .find_map(|format| NaiveDate::parse_and_remainder(text, format).ok())
            .ok_or_else(|| Fault::of(text, NOT_A_TIME))?,
    };
    check_year(text, date)?;
    Ok((date, rest))
}

pub(crate) fn check_year(text: &str, date: NaiveDate) -> Result<(), Fault> {
    if YEARS.contains(&date.year()) { Ok(()) } else { Err(implausible_year(text, date.year())) }
}

fn implausible_year(text: &str, year: i32) -> Fault {
    let (first, last) = (YEARS.start(), YEARS.end());
    // An epoch that is a thousand times too large puts 1990–2099 in these years.
    let cause = match year {
        21_970..=131_970 => {
            "whatever wrote the file read microseconds as milliseconds (or milliseconds as \
             seconds); export it again with the right unit"
        }
        1970 => "whatever wrote the file read an epoch in too small a unit; export it again",
        _ => "correct the date",
    };
    Fault::of(text, format_args!("is in the year {year}, outside {first}–{last}: {cause}"))
}
