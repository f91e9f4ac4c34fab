//! The figures of one or more trials laid end to end.

use rickbrain_audit::metrics::{DailyReturns, Intervals, Metrics};
use rickbrain_events::{HaltKind, Money, Timestamp, TrialOutcome};
use serde::{Deserialize, Serialize};

use crate::Prices;

/// Enough to compare one strategy with another.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Score {
    pub(crate) sharpe: Option<f64>,
    pub(crate) total_return: f64,
    /// Highs and lows inside the day included: 0 or negative.
    pub(crate) max_drawdown: f64,
    pub(crate) trades: u32,
    pub(crate) overall_halts: u32,
    pub(crate) breaches: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Statistics {
    pub(crate) score: Score,
    pub(crate) days: usize,
    pub(crate) winners: u32,
    pub(crate) metrics: Metrics,
    pub(crate) longest_drawdown_days: u32,
    pub(crate) expected_shortfall_95: Option<f64>,
    /// Against buy-and-hold.
    pub(crate) information_ratio: Option<f64>,
    pub(crate) intervals: Intervals,
    pub(crate) buy_and_hold: Metrics,
}

pub(crate) fn returns(outcomes: &[TrialOutcome]) -> DailyReturns {
    let of_one = |outcome: &TrialOutcome| {
        let levels: Vec<f64> = outcome.equity.iter().map(|(_, equity)| equity.to_f64()).collect();
        DailyReturns::of_levels(&levels).0
    };
    DailyReturns(outcomes.iter().flat_map(of_one).collect())
}

/// Over the same days as [`returns`].
pub(crate) fn buy_and_hold(outcomes: &[TrialOutcome], prices: &Prices) -> DailyReturns {
    DailyReturns(outcomes.iter().flat_map(|one| prices.buy_and_hold(&times(one)).0).collect())
}

pub(crate) fn times(outcome: &TrialOutcome) -> Vec<Timestamp> {
    outcome.equity.iter().map(|&(time, _)| time).collect()
}

/// Linear between neighbours.
pub(crate) fn quantile(values: &[f64], fraction: f64) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = fraction * (sorted.len().checked_sub(1)? as f64);
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

pub(crate) fn variance(values: &[f64]) -> f64 {
    let mean = mean(values);
    values.iter().map(|value| (value - mean) * (value - mean)).sum::<f64>()
        / (values.len().max(2) - 1) as f64
}

/// With each trial going on from where the last one ended: 0 or negative.
fn deepest_fall(outcomes: &[TrialOutcome]) -> f64 {
    let (mut level, mut peak, mut deepest) = (1.0_f64, 1.0_f64, 0.0_f64);
    for outcome in outcomes {
        deepest = deepest.min(outcome.max_drawdown);
        let Some((&(_, start), &(_, end))) = outcome.equity.first().zip(outcome.equity.last())
        else {
            continue;
        };
        let scaled = |equity: Money| (level * equity.ratio(start).to_f64()).max(0.0);
        let [lowest, highest] =
            outcome.extremes.unwrap_or([start.min(end), start.max(end)]).map(scaled);
        // A fall from its own start is in its own figure, to the last digit.
        if peak > level {
            deepest = deepest.min(lowest / peak - 1.0);
        }
        (level, peak) = (scaled(end), peak.max(highest));
    }
    deepest
}

impl Score {
    pub(crate) fn of(outcomes: &[TrialOutcome]) -> Self {
        let metrics = returns(outcomes).metrics();
        let halts = outcomes.iter().flat_map(|outcome| &outcome.halts);
        Self {
            sharpe: metrics.sharpe,
            total_return: metrics.total_return.unwrap_or(0.0),
            max_drawdown: deepest_fall(outcomes),
            trades: outcomes.iter().map(|outcome| outcome.trades).sum(),
            overall_halts: halts.filter(|(_, kind)| *kind == HaltKind::Overall).count() as u32,
            breaches: outcomes.iter().map(|outcome| outcome.breaches).sum(),
        }
    }

    /// Never trading earns nothing and risks nothing.
    pub(crate) fn sharpe_or_zero(&self) -> f64 {
        self.sharpe.unwrap_or(0.0)
    }
}

impl Statistics {
    pub(crate) fn of(outcomes: &[TrialOutcome], prices: &Prices, seed: u64) -> Self {
        let (returns, held) = (returns(outcomes), buy_and_hold(outcomes, prices));
        Self {
            score: Score::of(outcomes),
            days: returns.0.len(),
            winners: outcomes.iter().map(|outcome| outcome.winners).sum(),
            metrics: returns.metrics(),
            longest_drawdown_days: returns.longest_drawdown_days(),
            expected_shortfall_95: returns.expected_shortfall_95(),
            information_ratio: returns.information_ratio(&held),
            intervals: Intervals::bootstrap(&returns, seed),
            buy_and_hold: held.metrics(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fall_runs_from_a_high_inside_one_window_to_a_low_inside_the_next() {
        let window = |[lowest, highest, end]: [i64; 3], max_drawdown| TrialOutcome {
            equity: [100, end].map(|equity| (Timestamp::EPOCH, Money::new(equity, 0))).into(),
            extremes: Some([lowest, highest].map(|equity| Money::new(equity, 0))),
            max_drawdown,
            ..TrialOutcome::default()
        };
        let windows = [window([100, 125, 110], -0.12), window([90, 100, 100], -0.1)];
        assert!((Score::of(&windows).max_drawdown - (99.0 / 125.0 - 1.0)).abs() < 1e-9);
    }
}
