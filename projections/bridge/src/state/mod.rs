//! What the bridge knows. Each part folds the records that concern it.

pub(crate) mod alerts;
pub(crate) mod blind_spell;
pub(crate) mod book;
pub(crate) mod calendar;
pub(crate) mod comparison;
pub(crate) mod daily_range;
pub(crate) mod guard;
pub(crate) mod holding;
pub(crate) mod inquiry;
pub(crate) mod instruments;
pub(crate) mod ledger;
pub(crate) mod orders;
pub(crate) mod outlook;
pub(crate) mod strategies;
pub(crate) mod track_record;
pub(crate) mod trades;
pub(crate) mod volatility;
pub(crate) mod waiting;
pub(crate) mod wish;

use rickbrain_events::Span;

/// The pause before another try: a second, doubling up to five minutes. At that pace a request
/// that keeps failing takes a seventh of a firm's daily 2,000.
pub(crate) fn backoff(tries: u32) -> Span {
    Span::seconds(2_u32.saturating_pow(tries).min(300))
}
