//! Signals from a file, each let out at the first quote from its time on.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_events::{ConfigHash, Regime, Signal, State, Strategy, Symbol, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ScriptedSignal {
    pub time: Timestamp,
    pub symbol: Symbol,
    pub state: State,
    pub confidence: f64,
    entropy: Option<f64>,
    regime: Option<Regime>,
}

impl ScriptedSignal {
    pub fn new(time: Timestamp, symbol: Symbol, state: State, confidence: f64) -> Self {
        Self { time, symbol, state, confidence, entropy: None, regime: None }
    }
}

impl From<&Signal> for ScriptedSignal {
    fn from(signal: &Signal) -> Self {
        let Signal { time, symbol, state, confidence, entropy, regime, .. } = *signal;
        Self { time, symbol, state, confidence, entropy, regime }
    }
}

#[derive(Default)]
pub(crate) struct Script {
    waiting: BTreeMap<Symbol, VecDeque<ScriptedSignal>>,
    due: Vec<ScriptedSignal>,
}

impl Script {
    pub(crate) fn new(mut scripted_signals: Vec<ScriptedSignal>, from: Timestamp) -> Self {
        scripted_signals.sort_by_key(|scripted| scripted.time);
        let mut script = Self::default();
        for scripted in scripted_signals.into_iter().filter(|scripted| scripted.time >= from) {
            script.waiting.entry(scripted.symbol).or_default().push_back(scripted);
        }
        script
    }

    pub(crate) fn reach(&mut self, symbol: Symbol, time: Timestamp) {
        if let Some(waiting) = self.waiting.get_mut(&symbol) {
            self.due
                .extend(waiting.drain(..waiting.partition_point(|scripted| scripted.time <= time)));
        }
    }

    pub(crate) fn next_time(&self) -> Timestamp {
        let next = self.waiting.values().filter_map(VecDeque::front).chain(&self.due);
        next.map(|scripted| scripted.time).min().unwrap_or(Timestamp::NEVER)
    }

    pub(crate) fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// Of signals for one moment the most confident goes first, as the scientist's do.
    pub(crate) fn take_due(
        &mut self,
        now: Timestamp,
        strategy: Strategy,
        config_hash: ConfigHash,
    ) -> Vec<Signal> {
        self.due.sort_by(|a, b| a.time.cmp(&b.time).then(b.confidence.total_cmp(&a.confidence)));
        let signal = |ScriptedSignal { symbol, state, confidence, entropy, regime, .. }| Signal {
            symbol,
            state,
            confidence,
            time: now,
            strategy,
            config_hash,
            entropy,
            regime,
            alias: None,
        };
        self.due.drain(..).map(signal).collect()
    }
}
