//! A symbol's realised volatility, for sizing to a target.
//!
//! Squared returns are set against calendar time, with those across breaks. So a share that trades
//! six hours a day and a coin that never closes are measured alike, from bars of any length.

use rickbrain_events::{Bar, Price, Span, Timestamp};
use serde::{Deserialize, Serialize};

const HALF_LIFE: Span = Span::days(20);
const YEAR: Span = Span::days(365);
/// No holiday is this long. After such a hole the estimate starts afresh.
const SILENCE_MAX: Span = Span::days(10);
/// An estimate needs both.
const RETURNS_MIN: u32 = 20;
const HISTORY_MIN: Span = Span::days(5);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Volatility {
    since: Timestamp,
    last: Option<(Timestamp, Price)>,
    returns: u32,
    /// Both are exponentially weighted sums.
    squares: f64,
    years: f64,
    /// The latest, with how much of those sums outlasts it.
    step: (Span, f64),
}

impl Volatility {
    pub(crate) fn take(&mut self, bar: &Bar) {
        let end = bar.end();
        match self.last {
            _ if !bar.close.is_positive() => return,
            Some((before, _)) if end <= before => return,
            Some((before, close)) if end - before <= SILENCE_MAX => {
                let share_of = |span: Span| (end - before).millis() as f64 / span.millis() as f64;
                if self.step.0 != end - before {
                    self.step = (end - before, libm::exp2(-share_of(HALF_LIFE)));
                }
                let retention = self.step.1;
                let change = libm::log(bar.close.to_f64() / close.to_f64());
                self.squares = self.squares * retention + change * change;
                self.years = self.years * retention + share_of(YEAR);
                self.returns = self.returns.saturating_add(1);
            }
            _ => *self = Self { since: end, ..Self::default() },
        }
        self.last = Some((end, bar.close));
    }

    /// As a fraction a year. None while prices are too few or too old, or stand still.
    pub(crate) fn yearly(&self, now: Timestamp) -> Option<f64> {
        let (until, _) = self.last.filter(|&(until, _)| now - until <= SILENCE_MAX)?;
        let is_enough = self.returns >= RETURNS_MIN && until - self.since >= HISTORY_MIN;
        Some((self.squares / self.years).sqrt()).filter(|yearly| is_enough && yearly.is_normal())
    }
}
