//! Several sources as one sequence in order of time.
//!
//! Where sources of one symbol overlap, the finest tells the story: ticks, then M1, then M5.

use std::ops::Range;

use rickbrain_events::{Span, Symbol, Timeframe, Timestamp, Tournament};
use rickbrain_journal::Error;

use crate::rows::Rows;
use crate::{Row, Source};

/// Visits the symbol's usable rows, as a tape would play them.
pub fn walk(sources: &[Source], symbol: Symbol, mut visit: impl FnMut(&Row)) -> Result<(), Error> {
    let own = sources.iter().filter(|source| source.about.symbol == symbol);
    let mut merge = Merge::new(own.cloned().collect(), Timestamp::NEVER)?;
    while let Some(row) = merge.peek() {
        if row.is_usable() {
            visit(row);
        }
        merge.advance()?;
    }
    Ok(())
}

pub(crate) struct Merge {
    /// In the order of their symbols.
    lanes: Vec<Lane>,
    /// Each symbol, with its lanes.
    symbols: Vec<(Symbol, Range<usize>)>,
    /// Of each lane that has a row left: that row's [`turn`].
    turns: Tournament<u128>,
    /// Rows that end later are not wanted.
    until: Timestamp,
    /// Of each symbol: whether it has no row left that is.
    are_spent: Vec<bool>,
}

struct Lane {
    /// Its index in `symbols`.
    symbol: usize,
    is_alone: bool,
    /// None for ticks, which so sort as the finest.
    minutes: Option<Timeframe>,
    rows: Rows,
    /// This symbol's story has already been told up to here.
    covered_until: Timestamp,
}

impl Lane {
    /// When the bar after this one may start. Summer time may cut a coarse one short.
    #[inline(always)]
    fn next_start(&self) -> Option<Timestamp> {
        let (row, minutes) = self.rows.current().zip(self.minutes)?;
        Some(row.time() + if minutes.is_coarse() { Span::from_millis(1) } else { minutes.span() })
    }
}

/// Sorts by time, and then by what the lower half holds.
#[inline(always)]
pub(crate) fn turn(time: Timestamp, lower: u64) -> u128 {
    u128::from(time.millis().cast_unsigned() ^ 1 << 63) << 64 | u128::from(lower)
}

#[inline(always)]
pub(crate) fn time_of(turn: u128) -> Timestamp {
    Timestamp::from_millis(((turn >> 64) as u64 ^ 1 << 63).cast_signed())
}

impl Merge {
    pub(crate) fn new(mut sources: Vec<Source>, until: Timestamp) -> Result<Self, Error> {
        // The order in which sources were named must not decide a tie.
        sources
            .sort_by_key(|one| (one.about.symbol, one.about.first, one.about.minutes, one.digest));
        let turns = Tournament::new(u128::MAX);
        let (lanes, symbols, are_spent) = Default::default();
        let mut merge = Self { lanes, symbols, turns, until, are_spent };
        for own in sources.chunk_by(|one, next| one.about.symbol == next.about.symbol) {
            let (symbol, first, is_alone) =
                (merge.symbols.len(), merge.lanes.len(), own.len() == 1);
            merge.symbols.push((own[0].about.symbol, first..first + own.len()));
            merge.are_spent.push(false);
            for source in own {
                let (minutes, rows) = (source.about.minutes, source.rows()?);
                let covered_until = Timestamp::EPOCH;
                merge.lanes.push(Lane { symbol, is_alone, minutes, rows, covered_until });
            }
        }
        (0..merge.lanes.len()).try_for_each(|lane| merge.step(lane))?;
        (0..merge.lanes.len()).for_each(|lane| merge.note_end_of(lane));
        merge.pass_what_is_told_finer()?;
        Ok(merge)
    }

