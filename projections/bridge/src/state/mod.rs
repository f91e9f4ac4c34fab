//! What the bridge knows. Each part folds the records that concern it.

pub(crate) mod adoption;
pub(crate) mod alerts;
pub(crate) mod blind_spell;
pub(crate) mod book;
pub(crate) mod breaks;
pub(crate) mod calendar;
pub(crate) mod comparison;
pub(crate) mod correlations;
pub(crate) mod daily_range;
pub(crate) mod guard;
pub(crate) mod holding;
pub(crate) mod inquiry;
pub(crate) mod instruments;
pub(crate) mod ledger;
pub(crate) mod marks;
pub(crate) mod orders;
pub(crate) mod outlook;
pub(crate) mod reach;
pub(crate) mod scientists_positions;
pub(crate) mod sketch;
pub(crate) mod stances_told;
pub(crate) mod strategies;
pub(crate) mod track_record;
pub(crate) mod trades;
pub(crate) mod volatility;
pub(crate) mod waiting;
pub(crate) mod wish;

use rickbrain_events::Span;

/// Searches one list for the items of another. Positions, trades and the broker's listings are mostly
/// in the same order, so each search starts where the last ended, and all together take one pass.
#[derive(Default)]
pub(crate) struct Alongside(usize);

impl Alongside {
    #[inline]
    pub(crate) fn find<T>(&mut self, items: &[T], is_it: impl Fn(&T) -> bool) -> Option<usize> {
        let start = self.0.min(items.len());
        let found = (start..items.len()).chain(0..start).find(|&index| is_it(&items[index]))?;
        self.0 = found + 1;
        Some(found)
    }
}

/// The pause before another try: a second, doubling up to five minutes. At that pace a request
/// that keeps failing takes a seventh of a firm's daily 2,000.
pub(crate) fn backoff(tries: u32) -> Span {
    Span::seconds(2_u32.saturating_pow(tries).min(300))
}
