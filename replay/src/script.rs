//! Signals from a file, each let out at the first quote from its time on.

use std::collections::VecDeque;

use rickbrain_events::{
    BySymbol, ConfigHash, Regime, Signal, State, Strategy, Symbol, Timestamp, Tournament,
};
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

pub(crate) struct Script {
    sender: Strategy,
    waiting: BySymbol<VecDeque<ScriptedSignal>>,
    /// The time of each symbol's first.
    next_times: Tournament<Timestamp>,
    due: Vec<ScriptedSignal>,
}

impl Script {
    pub(crate) fn new(mut signals: Vec<ScriptedSignal>, sender: Strategy, from: Timestamp) -> Self {
        signals.sort_by_key(|one| one.time);
        let (mut waiting, mut next_times) =
            (BySymbol::default(), Tournament::new(Timestamp::NEVER));
        for one in signals.into_iter().filter(|one| one.time >= from).rev() {
            let index = waiting.index_or_insert_with(one.symbol, VecDeque::new);
            waiting[index].push_front(one);
            next_times.set(index, one.time);
        }
        Self { sender, waiting, next_times, due: Vec::new() }
    }

    pub(crate) fn reach(&mut self, symbol: Symbol, time: Timestamp) {
        let Some(index) = self.waiting.index_of(symbol) else { return };
        let waiting = &mut self.waiting[index];
        self.due.extend(waiting.drain(..waiting.partition_point(|one| one.time <= time)));
        self.next_times.update(index, waiting.front().map_or(Timestamp::NEVER, |one| one.time));
    }

    /// None is to be sent before then.
    #[inline]
    pub(crate) fn next_time(&self) -> Timestamp {
        if self.has_due() { Timestamp::EPOCH } else { self.next_times.least() }
    }

    pub(crate) fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    /// Of signals for one moment the most confident goes first, as the scientist's do.
    pub(crate) fn take_due(&mut self, now: Timestamp, config_hash: ConfigHash) -> Vec<Signal> {
        self.due.sort_by(|a, b| a.time.cmp(&b.time).then(b.confidence.total_cmp(&a.confidence)));
        let signal = |ScriptedSignal { symbol, state, confidence, entropy, regime, .. }| Signal {
            symbol,
            state,
            confidence,
            time: now,
            strategy: self.sender,
            config_hash,
            entropy,
            regime,
            alias: None,
        };
        self.due.drain(..).map(signal).collect()
    }
}
