//! A file of VIX closes, each with the time at which it became known.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::Path;

use rickbrain_events::{Span, Timestamp};

use crate::files::error::{Fault, FileError};
use crate::files::header::Names;
use crate::files::input::Input;
use crate::files::number::DecimalMark;
use crate::files::row::Row;
use crate::files::spelling::{Spelling, TIME, TimeColumns};
use crate::files::stamp::StampReader;
use crate::files::table::{Table, Wanted};

/// FRED's name for its dates.
const OBSERVED: Names = &["observationdate"];
const CLOSE: Names = &["close", "vixclose", "vixcls", "vix", "closelast", "last", "price", "value"];
const NEEDED: &str = "a VIX file has a header with a date and a close, such as DATE,CLOSE";
const VIX: Wanted = Wanted { columns: &[TIME, OBSERVED, CLOSE], needed: NEEDED, layout: |_| None };
/// Its records are 8.6 and 89.5. A figure far from those is of another series.
const PLAUSIBLE: RangeInclusive<f64> = 1.0..=300.0;
/// How publishers mark a holiday.
const NO_VALUE: [&str; 7] = ["", ".", "-", "null", "nan", "n/a", "#n/a"];
/// The steps between daily rows: a day that the clocks shorten, up to a long weekend.
const DAILY: RangeInclusive<Span> = Span::hours(23)..=Span::days(4);

/// Oldest first. A row is known once its period has ended: for a bare date, at the next 00:00 UTC.
pub fn read_vix(path: &Path) -> Result<Vec<(Timestamp, f64)>, FileError> {
    let input = Input::only_one_in(path)?;
    let table = Table::open(&input, &VIX)?;
    let refuse_header = |fault| table.refuse_header(&fault);
    let observed = table.header.find(OBSERVED).map(|time| Ok(TimeColumns { time, date: None }));
    let times = observed.unwrap_or_else(|| TimeColumns::find(&table.header, NEEDED));
    let times = times.map_err(refuse_header)?;
    let close = table.header.require(CLOSE, NEEDED).map_err(refuse_header)?;
    let Spelling { mark, order, .. } = Spelling::survey(&table, times, &[close])?;
    let (mut stamps, mut closes, mut zoneless) = (StampReader::new(order), BTreeMap::new(), None);
    let read_row = |row: &Row| {
        table.check_width(row)?;
        let stamp = times.read(&table, row, &mut stamps)?;
        let time = Timestamp::from(stamp.wall.and_utc()) - stamp.offset.unwrap_or(Span::ZERO);
        zoneless = zoneless.or(stamp.offset.is_none().then_some(row.number));
        let Some(value) = table.cell(row, close, |text| read_close(text, mark))? else {
            return Ok(ControlFlow::Continue(()));
        };
        match closes.insert(time, value) {
            Some(other) if other != value => {
                Err(Fault::new(format!("{time} has both {other} and {value}; keep one")))
            }
            _ => Ok(ControlFlow::Continue(())),
        }
    };
    let columns: Vec<usize> = times.indexes().chain([close]).collect();
    table.walk_to_hold(&columns, read_row)?;
    if closes.is_empty() {
        return Err(FileError::new(path, "the file has no VIX values; download it again"));
    }
    let steps = closes.keys().zip(closes.keys().skip(1)).map(|(&one, &next)| next - one);
    let period = match (steps.min(), zoneless) {
        (None, _) => Span::days(1),
        (Some(step), _) if DAILY.contains(&step) => Span::days(1),
        (Some(step), _) if step > *DAILY.end() => {
            let cause =
                format_args!("the rows are at least {step} apart; give daily or finer ones");
            return Err(FileError::new(path, cause));
        }
        (Some(step), None) => step,
        (Some(_), Some(number)) => {
            let cause = "a time of day needs its offset, as in 2025-03-03T09:30:00-05:00: New \
                         York's time read as UTC would look hours ahead";
            return Err(table.refuse(number, &Fault::new(cause)));
        }
    };
    Ok(closes.into_iter().map(|(time, value)| (time + period, value)).collect())
}

fn read_close(text: &str, mark: DecimalMark) -> Result<Option<f64>, Fault> {
    if NO_VALUE.iter().any(|blank| text.eq_ignore_ascii_case(blank)) {
        return Ok(None);
    }
    let value = Some(mark.read_f64(text)?).filter(|value| PLAUSIBLE.contains(value));
    value
        .map(Some)
        .ok_or_else(|| Fault::of(text, "is no VIX, which lies from 1 to 300; check the file"))
}
