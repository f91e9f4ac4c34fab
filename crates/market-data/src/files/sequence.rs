//! What the order of a file's rows says about their times.

use rickbrain_events::{Span, Timestamp};

/// A row with where it came from.
#[derive(Clone, Copy)]
pub(crate) struct Placed<T> {
    pub(crate) value: T,
    pub(crate) number: u32,
    pub(crate) file_index: u32,
}

pub(crate) trait Timed {
    fn time(&self) -> Timestamp;
    fn set_time(&mut self, time: Timestamp);
    /// Whether two rows with the same clock digits cannot be of the same instant.
    fn excludes(&self, _other: &Self) -> bool {
        false
    }
}

/// A file's rows as they come, each at the first instant that its digits can mean.
pub(crate) struct Sequence<T> {
    rows: Vec<Placed<T>>,
    /// The rows in a repeated hour: their index, and the second instant.
    twofold: Vec<(usize, Timestamp)>,
}

impl<T: Timed + Copy> Sequence<T> {
    pub(crate) fn new() -> Self {
        Self { rows: Vec::new(), twofold: Vec::new() }
    }

    pub(crate) fn push(&mut self, row: Placed<T>, last_instant: Timestamp) {
        if last_instant != row.value.time() {
            self.twofold.push((self.rows.len(), last_instant));
        }
        self.rows.push(row);
    }

    /// Turns a newest-first file round, and tells the two passes of a repeated hour apart: the
    /// second starts where the clock steps back.
    pub(crate) fn oldest_first(self) -> Vec<Placed<T>> {
        let Self { mut rows, mut twofold } = self;
        let steps = rows.windows(2).map(|pair| pair[1].value.time().cmp(&pair[0].value.time()));
        let steps = steps.fold([0_usize; 2], |[back, on], step| {
            [back + usize::from(step.is_lt()), on + usize::from(step.is_gt())]
        });
        // One step back may be the repeated hour itself.
        if steps[0] > steps[1] + usize::from(!twofold.is_empty()) {
            rows.reverse();
            twofold.reverse();
            twofold.iter_mut().for_each(|(index, _)| *index = rows.len() - 1 - *index);
        }
        let same_night = |one: &(usize, Timestamp), next: &(usize, Timestamp)| {
            (next.1 - one.1).millis().abs() < Span::days(1).millis()
        };
        for night in twofold.chunk_by(same_night) {
            let (mut previous, mut has_stepped_back) = (None::<T>, false);
            for &(index, second_instant) in night {
                let row = &mut rows[index].value;
                let before = previous.replace(*row);
                has_stepped_back |= before.is_some_and(|before| row.time() < before.time());
                let is_twin = |before: T| row.time() == before.time() && row.excludes(&before);
                if has_stepped_back || before.is_some_and(is_twin) {
                    row.set_time(second_instant);
                }
            }
        }
        rows
    }
}

/// Stable. Most files are in order already, and sorting would take memory even so.
pub(crate) fn sort_by_time<T: Timed>(rows: &mut [Placed<T>]) {
    if !rows.is_sorted_by_key(|row| row.value.time()) {
        rows.sort_by_key(|row| row.value.time());
    }
}

/// Joins files' rows without copying the first, which is often the only one.
pub(crate) fn merge<T: Timed>(parts: Vec<Vec<Placed<T>>>) -> Vec<Placed<T>> {
    let mut parts = parts.into_iter();
    let mut rows = parts.next().unwrap_or_default();
    parts.for_each(|part| rows.extend(part));
    sort_by_time(&mut rows);
    rows
}
