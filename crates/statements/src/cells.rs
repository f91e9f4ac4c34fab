//! A row's cells as times, amounts and names.

use std::ops::Range;

use rickbrain_events::{Factor, Lots, Money, Price, Side, Span, Symbol, Ticket, Timestamp};
use rickbrain_market_data::files::{Notation, WrittenTime};

use crate::error::{Fault, quoted};
use crate::sheet::{Container, Row, Sheet};

/// A workbook counts days from 1900. These are 1970 and 2100.
const WORKBOOK_DAYS: Range<f64> = 25_569.0..73_051.0;

pub(crate) struct Cells {
    notation: Notation,
    container: Container,
    /// Whether the times read so far have offsets.
    pub(crate) has_offsets: Option<bool>,
}

impl Sheet {
    pub(crate) fn is_time(&self, text: &str) -> bool {
        Notation::starts_with_date(text) || day_number(text, self.container).is_some()
    }
}

fn day_number(text: &str, container: Container) -> Option<Timestamp> {
    let days = text
        .parse()
        .ok()
        .filter(|days| container == Container::Workbook && WORKBOOK_DAYS.contains(days))?;
    let seconds = ((days - WORKBOOK_DAYS.start) * 86_400.0).round() as i64;
    Some(Timestamp::EPOCH + Span::seconds(1).times(seconds))
}

pub(crate) fn side_of(word: &str) -> Option<Side> {
    match word {
        "buy" | "long" => Some(Side::Long),
        "sell" | "short" => Some(Side::Short),
        _ => None,
    }
}

pub(crate) fn fault(row: &Row, column: usize, complaint: &str) -> Fault {
    let (text, column) = (quoted(row.text(column)), column + 1);
    Fault::at(row.number, format_args!("{text} in column {column} {complaint}"))
}

impl Cells {
    pub(crate) fn of(sheet: &Sheet) -> Result<Self, Fault> {
        let cells =
            sheet.rows.iter().flat_map(|row| row.filled().map(|(_, text)| (row.number, text)));
        let notation = Notation::survey(cells).map_err(|(row, cause)| Fault::at(row, cause))?;
        Ok(Self { notation, container: sheet.container, has_offsets: None })
    }

    /// Without an offset, it is the clock's digits as if they were UTC.
    pub(crate) fn time(&mut self, row: &Row, column: usize) -> Result<Timestamp, Fault> {
        let text = row.text(column);
        let counted = day_number(text, self.container).map(WrittenTime::Wall);
        let written = counted.map_or_else(|| self.notation.time(text), Ok);
        let (time, has_offset) = match written.map_err(|cause| in_column(row, column, &cause))? {
            WrittenTime::Instant(time) => (time, true),
            WrittenTime::Wall(time) => (time, false),
        };
        if *self.has_offsets.get_or_insert(has_offset) != has_offset {
            return Err(fault(
                row,
                column,
                "is not like the times before it: only some have an offset",
            ));
        }
        Ok(time)
    }

    /// An accountant's format puts a loss in brackets.
    fn number(&self, row: &Row, column: usize, text: &str) -> Result<Factor, Fault> {
        let bracketed = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let text = bracketed.map_or_else(|| text.replace('−', "-"), |loss| format!("-{loss}"));
        self.notation.number(&text).map_err(|cause| in_column(row, column, &cause))
    }

    pub(crate) fn money(&self, row: &Row, column: usize) -> Result<Money, Fault> {
        Ok(Money::from_raw(self.number(row, column, row.text(column))?.raw()))
    }

    /// The sum of these columns, in which an empty cell is nothing.
    pub(crate) fn costs(
        &self,
        row: &Row,
        columns: impl IntoIterator<Item = usize>,
    ) -> Result<Money, Fault> {
        let filled = columns.into_iter().filter(|&column| !row.text(column).is_empty());
        filled.map(|column| self.money(row, column)).sum()
    }

    pub(crate) fn price(&self, row: &Row, column: usize) -> Result<Price, Fault> {
        Ok(Price::from_raw(self.money(row, column)?.raw()))
    }

    /// MT5 writes a thousand as `1K`, and a part of a whole as `0.5 / 1`.
    pub(crate) fn lots(&self, row: &Row, column: usize) -> Result<Lots, Fault> {
        let text = row.text(column).rsplit(" / ").next().unwrap_or_default().trim();
        let shortened = [('K', 1_000), ('M', 1_000_000)]
            .into_iter()
            .find_map(|(letter, times)| Some((text.strip_suffix(letter)?, times)));
        let (digits, times) = shortened.unwrap_or((text, 1));
        let lots = Lots::new(times, 0) * self.number(row, column, digits)?;
        if lots < Lots::ZERO { Err(fault(row, column, "is no volume")) } else { Ok(lots) }
    }

    pub(crate) fn ticket(&self, row: &Row, column: usize) -> Result<Ticket, Fault> {
        // A spreadsheet may have grouped its digits, or added a point.
        let text = row.text(column);
        let whole = [".0", ".00", ",0", ",00"].iter().find_map(|ending| text.strip_suffix(ending));
        let digits = whole.unwrap_or(text).replace(['.', ',', ' ', '\u{a0}'], "");
        digits.parse().map(Ticket).map_err(|_| fault(row, column, "is no ticket's number"))
    }

    pub(crate) fn symbol(row: &Row, column: usize) -> Result<Symbol, Fault> {
        let text = row.text(column);
        // A name in another script may have more bytes than a symbol holds.
        let fitting =
            text.char_indices().take_while(|(index, letter)| index + letter.len_utf8() < 32);
        let name: String = fitting.map(|(_, letter)| letter).collect();
        name.trim().parse().map_err(|_| fault(row, column, "is no symbol"))
    }

    pub(crate) fn side(row: &Row, column: usize) -> Result<Side, Fault> {
        side_of(&row.word(column)).ok_or_else(|| fault(row, column, "is neither `buy` nor `sell`"))
    }
}

fn in_column(row: &Row, column: usize, cause: &str) -> Fault {
    Fault::at(row.number, format_args!("in column {}, {cause}", column + 1))
}
