//! Bars whose time is their end, moved to their start.

use std::str::FromStr;

use rickbrain_events::{Bar, ParseError, Span, Timeframe, Timestamp, Zone};

use crate::files::sequence::Part;
use crate::files::timeframe::Grid;
use crate::spill::SpillError;

/// Which end of a bar its time names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stamped {
    Start,
    End,
}

impl FromStr for Stamped {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        match text.to_ascii_lowercase().as_str() {
            "start" => Ok(Self::Start),
            "end" => Ok(Self::End),
            _ => Err(ParseError::new(text, "start or end")),
        }
    }
}

/// One file's bars, which are stamped at their ends.
pub(crate) struct Ends {
    timeframe: Timeframe,
    zone: Zone,
    grid: Grid,
    /// Of the last bar that ran its full length, and of the one before it.
    last_end: Timestamp,
    earlier_end: Timestamp,
}

impl Ends {
    /// Takes the sorted rows, and the clock on which they were cut.
    pub(crate) fn of(
        rows: &Part<Bar>,
        timeframe: Timeframe,
        zone: Zone,
    ) -> Result<Self, SpillError> {
        // Longer bars follow the wall clock, so one of them stretches or shrinks when that changes.
        let zone = if timeframe > Timeframe::H1 { zone } else { Zone::UTC };
        let shown_end = |bar: &Bar| Some(digits(true_end(bar.time), zone));
        let grid = Grid::of(std::slice::from_ref(rows), timeframe, shown_end)?;
        let (last_end, earlier_end) = (Timestamp::EPOCH, Timestamp::EPOCH);
        Ok(Self { timeframe, zone, grid, last_end, earlier_end })
    }

    /// Takes the time of each row in turn.
    pub(crate) fn next_start(&mut self, time: Timestamp) -> Timestamp {
        let end = true_end(time);
        let shown = digits(end, self.zone);
        // A session's last bar may end early, off the grid.
        let is_full = self.grid.has(shown);
        let start = if is_full { shown - self.timeframe.span() } else { self.grid.floor(shown) };
        if end > self.last_end {
            self.earlier_end = self.last_end;
        }
        if is_full {
            self.last_end = end;
        }
        self.zone.reaches(start.to_utc().naive_utc()).max(self.earlier_end)
    }
}

fn digits(time: Timestamp, zone: Zone) -> Timestamp {
    Timestamp::from(zone.wall_clock(time).and_utc())
}

/// Binance and others write a bar's last millisecond or second.
fn true_end(time: Timestamp) -> Timestamp {
    (time + Span::seconds(1)).floor_to(Span::minutes(1)).max(time)
}
