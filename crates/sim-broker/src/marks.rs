//! Enough about each position to rule a stop-out out, so that a quote need not value them all.

use rickbrain_events::{Dependents, Money, Position, Price, Tick};

use crate::SimulatedBroker;

#[derive(Debug, Clone, Default)]
pub(crate) struct Marks {
    /// Whatever else than a quote changes a position, a price or a spec must clear this.
    pub(crate) are_current: bool,
    dependents: Dependents<Dependent>,
    each: Vec<Mark>,
    /// The sums of those.
    pub(crate) least_floating: Money,
    pub(crate) margin: Money,
}

/// A position's index.
#[derive(Debug, Clone, Copy)]
enum Dependent {
    OnItsPrice(usize),
    OnARate(usize),
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    /// The mark stands while the position would close at this price or a better one.
    worst_exit: Option<Price>,
    /// At that price, with swap.
    least_floating: Money,
    margin: Money,
}

impl SimulatedBroker {
    pub(crate) fn mark_all(&mut self) {
        let Self { marks, config, quotes, positions, .. } = self;
        marks.dependents.clear();
        for (index, open) in positions.iter().enumerate() {
            marks.dependents.add(open.symbol, Dependent::OnItsPrice(index));
            let add = |pair| marks.dependents.add(pair, Dependent::OnARate(index));
            config.visit_rates_of(open.symbol, |pair| quotes.get(pair).is_some(), add);
        }
        marks.each.clear();
        marks.each.resize(positions.len(), Mark::default());
        (marks.least_floating, marks.margin, marks.are_current) = (Money::ZERO, Money::ZERO, true);
        (0..self.positions.len()).for_each(|index| self.mark(index));
    }

    /// Says whether the quote may have reached a stop or a target.
    #[inline]
    pub(crate) fn mark_on(&mut self, tick: &Tick) -> bool {
        if !self.marks.are_current {
            self.mark_all();
        }
        let Some(mut place) = self.marks.dependents.first(tick.symbol) else { return false };
        let mut may_have_reached = false;
        while let Some(dependent) = self.marks.dependents.next(&mut place) {
            match dependent {
                Dependent::OnItsPrice(index) => {
                    let Position { side, stop, target, .. } = self.positions[index];
                    let exit = side.exit_price(tick);
                    may_have_reached |= stop.is_some_and(|stop| !side.is_beyond(exit, stop))
                        || target.is_some_and(|target| !side.is_beyond(target, exit));
                    let worst = self.marks.each[index].worst_exit;
                    if worst.is_none_or(|worst| side.is_beyond(worst, exit)) {
                        self.mark(index);
                    }
                }
                Dependent::OnARate(index) => self.mark(index),
            }
        }
        may_have_reached
    }

    #[inline(never)]
    fn mark(&mut self, index: usize) {
        let (open, was) = (&self.positions[index], self.marks.each[index]);
        let mut mark = Mark { least_floating: open.swap, ..Mark::default() };
        if let Some(priced) = self.priced(open.symbol) {
            let Position { side, open_price, volume, .. } = *open;
            let exit = side.exit_price(&priced.quote);
            let worst = open.stop.map_or(exit, |stop| side.looser(stop, exit));
            mark.least_floating += priced.valuation.profit(side, open_price, worst, volume);
            (mark.worst_exit, mark.margin) = (Some(worst), priced.margin(open));
        }
        self.marks.least_floating += mark.least_floating - was.least_floating;
        self.marks.margin += mark.margin - was.margin;
        self.marks.each[index] = mark;
    }
}
