//! 95% confidence intervals.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::metrics::returns::Returns;
use crate::metrics::{DailyReturns, Metrics, normal};

const TAIL: f64 = 0.025;
const RESAMPLES: usize = 1_000;
/// The longest that a trade is meant to last, so that a block keeps a trade's days together.
const BLOCK_DAYS: usize = 14;
/// With fewer blocks than this, every resample is much like the original.
const BLOCKS_MIN: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    /// Wilson's, for a `rate` seen in as many independent `samples`.
    pub fn of_rate(rate: f64, samples: f64) -> Self {
        let z = normal::quantile(1.0 - TAIL);
        let pull = z * z / samples;
        let reach = z * (rate * (1.0 - rate) / samples + pull / (4.0 * samples)).sqrt();
        let end = |side: f64| ((rate + pull / 2.0 + side * reach) / (1.0 + pull)).clamp(0.0, 1.0);
        Self { low: end(-1.0).min(rate), high: end(1.0).max(rate) }
    }

    fn of_values(values: Vec<f64>) -> Option<Self> {
        let values = Returns::new(values);
        Some(Self { low: values.quantile(TAIL)?, high: values.quantile(1.0 - TAIL)? })
    }
}

/// From a circular block bootstrap. A series under eight weeks has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Intervals {
    pub total_return: Option<Interval>,
    pub sharpe: Option<Interval>,
    pub max_drawdown: Option<Interval>,
}

impl Intervals {
    pub fn bootstrap(returns: &DailyReturns, seed: u64) -> Self {
        let days = returns.0.len();
        if days < BLOCKS_MIN * BLOCK_DAYS {
            return Self::default();
        }
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut resample = || {
            let starts = std::iter::repeat_with(|| random.random_range(0..days as u64) as usize);
            let places = starts.flat_map(|start| start..start + BLOCK_DAYS).take(days);
            DailyReturns(places.map(|place| returns.0[place % days]).collect()).metrics()
        };
        let all: Vec<Metrics> = (0..RESAMPLES).map(|_| resample()).collect();
        let of = |figure: fn(&Metrics) -> Option<f64>| {
            Interval::of_values(all.iter().filter_map(figure).collect())
        };
        Self {
            total_return: of(|one| one.total_return),
            sharpe: of(|one| one.sharpe),
            max_drawdown: of(|one| one.max_drawdown),
        }
    }
}
