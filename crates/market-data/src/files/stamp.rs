//! A time as a file writes it, before any zone is applied.

use chrono::format::{Item, Parsed, StrftimeItems, parse_and_remainder};
use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};
use rickbrain_events::Span;

use crate::files::date::{DayOrder, NOT_A_TIME, check_year, leading_digits, read_date};
use crate::files::error::Fault;

const CLOCK_FORMATS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub(crate) wall: NaiveDateTime,
    /// East of UTC, where the text says so. An epoch says zero.
    pub(crate) offset: Option<Span>,
    /// With `Z`, `UTC` or `GMT`, which no program adds unasked, as pandas does `+00:00`.
    pub(crate) names_utc: bool,
    pub(crate) is_date_only: bool,
}

impl Stamp {
    pub(crate) fn says_utc(self) -> bool {
        self.offset == Some(Span::ZERO)
    }
}

/// What follows a time of day.
#[derive(Clone, Copy)]
pub(crate) enum Label {
    Nothing,
    Utc,
    Offset(Span),
}

type Clock = (NaiveTime, Label);

/// Remembers the last row's date and spelling, which the next row nearly always shares.
pub(crate) struct StampReader {
    order: Option<DayOrder>,
    last_date: Option<(String, NaiveDate)>,
    /// The last one that fitted comes first.
    clock_formats: [Vec<Item<'static>>; 4],
}

impl StampReader {
    pub(crate) fn new(order: Option<DayOrder>) -> Self {
        let clock_formats = CLOCK_FORMATS.map(|format| StrftimeItems::new(format).collect());
        Self { order, last_date: None, clock_formats }
    }

    /// A whole time in one cell.
    #[inline]
    pub(crate) fn read(&mut self, text: &str) -> Result<Stamp, Fault> {
        if let Some((last_text, date)) = &self.last_date
            && let Some(rest) = text.strip_prefix(last_text.as_str())
            && let [b' ' | b'T', ..] = rest.as_bytes()
            && let Some(clock) = rest.get(1..).and_then(read_usual_clock)
        {
            return Ok(at(*date, clock));
        }
        self.read_any(text)
    }

    fn read_any(&mut self, text: &str) -> Result<Stamp, Fault> {
        if let Some(stamp) = read_epoch(text) {
            return stamp;
        }
        let (date, rest) = self.date(text)?;
        if rest.is_empty() {
            return Ok(Stamp { is_date_only: true, ..at(date, (NaiveTime::MIN, Label::Nothing)) });
        }
        let clock = self.clock(rest.trim_start_matches([' ', 'T', 't', ',', '_']));
        clock.map(|clock| at(date, clock)).ok_or_else(|| Fault::of(text, NOT_A_TIME))
    }

    /// A date, and a time of day from another cell.
    pub(crate) fn read_with(&mut self, date_text: &str, clock: Clock) -> Result<Stamp, Fault> {
        self.read(date_text).map(|day| at(day.wall.date(), clock))
    }

    fn date<'a>(&mut self, text: &'a str) -> Result<(NaiveDate, &'a str), Fault> {
        if let Some((last_text, date)) = &self.last_date
            && let Some(rest) = text.strip_prefix(last_text.as_str())
            && leading_digits(rest).0.is_empty()
        {
            return Ok((*date, rest));
        }
        let (date, rest) = read_date(text, self.order)?;
        let mut date_text = self.last_date.take().map_or_else(String::new, |(former, _)| former);
        date_text.replace_range(.., &text[..text.len() - rest.len()]);
        self.last_date = Some((date_text, date));
        Ok((date, rest))
    }

    /// A time of day with its offset, if any.
    pub(crate) fn clock(&mut self, text: &str) -> Option<Clock> {
        if let Some(clock) = read_usual_clock(text) {
            return Some(clock);
        }
        if text.contains(',') {
            return self.clock(&text.replace(',', "."));
        }
        // Without colons only the length tells `10500` from `105000`, so it must be exact.
        let compact = match leading_digits(text).0.len() {
            1 | 2 => None,
            4 => Some("%H%M"),
            6 => Some("%H%M%S%.f"),
            9 => Some("%H%M%S%3f"),
            _ => return None,
        };
        if let Some(format) = compact {
            let (time, rest) = NaiveTime::parse_and_remainder(text, format).ok()?;
            return Some((time, read_offset(rest)?));
        }
        let (index, clock) = self.clock_formats.iter().enumerate().find_map(|(index, items)| {
            let mut parsed = Parsed::new();
            let rest = parse_and_remainder(&mut parsed, text, items.iter()).ok()?;
            Some((index, (parsed.to_naive_time().ok()?, read_offset(rest)?)))
        })?;
        self.clock_formats.swap(0, index);
        Some(clock)
    }
}

