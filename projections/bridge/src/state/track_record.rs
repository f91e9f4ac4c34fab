//! What past trades say about the next one: cooldowns, the usual size, and the edge.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_config::Compliance;
use rickbrain_events::{
    ExitReason, Lots, Money, PositionClosed, PositionGrew, PositionOpened, Span, Strategy, Symbol,
    Timestamp,
};
use serde::{Deserialize, Serialize};

const TRADES_REMEMBERED: usize = 100;
/// A median of fewer entries than this is no habit yet.
const SIZES_MIN: usize = 5;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct TrackRecord {
    /// All signals cool down together, and each strategy's instructions by themselves.
    cooling_since: BTreeMap<(Symbol, Option<Strategy>), Timestamp>,
    sizes: BTreeMap<Symbol, VecDeque<Lots>>,
    /// Signals' results in multiples of the risk taken.
    results: VecDeque<f64>,
}

fn remember<T>(recent: &mut VecDeque<T>, value: T) {
    if recent.len() == TRADES_REMEMBERED {
        recent.pop_front();
    }
    recent.push_back(value);
}

impl TrackRecord {
    pub(crate) fn open(&mut self, opened: &PositionOpened) {
        remember(self.sizes.entry(opened.symbol).or_default(), opened.volume);
    }

    pub(crate) fn grow(&mut self, grew: &PositionGrew) {
        let latest = self.sizes.get_mut(&grew.symbol).and_then(VecDeque::back_mut);
        latest.into_iter().for_each(|size| *size = grew.volume);
    }

    pub(crate) fn close(
        &mut self,
        closed: &PositionClosed,
        instructor: Option<Strategy>,
        risk: Option<Money>,
    ) {
        let by_hand = matches!(
            closed.reason,
            ExitReason::Manual | ExitReason::Vanished | ExitReason::Operator
        );
        if by_hand || closed.net_profit < Money::ZERO {
            self.cooling_since.insert((closed.symbol, instructor), closed.time);
        }
        if let Some(risk) = risk.filter(|_| instructor.is_none()) {
            remember(&mut self.results, closed.net_profit.ratio(risk).to_f64());
        }
    }

    pub(crate) fn cooldown_ends(
        &self,
        symbol: Symbol,
        instructor: Option<Strategy>,
        rules: &Compliance,
    ) -> Option<Timestamp> {
        let cooldown = Span::from_millis((rules.loss_cooldown_hours * 3_600_000.0) as i64);
        self.cooling_since.get(&(symbol, instructor)).map(|&since| since + cooldown)
    }

    pub(crate) fn median_size(&self, symbol: Symbol) -> Option<Lots> {
        let mut sizes = Vec::from(self.sizes.get(&symbol)?.clone());
        sizes.sort_unstable();
        (sizes.len() >= SIZES_MIN).then(|| sizes[sizes.len() / 2])
    }

    /// Kelly's fraction, `p − (1 − p) ÷ b`, once there are enough trades to estimate it from.
    pub(crate) fn kelly(&self, rules: &Compliance) -> Option<f64> {
        if self.results.len() < rules.kelly_min_trades as usize {
            return None;
        }
        let (wins, losses): (Vec<f64>, Vec<f64>) = self.results.iter().partition(|&&r| r > 0.0);
        if wins.is_empty() {
            return Some(0.0);
        }
        let mean = |results: &[f64]| results.iter().sum::<f64>() / results.len().max(1) as f64;
        let win_rate = wins.len() as f64 / self.results.len() as f64;
        Some(win_rate + (1.0 - win_rate) * mean(&losses) / mean(&wins))
    }
}
