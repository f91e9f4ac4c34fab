//! Every indicator that the gate and the agents read, for one symbol.

use std::collections::VecDeque;

use rickbrain_config::RegimeReader;
use rickbrain_config::Thresholds;
use rickbrain_events::{Bar, Regime, Timeframe};
use rickbrain_indicators::{
    Aroon, Atr, Candle, Choppiness, Directional, GateFeatures, ObvFlow, Swings, Vhf,
};
use serde::{Deserialize, Serialize};

/// Bars kept of each timeframe, to warm new indicators when config changes their windows.
const HISTORY_BARS: usize = 2_048;
const TIMEFRAMES: [Timeframe; 3] = [Timeframe::M5, Timeframe::H1, Timeframe::H4];
/// Two bars to either side make a five-bar swing.
const SWING_WING_BARS: usize = 2;

/// As an M5 bar closes. None means still warming up.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Readings {
    pub(crate) entropy: Option<f64>,
    /// In H1 ATRs.
    pub(crate) swing_distance: Option<f64>,
    pub(crate) expansion: Option<f64>,
    pub(crate) flow: Option<f64>,
    pub(crate) hourly: Hourly,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Hourly {
    pub(crate) regime: Regime,
    pub(crate) choppiness: Option<f64>,
    pub(crate) vhf: Option<f64>,
    pub(crate) trend: Option<Trend>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Trend {
    pub(crate) adx: f64,
    pub(crate) plus_di: f64,
    pub(crate) minus_di: f64,
    pub(crate) aroon_lead: f64,
}

/// Config enters only through [`Self::new`], so two that start alike read alike.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Indicators {
    gate: GateFeatures,
    flow: ObvFlow,
    atr_h1: Atr,
    directional: Directional,
    aroon: Aroon,
    choppiness: Choppiness,
    vhf: Vhf,
    swings: Swings,
    regime: RegimeReader,
    hourly: Hourly,
    history: [VecDeque<Candle>; 3],
}

impl Indicators {
    pub(crate) fn new(thresholds: &Thresholds) -> Self {
        let Thresholds { entropy, gate, agents, .. } = thresholds;
        Self {
            gate: GateFeatures::new(entropy.window_bars, gate.expansion_window_bars),
            flow: ObvFlow::new(agents.volume.window_bars),
            atr_h1: Atr::default(),
            directional: Directional::default(),
            aroon: Aroon::default(),
            choppiness: Choppiness::default(),
            vhf: Vhf::default(),
            swings: Swings::new(SWING_WING_BARS, gate.swing_lookback_bars),
            regime: RegimeReader::new(thresholds),
            hourly: Hourly::default(),
            history: Default::default(),
        }
    }

    pub(crate) fn rebuilt(&self, thresholds: &Thresholds) -> Self {
        let mut fresh = Self::new(thresholds);
        for (timeframe, history) in TIMEFRAMES.into_iter().zip(&self.history) {
            history.iter().for_each(|candle| fresh.add(timeframe, candle));
        }
        fresh
    }

    pub(crate) fn update(&mut self, bar: &Bar) {
        self.add(bar.timeframe, &Candle::from(bar));
    }

    /// `bar` is the M5 bar that was taken last.
    pub(crate) fn read(&self, bar: &Bar) -> Readings {
        let distance = self.swings.nearest_distance(bar.low.to_f64(), bar.high.to_f64());
        let atr = self.atr_h1.value().filter(|&atr| atr > 0.0);
        let expansions = [self.gate.bbw_expansion(), self.gate.natr_expansion()];
        Readings {
            entropy: self.gate.entropy(),
            swing_distance: distance.zip(atr).map(|(distance, atr)| distance / atr),
            expansion: expansions.into_iter().flatten().reduce(f64::max),
            flow: self.flow.value(),
            hourly: self.hourly,
        }
    }

    fn add(&mut self, timeframe: Timeframe, candle: &Candle) {
        let Some(index) = TIMEFRAMES.iter().position(|&known| known == timeframe) else { return };
        if self.history[index].len() == HISTORY_BARS {
            self.history[index].pop_front();
        }
        self.history[index].push_back(*candle);
        match timeframe {
            Timeframe::M5 => {
                self.gate.update(candle);
                self.flow.update(candle);
            }
            Timeframe::H1 => self.add_hour(candle),
            _ => self.swings.update(candle),
        }
    }

    fn add_hour(&mut self, candle: &Candle) {
        self.atr_h1.update(candle);
        self.directional.update(candle);
        self.aroon.update(candle);
        self.choppiness.update(candle);
        self.vhf.update(candle);
        self.hourly = Hourly {
            regime: self.regime.update(candle.close),
            choppiness: self.choppiness.value(),
            vhf: self.vhf.value(),
            trend: self.trend(),
        };
    }

    fn trend(&self) -> Option<Trend> {
        Some(Trend {
            adx: self.directional.adx()?,
            plus_di: self.directional.plus_di()?,
            minus_di: self.directional.minus_di()?,
            aroon_lead: self.aroon.up()? - self.aroon.down()?,
        })
    }
}
