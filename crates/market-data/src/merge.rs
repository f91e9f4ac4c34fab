//! Several sources as one sequence in order of time.
//!
//! Where sources of one symbol overlap, the finest tells the story: ticks, then M1, then M5.

use rickbrain_events::{Span, Symbol, Timeframe, Timestamp};
use rickbrain_journal::Error;

use crate::rows::Rows;
use crate::{Row, Source};

/// Visits the symbol's usable rows, as a tape would play them.
pub fn walk(sources: &[Source], symbol: Symbol, mut visit: impl FnMut(&Row)) -> Result<(), Error> {
    let own = sources.iter().filter(|source| source.about.symbol == symbol);
    let mut merge = Merge::new(own.cloned().collect())?;
    while let Some(row) = merge.peek() {
        if row.is_usable() {
            visit(row);
        }
        merge.advance()?;
    }
    Ok(())
}

pub(crate) struct Merge {
    lanes: Vec<Lane>,
    /// The lane whose row is next.
    earliest: Option<usize>,
}

struct Lane {
    symbol: Symbol,
    /// None for ticks, which so sort as the finest.
    minutes: Option<Timeframe>,
    rows: Rows,
    /// This symbol's story has already been told up to here.
    covered_until: Timestamp,
}

impl Merge {
    pub(crate) fn new(mut sources: Vec<Source>) -> Result<Self, Error> {
        // The order in which sources were named must not decide a tie.
        sources
            .sort_by_key(|one| (one.about.symbol, one.about.first, one.about.minutes, one.digest));
        let lane = |source: Source| {
            let mut rows = source.rows()?;
            rows.step()?;
            let (symbol, minutes) = (source.about.symbol, source.about.minutes);
            Ok(Lane { symbol, minutes, rows, covered_until: Timestamp::EPOCH })
        };
        let lanes = sources.into_iter().map(lane).collect::<Result<_, Error>>()?;
        let mut merge = Self { lanes, earliest: None };
        merge.choose()?;
        Ok(merge)
    }

    #[inline]
    pub(crate) fn peek(&self) -> Option<&Row> {
        self.lanes[self.earliest?].rows.current()
    }

    pub(crate) fn next_time_of(&self, symbol: Symbol) -> Option<Timestamp> {
        self.next_rows_of(symbol).map(Row::time).min()
    }

    pub(crate) fn next_end_of(&self, symbol: Symbol) -> Option<Timestamp> {
        self.next_rows_of(symbol).map(Row::end).min()
    }

    fn next_rows_of(&self, symbol: Symbol) -> impl Iterator<Item = &Row> {
        let lanes = self.lanes.iter().filter(move |lane| lane.symbol == symbol);
        lanes.filter_map(|lane| lane.rows.current())
    }

    #[inline]
    pub(crate) fn advance(&mut self) -> Result<(), Error> {
        match self.lanes.as_mut_slice() {
            // Ticks alone overlap nothing.
            [Lane { minutes: None, rows, .. }] => rows.step(),
            _ => self.advance_past_overlaps(),
        }
    }

    fn advance_past_overlaps(&mut self) -> Result<(), Error> {
        let Some((taken, row)) = self.earliest.zip(self.peek()) else { return Ok(()) };
        let (symbol, start, end) = (row.symbol(), row.time(), row.end());
        self.lanes[taken].rows.step()?;
        for (index, lane) in self.lanes.iter_mut().enumerate() {
            // Ticks of one source may share a millisecond. A host's log may hold a bar twice.
            if lane.symbol == symbol && (index != taken || lane.minutes.is_some()) {
                // Summer time may start a coarse bar before the last has run its length.
                let is_own = index == taken && lane.minutes.is_some_and(Timeframe::is_coarse);
                let until = if is_own { start + Span::from_millis(1) } else { end };
                lane.covered_until = lane.covered_until.max(until);
            }
            while lane.rows.current().is_some_and(|next| next.time() < lane.covered_until) {
                lane.rows.step()?;
            }
        }
        self.choose()
    }

    fn choose(&mut self) -> Result<(), Error> {
        loop {
            let lanes = self.lanes.iter().enumerate();
            let times =
                lanes.filter_map(|(index, lane)| Some((lane.rows.current()?.time(), index)));
            self.earliest = times.min().map(|(_, index)| index);
            match self.earliest {
                Some(index) if self.is_told_finer(&self.lanes[index]) => {
                    self.lanes[index].rows.step()?
                }
                _ => return Ok(()),
            }
        }
    }

    fn is_told_finer(&self, coarse: &Lane) -> bool {
        let finer = |lane: &&Lane| lane.minutes < coarse.minutes && lane.symbol == coarse.symbol;
        let mut rows = self.lanes.iter().filter(finer).filter_map(|lane| lane.rows.current());
        rows.any(|row| coarse.rows.current().is_some_and(|bar| row.time() < bar.end()))
    }
}
