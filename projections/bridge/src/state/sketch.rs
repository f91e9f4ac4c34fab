//! A symbol's hourly returns, laid out so that most pairs are quickly seen to be unrelated.
//!
//! An entry is held against every open position, and the exact figure takes ten times as long.

use rickbrain_events::{Span, Timestamp};
use serde::{Deserialize, Serialize};

const LANES: usize = 8;
const HOUR: Span = Span::hours(1);
/// Far more than single precision loses in sums of this length.
const ERROR_MAX: f32 = 0.01;
const HOURS_MAX: usize = 10_000;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sketch {
    /// Since the epoch.
    first_hour: i64,
    /// One for each hour from that on. It is NaN where there is no return.
    returns: Vec<f32>,
    /// The latest return that it could not take.
    missed: Option<Timestamp>,
}

impl Sketch {
    /// Forgets the hours before `horizon`.
    pub(crate) fn take(&mut self, hour: Option<(Timestamp, f64)>, horizon: Timestamp) {
        self.missed.take_if(|missed| *missed < horizon);
        let first_kept = (horizon + HOUR - Span::from_millis(1)).millis().div_euclid(HOUR.millis());
        let forgotten = usize::try_from(first_kept - self.first_hour).unwrap_or(0);
        self.returns.drain(..forgotten.min(self.returns.len()));
        self.first_hour = self.first_hour.max(first_kept);
        let Some((time, value)) = hour else { return };
        let place = usize::try_from(time.millis().div_euclid(HOUR.millis()) - self.first_hour);
        match place.ok().filter(|place| (self.returns.len()..HOURS_MAX).contains(place)) {
            Some(place) if time.floor_to(HOUR) == time && value.is_finite() => {
                self.returns.resize(place, f32::NAN);
                self.returns.push(value as f32);
            }
            _ => self.missed = self.missed.max(Some(time)),
        }
    }

    /// Whether their correlation is surely nearer to 0 than this.
    pub(crate) fn is_within(&self, other: &Self, limit: f64) -> bool {
        let first_hour = self.first_hour.max(other.first_hour);
        let [ours, theirs] = [self, other]
            .map(|one| one.returns.get((first_hour - one.first_hour) as usize..).unwrap_or(&[]));
        let [count, x, y, xx, yy, xy] = shared_sums(ours, theirs);
        let (scatter_x, scatter_y) = (xx - x * x / count, yy - y * y / count);
        // A mean that is large beside the scatter would cancel digits.
        let is_precise = scatter_x > xx / 2.0 && scatter_y > yy / 2.0;
        let rough = (xy - x * y / count) / (scatter_x.sqrt() * scatter_y.sqrt());
        self.missed.or(other.missed).is_none()
            && is_precise
            && f64::from(rough.abs() + ERROR_MAX) < limit
    }
}

/// Over the hours that both have: their count, and the sums of x, y, x², y² and xy.
fn shared_sums(ours: &[f32], theirs: &[f32]) -> [f32; 6] {
    let length = ours.len().min(theirs.len());
    let [(ours, our_rest), (theirs, their_rest)] =
        [ours, theirs].map(|all| all[..length].as_chunks::<LANES>());
    let mut sums = [[0.0; LANES]; 6];
    let mut add = |lane: usize, x: f32, y: f32| {
        let [one, x, y] = [1.0, x, y].map(|value| if (x + y).is_nan() { 0.0 } else { value });
        for (sum, term) in sums.iter_mut().zip([one, x, y, x * x, y * y, x * y]) {
            sum[lane] += term;
        }
    };
    for (ours, theirs) in ours.iter().zip(theirs) {
        (0..LANES).for_each(|lane| add(lane, ours[lane], theirs[lane]));
    }
    our_rest.iter().zip(their_rest).for_each(|(&x, &y)| add(0, x, y));
    sums.map(|lanes| lanes.into_iter().sum())
}
