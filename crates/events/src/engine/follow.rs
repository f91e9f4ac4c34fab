//! Deciding a recorded step again, without leaving the recorded state.

use crate::engine::{Engine, Projection, StepError};
use crate::{Origin, Record, RecordId, TraceId};

/// Where this build parts from a recorded step.
#[derive(Debug, Clone, PartialEq)]
pub struct Divergence {
    /// The records before this one are equal.
    pub index: usize,
    /// What this build would have written from there to the end of the step.
    pub ours: Vec<Record>,
}

impl<P: Projection + Clone> Engine<P> {
    /// Folds in an input with all that was decided on it, and checks each decision on the way.
    /// Whatever it finds, the state afterwards is that of the recording.
    pub fn follow(&mut self, recorded: &[Record]) -> Result<Option<Divergence>, StepError> {
        let Some(input) = recorded.first() else { return Ok(None) };
        let misplaced = self.placed_otherwise(input);
        self.restore(input)?;
        let (folded, ours) = match misplaced {
            Some(ours) => (1, Some(Divergence { index: 0, ours })),
            None => self.follow_decisions(recorded)?,
        };
        recorded[folded..].iter().try_for_each(|record| self.restore(record))?;
        Ok(ours)
    }

    /// What this build would have recorded for the input, if that has another place or cause.
    fn placed_otherwise(&self, input: &Record) -> Option<Vec<Record>> {
        let (id, at) = (RecordId { seq: self.last.seq + 1, ..self.last }, self.now.max(input.at));
        let cause = match input.origin {
            Origin::Decided => return Some(Vec::new()),
            // A copy names its original.
            Origin::Peer if input.cause.is_none() => return Some(Vec::new()),
            Origin::Peer => input.cause.map(|record| crate::Cause { record, trace: input.trace }),
            Origin::Input => self.state.cause_of(&input.event),
        };
        let trace = cause.map_or(TraceId::rooted_at(id), |cause| cause.trace);
        let cause = cause.map(|cause| cause.record);
        ((id, at, cause, trace) != (input.id, input.at, input.cause, input.trace))
            .then(|| vec![Record { id, at, cause, trace, ..input.clone() }])
    }

    /// Also says how many of the records are folded in by now.
    fn follow_decisions(
        &mut self,
        recorded: &[Record],
    ) -> Result<(usize, Option<Divergence>), StepError> {
        let (mut offered, mut folded) = (0, 1);
        while offered < folded {
            self.state.decide(&recorded[offered], &mut self.decisions);
            self.place_decisions(recorded[offered].as_cause());
            offered += 1;
            if !recorded[folded..].starts_with(&self.decisions.0) {
                return Ok((folded, Some(self.go_our_way(recorded, folded, offered)?)));
            }
            let agreed = self.decisions.0.len();
            self.decisions.0.clear();
            recorded[folded..][..agreed].iter().try_for_each(|record| self.restore(record))?;
            folded += agreed;
        }
        let surplus = folded < recorded.len();
        Ok((folded, surplus.then(|| Divergence { index: folded, ours: Vec::new() })))
    }

    /// A copy finishes the step with the decisions that were just emitted.
    #[cold]
    fn go_our_way(
        &mut self,
        recorded: &[Record],
        folded: usize,
        offered: usize,
    ) -> Result<Divergence, StepError> {
        let mut copy = self.clone();
        self.decisions.0.clear();
        copy.step = recorded[..folded].to_vec();
        copy.accept_decisions()?;
        let ours = copy.decide_from(offered)?;
        let index = ours.iter().zip(recorded).take_while(|(ours, theirs)| ours == theirs).count();
        Ok(Divergence { index, ours: ours[index..].to_vec() })
    }
}
