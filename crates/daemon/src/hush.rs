//! The moments after a bar has closed, in which entries are made.
//!
//! The status, the diary and the log's upkeep would all fall due just then, and midnight's most of
//! all. They wait, so that neither the thread nor the disk is busy when the answer comes.

use rickbrain_events::{Event, Record, Span, Timestamp};

/// Several times what both hosts need for a close of 500 symbols.
const AFTER_CLOSE: Span = Span::from_millis(100);
/// However the closes come, nothing waits longer.
const LENGTH_MAX: Span = Span::seconds(1);

#[derive(Default)]
pub(crate) struct Hush {
    last: Option<Close>,
    lifted_at: Timestamp,
}

#[derive(Clone, Copy)]
struct Close {
    bars_end: Timestamp,
    until: Timestamp,
    /// It came on the heels of another period's. Such a feed leaves no quiet moment to wait for.
    is_racing: bool,
}

impl Hush {
    /// When the bar ended, if this record closes one.
    pub(crate) fn cause(record: &Record) -> Option<Timestamp> {
        if let Event::BarClosed(closed) = &record.event { Some(closed.bar.end()) } else { None }
    }

    /// Call it on each turn, with the end of the last bar that the turn closed.
    pub(crate) fn holds(&mut self, closed: Option<Timestamp>, wall: Timestamp) -> bool {
        if let Some(bars_end) = closed {
            let is_racing = self.last.is_some_and(|last| match last.bars_end == bars_end {
                true => last.is_racing,
                false => wall < last.until + AFTER_CLOSE,
            });
            self.last = Some(Close { bars_end, until: wall + AFTER_CLOSE, is_racing });
        }
        let holds = self.last.is_some_and(|last| !last.is_racing && wall < last.until)
            && wall < self.lifted_at + LENGTH_MAX;
        if !holds {
            self.lifted_at = wall;
        }
        holds
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of turns every 50 ms, those that are free. `closed` gives the bars' end for each turn.
    fn free_turns(count: i64, closed: impl Fn(i64) -> Option<i64>) -> Vec<i64> {
        let (mut hush, time) = (Hush::default(), Timestamp::from_millis);
        (0..count).filter(|&turn| !hush.holds(closed(turn).map(time), time(turn * 50))).collect()
    }

    #[test]
    fn each_close_is_followed_by_a_tenth_of_a_second() {
        assert_eq!(free_turns(10, |turn| (turn % 5 == 1).then_some(turn)), [0, 3, 4, 5, 8, 9]);
    }

    #[test]
    fn bars_that_close_one_after_another_hold_it_for_a_second_at_most() {
        assert_eq!(free_turns(50, |turn| (turn > 0).then_some(7)), [0, 20, 40]);
    }

    #[test]
    fn a_racing_feed_is_not_waited_for() {
        assert_eq!(free_turns(8, |turn| Some(turn / 2)), [2, 3, 4, 5, 6, 7]);
    }
}
