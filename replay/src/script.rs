//! Signals from a file, each let out at the first quote from its time on.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_events::{ConfigHash, Regime, Signal, State, Strategy, Symbol, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    pub time: Timestamp,
    pub symbol: Symbol,
    pub state: State,
    pub confidence: f64,
    entropy: Option<f64>,
    regime: Option<Regime>,
}

impl Cue {
    pub fn new(time: Timestamp, symbol: Symbol, state: State, confidence: f64) -> Self {
        Self { time, symbol, state, confidence, entropy: None, regime: None }
    }
}

impl From<&Signal> for Cue {
    fn from(signal: &Signal) -> Self {
        let Signal { time, symbol, state, confidence, entropy, regime, .. } = *signal;
        Self { time, symbol, state, confidence, entropy, regime }
    }
}

#[derive(Default)]
pub(crate) struct Script {
    waiting: BTreeMap<Symbol, VecDeque<Cue>>,
    due: Vec<Cue>,
}

impl Script {
    pub(crate) fn new(mut cues: Vec<Cue>, from: Timestamp) -> Self {
        cues.sort_by_key(|cue| cue.time);
        let mut script = Self::default();
        for cue in cues.into_iter().filter(|cue| cue.time >= from) {
            script.waiting.entry(cue.symbol).or_default().push_back(cue);
        }
        script
    }

    pub(crate) fn reach(&mut self, symbol: Symbol, time: Timestamp) {
        if let Some(waiting) = self.waiting.get_mut(&symbol) {
            self.due.extend(waiting.drain(..waiting.partition_point(|cue| cue.time <= time)));
        }
    }

    pub(crate) fn next_time(&self) -> Timestamp {
        let next = self.waiting.values().filter_map(VecDeque::front).chain(&self.due);
        next.map(|cue| cue.time).min().unwrap_or(Timestamp::NEVER)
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
        let signal = |Cue { symbol, state, confidence, entropy, regime, .. }| Signal {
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