    /// In the order of their names. A symbol's index is its place here.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.symbols.iter().map(|&(symbol, _)| symbol)
    }

    /// The lane whose row is next. At the end it has none, or there is no such lane.
    #[inline(always)]
    fn earliest(&self) -> usize {
        if self.lanes.len() == 1 { 0 } else { self.turns.least() as usize }
    }

    #[inline(always)]
    pub(crate) fn peek(&self) -> Option<&Row> {
        self.lanes.get(self.earliest())?.rows.current()
    }

    /// The index of the next row's symbol.
    #[inline(always)]
    pub(crate) fn next_symbol(&self) -> Option<usize> {
        Some(self.lanes.get(self.earliest())?.symbol)
    }

    #[inline]
    pub(crate) fn next_rows_of(&self, symbol: usize) -> impl Iterator<Item = &Row> {
        self.lanes[self.symbols[symbol].1.clone()].iter().filter_map(|lane| lane.rows.current())
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self) -> Result<(), Error> {
        let taken = self.earliest();
        match self.lanes.get(taken) {
            // Ticks alone overlap nothing.
            Some(Lane { minutes: None, is_alone: true, .. }) => self.step(taken)?,
            _ => {
                let lone_next =
                    self.lanes.get(taken).filter(|lane| lane.is_alone).and_then(Lane::next_start);
                match lone_next {
                    Some(start) => self.step_to(taken, start)?,
                    None => self.step_past_overlaps(taken)?,
                }
            }
        }
        if self.lanes.len() > self.symbols.len() { self.pass_what_is_told_finer() } else { Ok(()) }
    }

    #[inline(always)]
    fn step(&mut self, lane: usize) -> Result<(), Error> {
        let has_rivals = self.lanes.len() > 1;
        let rows = &mut self.lanes[lane].rows;
        rows.step()?;
        if has_rivals {
            let next = rows.current();
            self.turns.set(lane, next.map_or(u128::MAX, |row| turn(row.time(), lane as u64)));
            if next.is_none_or(|row| row.end() > self.until) {
                self.note_end_of(lane);
            }
        }
        Ok(())
    }

    #[cold]
    fn note_end_of(&mut self, lane: usize) {
        let symbol = self.lanes[lane].symbol;
        let is_spent = self.next_rows_of(symbol).all(|row| row.end() > self.until);
        self.are_spent[symbol] = is_spent;
    }

    /// It is told only among several symbols.
    #[inline(always)]
    pub(crate) fn is_spent(&self, symbol: usize) -> bool {
        self.are_spent[symbol]
    }

    /// Past this row, and any that starts before `time`.
    #[inline(always)]
    fn step_to(&mut self, lane: usize, time: Timestamp) -> Result<(), Error> {
        loop {
            self.step(lane)?;
            if self.lanes[lane].rows.current().is_none_or(|next| next.time() >= time) {
                return Ok(());
            }
        }
    }

    fn step_past_overlaps(&mut self, taken: usize) -> Result<(), Error> {
        let Some((row, symbol)) = self.peek().zip(self.next_symbol()) else { return Ok(()) };
        let (start, end) = (row.time(), row.end());
        self.step(taken)?;
        for index in self.symbols[symbol].1.clone() {
            let lane = &mut self.lanes[index];
            // Ticks of one source may share a millisecond. A host's log may hold a bar twice.
            if index != taken || lane.minutes.is_some() {
                // Summer time may start a coarse bar before the last has run its length.
                let is_own = index == taken && lane.minutes.is_some_and(Timeframe::is_coarse);
                let until = if is_own { start + Span::from_millis(1) } else { end };
                lane.covered_until = lane.covered_until.max(until);
            }
            let covered_until = lane.covered_until;
            while self.lanes[index].rows.current().is_some_and(|next| next.time() < covered_until) {
                self.step(index)?;
            }
        }
        Ok(())
    }

    fn pass_what_is_told_finer(&mut self) -> Result<(), Error> {
        while self.lanes.get(self.earliest()).is_some_and(|lane| self.is_told_finer(lane)) {
            self.step(self.earliest())?;
        }
        Ok(())
    }

    fn is_told_finer(&self, coarse: &Lane) -> bool {
        let own = self.lanes[self.symbols[coarse.symbol].1.clone()].iter();
        let mut rows =
            own.filter(|lane| lane.minutes < coarse.minutes).filter_map(|lane| lane.rows.current());
        rows.any(|row| coarse.rows.current().is_some_and(|bar| row.time() < bar.end()))
    }
}
