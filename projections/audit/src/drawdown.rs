//! Falls from a peak, of balance and of equity.

use rickbrain_events::{Money, Timestamp};

use crate::History;

/// The three drawdowns of MetaTrader's reports, of the values that it has been shown.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Drawdown {
    /// How far it came below where it began.
    pub absolute: Money,
    /// The largest fall in money.
    pub maximal: Money,
    /// The largest as a fraction of its peak, which may be another.
    pub relative: f64,
    start: Money,
    peak: Money,
}

impl Drawdown {
    pub fn starting_at(start: Money) -> Self {
        Self { start, peak: start, ..Self::default() }
    }

    /// The lowest value and the highest.
    pub fn extremes(&self) -> [Money; 2] {
        [self.start - self.absolute, self.peak]
    }

    /// Says how far below the peak that is, as a fraction.
    pub fn reach(&mut self, value: Money) -> f64 {
        self.peak = self.peak.max(value);
        let depth = (self.peak - value).ratio(self.peak).to_f64();
        self.absolute = self.absolute.max(self.start - value);
        self.maximal = self.maximal.max(self.peak - value);
        self.relative = self.relative.max(depth);
        depth
    }
}

impl History {
    /// At each standing, the furthest that equity has been under its peak since the one before: 0
    /// or negative. A payout is no fall.
    pub fn drawdowns(&self) -> impl Iterator<Item = (Timestamp, f64)> {
        let mut drawdown = Drawdown::default();
        self.standings.iter().enumerate().map(move |(index, &(time, _))| {
            let depths = self.course_to(index).map(|equity| drawdown.reach(equity));
            (time, 0.0 - depths.fold(0.0, f64::max))
        })
    }

    /// From the first standing at or after `since`.
    pub fn equity_drawdown(&self, since: Timestamp) -> Drawdown {
        let first = self.standings.partition_point(|&(time, _)| time < since);
        let start = self.course_to(first).last();
        let mut drawdown = Drawdown::starting_at(start.unwrap_or_default());
        for equity in (first + 1..self.standings.len()).flat_map(|index| self.course_to(index)) {
            drawdown.reach(equity);
        }
        drawdown
    }

    /// Values of equity, less what was paid in, that have the falls of its true course up to this
    /// standing. The low comes first, since a fall to it from a later peak is the swing's own.
    fn course_to(&self, index: usize) -> impl Iterator<Item = Money> {
        self.standings.get(index).into_iter().flat_map(move |(_, standing)| {
            let swing = standing.swing.filter(|_| self.follows_on(index));
            let swing =
                swing.into_iter().flat_map(|one| [one.fell_from, one.fell_to, one.highest_equity]);
            let course = [self.low_at(index)].into_iter().chain(swing).chain([standing.equity]);
            course.map(move |equity| equity - self.paid_in[index])
        })
    }

    /// A low from before a payout or a change of account cannot be compared with what follows it.
    pub(crate) fn low_at(&self, index: usize) -> Money {
        let standing = self.standings[index].1;
        if self.follows_on(index) { standing.lowest_equity } else { standing.equity }
    }

    pub(crate) fn follows_on(&self, index: usize) -> bool {
        index > 0 && self.paid_in[index - 1] == self.paid_in[index]
    }
}
