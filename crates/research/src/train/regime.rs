//! The sparse jump model, fitted on the features that the scientist will give it.

use rickbrain_config::{Config, Feature, Parameters, REGIME_FEATURES, TrainedRegime};
use rickbrain_events::{Regime, Timeframe};
use rickbrain_indicators::RegimeFeatures;
use rickbrain_learn::jump::{Array2, Scale, Settings, fit_sparse};
use serde::{Deserialize, Serialize};

use super::Fit;
use crate::statistics::mean;
use crate::trial::closed_bars;
use crate::{Error, Period, Prices, Result, require};

const REGIMES: [Regime; 3] = [Regime::Bull, Regime::Neutral, Regime::Bear];
const HOURS_MIN: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct RegimeFit {
    pub(crate) hours: usize,
    pub(crate) objective: f64,
    pub(crate) jumps: usize,
    /// With hindsight: each state's share of the hours, and its mean hourly log return.
    pub(crate) states: Vec<(Regime, f64, f64)>,
    pub(crate) weights: Vec<(String, f64)>,
}

pub(super) fn train(
    prices: &Prices,
    config: &Config,
    period: Period,
    (penalty, features_max): (f64, f64),
    seed: u64,
) -> Result<(Parameters, Fit)> {
    let half_lives_hours = config.thresholds.regime.half_lives_hours;
    let (returns, rows) = hours(prices, config, period)?;
    let cause = format!("{period} has {} warmed-up hours; training takes {HOURS_MIN}", rows.len());
    require(rows.len() >= HOURS_MIN, cause)?;
    let rows = Array2::from(rows);
    let scales = Scale::of_columns(&rows);
    let settings = Settings { states: REGIMES.len(), penalty, seed };
    let found = fit_sparse(&Scale::apply(&scales, &rows), &returns, settings, features_max);
    let has_every_state =
        |centres: &[Vec<f64>]| centres.iter().flatten().all(|one| one.is_finite());
    let found = found.filter(|found| has_every_state(&found.fit.centres)).ok_or_else(|| {
        Error::Failed(format!(
            "{period} does not show three regimes; try more days, or a lower --jump-penalty"
        ))
    })?;

    let feature = |index: usize| {
        let Scale { low, high, mean, deviation } = scales[index];
        Feature { low, high, mean, deviation, weight: found.feature_weights[index] }
    };
    let model = TrainedRegime {
        half_lives_hours,
        features: std::array::from_fn(feature),
        centres: std::array::from_fn(|state| {
            std::array::from_fn(|at| found.fit.centres[state][at])
        }),
        jump_penalty: found.penalty,
    };
    let labels = &found.fit.labels;
    let state = |(index, regime): (usize, Regime)| {
        let inside = labels.iter().zip(&returns).filter(|(label, _)| **label == index);
        let own: Vec<f64> = inside.map(|(_, change)| *change).collect();
        (regime, own.len() as f64 / labels.len() as f64, mean(&own))
    };
    let names = RegimeFeatures::new(half_lives_hours).columns().into_iter().skip(1);
    let fit = RegimeFit {
        hours: labels.len(),
        objective: found.fit.objective,
        jumps: labels.windows(2).filter(|pair| pair[0] != pair[1]).count(),
        states: REGIMES.into_iter().enumerate().map(state).collect(),
        weights: names.zip(found.feature_weights.iter().copied()).collect(),
    };
    Ok((Parameters::Regime(Box::new(model)), Fit::Regime(fit)))
}

/// Each hour's log return and features, one symbol after another.
fn hours(
    prices: &Prices,
    config: &Config,
    period: Period,
) -> Result<(Vec<f64>, Vec<[f64; REGIME_FEATURES]>)> {
    let (settings, bars) = (&config.thresholds.regime, closed_bars(prices, config, period)?);
    let (mut returns, mut rows) = (Vec::new(), Vec::new());
    for symbol in prices.symbols() {
        let mut features = RegimeFeatures::new(settings.half_lives_hours);
        for bar in bars.iter().filter(|bar| bar.symbol == symbol && bar.timeframe == Timeframe::H1)
        {
            features.update(bar.close.to_f64());
            let row = features.row();
            let is_warm = features.returns_seen() > settings.neutral_hours && !row.contains(&None);
            if is_warm && period.contains(bar.time) {
                let [log_return, values @ ..] = row.map(Option::unwrap_or_default);
                returns.push(log_return);
                rows.push(values);
            }
        }
    }
    Ok((returns, rows))
}