/// `14:30:00` or `14:30:00.125`, which most rows have, without the cost of a general parser.
#[inline(always)]
fn read_usual_clock(text: &str) -> Option<Clock> {
    let (clock, rest) = text.split_at_checked(8)?;
    let [_, _, b':', _, _, b':', _, _] = clock.as_bytes() else { return None };
    let part = |start: usize| {
        let digit = |index: usize| char::from(clock.as_bytes()[index]).to_digit(10);
        Some(digit(start)? * 10 + digit(start + 1)?)
    };
    let (nanos, rest) = match rest.strip_prefix('.').map(leading_digits) {
        None => (0, rest),
        Some((digits, rest)) if (1..=9).contains(&digits.len()) => {
            (digits.parse::<u32>().ok()? * 10_u32.pow(9 - digits.len() as u32), rest)
        }
        Some(_) => return None,
    };
    Some((NaiveTime::from_hms_nano_opt(part(0)?, part(3)?, part(6)?, nanos)?, read_offset(rest)?))
}

fn at(date: NaiveDate, (time, label): Clock) -> Stamp {
    let offset = match label {
        Label::Nothing => None,
        Label::Utc => Some(Span::ZERO),
        Label::Offset(offset) => Some(offset),
    };
    let names_utc = matches!(label, Label::Utc);
    Stamp { wall: date.and_time(time), offset, names_utc, is_date_only: false }
}

/// `None` where something other than an offset follows the time.
#[inline(always)]
fn read_offset(text: &str) -> Option<Label> {
    match text {
        "" => Some(Label::Nothing),
        "Z" => Some(Label::Utc),
        _ => read_any_offset(text),
    }
}

fn read_any_offset(text: &str) -> Option<Label> {
    let text = text.trim_start();
    match text {
        "" => return Some(Label::Nothing),
        "Z" | "z" | "UTC" | "GMT" => return Some(Label::Utc),
        "+00:00" => return Some(Label::Offset(Span::ZERO)),
        _ => {}
    }
    let signed = text.strip_prefix("UTC").or(text.strip_prefix("GMT")).unwrap_or(text);
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, signed, StrftimeItems::new("%#z")).ok()?;
    let seconds = parsed.to_fixed_offset().ok()?.local_minus_utc();
    Some(Label::Offset(Span::seconds(1).times(seconds.into())))
}

/// `None` unless the text is a number. The unit follows from its length, row by row, because
/// exchanges have changed units in the middle of their files.
fn read_epoch(text: &str) -> Option<Result<Stamp, Fault>> {
    let (digits, rest) = leading_digits(text);
    let (fraction, rest) = rest.strip_prefix(['.', ',']).map_or(("", rest), leading_digits);
    let spreadsheet = |what| {
        let advice = "export the file again with times like 2025-03-01 14:30:00";
        Some(Err(Fault::of(text, format_args!("{what}; {advice}"))))
    };
    if digits.len() == 1 && rest.starts_with(['e', 'E']) {
        return spreadsheet("is an epoch in exponent form, which a spreadsheet may have rounded");
    }
    if !rest.is_empty() {
        return None;
    }
    let value: i64 = match digits.len() {
        // These cannot overflow, and so need no check for each digit.
        1..=18 => digits.bytes().fold(0, |value, digit| value * 10 + i64::from(digit & 15)),
        _ => digits.parse().ok()?,
    };
    let millis = match digits.len() {
        5 => return spreadsheet("looks like a spreadsheet's day number"),
        9 | 10 => {
            let places = fraction.bytes().chain([b'0'; 3]).take(3);
            places.fold(value, |millis, digit| millis * 10 + i64::from(digit - b'0'))
        }
        // 202503011430 is a date and time; as milliseconds it would be in 1976.
        12 if digits.starts_with("19") || digits.starts_with("20") => return None,
        12 | 13 => value,
        15 | 16 => value / 1_000,
        18 | 19 => value / 1_000_000,
        _ => return None,
    };
    let wall = DateTime::from_timestamp_millis(millis)?.naive_utc();
    let stamp = Stamp { wall, offset: Some(Span::ZERO), names_utc: false, is_date_only: false };
    Some(check_year(text, wall.date()).map(|()| stamp))
}
