//! How far each agent's verdicts have been borne out.

use std::collections::BTreeMap;

use rickbrain_config::{Config, Parameters};
use rickbrain_events::{AgentName, Decision, Event, Record, Span, Symbol, Timestamp};
use rickbrain_replay::Detail;
use serde::{Deserialize, Serialize};

use super::{Fit, Recorded, TrainingData};
use crate::statistics::mean;
use crate::trial::backtest;
use crate::{Period, Prices, Result, require};

/// Every agent starts as if it had been a coin for this many days, so that a few prove little.
const PRIOR_DAYS: f64 = 20.0;
const COIN: f64 = 0.5;
const RELIABILITY_MIN: f64 = 0.01;

/// For each agent and symbol, the time and confidence of its first verdict in each hour.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls(BTreeMap<AgentName, BTreeMap<Symbol, Vec<(Timestamp, f64)>>>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct WeightsFit {
    pub(crate) from_recorded_verdicts: bool,
    pub(crate) agents: Vec<TrackRecord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct TrackRecord {
    pub(crate) agent: AgentName,
    pub(crate) days: usize,
    /// Its confidence where price then rose, and one less that where it did not.
    pub(crate) agreement: f64,
    pub(crate) reliability: f64,
}

impl Calls {
    /// Takes a brain's records in order. `bar_end` is the market time of the bar being judged.
    pub fn observe(&mut self, record: &Record, bar_end: &mut Timestamp) {
        match &record.event {
            Event::GateEvaluated(gate) => *bar_end = gate.bar_end,
            Event::Verdict(verdict) if verdict.decision != Decision::Abstain => {
                let calls =
                    self.0.entry(verdict.agent).or_default().entry(verdict.symbol).or_default();
                let hour = bar_end.floor_to(Span::hours(1));
                if calls.last().is_none_or(|&(time, _)| time < hour) {
                    calls.push((*bar_end, verdict.confidence));
                }
            }
            _ => {}
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn simulated(prices: &Prices, config: &Config, period: Period) -> Result<Self> {
        let (mut calls, mut bar_end) = (Self::default(), Timestamp::EPOCH);
        let mut backtest = backtest(prices, config.clone(), period);
        // It learns from the verdicts.
        backtest.detail = Detail::Records;
        backtest.run(|step| {
            step.iter().for_each(|record| calls.observe(record, &mut bar_end));
            Ok(())
        })?;
        Ok(calls)
    }
}

pub(super) fn train(data: &TrainingData<'_>, horizon_hours: u32) -> Result<(Parameters, Fit)> {
    let TrainingData { prices, config, period, .. } = *data;
    let (calls, from_recorded_verdicts) = match data.recorded {
        Some(Recorded::Verdicts(calls)) => (calls.clone(), true),
        _ => (Calls::simulated(prices, config, period)?, false),
    };
    let (horizon, symbols) = (Span::hours(horizon_hours), prices.symbols());
    // A verdict whose outcome lies beyond the period would carry the future into the model.
    let judged = Period { to: period.to - horizon, ..period };
    let mut agents = Vec::new();
    for (agent, by_symbol) in calls.0 {
        // A day's verdicts share one outcome, so each day counts once.
        let mut days = BTreeMap::<Timestamp, Vec<f64>>::new();
        for (symbol, calls) in by_symbol.into_iter().filter(|(symbol, _)| symbols.contains(symbol))
        {
            for (time, confidence) in calls.into_iter().filter(|&(time, _)| judged.contains(time)) {
                let change = prices.returns(symbol, &[time, time + horizon]).0[0];
                // A closed market says nothing either way.
                if change != 0.0 {
                    let agreement = if change > 0.0 { confidence } else { 1.0 - confidence };
                    days.entry(time.floor_to(Span::days(1))).or_default().push(agreement);
                }
            }
        }
        let days: Vec<f64> = days.values().map(|day| mean(day)).collect();
        let shrunk =
            (days.iter().sum::<f64>() + PRIOR_DAYS * COIN) / (days.len() as f64 + PRIOR_DAYS);
        let (agreement, reliability) = (mean(&days), (shrunk / COIN).max(RELIABILITY_MIN));
        agents.extend((!days.is_empty()).then_some(TrackRecord {
            agent,
            days: days.len(),
            agreement,
            reliability,
        }));
    }
    require(!agents.is_empty(), format!("no agent gave a verdict from {period}"))?;
    let parameters =
        Parameters::Weights(agents.iter().map(|one| (one.agent, one.reliability)).collect());
    Ok((parameters, Fit::Weights(WeightsFit { from_recorded_verdicts, agents })))
}
