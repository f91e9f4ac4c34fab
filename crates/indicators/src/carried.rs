//! A program's indicators, carried from bar to bar at a cost that does not grow with their window.
//!
//! Each is defined by its window alone, with every mean rounded to ten digits, and the program can
//! work that out itself. A value is given only where the two ways of summing must round alike.

use serde::Deserialize;

use crate::Candle;
use crate::wilder::true_range;

/// Scaled by a power of ten, a mean lies between these, and is rounded to a whole number.
const LEAST: f64 = 1e9;
const MOST: f64 = 1e10;
/// Higher powers of ten are not exact.
const SCALE_MAX: f64 = 1e22;
/// A sum with this has no bits left for a fraction.
const ROUNDER: f64 = 1.5 * (1_u64 << 52) as f64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CarriedKind {
    Sma,
    Ema,
    Atr,
    Rsi,
}

#[derive(Debug, Clone)]
pub struct Carried {
    formula: Formula,
    previous_close: Option<f64>,
}

#[derive(Debug, Clone)]
enum Formula {
    OfClose(Mean),
    OfTrueRange(Mean),
    Strength { gain: Mean, motion: Mean },
}

impl Carried {
    /// Over windows of `history` bars. None if those are too short for the period.
    pub fn new(kind: CarriedKind, period: usize, history: usize) -> Option<Self> {
        let wilders = || Mean::new(history.checked_sub(1)?, period, 1.0 / period as f64);
        let formula = match kind {
            CarriedKind::Sma => Formula::OfClose(Mean::new(period.min(history), period, 0.0)?),
            CarriedKind::Ema => {
                Formula::OfClose(Mean::new(history, period, 2.0 / (period as f64 + 1.0))?)
            }
            CarriedKind::Atr => Formula::OfTrueRange(wilders()?),
            CarriedKind::Rsi => Formula::Strength { gain: wilders()?, motion: wilders()? },
        };
        Some(Self { formula, previous_close: None })
    }

    /// None until it has seen a whole window, and where it cannot vouch for the last digit.
    pub fn update(&mut self, candle: &Candle) -> Option<f64> {
        let before = self.previous_close.replace(candle.close);
        match &mut self.formula {
            Formula::OfClose(mean) => mean.update(candle.close),
            Formula::OfTrueRange(mean) => mean.update(true_range(candle, before?)),
            Formula::Strength { gain, motion } => {
                let change = candle.close - before?;
                let (gain, motion) = (gain.update(change.max(0.0)), motion.update(change.abs()));
                Some(100.0 * (gain? / motion?))
            }
        }
    }
}

/// From the plain mean of a window's first `period` values, each later one pulls it `alpha` of
/// the way. No value may be negative.
#[derive(Debug, Clone)]
struct Mean {
    seed: Window,
    tail: Window,
    seed_weight: f64,
    alpha: f64,
    /// As a share of the mean, for this sum and the program's together.
    error_max: f64,
    /// That of the last mean, which is mostly that of the next.
    scale: f64,
}

impl Mean {
    fn new(length: usize, period: usize, alpha: f64) -> Option<Self> {
        let (tail_length, kept) = (length.checked_sub(period).filter(|_| period > 0)?, 1.0 - alpha);
        Some(Self {
            seed: Window::new(period, 1.0),
            tail: Window::new(tail_length, kept),
            seed_weight: (0..tail_length).fold(1.0 / period as f64, |weight, _| weight * kept),
            alpha,
            // Nothing is subtracted, so each operation on a term adds one rounding at most. There
            // are two for each place in the window here, and two in the program's plainest sum.
            error_max: (4 * length + 32) as f64 * f64::EPSILON / 2.0,
            scale: 1.0,
        })
    }

    fn update(&mut self, value: f64) -> Option<f64> {
        self.seed.push(self.tail.push(value)?);
        let mean = self.seed_weight * self.seed.sum()? + self.alpha * self.tail.sum()?;
        if mean * self.scale >= MOST {
            self.scale = 1.0;
        }
        while mean * self.scale < LEAST && self.scale < SCALE_MAX {
            self.scale *= 10.0;
        }
        let scaled = mean * self.scale;
        let whole = scaled + ROUNDER - ROUNDER;
        let is_sure = (scaled - whole).abs() + scaled * self.error_max < 0.5;
        (is_sure && LEAST < whole && whole < MOST).then_some(whole / self.scale)
    }
}

/// The sum of the last values, each weighing `decay` times as much as the next. It is made of two
/// stacks, so that a value which leaves need not be subtracted.
#[derive(Debug, Clone)]
struct Window {
    length: usize,
    decay: f64,
    newer: Vec<f64>,
    newer_sum: f64,
    /// The oldest is on top, each with the sum of itself and those under it.
    older: Vec<(f64, f64)>,
    /// The weight of the bottom one.
    older_weight: f64,
}

impl Window {
    fn new(length: usize, decay: f64) -> Self {
        let (newer, older) = Default::default();
        Self { length, decay, newer, newer_sum: 0.0, older, older_weight: 1.0 }
    }

    /// Gives the value that leaves.
    #[inline]
    fn push(&mut self, value: f64) -> Option<f64> {
        self.newer.push(value);
        self.newer_sum = self.newer_sum * self.decay + value;
        self.older_weight *= self.decay;
        if self.older.len() + self.newer.len() <= self.length {
            return None;
        }
        if self.older.is_empty() {
            let (mut sum, mut weight) = (0.0, 1.0);
            for value in self.newer.drain(..).rev() {
                (sum, weight) = (sum + weight * value, weight * self.decay);
                self.older.push((value, sum));
            }
            (self.newer_sum, self.older_weight) = (0.0, 1.0);
        }
        self.older.pop().map(|(value, _)| value)
    }

    /// None until it is full.
    fn sum(&self) -> Option<f64> {
        let older = self.older.last().map_or(0.0, |&(_, sum)| sum * self.older_weight);
        (self.older.len() + self.newer.len() == self.length).then_some(older + self.newer_sum)
    }
}
