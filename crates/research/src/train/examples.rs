//! The bars of a period as a learned gate would see them, and whether a sharp fall followed.

use std::collections::BTreeMap;

use rickbrain_config::{Config, GateInputs, SharpFall};
use rickbrain_events::{
    Bar, Event, GateEvaluated, Graphs, Origin, Record, Span, Symbol, Timeframe, Timestamp,
};
use rickbrain_indicators::{Atr, Ohlcv, graphs};

use crate::trial::backtest;
use crate::{Period, Prices, Result};

/// Neighbouring bars share nearly all of their graphs and their outcome.
const STRIDE_MIN: usize = 5;
const SAMPLES_MAX: usize = 60_000;

pub(crate) struct Sample {
    pub(crate) time: Timestamp,
    pub(crate) graphs: Graphs,
    entropy: Option<f64>,
    expansion: Option<f64>,
    pub(crate) fell: bool,
}

impl Sample {
    pub(crate) fn inputs(&self) -> GateInputs<'_> {
        GateInputs { graphs: Some(&self.graphs), entropy: self.entropy, expansion: self.expansion }
    }
}

pub(crate) struct Survey {
    markets: BTreeMap<Symbol, SymbolInputs>,
    /// In order of time.
    moments: Vec<Moment>,
    sharp_fall: SharpFall,
}

#[derive(Default)]
struct SymbolInputs {
    ends: Vec<Timestamp>,
    bars: Vec<Ohlcv>,
    atr_h1: Atr,
    /// How many bars there will be when the agents fall asleep.
    awake_until: usize,
}

/// The close of an M5 bar.
struct Moment {
    gate: GateEvaluated,
    /// How many bars had closed, this one included.
    bars: usize,
    atr_h1: f64,
    /// Whether the plain gate lets it through while no position is open.
    is_let_through: bool,
}

impl Survey {
    /// Runs the hosts, so that bars and readings are those of live trading. A bar whose outcome
    /// lies beyond the period is left out, since it would carry the future into a model.
    pub(crate) fn of(
        prices: &Prices,
        config: &Config,
        period: Period,
        sharp_fall: SharpFall,
    ) -> Result<Self> {
        let mut survey = Self { markets: BTreeMap::new(), moments: Vec::new(), sharp_fall };
        let mut backtest = backtest(prices, config.clone(), period);
        backtest.signals = None;
        let awake_bars = config.thresholds.gate.awake_bars as usize;
        backtest.run(|step| {
            step.iter().for_each(|record| survey.observe(record, awake_bars));
            Ok(())
        })?;
        let last = period.to - Span::hours(sharp_fall.hours);
        survey.moments.retain(|moment| moment.gate.bar_end <= last);
        Ok(survey)
    }

    fn observe(&mut self, record: &Record, awake_bars: usize) {
        match &record.event {
            Event::BarClosed(closed) if record.origin != Origin::Peer => {
                self.markets.entry(closed.bar.symbol).or_default().close(&closed.bar);
            }
            &Event::GateEvaluated(gate) => {
                let market = self.markets.entry(gate.symbol).or_default();
                let bars = market.ends.partition_point(|&end| end <= gate.bar_end);
                if gate.entropy.passed && gate.swing_distance.passed && gate.expansion.passed {
                    market.awake_until = bars + awake_bars;
                }
                let is_let_through = bars < market.awake_until;
                let moment = |atr_h1| Moment { gate, bars, atr_h1, is_let_through };
                self.moments.extend(market.atr_h1.value().filter(|&atr| atr > 0.0).map(moment));
            }
            _ => {}
        }
    }

    /// Evenly spread, in order of time.
    pub(crate) fn samples(&self) -> Vec<Sample> {
        self.sampled(self.moments.iter().collect())
    }

    /// Of the bars on which a learned gate would be asked.
    pub(crate) fn samples_let_through(&self) -> Vec<Sample> {
        self.sampled(self.moments.iter().filter(|moment| moment.is_let_through).collect())
    }

    fn sampled(&self, moments: Vec<&Moment>) -> Vec<Sample> {
        // By each symbol's own count, or a stride of as many bars as symbols would see only one.
        let stride = moments.len().div_ceil(SAMPLES_MAX).max(STRIDE_MIN);
        let chosen = moments.into_iter().filter(|moment| moment.bars % stride == 0);
        chosen.filter_map(|moment| self.sample(moment)).collect()
    }

    fn sample(&self, &Moment { gate, bars, atr_h1, .. }: &Moment) -> Option<Sample> {
        let (market, SharpFall { hours, atrs }) =
            (self.markets.get(&gate.symbol)?, self.sharp_fall);
        let until = market.ends.partition_point(|&end| end <= gate.bar_end + Span::hours(hours));
        let (seen, coming) = market.bars[..until].split_at_checked(bars)?;
        let depth = seen.last()?.close - coming.iter().map(|bar| bar.low).reduce(f64::min)?;
        Some(Sample {
            time: gate.bar_end,
            graphs: graphs(seen)?,
            entropy: gate.entropy.value,
            expansion: gate.expansion.value,
            fell: depth >= atrs * atr_h1,
        })
    }
}

impl SymbolInputs {
    fn close(&mut self, bar: &Bar) {
        match bar.timeframe {
            Timeframe::M5 => {
                self.ends.push(bar.end());
                self.bars.push(bar.into());
            }
            Timeframe::H1 => {
                self.atr_h1.update(&bar.into());
            }
            _ => {}
        }
    }
}
