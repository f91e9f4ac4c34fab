//! One backtest, described so fully that another machine would come to the same outcome.

use rickbrain_config::Config;
use rickbrain_events::{
    Bar, ConfigLoaded, Digest, Event, Instruction, Mode, Timestamp, TrialOutcome,
};
use rickbrain_market_data::BACKFILL;
use rickbrain_replay::{Backtest, Detail, IndicatorCache, ScriptedSignal, Whereabouts, Withheld};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::markets::Scenario;
use crate::study::runs_the_scientist;
use crate::{Error, Observer, Period, Prices, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The digest of the prices' dataset.
    pub data: Digest,
    /// Another build may decide otherwise, so its outcomes are never taken for this one's.
    pub version: String,
    pub(crate) market: Scenario,
    pub(crate) config: ConfigLoaded,
    pub(crate) whereabouts: Whereabouts,
    pub(crate) period: Period,
    /// The indicators are those of a host that ran through all of this, which holds `period`.
    pub(crate) running: Period,
    pub(crate) script: Option<Script>,
    pub(crate) withheld: Option<Withheld>,
    pub(crate) purpose: Purpose,
}

/// It replaces the strategy's entries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Script {
    Signals(Vec<ScriptedSignal>),
    Orders(Vec<Instruction>),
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
    /// Its days are noted, to be played in other orders.
    Days,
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
        let config = Config::recorded(&self.config)?;
        let (thresholds, shares) = (&config.thresholds, Self::shares_indicators(&config, false));
        let bars = (self.data, &self.market, self.running, thresholds.data.close_delay_seconds);
        let from = reads_from(&config, self.running);
        Ok(Digest::of_value(&(bars, from, shares, IndicatorCache::key(thresholds))))
    }

    pub(crate) fn has_programs(&self) -> Result<bool> {
        Ok(Config::recorded(&self.config)?.has_programs())
    }

    /// Its market need hold nothing earlier.
    pub(crate) fn reads_from(&self) -> Result<Timestamp> {
        Ok(reads_from(&Config::recorded(&self.config)?, self.running))
    }

    /// None where the scientist does not run. `market` is this trial's own, already made.
    pub(crate) fn indicator_cache(&self, market: &Prices) -> Result<Option<IndicatorCache>> {
        let config = Config::recorded(&self.config)?;
        if !Self::shares_indicators(&config, market.signals.is_some()) {
            return Ok(None);
        }
        let bars = closed_bars(market, &config, self.running)?;
        Ok(Some(IndicatorCache::of(&bars, &config.thresholds)))
    }

    /// Beside a strategy that reads charts, the scientist warms up on other bars.
    fn shares_indicators(config: &Config, has_signals_file: bool) -> bool {
        runs_the_scientist(config, has_signals_file) && !config.has_chart_readers()
    }

    pub(crate) fn backtest(&self, market: &Prices) -> Result<Backtest> {
        let mut backtest = backtest(market, Config::recorded(&self.config)?, self.period);
        backtest.whereabouts = Whereabouts { is_muted: true, ..self.whereabouts.clone() };
        backtest.withheld = self.withheld;
        backtest.stops_at_low = matches!(self.market, Scenario::Gapped(_));
        match self.script.clone() {
            Some(Script::Signals(signals)) => {
                backtest.signals = Some(signals);
                backtest.scientist_manages = market.signals.is_none();
            }
            Some(Script::Orders(orders)) => {
                (backtest.signals, backtest.orders) = (None, Some(orders))
            }
            None => {}
        }
        if self.purpose == Purpose::Challenge {
            backtest.mode = Mode::Challenge;
        }
        Ok(backtest)
    }

    pub(crate) fn run(
        &self,
        market: &Prices,
        indicator_cache: Option<IndicatorCache>,
    ) -> Result<TrialOutcome> {
        let mut backtest = self.backtest(market)?;
        backtest.indicator_cache = indicator_cache;
        let params =
            backtest.config.programs().map(|one| format!("{}: {}", one.name, json!(one.params)));
        let params = params.collect::<Vec<_>>().join(", ");
        let notes_features = self.purpose == Purpose::Test;
        backtest.detail = if notes_features { Detail::Figures } else { Detail::Account };
        let mut observer = Observer::new(notes_features);
        let ran = backtest.run(|step| {
            step.iter().try_for_each(|record| observer.observe(record))?;
            Ok(())
        });
        if let Err(failure @ rickbrain_replay::Error::Program(_)) = &ran {
            return Err(Error::Failed(format!("{failure}\nThat trial's parameters were {params}")));
        }
        ran?;
        let days = if self.purpose == Purpose::Days { observer.days() } else { Vec::new() };
        let outcome = TrialOutcome { days, ..observer.outcome() };
        Ok(match self.purpose {
            // There are thousands of these, and only how each ended matters.
            Purpose::Challenge => {
                TrialOutcome { equity: Vec::new(), spells: Vec::new(), ..outcome }
            }
            _ => outcome,
        })
    }
}

/// A program has yet to say how much history it needs.
fn reads_from(config: &Config, period: Period) -> Timestamp {
    if config.has_chart_readers() { Timestamp::EPOCH } else { period.from - BACKFILL }
}

pub(crate) fn backtest(prices: &Prices, config: Config, period: Period) -> Backtest {
    let sources = prices.sources(reads_from(&config, period));
    let mut backtest = Backtest::new(config, sources);
    (backtest.from, backtest.to) = (Some(period.from), Some(period.to));
    (backtest.calendars, backtest.signals) = (prices.calendars.clone(), prices.signals.clone());
    backtest.vix.clone_from(&prices.vix);
    backtest.detail = Detail::Figures;
    backtest
}

/// As the muscle closes them, backfill included.
pub(crate) fn closed_bars(prices: &Prices, config: &Config, period: Period) -> Result<Vec<Bar>> {
    // With no strategy there is no brain, which would record each bar a second time.
    let config = config.with_strategies(Vec::new(), Vec::new())?;
    let (backtest, mut bars) = (backtest(prices, config, period), Vec::new());
    backtest.run(|step| {
        bars.extend(step.iter().filter_map(|record| match &record.event {
            Event::BarClosed(closed) => Some(closed.bar),
            _ => None,
        }));
        Ok(())
    })?;
    Ok(bars)
}
