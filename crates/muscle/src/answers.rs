//! What became of each outside signal, so that a caller who asks again causes no second order.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_events::{
    Event, Origin, Record, Refusal, Regime, Signal, Span, State, Strategy, Symbol, Ticket,
    Timestamp, TraceId,
};
use serde::{Deserialize, Serialize};

/// Of the signals that caused no order. That is ten closes of the most symbols.
pub(crate) const ANSWERS_MAX: usize = 5_000;
/// A caller that tries again may date its signal afresh. One dated this much later is another.
pub(crate) const RETRY_MAX: Span = Span::minutes(5);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub trace: TraceId,
    pub verdict: Verdict,
    symbol: Symbol,
    asked: Question,
    asked_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Nothing,
    /// With the position's ticket, once the broker has filled it.
    OrderSent(Option<Ticket>),
    StopTightened,
    Refused(Refusal),
}

/// What an entry is sized by: confidence, entropy and regime.
type Question = (f64, Option<f64>, Option<Regime>);

/// An id belongs to its sender and its symbol. An exit may bear that of the entry.
type Key = (Strategy, String, Symbol, u8);

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Answers {
    traces: BTreeMap<Key, TraceId>,
    answers: BTreeMap<TraceId, Answer>,
    /// Oldest first.
    recent: VecDeque<(Key, TraceId)>,
}

fn key(signal: &Signal, state: State) -> Option<Key> {
    Some((signal.strategy, signal.alias.clone()?, signal.symbol, state.digit()))
}

fn question(signal: &Signal) -> Question {
    (signal.confidence, signal.entropy, signal.regime)
}

impl Answers {
    pub(crate) fn to(&self, signal: &Signal) -> Option<&Answer> {
        self.under(&key(signal, signal.state)?)
    }

    fn under(&self, key: &Key) -> Option<&Answer> {
        self.answers.get(self.traces.get(key)?)
    }

    /// Whether this is an entry under the id of a signal that asked for something else.
    pub(crate) fn conflicts_with(&self, signal: &Signal) -> bool {
        let is_later = |first: &Answer| {
            signal.time != Timestamp::NEVER && signal.time > first.asked_at + RETRY_MAX
        };
        let was_an_exit = || key(signal, State::Flat).is_some_and(|key| self.under(&key).is_some());
        let differs = |first: &Answer| first.asked != question(signal) || is_later(first);
        signal.state == State::Long && self.to(signal).map_or_else(was_an_exit, differs)
    }

    pub(crate) fn note(&mut self, record: &Record) {
        if let (Event::Signal(signal), Origin::Input) = (&record.event, record.origin) {
            return self.open(signal, record);
        }
        let about_it = |answer: &&mut Answer| record.event.symbol() == Some(answer.symbol);
        let Some(answer) = self.answers.get_mut(&record.trace).filter(about_it) else { return };
        let answers_the_signal = record.cause == Some(record.trace.root());
        answer.verdict = match &record.event {
            Event::OrderRequested(order) if order.action.opens() => Verdict::OrderSent(None),
            Event::PositionOpened(opened) => Verdict::OrderSent(Some(opened.position)),
            Event::SignalRefused(refused) => Verdict::Refused(refused.reason.clone()),
            Event::ExitPlanned(_) if answers_the_signal => Verdict::StopTightened,
            _ => return,
        };
    }

    fn open(&mut self, signal: &Signal, record: &Record) {
        let (Some(key), trace) = (key(signal, signal.state), record.trace) else { return };
        let (symbol, asked, asked_at) = (signal.symbol, question(signal), record.at);
        self.answers
            .insert(trace, Answer { trace, verdict: Verdict::Nothing, symbol, asked, asked_at });
        self.traces.insert(key.clone(), trace);
        self.recent.push_back((key, trace));
        if self.recent.len() > ANSWERS_MAX
            && let Some((oldest, trace)) = self.recent.pop_front()
            && self
                .answers
                .get(&trace)
                .is_some_and(|old| !matches!(old.verdict, Verdict::OrderSent(_)))
        {
            self.answers.remove(&trace);
            if self.traces.get(&oldest) == Some(&trace) {
                self.traces.remove(&oldest);
            }
        }
    }
}
