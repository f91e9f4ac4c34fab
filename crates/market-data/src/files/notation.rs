//! The same spellings of numbers and times, for readers of tables that hold no prices.

use rickbrain_events::{Factor, Span, Timestamp};

use crate::files::date::{NumericDate, read_date};
use crate::files::error::Fault;
use crate::files::number::{DecimalMark, MarkVotes};
use crate::files::stamp::StampReader;

/// How one file writes them. An error is the cause in words, with the value.
pub struct Notation {
    mark: DecimalMark,
    stamps: StampReader,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WrittenTime {
    /// With an offset.
    Instant(Timestamp),
    /// The digits of some clock, as if it were UTC.
    Wall(Timestamp),
}

impl Notation {
    /// From the file's cells, each with the number of its row. An error has that number too.
    pub fn survey<'a>(cells: impl Iterator<Item = (u32, &'a str)>) -> Result<Self, (u32, String)> {
        let (mut votes, mut order) = (MarkVotes::default(), None);
        for (row, text) in cells {
            match NumericDate::find(text).filter(|_| Self::starts_with_date(text)) {
                Some(date) if date.has_year_last() && date.mark != '.' => {
                    order = order.or(date.proves());
                }
                Some(_) => {}
                None => votes.add(text, row, ""),
            }
        }
        let mark = votes.decide().map_err(|(row, fault)| (row, fault.cause))?;
        Ok(Self { mark, stamps: StampReader::new(order) })
    }

    /// Even with one that cannot be read.
    pub fn starts_with_date(text: &str) -> bool {
        let has_digits = || text.contains(|letter: char| letter.is_ascii_digit());
        let is_number =
            || DecimalMark::Comma.read(text).is_ok() || DecimalMark::Point.read(text).is_ok();
        match NumericDate::find(text) {
            Some(_) => text.contains(':') || !is_number(),
            None => has_digits() && !is_number() && read_date(text, None).is_ok(),
        }
    }

    pub fn number(&self, text: &str) -> Result<Factor, String> {
        self.mark.read(text).map(Factor::from_raw).map_err(|fault| fault.cause)
    }

    /// A bare date is refused, since the hour decides which of the firm's days it is.
    pub fn time(&mut self, text: &str) -> Result<WrittenTime, String> {
        let stamp = self.stamps.read(text).map_err(|fault| fault.cause)?;
        if stamp.is_date_only {
            return Err(
                Fault::of(text, "has no time of day; write it like 2025-03-01 14:30:00").cause
            );
        }
        let wall = Timestamp::from(stamp.wall.and_utc());
        let instant = |offset: Span| WrittenTime::Instant(wall - offset);
        Ok(stamp.offset.map_or(WrittenTime::Wall(wall), instant))
    }
}
