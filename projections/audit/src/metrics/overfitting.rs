//! What is left of a result once the search for it is counted, after Bailey and López de Prado.

use std::f64::consts::E;

use serde::{Deserialize, Serialize};

use crate::metrics::daily::DAYS_A_YEAR;
use crate::metrics::returns::Returns;
use crate::metrics::{DailyReturns, finite, normal};

const EULER_MASCHERONI: f64 = 0.577_215_664_901_532_9;
/// Gives 924 ways to choose a half.
const BLOCKS: usize = 12;
const BLOCK_DAYS_MIN: usize = 5;

/// All that the deflated Sharpe ratio needs of a series.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moments {
    pub days: usize,
    /// Annualised.
    pub sharpe: f64,
    pub skew: f64,
    pub excess_kurtosis: f64,
}

impl Moments {
    pub fn of(series: &DailyReturns) -> Option<Self> {
        let returns = Returns::new(series.0.clone());
        Some(Self {
            days: series.0.len(),
            sharpe: returns.sharpe()? * DAYS_A_YEAR.sqrt(),
            skew: returns.skew()?,
            excess_kurtosis: returns.excess_kurtosis()?,
        })
    }

    /// The probability that the true Sharpe ratio is above the best that `trials` without skill
    /// would show. `variance` is that of the trials' annualised ratios. It counts for no less than
    /// chance gives a series this long, or a search among near twins would escape deflation.
    pub fn deflated_sharpe(&self, trials: usize, variance: f64) -> Option<f64> {
        let steps = self.days as f64 - 1.0;
        let variance = (variance / DAYS_A_YEAR).max(1.0 / steps);
        let luck = variance.sqrt() * expected_maximum(trials);
        let sharpe = self.sharpe / DAYS_A_YEAR.sqrt();
        let tails = (self.excess_kurtosis + 2.0) / 4.0 * sharpe * sharpe;
        let error = ((1.0 - self.skew * sharpe + tails) / steps).sqrt();
        finite((sharpe - luck) / error).map(normal::cdf)
    }
}

/// Of `draws` standard normal variates.
pub fn expected_maximum(draws: usize) -> f64 {
    if draws < 2 {
        return 0.0;
    }
    let beyond = |count: f64| normal::quantile(1.0 - 1.0 / count);
    (1.0 - EULER_MASCHERONI) * beyond(draws as f64) + EULER_MASCHERONI * beyond(draws as f64 * E)
}

/// How often the trial that is best on one half of the days is below the median on the other, over
/// every way of halving them in blocks. It needs two trials of 60 days, the same days for all.
pub fn overfitting_probability(trials: &[&DailyReturns]) -> Option<f64> {
    let days = trials.iter().map(|trial| trial.0.len()).min()?;
    if trials.len() < 2 || days < BLOCKS * BLOCK_DAYS_MIN {
        return None;
    }
    let blocks = |trial: &&DailyReturns| -> [Sums; BLOCKS] {
        let edge = |block: usize| block * days / BLOCKS;
        std::array::from_fn(|block| Sums::of(&trial.0[edge(block)..edge(block + 1)]))
    };
    let trials: Vec<_> = trials.iter().map(blocks).collect();
    let scores = |half: u32| trials.iter().map(move |blocks| Sums::score(blocks, half));
    let (mut splits, mut overfit) = (0.0, 0.0);
    for half in (0..1_u32 << BLOCKS).filter(|half| half.count_ones() as usize == BLOCKS / 2) {
        let (chosen, _) = scores(half).enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let own = Sums::score(&trials[chosen], !half);
        let standing: i64 = scores(!half).map(|other| own.total_cmp(&other) as i64).sum();
        splits += 1.0;
        // Exactly the median is no better than choosing blind, and no worse.
        overfit += (1 - standing.signum()) as f64 / 2.0;
    }
    Some(overfit / splits)
}

#[derive(Clone, Copy)]
struct Sums([f64; 3]);

impl Sums {
    fn of(returns: &[f64]) -> Self {
        let squares = returns.iter().map(|value| value * value).sum();
        Self([returns.len() as f64, returns.iter().sum(), squares])
    }

    /// The Sharpe ratio over the blocks whose bits are set; 0 without a trade in them.
    fn score(blocks: &[Self], chosen: u32) -> f64 {
        let taken = blocks.iter().enumerate().filter(|(block, _)| chosen >> block & 1 == 1);
        let [count, sum, squares] = taken
            .fold([0.0; 3], |total, (_, Self(one))| std::array::from_fn(|at| total[at] + one[at]));
        finite(sum / (count * squares - sum * sum).sqrt()).unwrap_or(0.0)
    }
}
