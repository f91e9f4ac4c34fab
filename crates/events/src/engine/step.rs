//! One step: an input, and everything that it causes.

use crate::{
    Cause, Event, Origin, Record, RecordId, StreamId, Timestamp, TraceId, UnreadableConfig,
};
use serde::{Deserialize, Serialize};

use crate::engine::projection::{ANEW, link};
use crate::engine::{Decisions, Projection};

/// Far more than flattening the largest account takes.
pub const STEP_RECORDS_MAX: usize = 20_000;

/// Nothing of such a step may be kept.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// Projections kept answering each other.
    #[error("input {0} caused more than {STEP_RECORDS_MAX} records; this is a bug in rickbrain")]
    Runaway(RecordId),
    #[error(transparent)]
    Config(#[from] UnreadableConfig),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Engine<P> {
    pub(super) state: P,
    pub(super) last: RecordId,
    pub(super) now: Timestamp,
    #[serde(skip)]
    pub(super) step: Vec<Record>,
    #[serde(skip)]
    pub(super) decisions: Decisions,
}

impl<P: Projection> Engine<P> {
    pub fn new(stream: StreamId, state: P) -> Self {
        let last = RecordId { stream, seq: 0 };
        let decisions = Decisions::default();
        Self { state, last, now: Timestamp::EPOCH, step: Vec::new(), decisions }
    }

    pub fn state(&self) -> &P {
        &self.state
    }

