//! ForexFactory's calendar (its history as CSV, and its weekly feed as JSON or CSV), and FTMO's feed.
//!
//! A release that went missing could cost an account, so one bad row refuses the file.

use std::ops::ControlFlow;
use std::path::Path;

use chrono::{Datelike, Days, NaiveDate, NaiveTime};
use rickbrain_config::{Compliance, OIL};
use rickbrain_events::{Calendar, Currency, Release, Span, Timestamp, Zone};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::files::date::DayOrder;
use crate::files::error::{Fault, FileError, Place, shortened};
use crate::files::header::Names;
use crate::files::input::Input;
use crate::files::limits::CALENDAR_JSON_BYTES_MAX;
use crate::files::row::Row;
use crate::files::spelling::{Spelling, TIME, TimeColumns};
use crate::files::stamp::{Stamp, StampReader};
use crate::files::table::{Table, Wanted};
use crate::files::text;

const CURRENCY: Names = &["currency", "country"];
const IMPACT: Names = &["impact"];
const TITLE: Names = &["event", "title"];
const NEEDED: &str = "a calendar has the columns DateTime, Currency, Impact, Event, or Title, \
                      Country, Date, Time, Impact";
const CALENDAR: Wanted =
    Wanted { columns: &[TIME, CURRENCY, IMPACT, TITLE], needed: NEEDED, layout: |_| None };
const TITLE_CHARACTERS_MAX: usize = 200;
const DAY: Span = Span::days(1);

/// One row of any impact: lesser ones still show which period the file covers.
struct Entry {
    release: Release,
    is_high: bool,
    /// The start of its day, by the file's clock.
    day_start: Timestamp,
}

/// The releases that are of high impact or that `rules` name, sorted, and the period that the file
/// vouches for.
pub fn read_calendar(path: &Path, rules: &Compliance) -> Result<Calendar, FileError> {
    let input = Input::only_one_in(path)?;
    if matches!(text::start(&input, 512)?.trim_ascii(), [b'[' | b'{', ..]) {
        return read_calendar_feed(path, &text::start(&input, CALENDAR_JSON_BYTES_MAX + 1)?, rules);
    }
    let (entries, is_weekly) = read_csv(&input)?;
    calendar_of(path, entries, is_weekly, rules)
}

/// The same from JSON that is at hand. `name` is what an error calls it.
pub fn read_calendar_feed(
    name: &Path,
    text: &[u8],
    rules: &Compliance,
) -> Result<Calendar, FileError> {
    if text.len() as u64 > CALENDAR_JSON_BYTES_MAX {
        let limit = CALENDAR_JSON_BYTES_MAX >> 20;
        return Err(FileError::new(
            name,
            format_args!("it is over {limit} MiB; give a weekly feed"),
        ));
    }
    let is_weekly = !text.trim_ascii_start().starts_with(b"{");
    let entries = if is_weekly { read_weekly_feed(name, text) } else { read_ftmo_feed(name, text) };
    calendar_of(name, entries?, is_weekly, rules)
}

fn calendar_of(
    path: &Path,
    mut entries: Vec<Entry>,
    is_weekly: bool,
    rules: &Compliance,
) -> Result<Calendar, FileError> {
    entries.sort_by(|one, other| one.release.cmp(&other.release));
    let week = week(&entries).filter(|_| is_weekly);
    let Some((from, until)) = week.or_else(|| days(&entries)) else {
        return Err(FileError::new(path, "the calendar has no events; download it again"));
    };
    let counted = entries.iter().flat_map(|one| rules.blackouts_of(&one.release, "", one.is_high));
    let mut releases: Vec<Release> = counted.collect();
    releases.sort();
    releases.dedup();
    Ok(Calendar { from, until, releases })
}

fn days(entries: &[Entry]) -> Option<(Timestamp, Timestamp)> {
    let starts = entries.iter().map(|entry| entry.day_start);
    Some((starts.clone().min()?, starts.max()? + DAY))
}

/// The feed's week runs from Sunday to Sunday in New York. `None` if the rows span more than one.
fn week(sorted: &[Entry]) -> Option<(Timestamp, Timestamp)> {
    let new_york: Zone = "America/New_York".parse().ok()?;
    let middle = &sorted.get(sorted.len() / 2)?.release;
    let date = new_york.date(middle.latest);
    let sunday: NaiveDate = date - Days::new(date.weekday().num_days_from_sunday().into());
    let (from, until) = (new_york.start_of(sunday), new_york.start_of(sunday + Days::new(7)));
    let is_near = |entry: &Entry| (from - DAY..until + DAY).contains(&entry.release.time);
    sorted.iter().all(is_near).then_some((from, until))
}

fn json<T: DeserializeOwned>(path: &Path, text: &[u8]) -> Result<T, FileError> {
    serde_json::from_slice(text).map_err(|error| {
        let cause = shortened(&error.to_string(), 120);
        let cause = format!(
            "this is not ForexFactory's weekly feed, or FTMO's ({cause}); download it again"
        );
        let line = u32::try_from(error.line()).unwrap_or(u32::MAX);
        FileError::at(path, Place::Line(line), &Fault::new(cause))
    })
}

