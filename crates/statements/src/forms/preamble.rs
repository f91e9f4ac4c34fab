//! What a report says above its tables.

use chrono::NaiveDateTime;
use rickbrain_config::pair_named;
use rickbrain_events::{Currency, Money, Timestamp};

use crate::cells::side_of;
use crate::sheet::Sheet;
use crate::statement::Statement;

/// MT5's and MT4's.
const DATE_FORMATS: [&str; 3] = ["%Y.%m.%d %H:%M", "%Y.%m.%d %H:%M:%S", "%Y %B %d, %H:%M"];

fn cells(sheet: &Sheet) -> impl Iterator<Item = &str> {
    let above = sheet.rows.iter().take_while(|row| {
        row.filled().count() < 10
            && !(0..row.width()).any(|column| side_of(&row.word(column)).is_some())
    });
    above.flat_map(|row| row.filled().map(|(_, text)| text))
}

pub(super) fn add_to(statement: &mut Statement, sheet: &Sheet) {
    statement.currency = cells(sheet).find_map(currency);
    if cells(sheet).any(|text| text.eq_ignore_ascii_case("profit in pips")) {
        let warning = "The tester counted profit in pips, without swap or commission. Its figures \
                       are taken for money.";
        statement.warnings.push(warning.to_owned());
    }
}

/// When the report was written, with what its open positions stood at.
pub(super) fn ending(
    sheet: &Sheet,
    statement: &Statement,
    floating: Money,
) -> Option<(Timestamp, Money)> {
    let read = |text| {
        DATE_FORMATS.iter().find_map(|format| NaiveDateTime::parse_from_str(text, format).ok())
    };
    let written = Timestamp::from(cells(sheet).find_map(read)?.and_utc());
    // MT5 dates it by the computer's clock, which may be behind the server's.
    let last = statement.deals.iter().map(|deal| deal.time).max()?;
    Some((written.max(last), floating))
}

/// `USD`, `Currency: USD` or `1234 (USD, Demo)`.
fn currency(text: &str) -> Option<Currency> {
    let code = text.split_once('(').map_or(text, |(_, rest)| rest).split(',').next()?;
    let code = code.rsplit(':').next()?.trim();
    let is_code = code.len() == 3 && code.bytes().all(|letter| letter.is_ascii_uppercase());
    let pair = format!("{code}USD").parse().ok().filter(|_| is_code)?;
    pair_named(pair).map(|(currency, _)| currency)
}
