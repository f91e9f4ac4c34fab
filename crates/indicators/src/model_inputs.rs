//! The table that a learned model reads, derived from bars when it is needed.

use rickbrain_events::{Bar, Graph};
use serde::{Deserialize, Serialize};

use crate::oscillators::Oscillators;
use crate::window::Window;
use crate::{Candle, finite, ratio, varies};

pub(crate) const ROWS: usize = 50;
const FEATURES: usize = Graph::CONTEXT;
const SCORE_BARS: usize = 200;
const DOWNSIDE_BARS: usize = 20;
const LONGEST_RETURN_BARS: usize = 48;
const PRICE_AND_VOLUME_FEATURES: usize = 5;

/// 297. Older bars are not read, so training and live trading agree however much history each holds.
pub const MODEL_HISTORY_BARS: usize = LONGEST_RETURN_BARS + SCORE_BARS + ROWS - 1;

/// 50 bars, oldest first, of: open, high, low, close, volume; log returns over 1, 3, 12 and 48
/// bars; NATR, BBW, downside deviation; RSI, CMF, volume oscillator.
type ModelInputs = [[f64; FEATURES]; ROWS];

/// One bar's inputs before they are scored.
pub(crate) type Features = [Option<f64>; FEATURES];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ohlcv {
    pub open: f64,
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume: f64,
}

impl From<&Bar> for Ohlcv {
    fn from(bar: &Bar) -> Self {
        let Candle { high, low, close, volume } = bar.into();
        Self { open: bar.open.to_f64(), high, low, close, volume }
    }
}

/// One row for each bar that has the longest return.
pub(crate) fn raw_features(bars: &[Ohlcv; MODEL_HISTORY_BARS]) -> Vec<Features> {
    let mut oscillators = Oscillators::new();
    let mut squared_losses = Window::new(DOWNSIDE_BARS);
    let rows = bars.iter().enumerate().map(|(index, &Ohlcv { open, high, low, close, volume })| {
        let readings = oscillators.update(&Candle { high, low, close, volume });
        let log_return = |lag| finite(libm::log(close / bars[index.checked_sub(lag)?].close));
        let loss = log_return(1).unwrap_or(0.0).min(0.0);
        squared_losses.push(loss * loss);
        [
            finite(open),
            finite(high),
            finite(low),
            finite(close),
            finite(volume),
            log_return(1),
            log_return(3),
            log_return(12),
            log_return(LONGEST_RETURN_BARS),
            readings.natr,
            readings.bbw,
            squared_losses.mean().map(f64::sqrt),
            readings.rsi,
            readings.cmf,
            readings.volume_oscillator,
        ]
    });
    let mut rows: Vec<_> = rows.collect();
    rows.split_off(LONGEST_RETURN_BARS)
}

/// Each over the 200 bars that end with its own; a constant or undefined feature gives 0.
///
/// Every row's window holds the middle rows, and reaches out to either side of them. Summing
/// outwards costs one addition a row, and unlike a running sum takes nothing away again, so a
/// spike leaves no residue and no later bar enters a score.
pub(crate) fn z_scores(features: &[Features]) -> ModelInputs {
    let (before, rest) = features.split_at(ROWS - 1);
    let (middle, after) = rest.split_at(SCORE_BARS - before.len());
    let mut scores = [[0.0; FEATURES]; ROWS];
    for column in 0..FEATURES {
        let origin = middle.iter().find_map(|row| row[column]).unwrap_or(0.0);
        let add = |sums: Sums, row: &Features| sums.with(row[column].map(|value| value - origin));
        let mut older = [Sums::default(); ROWS];
        for row in (0..before.len()).rev() {
            older[row] = add(older[row + 1], &before[row]);
        }
        let mut newer = middle.iter().fold(Sums::default(), add);
        for (row, older) in older.into_iter().enumerate() {
            let latest = features[SCORE_BARS - 1 + row][column];
            scores[row][column] = z_score(latest, origin, [older, newer], column).unwrap_or(0.0);
            newer = after.get(row).map_or(newer, |next| add(newer, next));
        }
    }
    scores
}

/// Of offsets from an origin.
#[derive(Clone, Copy, Default)]
struct Sums {
    count: f64,
    values: f64,
    squares: f64,
}

impl Sums {
    fn with(self, offset: Option<f64>) -> Self {
        offset.map_or(self, |offset| Self {
            count: self.count + 1.0,
            values: self.values + offset,
            squares: self.squares + offset * offset,
        })
    }
}

fn z_score(latest: Option<f64>, origin: f64, [old, new]: [Sums; 2], column: usize) -> Option<f64> {
    let count = old.count + new.count;
    let offset = (old.values + new.values) / count;
    let (mean, variance) = (origin + offset, (old.squares + new.squares) / count - offset * offset);
    // The derived features are ratios: one near 0 still carries the rounding of numbers near 1.
    let magnitude = if column < PRICE_AND_VOLUME_FEATURES { mean } else { 1.0 + mean.abs() };
    if varies(variance, magnitude) { ratio(latest? - mean, variance.sqrt()) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outward_sums_give_each_windows_own_z_score() {
        // A wave far from 0, with gaps, and a spike that only the first windows hold.
        let value = |row: usize, column: usize| match row {
            3 => Some(1e12),
            _ => (row % 17 != column).then(|| 60_000.0 + libm::sin((row * (column + 1)) as f64)),
        };
        let features: Vec<Features> = (0..SCORE_BARS + ROWS - 1)
            .map(|row| std::array::from_fn(|column| value(row, column)))
            .collect();
        for (scores, window) in z_scores(&features).iter().zip(features.windows(SCORE_BARS)) {
            for (column, score) in scores.iter().enumerate() {
                let values: Vec<f64> = window.iter().filter_map(|row| row[column]).collect();
                let mean = values.iter().sum::<f64>() / values.len() as f64;
                let scatter: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
                let deviation = (scatter / values.len() as f64).sqrt();
                let latest = window[SCORE_BARS - 1][column];
                let expected = latest.map_or(0.0, |latest| (latest - mean) / deviation);
                assert!((score - expected).abs() < 1e-9, "{score} against {expected}");
            }
        }
    }
}
