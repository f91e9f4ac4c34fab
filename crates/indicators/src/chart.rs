//! One symbol's bars of one timeframe, cut on the server's clock as on a trader's chart.

use std::collections::VecDeque;

use rickbrain_events::{Bar, Span, Timeframe, Timestamp, Zone};
use serde::{Deserialize, Serialize};

/// Beside those asked for: one that is open, and one that closed while a program was thinking.
const SPARE_BARS: usize = 2;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Chart {
    timeframe: Timeframe,
    capacity: usize,
    bars: VecDeque<Charted>,
    /// Prices before this are in the chart.
    filled_until: Timestamp,
    /// How many bars have been added at its end.
    added: u64,
    /// Rises whenever a bar that may have been read as closed is changed.
    revision: u64,
    closed_until: Timestamp,
}

/// Summer time makes some bars an hour longer or shorter than their timeframe.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Charted {
    pub bar: Bar,
    pub end: Timestamp,
}

impl Chart {
    pub fn new(timeframe: Timeframe, history: usize) -> Self {
        Self {
            timeframe,
            capacity: history.saturating_add(SPARE_BARS),
            bars: VecDeque::new(),
            filled_until: Timestamp::EPOCH,
            added: 0,
            revision: 0,
            closed_until: Timestamp::EPOCH,
        }
    }

    pub fn timeframe(&self) -> Timeframe {
        self.timeframe
    }

    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn filled_until(&self) -> Timestamp {
        self.filled_until
    }

    pub fn keep(&mut self, history: usize) {
        self.capacity = history.saturating_add(SPARE_BARS);
    }

    /// Takes in a bar that is no longer than the chart's. One of about its length keeps its own times.
    pub fn take(&mut self, piece: &Bar, server: Zone) {
        if piece.timeframe > self.timeframe || piece.end() <= self.filled_until {
            return;
        }
        self.filled_until = piece.end();
        let is_whole = piece.timeframe.0 > self.timeframe.0 / 2;
        match self.bars.back_mut().filter(|last| !is_whole && piece.time < last.end) {
            Some(Charted { bar, end }) => {
                (bar.high, bar.low) = (bar.high.max(piece.high), bar.low.min(piece.low));
                (bar.close, bar.spread) = (piece.close, bar.spread.min(piece.spread));
                bar.volume += piece.volume;
                self.revision += u64::from(*end <= self.closed_until);
            }
            None => {
                let own = (piece.time, piece.end());
                let (time, end) =
                    if is_whole { own } else { self.timeframe.period(piece.time, server) };
                self.push(Charted { bar: Bar { timeframe: self.timeframe, time, ..*piece }, end });
            }
        }
    }

    fn push(&mut self, charted: Charted) {
        self.bars.push_back(charted);
        self.added += 1;
        self.trim();
    }

    fn trim(&mut self) {
        while self.bars.len() > self.capacity {
            self.bars.pop_front();
        }
    }

    /// Lays a terminal's own closed bars over what is known of their time.
    pub fn take_history(&mut self, history: &[Bar], server: Zone) {
        let charted =
            |bar: &Bar| Charted { bar: *bar, end: self.timeframe.period(bar.time, server).1 };
        let mut theirs: Vec<Charted> = history.iter().map(charted).collect();
        theirs.sort_by_key(|one| one.bar.time);
        theirs.dedup_by_key(|one| one.bar.time);
        let Some((first, last)) = theirs.first().copied().zip(theirs.last().copied()) else {
            return;
        };
        let newest = self.bars.back().map_or(first.bar.time, |ours| ours.end);
        self.added += theirs.iter().filter(|one| one.bar.time >= newest).count() as u64;
        let earlier = self.bars.iter().filter(|ours| ours.end <= first.bar.time);
        let later = self.bars.iter().filter(|ours| ours.bar.time >= last.end);
        self.bars = earlier.chain(&theirs).chain(later).copied().collect();
        (self.filled_until, self.revision) = (self.filled_until.max(last.end), self.revision + 1);
        self.trim();
    }

    pub fn close_until(&mut self, time: Timestamp) {
        self.closed_until = self.closed_until.max(time);
    }

    /// Until when its bars are sure to be whole, for a reader that no `period_ended` tells.
    pub fn settled_by(&self, now: Timestamp) -> Timestamp {
        self.filled_until.max(now - Span::minutes(1))
    }

    /// Those that end by `time`, oldest first.
    #[inline]
    pub fn closed(&self, time: Timestamp) -> std::collections::vec_deque::Iter<'_, Charted> {
        match self.bars.back() {
            Some(last) if last.end <= time => self.bars.iter(),
            _ => self.bars.range(..self.bars.partition_point(|one| one.end <= time)),
        }
    }

    /// A count whose difference between two times is the number of bars that closed between them.
    pub fn count_at(&self, time: Timestamp) -> u64 {
        self.added.saturating_sub((self.bars.len() - self.closed(time).len()) as u64)
    }
}
