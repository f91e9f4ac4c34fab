//! Every symbol's series, and which of their bars is the next to close.

use rickbrain_events::{BySymbol, Symbol, Tick, Timestamp, Tournament};
use serde::{Deserialize, Serialize};

use crate::series::{Context, Series};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct AllSeries {
    series: BySymbol<Series>,
    /// Of each series: when a timer closes a bar, and the end of the M5 bar that one will close.
    deadlines: Tournament<Timestamp>,
    m5_ends: Tournament<Timestamp>,
}

impl Default for AllSeries {
    fn default() -> Self {
        let none = Tournament::new(Timestamp::NEVER);
        Self { series: BySymbol::default(), deadlines: none.clone(), m5_ends: none }
    }
}

impl AllSeries {
    /// See [`Series::absorbs`].
    #[inline(always)]
    pub(crate) fn absorbs(&mut self, tick: &Tick) -> bool {
        self.series.get_mut(tick.symbol).is_some_and(|series| series.absorbs(tick))
    }

    #[inline(always)]
    pub(crate) fn change(&mut self, symbol: Symbol, change: impl FnOnce(&mut Series)) {
        let index = self.series.index_or_insert_with(symbol, Series::new);
        self.change_at(index, change);
    }

    pub(crate) fn change_each(&mut self, mut change: impl FnMut(&mut Series)) {
        (0..self.series.len()).for_each(|index| self.change_at(index, &mut change));
    }

    #[inline(always)]
    fn change_at(&mut self, index: usize, change: impl FnOnce(&mut Series)) {
        let series = &mut self.series[index];
        change(series);
        self.deadlines.update(index, series.deadline(Timestamp::EPOCH));
        self.m5_ends.update(index, series.timed_m5_end());
    }

    pub(crate) fn close_overdue(&mut self, context: &mut Context<'_>) {
        if self.deadlines.least() <= context.now {
            self.change_each(|series| series.close_overdue(context));
        }
    }

    /// Whether an M5 bar that ends by then is still open, and a timer will close it.
    pub(crate) fn is_any_closing_by(&self, end: Timestamp) -> bool {
        self.m5_ends.least() <= end
    }

    /// `NEVER` if there is none.
    #[inline(always)]
    pub(crate) fn deadline(&self, after: Timestamp) -> Timestamp {
        let earliest = self.deadlines.least();
        if earliest > after { earliest } else { self.deadline_past_missed(after) }
    }

    #[cold]
    fn deadline_past_missed(&self, after: Timestamp) -> Timestamp {
        self.series.values().map(|one| one.deadline(after)).fold(Timestamp::NEVER, Timestamp::min)
    }
}
