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
    edition: u64,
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
pub(crate) struct Correlations(Mutex<Vec<Known>>);

#[derive(Debug, Clone, Copy, Default)]
struct Known {
    editions: [u64; 2],
    most: Option<f32>,
    exact: Option<Option<f64>>,
}

impl Correlations {
    /// Each symbol's returns come with its index. None too where it is surely nearer to 0 than `least`.
    #[inline]
    pub(crate) fn of(&self, [one, other]: [(usize, &Returns); 2], least: f64) -> Option<f64> {
        let [(low, left), (high, right)] =
            if one.0 <= other.0 { [one, other] } else { [other, one] };
        let (place, editions) = (high * (high + 1) / 2 + low, [left.edition, right.edition]);
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if all.len() <= place {
            all.resize(place + 1, Known::default());
        }
        let known = &mut all[place];
        if known.editions != editions {
            *known = Known { editions, most: left.sketch.most_alike(&right.sketch), exact: None };
        }
        if known.most.is_some_and(|most| f64::from(most) < least) {
            debug_assert!(left.correlation(right).is_none_or(|exact| exact.abs() < least));
            return None;
        }
        *known.exact.get_or_insert_with(|| left.correlation(right))
    }
}

impl Clone for Correlations {
    fn clone(&self) -> Self {
        Self::default()
    }
}
