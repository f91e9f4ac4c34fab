//! How alike two symbols' hourly returns have been.

use std::cmp::Ordering;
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
    edition: u32,
    sketch: Sketch,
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
        self.edition = self.edition.wrapping_add(1);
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
pub(crate) struct Correlations(Mutex<Known>);

/// Most pairs need only their bound. Those lie close together, since a live host finds them cold.
#[derive(Debug, Default)]
struct Known {
    bounds: ByPair<f32>,
    exact: ByPair<Option<f64>>,
}

/// Each value with the edition that it is of, or 0 before the first.
#[derive(Debug, Default)]
struct ByPair<T>(Vec<(u32, T)>);

impl<T: Copy + Default> ByPair<T> {
    #[inline]
    fn get(&mut self, place: usize, edition: u32, find: impl FnOnce() -> T) -> T {
        if self.0.len() <= place {
            self.0.resize(place + 1, Default::default());
        }
        if self.0[place].0 != edition {
            self.0[place] = (edition, find());
        }
        self.0[place].1
    }
}

impl Correlations {
    /// Each symbol's returns come with its index. None too where it is surely nearer to 0 than `least`.
    #[inline]
    pub(crate) fn of(&self, [one, other]: [(usize, &Returns); 2], least: f64) -> Option<f64> {
        let [(low, left), (high, right)] =
            if one.0 <= other.0 { [one, other] } else { [other, one] };
        let place = high * (high + 1) / 2 + low;
        // Editions only rise, so the sum changes whenever either does.
        let edition = left.edition.wrapping_add(right.edition).wrapping_add(1);
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let bound = || left.sketch.most_alike(&right.sketch).unwrap_or(f32::INFINITY);
        if least > 0.0 && f64::from(known.bounds.get(place, edition, bound)) < least {
            debug_assert!(left.correlation(right).is_none_or(|exact| exact.abs() < least));
            return None;
        }
        known.exact.get(place, edition, || left.correlation(right))
    }
}

impl Clone for Correlations {
    fn clone(&self) -> Self {
        Self::default()
    }
}
