//! How alike two symbols' hourly returns have been.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use rickbrain_events::Timestamp;
use rickbrain_indicators::correlation;
use serde::{Deserialize, Serialize};

use crate::state::sketch::Sketch;

/// A correlation over fewer shared hours than this is noise.
const SHARED_HOURS_MIN: usize = 24;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Returns {
    hours: Vec<(Timestamp, f64)>,
    /// So many at the front no longer count.
    forgotten: usize,
    /// How often they have changed.
    edition: u64,
    pub(crate) sketch: Sketch,
}

impl Returns {
    /// Forgets the hours before `horizon`.
    pub(crate) fn take(&mut self, hour: Option<(Timestamp, f64)>, horizon: Timestamp) {
        self.sketch.forget_before(horizon);
        hour.into_iter().for_each(|(time, value)| self.sketch.take(time, value));
        self.hours.extend(hour);
        self.forgotten += self.hours().iter().take_while(|&&(hour, _)| hour < horizon).count();
        if self.forgotten > self.hours.len() / 2 {
            self.hours.drain(..std::mem::take(&mut self.forgotten));
        }
        self.edition += 1;
    }

    fn hours(&self) -> &[(Timestamp, f64)] {
        self.hours.get(self.forgotten..).unwrap_or_default()
    }

    /// Over the hours that both symbols traded.
    fn correlation(&self, other: &Self) -> Option<f64> {
        let (mut ours, mut theirs) = (self.hours(), other.hours());
        let mut shared = Vec::with_capacity(ours.len());
        while let ([(hour, x), our_rest @ ..], [(their_hour, y), their_rest @ ..]) = (ours, theirs)
        {
            match hour.cmp(their_hour) {
                Ordering::Less => ours = our_rest,
                Ordering::Greater => theirs = their_rest,
                Ordering::Equal => {
                    shared.push((*x, *y));
                    (ours, theirs) = (our_rest, their_rest);
                }
            }
        }
        correlation(shared.iter().copied()).filter(|_| shared.len() >= SHARED_HOURS_MIN)
    }
}

/// Those that a decision has asked for, each until either symbol has another hour. It is no state:
/// an empty one gives the same answers.
#[derive(Debug, Default)]
pub(crate) struct Correlations(Mutex<BTreeMap<[usize; 2], Known>>);

type Known = ([u64; 2], Option<f64>);

impl Correlations {
    /// Each symbol's returns come with its index.
    pub(crate) fn of(&self, mut pair: [(usize, &Returns); 2]) -> Option<f64> {
        pair.sort_by_key(|&(index, _)| index);
        let (indices, [left, right]) = (pair.map(|one| one.0), pair.map(|one| one.1));
        let editions = [left.edition, right.edition];
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, value)) = known.get(&indices).filter(|(of, _)| *of == editions) {
            return value;
        }
        let value = left.correlation(right);
        known.insert(indices, (editions, value));
        value
    }
}

impl Clone for Correlations {
    fn clone(&self) -> Self {
        Self::default()
    }
}