    pub fn last(&self) -> RecordId {
        self.last
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The latest input, with all that it caused.
    #[inline]
    pub fn last_step(&self) -> &[Record] {
        &self.step
    }

    /// For a run that keeps no log, and so may spare itself the records of what decides nothing.
    #[inline]
    pub fn off_the_record(&mut self) -> &mut P {
        &mut self.state
    }

    /// As [`Self::off_the_record`], for an input that still takes its time and its place.
    #[inline(always)]
    pub fn input_off_the_record(&mut self, at: Timestamp) -> (&mut P, Cause) {
        self.now = self.now.max(at);
        self.last.seq += 1;
        (&mut self.state, Cause { record: self.last, trace: TraceId::rooted_at(self.last) })
    }

    #[inline(always)]
    pub fn deadline(&self) -> Option<Timestamp> {
        self.state.deadline(self.now)
    }

    /// The timer that must be recorded before an input at `at`, if there is one.
    #[inline(always)]
    pub fn due(&self, at: Timestamp) -> Option<Timestamp> {
        self.deadline().filter(|&deadline| deadline <= at)
    }

    /// Folds in a stored record without deciding, so that no order is ever made twice.
    pub fn restore(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        fold(&mut self.state, record)?;
        (self.last, self.now) = (record.id, record.at);
        Ok(())
    }

    /// Records an input, and returns it with all that it caused. They must commit together.
    pub fn input(&mut self, at: Timestamp, event: Event) -> Result<&[Record], StepError> {
        self.input_with(at, || event)
    }

    /// As [`Engine::input`], but the event is built where it is to stay, and not copied there.
    #[inline(always)]
    pub fn input_with(
        &mut self,
        at: Timestamp,
        event: impl FnOnce() -> Event,
    ) -> Result<&[Record], StepError> {
        self.begin(at, event);
        if let Some(cause) = self.state.cause_of(&self.step[0].event) {
            link(&mut self.step[0], cause);
        }
        self.run()
    }

    /// As [`Engine::input_with`], for a price. That answers nothing, and is seldom answered.
    #[inline(always)]
    pub fn input_price(
        &mut self,
        at: Timestamp,
        event: impl FnOnce() -> Event,
    ) -> Result<&[Record], StepError> {
        self.begin(at, event);
        let input = &self.step[0];
        self.state.evolve(input);
        self.state.decide(input, &mut self.decisions);
        if self.decisions.0.is_empty() { Ok(&self.step) } else { self.finish_step() }
    }

    #[inline(never)]
    fn finish_step(&mut self) -> Result<&[Record], StepError> {
        self.place_decisions(self.step[0].as_cause());
        self.accept_decisions()?;
        self.decide_from(1)
    }

    /// As [`Engine::input`], for a record of the other host's.
    #[inline(always)]
    pub fn receive(
        &mut self,
        at: Timestamp,
        original: Cause,
        event: Event,
    ) -> Result<&[Record], StepError> {
        self.begin(at, || event);
        self.step[0].origin = Origin::Peer;
        link(&mut self.step[0], original);
        self.run()
    }

    #[inline(always)]
    fn begin(&mut self, at: Timestamp, event: impl FnOnce() -> Event) {
        self.now = self.now.max(at);
        self.last.seq += 1;
        self.step.clear();
        let (id, now) = (self.last, self.now);
        self.step.extend(std::iter::once_with(|| Record::root(id, now, event())));
    }

    fn run(&mut self) -> Result<&[Record], StepError> {
        fold(&mut self.state, &self.step[0])?;
        self.decide_from(0)
    }

    /// Offers the step's records to the projection, from the one at `offered` to the last.
    #[inline(always)]
    pub(super) fn decide_from(&mut self, mut offered: usize) -> Result<&[Record], StepError> {
        while let Some(record) = self.step.get(offered) {
            offered += 1;
            self.state.decide(record, &mut self.decisions);
            if !self.decisions.0.is_empty() {
                self.place_decisions(record.as_cause());
                self.accept_decisions()?;
            }
        }
        Ok(&self.step)
    }

    /// Gives what was just emitted its numbers, its time and, unless it names one, its cause.
    #[inline(always)]
    pub(super) fn place_decisions(&mut self, cause: Cause) {
        for (decided, seq) in self.decisions.0.iter_mut().zip(self.last.seq + 1..) {
            let id = RecordId { seq, ..self.last };
            if decided.id == ANEW {
                link(decided, Cause { trace: TraceId::rooted_at(id), ..cause });
            } else if decided.cause.is_none() {
                link(decided, cause);
            }
            (decided.id, decided.at, decided.origin) = (id, self.now, Origin::Decided);
        }
    }

    #[inline(always)]
    pub(super) fn accept_decisions(&mut self) -> Result<(), StepError> {
        for decided in &self.decisions.0 {
            self.state.evolve(decided);
            self.last = decided.id;
        }
        self.step.append(&mut self.decisions.0);
        if self.step.len() > STEP_RECORDS_MAX {
            return Err(StepError::Runaway(self.step[0].id));
        }
        Ok(())
    }
}

#[inline(always)]
fn fold(state: &mut impl Projection, record: &Record) -> Result<(), UnreadableConfig> {
    if let Event::ConfigLoaded(_) = record.event {
        state.configure(record)?;
    }
    state.evolve(record);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::{FlatConfirmed, PositionsRequested, Role};

    use super::*;

    const ASK: Event = Event::PositionsRequested(PositionsRequested {});
    const ANSWER: Event = Event::FlatConfirmed(FlatConfirmed {});

    /// Asks twice on a timer, and answers a question while fewer than `wanted` are answered.
    #[derive(Clone)]
    struct Toy {
        answers: usize,
        wanted: usize,
    }

    impl Projection for Toy {
        fn configure(&mut self, _: &Record) -> Result<(), UnreadableConfig> {
            Ok(())
        }

        fn evolve(&mut self, record: &Record) {
            self.answers += usize::from(record.event == ANSWER);
        }

        fn decide(&self, record: &Record, out: &mut Decisions) {
            if record.event == Event::TIMER {
                out.emit(ASK);
                out.emit(ASK);
            } else if self.answers < self.wanted {
                out.emit(ANSWER);
            }
        }

        fn deadline(&self, _: Timestamp) -> Option<Timestamp> {
            None
        }
    }

    fn engine(wanted: usize) -> Engine<Toy> {
        Engine::new(StreamId::new(Role::Muscle, 1), Toy { answers: 0, wanted })
    }

    #[test]
    fn a_decision_sees_what_was_emitted_ahead_of_it() {
        let mut engine = engine(1);
        let step = engine.input(Timestamp::EPOCH, Event::TIMER).unwrap();
        let events: Vec<_> = step.iter().map(|record| record.event.clone()).collect();
        assert_eq!(events, [Event::TIMER, ASK, ASK, ANSWER]);
        let causes: Vec<_> = step.iter().map(|record| record.cause.map(|id| id.seq)).collect();
        assert_eq!(causes, [None, Some(1), Some(1), Some(2)]);
        assert!(step.iter().all(|record| record.trace.root() == step[0].id));
    }

    #[test]
    fn following_another_builds_step_tells_the_rest_of_ours_and_keeps_theirs() {
        let recorded = engine(1).input(Timestamp::EPOCH, Event::TIMER).unwrap().to_vec();
        assert_eq!(engine(1).follow(&recorded), Ok(None));
        for (wanted, index, ours) in [(0, 3, 0), (3, 4, 2)] {
            let mut other = engine(wanted);
            let found = other.follow(&recorded).unwrap().unwrap();
            assert_eq!((found.index, found.ours.len()), (index, ours));
            assert_eq!((other.state().answers, other.last()), (1, recorded[3].id));
        }
    }

    #[test]
    fn the_clock_never_runs_backwards() {
        let mut engine = engine(0);
        let late = Timestamp::from_millis(9);
        engine.input(late, ASK).unwrap();
        assert_eq!(engine.input(Timestamp::EPOCH, ASK).unwrap()[0].at, late);
    }

    #[test]
    fn an_endless_exchange_is_stopped() {
        assert!(engine(usize::MAX).input(Timestamp::EPOCH, Event::TIMER).is_err());
    }
}
