//! What a strategy has asked for, in either of its two languages.

use rickbrain_events::{
    ConfigHash, Event, Instruction, InstructionRefused, Refusal, Signal, SignalRefused, Strategy,
    Symbol,
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Wish {
    Signal(Signal),
    Instruction(Instruction),
}

/// Who asks, and about what.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sender {
    pub(crate) strategy: Strategy,
    pub(crate) symbol: Symbol,
    pub(crate) config_hash: Option<ConfigHash>,
}

impl From<&Signal> for Sender {
    fn from(&Signal { strategy, symbol, config_hash, .. }: &Signal) -> Self {
        Self { strategy, symbol, config_hash: Some(config_hash) }
    }
}

impl From<&Instruction> for Sender {
    fn from(&Instruction { strategy, symbol, config_hash, .. }: &Instruction) -> Self {
        Self { strategy, symbol, config_hash }
    }
}

impl Sender {
    /// Its config was compared when it came. An edit since then does not void an entry that waits,
    /// which is checked and sized by the config of the moment.
    pub(crate) fn of_admitted(instruction: &Instruction) -> Self {
        Self { config_hash: None, ..instruction.into() }
    }
}

impl Wish {
    pub(crate) fn sender(&self) -> Sender {
        match self {
            Self::Signal(signal) => signal.into(),
            Self::Instruction(instruction) => Sender::of_admitted(instruction),
        }
    }

    pub(crate) fn signal(&self) -> Option<&Signal> {
        match self {
            Self::Signal(signal) => Some(signal),
            Self::Instruction(_) => None,
        }
    }

    pub(crate) fn refused(&self, reason: Refusal) -> Event {
        match self {
            Self::Signal(signal) => signal_refused(signal, reason),
            Self::Instruction(instruction) => instruction_refused(instruction, reason),
        }
    }
}

pub(crate) fn signal_refused(signal: &Signal, reason: Refusal) -> Event {
    let Signal { symbol, state, strategy, .. } = *signal;
    Event::SignalRefused(SignalRefused { symbol, state, strategy, reason })
}

pub(crate) fn instruction_refused(instruction: &Instruction, reason: Refusal) -> Event {
    let Instruction { strategy, symbol, ref directive, .. } = *instruction;
    let action = directive.verb();
    Event::InstructionRefused(InstructionRefused { strategy, symbol, action, reason })
}