/// What the firm restricts counts as high, whatever its impact.
fn read_ftmo_feed(path: &Path, text: &[u8]) -> Result<Vec<Entry>, FileError> {
    #[derive(Deserialize)]
    struct Feed {
        items: Vec<Item>,
    }
    #[derive(Deserialize)]
    struct Item {
        title: String,
        /// Such as `CAD`, `Crude Oil` or `USD + US Indices + XAUUSD + DXY`.
        instrument: String,
        date: String,
        impact: String,
        restriction: bool,
    }
    let (Feed { items }, mut stamps) = (json(path, text)?, StampReader::new(None));
    let mut entries = Vec::new();
    for (item, number) in items.iter().zip(1..) {
        let refuse =
            |fault: Fault, field| FileError::at(path, Place::Event(number), &fault.in_field(field));
        let stamp = stamps.read(item.date.trim()).map_err(|fault| refuse(fault, "date"))?;
        let is_high = item.restriction
            || read_impact(&item.impact).map_err(|fault| refuse(fault, "impact"))?;
        let concerned = item.instrument.split('+').filter_map(|name| match name.trim() {
            "DXY" | "US Indices" | "XAUUSD" => Some(Currency::literal("USD")),
            oil if oil.to_lowercase().contains("oil") => Some(OIL),
            code => read_currency(code).ok(),
        });
        let mut concerned: Vec<Currency> = concerned.collect();
        // What cannot be placed may concern anything.
        concerned.extend(concerned.is_empty().then_some(Currency::literal("ALL")));
        entries.extend(concerned.into_iter().map(|code| entry(stamp, code, is_high, &item.title)));
    }
    Ok(entries)
}

fn read_weekly_feed(path: &Path, text: &[u8]) -> Result<Vec<Entry>, FileError> {
    #[derive(Deserialize)]
    struct Event {
        title: String,
        country: String,
        date: String,
        impact: String,
    }
    let events: Vec<Event> = json(path, text)?;
    let mut stamps = StampReader::new(None);
    let mut read_event = |event: &Event| {
        let stamp = stamps.read(event.date.trim()).map_err(|fault| fault.in_field("date"))?;
        let currency = read_currency(&event.country).map_err(|fault| fault.in_field("country"))?;
        let is_high = read_impact(&event.impact).map_err(|fault| fault.in_field("impact"))?;
        Ok(entry(stamp, currency, is_high, &event.title))
    };
    let entries = events.iter().zip(1..).map(|(event, number)| {
        read_event(event).map_err(|fault| FileError::at(path, Place::Event(number), &fault))
    });
    entries.collect()
}

fn read_csv(input: &Input) -> Result<(Vec<Entry>, bool), FileError> {
    let table = Table::open(input, &CALENDAR)?;
    let refuse_header = |fault| table.refuse_header(&fault);
    let require = |names| table.header.require(names, NEEDED).map_err(refuse_header);
    let times = TimeColumns::find(&table.header, NEEDED).map_err(refuse_header)?;
    let (currency, impact, title) = (require(CURRENCY)?, require(IMPACT)?, require(TITLE)?);
    let is_weekly = table.header.find(&["country"]).is_some();
    let Spelling { order, date_mark, .. } = Spelling::survey(&table, times, &[])?;
    // The feed writes 07-10-2022. Any other mark comes from a spreadsheet, in its owner's order.
    let feed_order = (is_weekly && date_mark == Some('-')).then_some(DayOrder::MonthFirst);
    let mut stamps = StampReader::new(order.or(feed_order));
    let mut entries = Vec::new();
    let read_row = |row: &Row| {
        table.check_width(row)?;
        let stamp = match times.date.filter(|_| is_untimed(row.text(times.time))) {
            Some(date) => table.cell(row, date, |text| stamps.read(text))?,
            None => times.read(&table, row, &mut stamps)?,
        };
        let currency = table.cell(row, currency, read_currency)?;
        entries.push(entry(
            stamp,
            currency,
            table.cell(row, impact, read_impact)?,
            row.text(title),
        ));
        Ok(ControlFlow::Continue(()))
    };
    let columns: Vec<usize> = times.indexes().chain([currency, impact, title]).collect();
    table.walk_to_hold(&columns, read_row)?;
    Ok((entries, is_weekly))
}

fn entry(stamp: Stamp, currency: Currency, is_high: bool, title: &str) -> Entry {
    let offset = stamp.offset.unwrap_or(Span::ZERO);
    let at = |time| Timestamp::from(stamp.wall.date().and_time(time).and_utc()) - offset;
    let (day_start, stated) = (at(NaiveTime::MIN), at(stamp.wall.time()));
    // The history file writes 23:59:59 where no time is known.
    let (time, latest) = if stamp.is_date_only || stated + Span::seconds(1) == day_start + DAY {
        (day_start, day_start + DAY - Span::from_millis(1))
    } else {
        (stated, stated)
    };
    let title = shortened(title.trim(), TITLE_CHARACTERS_MAX);
    Entry { release: Release { time, latest, currency, title }, is_high, day_start }
}

fn is_untimed(text: &str) -> bool {
    let text = text.to_lowercase();
    matches!(text.as_str(), "" | "all day" | "tentative") || text.starts_with("day ")
}

fn read_currency(text: &str) -> Result<Currency, Fault> {
    let code = text.trim().to_ascii_uppercase();
    if code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_uppercase()) {
        Ok(Currency::literal(&code))
    } else {
        Err(Fault::of(text, "is not a currency; write a code such as USD, or All"))
    }
}

/// Whether it is high. An unknown word is refused, because it might mean high.
fn read_impact(text: &str) -> Result<bool, Fault> {
    match text.split_whitespace().next().unwrap_or_default().to_lowercase().as_str() {
        "high" => Ok(true),
        "medium" | "low" | "holiday" | "non-economic" | "none" => Ok(false),
        _ => Err(Fault::of(text, "is not an impact; write High, Medium, Low or Holiday")),
    }
}
