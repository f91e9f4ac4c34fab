//! Enough about each position to rule a stop-out out, so that a quote need not value them all.

use rickbrain_events::{Dependents, Factor, Money, Position, Price, Tick};

use crate::SimulatedBroker;

/// Marks stand while each exchange rate is within this of where it was as all were made. Two such
/// rates, each going from one end to the other, move an amount by less than the pad.
const RATE_SLACK: Factor = Factor::new(5, 2);
const RATE_PAD: Factor = Factor::new(25, 2);
const CENT: Money = Money::new(1, 2);

#[derive(Debug, Clone, Default)]
pub(crate) struct Marks {
    /// Whatever else than a quote changes a position, a price or a spec must clear this.
    pub(crate) are_current: bool,
    dependents: Dependents<Dependent>,
    each: Vec<Mark>,
    /// The sums of those.
    pub(crate) least_floating: Money,
    pub(crate) most_margin: Money,
}

#[derive(Debug, Clone, Copy)]
enum Dependent {
    /// A position's index.
    OnItsPrice(usize),
    /// Some positions do, and were marked at this bid.
    OnARate(Price),
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    /// The mark stands while the position would close at this price or a better one.
    worst_exit: Option<Price>,
    /// At that price, with swap.
    least_floating: Money,
    most_margin: Money,
    has_rates: bool,
}

impl SimulatedBroker {
    pub(crate) fn mark_all(&mut self) {
        let Self { marks, config, quotes, positions, .. } = self;
        marks.dependents.clear();
        marks.each.clear();
        for (index, open) in positions.iter().enumerate() {
            let (dependents, mut has_rates) = (&mut marks.dependents, false);
            dependents.add(open.symbol, Dependent::OnItsPrice(index));
            let add = |pair| {
                has_rates = true;
                if !dependents.of(pair).any(|one| matches!(one, Dependent::OnARate(_))) {
                    let bid = quotes.get(pair).map_or(Price::ZERO, |quote| quote.bid);
                    dependents.add(pair, Dependent::OnARate(bid));
                }
            };
            config.visit_rates_of(open.symbol, |pair| quotes.get(pair).is_some(), add);
            marks.each.push(Mark { has_rates, ..Mark::default() });
        }
        (marks.least_floating, marks.most_margin) = (Money::ZERO, Money::ZERO);
        marks.are_current = true;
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
                Dependent::OnARate(bid) => {
                    self.marks.are_current &= (tick.bid - bid).abs() <= bid * RATE_SLACK;
                }
            }
        }
        may_have_reached
    }

    #[inline(never)]
    fn mark(&mut self, index: usize) {
        let (open, was) = (&self.positions[index], self.marks.each[index]);
        let mut mark =
            Mark { least_floating: open.swap, has_rates: was.has_rates, ..Mark::default() };
        if let Some(priced) = self.priced(open.symbol) {
            let Position { side, open_price, volume, .. } = *open;
            let exit = side.exit_price(&priced.quote);
            let worst = open.stop.map_or(exit, |stop| side.looser(stop, exit));
            let (profit, margin) =
                (priced.valuation.profit(side, open_price, worst, volume), priced.margin(open));
            let pad = |amount: Money| match was.has_rates {
                true => amount.abs() * RATE_PAD + CENT + CENT,
                false => Money::ZERO,
            };
            mark.least_floating += profit - pad(profit);
            (mark.worst_exit, mark.most_margin) = (Some(worst), margin + pad(margin));
        }
        self.marks.least_floating += mark.least_floating - was.least_floating;
        self.marks.most_margin += mark.most_margin - was.most_margin;
        self.marks.each[index] = mark;
    }
}
