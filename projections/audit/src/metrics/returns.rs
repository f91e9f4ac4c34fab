//! The distribution of a curve's simple returns. Every figure here is for one period.

use crate::metrics::finite;

/// The 5th percentile of the standard normal distribution.
const NORMAL_5TH_PERCENTILE: f64 = -1.644_853_626_951_472_2;

/// Steady growth gives returns that differ by rounding alone, and would give a Sharpe ratio of 1e15.
const ROUNDING_NOISE: f64 = 1e-14;

pub(crate) struct Returns {
    sorted: Vec<f64>,
    count: f64,
    mean: f64,
}

impl Returns {
    pub(crate) fn of(curve: &[(i64, f64)]) -> Self {
        Self::new(curve.windows(2).map(|at| at[1].1 / at[0].1 - 1.0).collect())
    }

    pub(crate) fn new(mut sorted: Vec<f64>) -> Self {
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len() as f64;
        Self { mean: sorted.iter().sum::<f64>() / count, count, sorted }
    }

    /// The sample deviation, with divisor n − 1.
    pub(crate) fn deviation(&self) -> Option<f64> {
        let scatter = self.sum_of(|value| (value - self.mean) * (value - self.mean));
        let deviation = finite((scatter / (self.count - 1.0)).sqrt())?;
        Some(if deviation > ROUNDING_NOISE { deviation } else { 0.0 })
    }

    pub(crate) fn sharpe(&self) -> Option<f64> {
        finite(self.mean / self.deviation()?)
    }

    /// Gains count in the downside deviation as losses of 0.
    pub(crate) fn sortino(&self) -> Option<f64> {
        let squared_losses = self.sum_of(|value| value.min(0.0) * value.min(0.0));
        let downside = (squared_losses / self.count).sqrt();
        finite(self.mean / downside).filter(|_| downside > ROUNDING_NOISE)
    }

    /// Corrected for sample size, so it needs three returns.
    pub(crate) fn skew(&self) -> Option<f64> {
        let n = self.count;
        let cubes = self.sum_of_scores(|score| score * score * score)?;
        finite(cubes * n / ((n - 1.0) * (n - 2.0)))
    }

    /// Corrected for sample size, so it needs four returns.
    pub(crate) fn excess_kurtosis(&self) -> Option<f64> {
        let n = self.count;
        let fourth_powers = self.sum_of_scores(|score| (score * score) * (score * score))?;
        let excess = fourth_powers * n * (n + 1.0) / (n - 1.0) - 3.0 * (n - 1.0) * (n - 1.0);
        finite(excess / ((n - 2.0) * (n - 3.0)))
    }

    pub(crate) fn value_at_risk_95(&self) -> Option<f64> {
        let deviation = self.deviation().filter(|&deviation| deviation > 0.0)?;
        finite(self.mean + NORMAL_5TH_PERCENTILE * deviation)
    }

    /// The mean of the worst twentieth, as they happened. Fewer than 20 returns have none.
    pub(crate) fn expected_shortfall_95(&self) -> Option<f64> {
        let worst = &self.sorted[..self.sorted.len() / 20];
        finite(worst.iter().sum::<f64>() / worst.len() as f64)
    }

    pub(crate) fn tail_ratio(&self) -> Option<f64> {
        finite((self.quantile(0.95)? / self.quantile(0.05)?).abs())
    }

    /// Linear between neighbours; `None` for a single return, which has no tails.
    pub(crate) fn quantile(&self, fraction: f64) -> Option<f64> {
        let position = fraction * (self.count - 1.0);
        let index = position as usize;
        let (below, above) = (self.sorted.get(index)?, self.sorted.get(index + 1)?);
        Some(below + (above - below) * (position - index as f64))
    }

    fn sum_of(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.sorted.iter().copied().map(term).sum()
    }

    fn sum_of_scores(&self, term: impl Fn(f64) -> f64) -> Option<f64> {
        let deviation = self.deviation()?;
        finite(self.sum_of(|value| term((value - self.mean) / deviation)))
    }
}
