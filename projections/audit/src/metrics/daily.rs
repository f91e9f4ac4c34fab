//! A series of daily returns, which unlike an equity curve can be cut, joined and shuffled.

use serde::{Deserialize, Serialize};

use crate::metrics::Metrics;
use crate::metrics::returns::Returns;

/// An account is marked every day of the week.
pub(crate) const DAYS_A_YEAR: f64 = 365.0;
const DAY_MS: i64 = 86_400_000;

/// Simple returns, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DailyReturns(pub Vec<f64>);

impl DailyReturns {
    /// Once a level is 0 or less, nothing is left to earn on.
    pub fn of_levels(levels: &[f64]) -> Self {
        let change = |at: &[f64]| if at[0] > 0.0 { (at[1] / at[0] - 1.0).max(-1.0) } else { 0.0 };
        Self(levels.windows(2).map(change).collect())
    }

    /// What 1 grows to, with the start included.
    pub fn growth(&self) -> impl Iterator<Item = f64> {
        let later = self.0.iter().scan(1.0, |level, change| {
            *level *= 1.0 + change;
            Some(*level)
        });
        std::iter::once(1.0).chain(later)
    }

    pub fn metrics(&self) -> Metrics {
        let curve: Vec<_> = (0..).map(|day| day * DAY_MS).zip(self.growth()).collect();
        Metrics::of(&curve, DAYS_A_YEAR)
    }

    /// The most days in a row that ended under an earlier peak.
    pub fn longest_drawdown_days(&self) -> u32 {
        let (mut peak, mut days, mut longest) = (0.0_f64, 0, 0);
        for level in self.growth() {
            days = if level < peak { days + 1 } else { 0 };
            (peak, longest) = (peak.max(level), longest.max(days));
        }
        longest
    }

    /// The mean of the worst 5% of days; a loss is negative.
    pub fn expected_shortfall_95(&self) -> Option<f64> {
        Returns::new(self.0.clone()).expected_shortfall_95()
    }

    /// The annualised Sharpe ratio of the difference from `benchmark`, day by day.
    pub fn information_ratio(&self, benchmark: &Self) -> Option<f64> {
        let active = self.0.iter().zip(&benchmark.0).map(|(ours, theirs)| ours - theirs);
        Some(Returns::new(active.collect()).sharpe()? * DAYS_A_YEAR.sqrt())
    }
}
