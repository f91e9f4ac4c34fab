//! Rows into order of time. Those of one time stay in the order in which they came.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;

use rickbrain_events::Timestamp;

use crate::spill::packed::Packed;
use crate::spill::pages::{Spill, SpillError};
use crate::spill::spool::{Forward, Spool, Spooler};

/// Cuts the rows into sorted runs. Rows that come in order make one run, and are never held.
pub(crate) struct Sorter<T> {
    spill: Spill,
    /// The longest first.
    runs: Vec<Spool<T>>,
    runs_made: usize,
    run: Spooler<T>,
    /// The first row that did not go on from `run`, and those since.
    waiting: Vec<T>,
}

impl<T: Packed> Sorter<T> {
    pub(crate) fn new(spill: &Spill) -> Self {
        let run = Spooler::new(spill);
        Self { spill: spill.clone(), runs: Vec::new(), runs_made: 0, run, waiting: Vec::new() }
    }

    #[inline]
    pub(crate) fn push(&mut self, row: T) -> Result<(), SpillError> {
        if self.waiting.is_empty() && self.run.last().is_none_or(|last| last.time() <= row.time()) {
            return self.run.push(row);
        }
        self.waiting.push(row);
        if self.waiting.len() < self.spill.budget.run_rows { Ok(()) } else { self.start_run() }
    }

    fn start_run(&mut self) -> Result<(), SpillError> {
        self.runs.push(std::mem::replace(&mut self.run, Spooler::new(&self.spill)).finish()?);
        self.runs_made += 1;
        // Runs of one length are joined as digits carry, so only a few hundred are ever held.
        let (ways, mut count) = (self.spill.budget.merge_ways, self.runs_made);
        while count.is_multiple_of(ways) {
            join_last(ways, &mut self.runs, &self.spill)?;
            count /= ways;
        }
        // The keys are a fraction of the rows' size, and so quicker to move.
        let turn = |(index, row): (usize, &T)| Turn::new(row.time(), index);
        let mut order: Vec<_> = self.waiting.iter().enumerate().map(turn).collect();
        order.sort_unstable();
        order.into_iter().try_for_each(|turn| self.run.push(self.waiting[turn.index()]))?;
        self.waiting.clear();
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Result<Spool<T>, SpillError> {
        if !self.waiting.is_empty() {
            self.start_run()?;
        }
        let Self { spill, mut runs, run, waiting, .. } = self;
        drop(waiting);
        runs.push(run.finish()?);
        let ways = spill.budget.merge_ways;
        while runs.len() > ways {
            join_last(ways.min(runs.len() - ways + 1), &mut runs, &spill)?;
        }
        join(runs, &spill)
    }
}

fn join_last<T: Packed>(
    count: usize,
    runs: &mut Vec<Spool<T>>,
    spill: &Spill,
) -> Result<(), SpillError> {
    let last = runs.split_off(runs.len() - count);
    runs.push(join(last, spill)?);
    Ok(())
}

/// Takes sorted runs. In a tie the earlier run comes first.
pub(crate) fn merge<T: Packed>(
    mut runs: Vec<Spool<T>>,
    spill: &Spill,
) -> Result<Merged<T>, SpillError> {
    let ways = spill.budget.merge_ways;
    while runs.len() > ways {
        let mut shorter = std::mem::take(&mut runs).into_iter();
        while shorter.len() > 0 {
            runs.push(join(shorter.by_ref().take(ways).collect(), spill)?);
        }
    }
    let mut merged = Merged { lanes: Vec::new(), order: BinaryHeap::new() };
    for mut rest in runs.into_iter().map(Spool::into_rows) {
        if let Some(first) = rest.next().transpose()? {
            merged.order.push(Reverse(Turn::new(first.time(), merged.lanes.len())));
            merged.lanes.push((first, rest));
        }
    }
    Ok(merged)
}

fn join<T: Packed>(runs: Vec<Spool<T>>, spill: &Spill) -> Result<Spool<T>, SpillError> {
    let runs = match <[_; 1]>::try_from(runs) {
        Ok([only]) => return Ok(only),
        Err(runs) => runs,
    };
    let mut joined = Spooler::new(spill);
    for row in merge(runs, spill)? {
        joined.push(row?)?;
    }
    joined.finish()
}

/// A time and then an index, as one number, which compares without a branch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Turn(i128);

impl Turn {
    fn new(time: Timestamp, index: usize) -> Self {
        Self(i128::from(time.millis()) << 64 | index as i128)
    }

    fn index(self) -> usize {
        self.0 as usize
    }
}

pub(crate) struct Merged<T> {
    /// Each run's next row, and the rest.
    lanes: Vec<(T, Forward<T>)>,
    order: BinaryHeap<Reverse<Turn>>,
}

impl<T: Packed> Merged<T> {
    /// As a loop over it, and quicker once a single run is left.
    #[inline]
    pub(crate) fn visit(
        mut self,
        mut visit: impl FnMut(T) -> Result<(), SpillError>,
    ) -> Result<(), SpillError> {
        while self.order.len() > 1
            && let Some(row) = self.next()
        {
            visit(row?)?;
        }
        let Some(Reverse(turn)) = self.order.pop() else { return Ok(()) };
        let (head, rest) = self.lanes.swap_remove(turn.index());
        visit(head)?;
        for row in rest {
            visit(row?)?;
        }
        Ok(())
    }
}

impl<T: Packed> Iterator for Merged<T> {
    type Item = Result<T, SpillError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut earliest = self.order.peek_mut()?;
        let lane = earliest.0.index();
        let (head, rest) = &mut self.lanes[lane];
        let row = *head;
        match rest.next() {
            Some(Ok(next)) => (*head, earliest.0) = (next, Turn::new(next.time(), lane)),
            Some(Err(error)) => return Some(Err(error)),
            None => drop(PeekMut::pop(earliest)),
        }
        Some(Ok(row))
    }
}
