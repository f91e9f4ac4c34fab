//! Bars whose time is their end, moved to their start.

use std::str::FromStr;

use rickbrain_events::{Bar, ParseError, Span, Timeframe, Timestamp, Zone};

use crate::files::sequence::Placed;
use crate::files::timeframe::Grid;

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

/// Takes one file's sorted rows, and the clock on which they were cut.
pub(crate) fn move_to_starts(rows: &mut [Placed<Bar>], timeframe: Timeframe, zone: Zone) {
    // Longer bars follow the wall clock, so one of them stretches or shrinks when that changes.
    let zone = if timeframe > Timeframe::H1 { zone } else { Zone::UTC };
    let digits = |time| Timestamp::from(zone.wall_clock(time).and_utc());
    let grid = Grid::of(rows.iter().map(|row| digits(true_end(row.value.time))), timeframe);
    let (mut last_end, mut earlier_end) = (Timestamp::EPOCH, Timestamp::EPOCH);
    for Placed { value: bar, .. } in rows {
        let end = true_end(bar.time);
        // A session's last bar may end early, off the grid.
        let is_full = grid.has(digits(end));
        let start = if is_full { digits(end) - timeframe.span() } else { grid.floor(digits(end)) };
        if end > last_end {
            earlier_end = last_end;
        }
        if is_full {
            last_end = end;
        }
        bar.time = zone.reaches(start.to_utc().naive_utc()).max(earlier_end);
    }
}

/// Binance and others write a bar's last millisecond or second.
fn true_end(time: Timestamp) -> Timestamp {
    (time + Span::seconds(1)).floor_to(Span::minutes(1)).max(time)
}
