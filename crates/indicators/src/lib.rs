//! Streaming indicators, entropy, regime features and charts.
//!
//! Each indicator takes one closed bar at a time and allocates nothing once it is warm. A value that is
//! not defined is `None`, never NaN or infinite. Only IEEE arithmetic and `libm` are used, in a
//! fixed order, so a replay on another platform gets the same bits. A period of 0 counts as 1.

mod all;
mod carried;
mod chart;
mod correlation;
mod entropy;
mod gate;
mod graphs;
mod jump;
mod model_inputs;
pub mod networks;
mod oscillators;
mod range;
mod regime;
mod swings;
mod volume;
mod wilder;
mod window;

pub use all::AllIndicators;
pub use carried::{Carried, CarriedKind};
pub use chart::{Chart, Charted};
pub use correlation::correlation;
pub use gate::GateFeatures;
pub use graphs::graphs;
pub use jump::JumpDecoder;
pub use model_inputs::{MODEL_HISTORY_BARS, Ohlcv};
pub use range::{Aroon, Choppiness, Vhf};
pub use regime::RegimeFeatures;
pub use swings::Swings;
pub use volume::ObvFlow;
pub use wilder::{Atr, Directional};

use rickbrain_events::{Bar, Price};
use serde::{Deserialize, Serialize};

/// A closed bar. Every field is finite; a feed without volume gives 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Candle {
    pub high: f64,
    pub low: f64,
    pub close: f64,
    pub volume: f64,
}

impl From<&Bar> for Candle {
    #[inline]
    fn from(bar: &Bar) -> Self {
        let [high, low, close] = [bar.high, bar.low, bar.close].map(Price::to_f64);
        Self { high, low, close, volume: bar.volume.to_f64() }
    }
}

/// 0 at `from`, 1 at `to`, linear between and level beyond; `from` may be the larger.
///
/// Equal ends make a step that is 1 only above them. NaN gives 0.
pub fn ramp(x: f64, from: f64, to: f64) -> f64 {
    let fraction = (x - from) / (to - from);
    if fraction > 0.0 { fraction.min(1.0) } else { 0.0 }
}

fn finite(value: f64) -> Option<f64> {
    value.is_finite().then_some(value)
}

/// `None` for a denominator of 0.
fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    finite(numerator / denominator)
}

/// Whether a series moves by more than rounding. Scaling rounding noise up to unit variance would
/// pass it off as information.
fn varies(variance: f64, magnitude: f64) -> bool {
    let noise = 1e-11 * magnitude;
    variance.is_finite() && variance > noise * noise
}
