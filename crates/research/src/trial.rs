//! One backtest, described so fully that another machine would come to the same outcome.

use rickbrain_config::Config;
use rickbrain_events::{
    Bar, ConfigLoaded, Digest, Event, Mode, State, Symbol, Timestamp, TrialOutcome,
};
use rickbrain_replay::{Backtest, IndicatorCache, ScriptedSignal};
use serde::{Deserialize, Serialize};

use crate::markets::Scenario;
use crate::{Observer, Period, Prices, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The digest of the prices' dataset.
    pub data: Digest,
    /// Another build may decide otherwise, so its outcomes are never taken for this one's.
    pub version: String,
    pub(crate) market: Scenario,
    pub(crate) config: ConfigLoaded,
    pub(crate) period: Period,
    /// The indicators are those of a host that ran through all of this, which holds `period`.
    pub(crate) running: Period,
    /// Time, symbol, state and confidence. They replace the strategy's entries.
    pub(crate) scripted_signals: Option<Vec<(Timestamp, Symbol, State, f64)>>,
    pub(crate) purpose: Purpose,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    /// It may be chosen, and so counts against every Sharpe ratio on this data.
    Candidate,
    /// Of a choice that has been made. Its features are noted, to know drift by.
    Test,
    Comparison,
    /// It acts on the firm's targets, and ends once it is passed or lost.
    Challenge,
}

impl Trial {
    pub fn digest(&self) -> Digest {
        Digest::of_value(self)
    }

    pub(crate) fn with_config(&self, config: &Config) -> Self {
        Self { config: config.record(), ..self.clone() }
    }

    /// Trials with equal keys have the same market and the same readings.
    pub(crate) fn sharing_key(&self) -> Result<Digest> {
        let thresholds = Config::recorded(&self.config)?.thresholds;
        let bars = (self.data, &self.market, self.running, thresholds.data.close_delay_seconds);
        Ok(Digest::of_value(&(bars, IndicatorCache::key(&thresholds))))
    }

    /// `market` is this trial's own, already made.
    pub(crate) fn indicator_cache(&self, market: &Prices) -> Result<IndicatorCache> {
        let config = Config::recorded(&self.config)?;
        Ok(IndicatorCache::of(&closed_bars(market, &config, self.running)?, &config.thresholds))
    }

    pub(crate) fn run(
        &self,
        market: &Prices,
        indicator_cache: Option<IndicatorCache>,
    ) -> Result<TrialOutcome> {
        let mut backtest = backtest(market, Config::recorded(&self.config)?, self.period);
        backtest.indicator_cache = indicator_cache;
        backtest.stops_at_low = matches!(self.market, Scenario::Gapped(_));
        if let Some(scripted_signals) = &self.scripted_signals {
            let scripted = |&(time, symbol, state, confidence)| {
                ScriptedSignal::new(time, symbol, state, confidence)
            };
            backtest.signals = Some(scripted_signals.iter().map(scripted).collect());
            backtest.scientist_manages = market.signals.is_none();
        }
        if self.purpose == Purpose::Challenge {
            backtest.mode = Mode::Challenge;
        }
        let mut observer = Observer::new(self.purpose == Purpose::Test);
        backtest.run(|step| {
            step.iter().try_for_each(|record| observer.observe(record))?;
            Ok(())
        })?;
        let outcome = observer.outcome();
        Ok(match self.purpose {
            // There are thousands of these, and only how each ended matters.
            Purpose::Challenge => {
                TrialOutcome { equity: Vec::new(), spells: Vec::new(), ..outcome }
            }
            _ => outcome,
        })
    }
}

pub(crate) fn backtest(prices: &Prices, config: Config, period: Period) -> Backtest {
    let mut backtest = Backtest::new(config, prices.sources(period.from));
    (backtest.from, backtest.to) = (Some(period.from), Some(period.to));
    (backtest.calendars, backtest.signals) = (prices.calendars.clone(), prices.signals.clone());
    backtest.vix.clone_from(&prices.vix);
    backtest.skips_idle_quotes = true;
    backtest
}

/// As the muscle closes them, backfill included.
pub(crate) fn closed_bars(prices: &Prices, config: &Config, period: Period) -> Result<Vec<Bar>> {
    let (mut backtest, mut bars) = (backtest(prices, config.clone(), period), Vec::new());
    backtest.signals = Some(Vec::new());
    backtest.run(|step| {
        bars.extend(step.iter().filter_map(|record| match &record.event {
            Event::BarClosed(closed) => Some(closed.bar),
            _ => None,
        }));
        Ok(())
    })?;
    Ok(bars)
}
