//! Each position's profit and margin, kept so that a quote values only what it bears on.

use rickbrain_events::{Dependents, Factor, Money, Position, Symbol};

use crate::SimulatedBroker;
use crate::account::Priced;

#[derive(Debug, Clone, Default)]
pub(crate) struct Marks {
    /// Whatever else than a quote changes a position, a price or a spec must clear this.
    pub(crate) are_current: bool,
    /// Indices of positions, by their own symbols and by their exchange rates.
    pub(crate) dependents: Dependents<usize>,
    each: Vec<Mark>,
    pub(crate) floating: Money,
    pub(crate) margin: Money,
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    /// With swap.
    floating: Money,
    margin: Money,
    /// Margin changes only with this.
    lot_value: Option<Factor>,
}

impl SimulatedBroker {
    pub(crate) fn mark_all(&mut self) {
        let Self { marks, config, quotes, positions, .. } = self;
        marks.dependents.clear();
        for (index, open) in positions.iter().enumerate() {
            marks.dependents.add(open.symbol, index);
            let add = |pair| _ = (pair != open.symbol).then(|| marks.dependents.add(pair, index));
            config.visit_rates_of(open.symbol, |pair| quotes.get(pair).is_some(), add);
        }
        marks.each.clear();
        marks.each.resize(positions.len(), Mark::default());
        (marks.floating, marks.margin, marks.are_current) = (Money::ZERO, Money::ZERO, true);
        (0..self.positions.len()).for_each(|index| self.mark(index));
    }

    /// After a quote of the symbol. Says whether that bears on any position.
    #[inline]
    pub(crate) fn mark_on(&mut self, symbol: Symbol) -> bool {
        if !self.marks.are_current {
            self.mark_all();
        }
        let Some(mut place) = self.marks.dependents.first(symbol) else { return false };
        while let Some(index) = self.marks.dependents.next(&mut place) {
            self.mark(index);
        }
        true
    }

    fn mark(&mut self, index: usize) {
        let (open, was) = (&self.positions[index], self.marks.each[index]);
        let mark = match self.priced(open.symbol) {
            Some(priced @ Priced { valuation, .. }) => Mark {
                floating: priced.profit(open) + open.swap,
                margin: match was.lot_value == Some(valuation.lot_value) {
                    true => was.margin,
                    false => priced.margin(open),
                },
                lot_value: Some(valuation.lot_value),
            },
            None => Mark { floating: open.swap, ..Mark::default() },
        };
        self.marks.floating += mark.floating - was.floating;
        self.marks.margin += mark.margin - was.margin;
        self.marks.each[index] = mark;
    }

    pub(crate) fn positions_on(&self, symbol: Symbol) -> impl Iterator<Item = &Position> {
        let dependents = self.marks.dependents.of(symbol).map(|index| &self.positions[index]);
        dependents.filter(move |open| open.symbol == symbol)
    }
}
