//! Wilder's indicators, seeded as TA-Lib seeds them.

use serde::{Deserialize, Serialize};

use crate::{Candle, finite, ratio};

/// Averages decay for as long as prices stand still. Below this they are too small to divide by.
const NEGLIGIBLE: f64 = 1e-14;

/// A plain mean of the first `period` values, then an exponential one with weight 1 / `period`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Average {
    period: usize,
    seen: usize,
    /// `period` times the average.
    total: f64,
    retention: f64,
}

impl Average {
    fn new(period: usize) -> Self {
        let period = period.max(1);
        Self { period, seen: 0, total: 0.0, retention: 1.0 - 1.0 / period as f64 }
    }

    #[inline]
    fn update(&mut self, value: f64) {
        self.update_seeded_by(self.period, value);
    }

    /// The directional indicators start to decay one bar sooner than the others.
    fn update_early(&mut self, value: f64) {
        self.update_seeded_by(self.period.saturating_sub(1), value);
    }

    #[inline]
    fn update_seeded_by(&mut self, seed_length: usize, value: f64) {
        if self.seen >= seed_length {
            self.total *= self.retention;
        }
        self.total += value;
        self.seen = self.period.min(self.seen.saturating_add(1));
    }

    fn total(&self) -> Option<f64> {
        (self.seen == self.period).then_some(self.total)
    }

    fn value(&self) -> Option<f64> {
        ratio(self.total()?, self.period as f64)
    }
}

pub(crate) fn true_range(candle: &Candle, previous_close: f64) -> f64 {
    candle.high.max(previous_close) - candle.low.min(previous_close)
}

/// Average true range, defined from bar `period + 1`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Atr {
    previous_close: Option<f64>,
    range: Average,
}

impl Default for Atr {
    fn default() -> Self {
        Self::new(14)
    }
}

impl Atr {
    pub fn new(period: usize) -> Self {
        Self { previous_close: None, range: Average::new(period) }
    }

    #[inline]
    pub fn update(&mut self, candle: &Candle) {
        if let Some(previous_close) = self.previous_close.replace(candle.close) {
            self.range.update(true_range(candle, previous_close));
        }
    }

    pub fn value(&self) -> Option<f64> {
        self.range.value()
    }
}

/// Relative strength index, defined from bar `period + 1`; 0 until the price first moves.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rsi {
    previous_close: Option<f64>,
    gain: Average,
    loss: Average,
    value: Option<f64>,
}

impl Rsi {
    pub(crate) fn new(period: usize) -> Self {
        let average = Average::new(period);
        Self { previous_close: None, gain: average.clone(), loss: average, value: None }
    }

    pub(crate) fn update(&mut self, close: f64) {
        let Some(previous_close) = self.previous_close.replace(close) else { return };
        let change = close - previous_close;
        self.gain.update(change.max(0.0));
        self.loss.update((-change).max(0.0));
        // An unchanged close shrinks both averages alike. Dividing again would add only rounding.
        if change == 0.0 && self.value.is_some() {
            return;
        }
        if let (Some(gain), Some(loss)) = (self.gain.total(), self.loss.total()) {
            self.value = Some(100.0 * ratio(gain, gain + loss).unwrap_or(0.0));
        }
    }

    pub(crate) fn value(&self) -> Option<f64> {
        self.value
    }
}

/// +DI and −DI, defined from bar `period + 1`, and ADX, from bar `2 × period`. Flat prices give 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Directional {
    previous: Option<Candle>,
    rise: Average,
    fall: Average,
    range: Average,
    strength: Average,
}

impl Default for Directional {
    fn default() -> Self {
        Self::new(14)
    }
}

impl Directional {
    pub fn new(period: usize) -> Self {
        Self {
            previous: None,
            rise: Average::new(period),
            fall: Average::new(period),
            range: Average::new(period),
            strength: Average::new(period),
        }
    }

    pub fn update(&mut self, candle: &Candle) {
        let Some(previous) = self.previous.replace(*candle) else { return };
        let rise = (candle.high - previous.high).max(0.0);
        let fall = (previous.low - candle.low).max(0.0);
        self.rise.update_early(if rise > fall { rise } else { 0.0 });
        self.fall.update_early(if fall > rise { fall } else { 0.0 });
        self.range.update_early(true_range(candle, previous.close));

        let (Some(plus), Some(minus)) = (self.plus_di(), self.minus_di()) else { return };
        if plus + minus > NEGLIGIBLE {
            self.strength.update(100.0 * (plus - minus).abs() / (plus + minus));
        } else if self.strength.total().is_none() {
            // A bar without direction counts as 0 in the seed, and later leaves ADX as it is.
            self.strength.update(0.0);
        }
    }

    pub fn adx(&self) -> Option<f64> {
        self.strength.value()
    }

    pub fn plus_di(&self) -> Option<f64> {
        self.percent_of_range(&self.rise)
    }

    pub fn minus_di(&self) -> Option<f64> {
        self.percent_of_range(&self.fall)
    }

    fn percent_of_range(&self, movement: &Average) -> Option<f64> {
        let (movement, range) = (movement.total()?, self.range.total()?);
        if range > NEGLIGIBLE { finite(100.0 * movement / range) } else { Some(0.0) }
    }
}
