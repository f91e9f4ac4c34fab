//! Keeps the moments around a bar's close free, since entries are made in them.
//!
//! The status, the diary and the log's upkeep would all fall due just then, and midnight's most of
//! all. They wait, so that neither a processor nor the disk is busy when the answer comes.

use rickbrain_events::{Event, Record, Span, Timestamp};

/// Several times what both hosts need for a close of 200 symbols.
const AFTER_CLOSE: Span = Span::from_millis(100);
/// Enough for both hosts to compress a segment and outline it.
const BEFORE_CLOSE: Span = Span::from_millis(300);
/// Leaves a free moment between those two.
const PERIOD_MIN: Span = Span::from_millis(500);
/// However the closes come, nothing waits longer.
const LENGTH_MAX: Span = Span::seconds(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    Free,
    /// Nothing slow should begin.
    BeforeClose,
    /// Whatever can wait should.
    AfterClose,
}

#[derive(Default)]
pub(crate) struct Hush {
    last: Option<Close>,
    free_at: Timestamp,
}

/// Of the bars that end at one time. They may close over several turns.
#[derive(Clone, Copy)]
struct Close {
    bars_end: Timestamp,
    first_at: Timestamp,
    last_at: Timestamp,
    /// Since the close before, and so probably until the next.
    period: Option<Span>,
}

impl Hush {
    /// When the bar ended, if this record closes one.
    pub(crate) fn cause(record: &Record) -> Option<Timestamp> {
        if let Event::BarClosed(closed) = &record.event { Some(closed.bar.end()) } else { None }
    }

    /// Call it on each turn, with the end of the last bar that the turn closed.
    pub(crate) fn moment(&mut self, closed: Option<Timestamp>, wall: Timestamp) -> Moment {
        if let Some(bars_end) = closed {
            let period = self.last.map(|last| wall - last.first_at);
            let new = Close { bars_end, first_at: wall, last_at: wall, period };
            let same = self.last.filter(|last| last.bars_end == bars_end);
            self.last = Some(same.map_or(new, |same| Close { last_at: wall, ..same }));
        }
        let last = self.last.filter(|_| wall < self.free_at + LENGTH_MAX);
        let moment = last.map_or(Moment::Free, |last| last.moment(wall));
        if moment == Moment::Free {
            self.free_at = wall;
        }
        moment
    }
}

impl Close {
    fn moment(self, wall: Timestamp) -> Moment {
        let is_due = |period: Span| {
            let due = self.first_at + period;
            (due - BEFORE_CLOSE..due + BEFORE_CLOSE).contains(&wall)
        };
        match self.period {
            // A racing feed leaves no better moment to wait for.
            Some(period) if period < PERIOD_MIN => Moment::Free,
            _ if wall < self.last_at + AFTER_CLOSE => Moment::AfterClose,
            Some(period) if is_due(period) => Moment::BeforeClose,
            _ => Moment::Free,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Turns come every 100 ms, and a digit closes the bars that end then. Gives a letter for each.
    fn moments(turns: &str) -> String {
        let (mut hush, time) = (Hush::default(), Timestamp::from_millis);
        let letter = |(turn, index): (char, i64)| {
            let closed = turn.to_digit(10).map(|end| time(end.into()));
            match hush.moment(closed, time(index * 100)) {
                Moment::Free => '.',
                Moment::BeforeClose => 'b',
                Moment::AfterClose => 'A',
            }
        };
        turns.chars().zip(0..).map(letter).collect()
    }

    #[test]
    fn a_close_is_expected_when_the_last_two_say_and_not_for_long() {
        let turns = ".1.......2.......3.............";
        let found = ".A.......A....bbbA....bbbbbb...";
        assert_eq!(moments(turns), found);
    }

    #[test]
    fn bars_that_close_one_after_another_hold_things_up_for_a_second_at_most() {
        assert_eq!(moments(".111111111111."), ".AAAAAAAAA.AA.");
    }

    #[test]
    fn a_racing_feed_is_not_waited_for() {
        assert_eq!(moments(".1.22.3.4..."), ".A..........");
    }
}
