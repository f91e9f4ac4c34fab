//! The cheap test that decides whether a scout's agents are worth waking.

use rickbrain_config::{GateInputs, Thresholds};
use rickbrain_events::{Bar, Forecast, GateEvaluated, Reading, State, Wakefulness};
use rickbrain_indicators::graphs;

use crate::readings::Readings;
use crate::symbol_state::SymbolState;

#[inline(always)]
pub(crate) fn evaluate(tracked: &SymbolState, bar: &Bar, thresholds: &Thresholds) -> GateEvaluated {
    let readings = &tracked.readings;
    let entropy = above(readings.entropy, thresholds.entropy.entropy_min_fold);
    let (value, limit) = (readings.swing_distance, thresholds.gate.swing_distance_atr);
    let swing_distance = Reading { value, limit, passed: value.is_some_and(|near| near <= limit) };
    let expansion = above(readings.expansion, thresholds.gate.expansion_min);

    let agents = if tracked.managing {
        Wakefulness::Managing
    } else if entropy.passed && swing_distance.passed && expansion.passed {
        Wakefulness::Woken
    } else if tracked.is_awake() {
        Wakefulness::StillAwake
    } else {
        Wakefulness::Asleep
    };
    let (symbol, bar_end, regime) = (bar.symbol, bar.end(), readings.hourly.regime);
    GateEvaluated { symbol, bar_end, regime, entropy, swing_distance, expansion, agents }
}

/// A learned gate speaks only where an entry could follow. So it wakes nobody, and delays no exit.
pub(crate) fn forecast(tracked: &SymbolState, thresholds: &Thresholds) -> Option<Forecast> {
    let could_enter = tracked.round.is_some() && tracked.held == State::Flat && !tracked.managing;
    let model = thresholds.trained.gate().filter(|_| could_enter)?;
    let graphs = graphs(&Vec::from_iter(tracked.recent.iter().copied()));
    let Readings { entropy, expansion, .. } = tracked.readings;
    let danger = model.read(GateInputs { graphs: graphs.as_ref(), entropy, expansion });
    Some(Forecast { symbol: tracked.symbol, graphs, danger })
}

fn above(value: Option<f64>, limit: f64) -> Reading {
    Reading { value, limit, passed: value.is_some_and(|value| value > limit) }
}
