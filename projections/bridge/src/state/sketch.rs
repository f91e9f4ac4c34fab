//! A symbol's hourly returns, laid out so that most pairs are quickly seen to be unrelated.
//!
//! An entry is held against every open position, and the exact figure takes several times as long.

use std::array::from_fn;

use rickbrain_events::{Span, Timestamp};
use serde::{Deserialize, Serialize};

const HOUR: Span = Span::hours(1);
const BLOCK_HOURS: usize = 4;
/// Over a year.
const BLOCKS_MAX: usize = 2_500;
/// Far more than single precision loses in sums of that length.
const ERROR_MAX: f32 = 0.01;

type Lanes = [f32; BLOCK_HOURS];

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Sketch {
    /// The number of `blocks[0]`, counted from the epoch.
    first_block: i64,
    blocks: Vec<Block>,
    /// Earlier hours no longer count.
    first_hour: i64,
    latest: Option<Timestamp>,
    /// It lacks a return, and says nothing until this time is forgotten.
    missed: Option<Timestamp>,
}

/// An hour without a return has 0 in both.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct Block {
    returns: Lanes,
    counts: Lanes,
}

fn hour_of(time: Timestamp) -> i64 {
    time.millis().div_euclid(HOUR.millis())
}

fn block_and_lane(hour: i64) -> (i64, usize) {
    (hour.div_euclid(BLOCK_HOURS as i64), hour.rem_euclid(BLOCK_HOURS as i64) as usize)
}

impl Sketch {
    pub(crate) fn forget_before(&mut self, horizon: Timestamp) {
        self.missed.take_if(|missed| *missed < horizon);
        self.first_hour = self.first_hour.max(hour_of(horizon - Span::from_millis(1)) + 1);
        let (first_block, lane) = block_and_lane(self.first_hour);
        let forgotten = (first_block - self.first_block) as usize;
        if let Some(block) = self.blocks.get_mut(forgotten) {
            block.returns[..lane].fill(0.0);
            block.counts[..lane].fill(0.0);
        }
        if forgotten > self.blocks.len() / 2 {
            self.blocks.drain(..forgotten.min(self.blocks.len()));
            self.first_block = first_block;
        }
    }

    pub(crate) fn take(&mut self, time: Timestamp, value: f64) {
        let (number, lane) = block_and_lane(hour_of(time));
        let place = (number - self.first_block) as usize;
        let is_in_order = self.latest < Some(time) && self.first_hour <= hour_of(time);
        self.latest = self.latest.max(Some(time));
        if is_in_order && time.floor_to(HOUR) == time && place < BLOCKS_MAX {
            self.blocks.resize(place + 1, Block::default());
            let Block { returns, counts } = &mut self.blocks[place];
            (returns[lane], counts[lane]) = (value as f32, 1.0);
        } else {
            self.missed = self.latest;
        }
    }

    /// Whether their correlation is surely nearer to 0 than this.
    pub(crate) fn is_within(&self, other: &Self, limit: f64) -> bool {
        let (first_block, _) = block_and_lane(self.first_hour.max(other.first_hour));
        let [ours, theirs] = [self, other]
            .map(|one| one.blocks.get((first_block - one.first_block) as usize..).unwrap_or(&[]));
        let [count, x, y, xx, yy, xy] =
            shared_sums(ours, theirs).map(|sum| sum.iter().sum::<f32>());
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
#[inline(never)]
fn shared_sums(ours: &[Block], theirs: &[Block]) -> [Lanes; 6] {
    let times = |left: Lanes, right: Lanes| from_fn(|lane| left[lane] * right[lane]);
    let mut sums = [Lanes::default(); 6];
    for (ours, theirs) in ours.iter().zip(theirs) {
        let (x, y) = (times(ours.returns, theirs.counts), times(theirs.returns, ours.counts));
        let terms =
            [times(ours.counts, theirs.counts), x, y, times(x, x), times(y, y), times(x, y)];
        sums = from_fn(|sum| from_fn(|lane| sums[sum][lane] + terms[sum][lane]));
    }
    sums
}
