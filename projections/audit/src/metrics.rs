//! Performance statistics of an equity curve, as ffn and QuantStats define them, and how far
//! chance alone could explain them.

mod daily;
mod intervals;
mod normal;
mod overfitting;
mod ranking;
mod returns;

use serde::{Deserialize, Serialize};

pub use daily::DailyReturns;
pub use intervals::{Interval, Intervals};
pub use overfitting::{Moments, expected_maximum, overfitting_probability};
pub use ranking::auc;
use returns::Returns;

const YEAR_MS: f64 = 365.25 * 86_400_000.0;

/// Fractions, not percentages, with no risk-free rate. `None` means that the curve does not define
/// the figure; none is ever NaN or infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    pub total_return: Option<f64>,
    /// Compound growth a year of 365.25 days, by the curve's own times.
    pub cagr: Option<f64>,
    /// The deepest fall from a peak: 0 or negative.
    pub max_drawdown: Option<f64>,
    pub calmar: Option<f64>,
    /// Annualised, as are `sharpe` and `sortino`.
    pub volatility: Option<f64>,
    pub sharpe: Option<f64>,
    pub sortino: Option<f64>,
    pub skew: Option<f64>,
    pub excess_kurtosis: Option<f64>,
    /// The 5th percentile of one period's return under a normal fit; a loss is negative.
    pub value_at_risk_95: Option<f64>,
    /// The size of the 95th percentile of returns over that of the 5th.
    pub tail_ratio: Option<f64>,
}

impl Metrics {
    /// `curve` holds (epoch milliseconds, equity), oldest first, one point a period.
    ///
    /// It needs two points and a positive start. If equity later reaches 0 or less, returns have no
    /// meaning, and only `total_return` and `max_drawdown` are given.
    pub fn of(curve: &[(i64, f64)], periods_per_year: f64) -> Self {
        let &[(start_ms, start), .., (end_ms, end)] = curve else { return Self::default() };
        if start <= 0.0 || curve.iter().any(|(_, equity)| !equity.is_finite()) {
            return Self::default();
        }
        let total_return = finite(end / start - 1.0);
        let max_drawdown = finite(max_drawdown(curve));
        if curve.iter().any(|&(_, equity)| equity <= 0.0) {
            return Self { total_return, max_drawdown, ..Self::default() };
        }

        let years = end_ms.saturating_sub(start_ms) as f64 / YEAR_MS;
        let cagr = finite(libm::pow(end / start, 1.0 / years) - 1.0).filter(|_| years > 0.0);
        let returns = Returns::of(curve);
        let annualised = |per_period: Option<f64>| finite(per_period? * periods_per_year.sqrt());
        Self {
            total_return,
            cagr,
            max_drawdown,
            calmar: cagr.zip(max_drawdown).and_then(|(cagr, fall)| finite(cagr / fall.abs())),
            volatility: annualised(returns.deviation()),
            sharpe: annualised(returns.sharpe()),
            sortino: annualised(returns.sortino()),
            skew: returns.skew(),
            excess_kurtosis: returns.excess_kurtosis(),
            value_at_risk_95: returns.value_at_risk_95(),
            tail_ratio: returns.tail_ratio(),
        }
    }
}

fn max_drawdown(curve: &[(i64, f64)]) -> f64 {
    let (mut peak, mut deepest) = (0.0_f64, 0.0_f64);
    for &(_, equity) in curve {
        peak = peak.max(equity);
        deepest = deepest.min(equity / peak - 1.0);
    }
    deepest
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}
