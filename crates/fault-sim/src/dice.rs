//! All of a run's chance.

use std::ops::Range;

use rand::distr::uniform::SampleUniform;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rickbrain_events::Span;

pub(crate) struct Dice(ChaCha8Rng);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub(crate) fn chance(&mut self, probability: f64) -> bool {
        self.0.random::<f64>() < probability
    }

    pub(crate) fn within<T: SampleUniform + PartialOrd>(&mut self, range: Range<T>) -> T {
        self.0.random_range(range)
    }

    pub(crate) fn seconds(&mut self, range: Range<i64>) -> Span {
        Span::from_millis(self.within(range.start * 1_000..range.end * 1_000))
    }

    /// Whether something that happens once in `mean` on average happens within `elapsed`.
    pub(crate) fn once_in(&mut self, mean: Span, elapsed: Span) -> bool {
        self.within(0..mean.millis()) < elapsed.millis()
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        // Drawn as 32 bits, so that a seed means the same on every platform.
        let index = (!choices.is_empty()).then(|| self.within(0..choices.len() as u32))?;
        choices.get(index as usize).cloned()
    }

    pub(crate) fn number(&mut self) -> u64 {
        self.0.next_u64()
    }

    pub(crate) fn bytes<const COUNT: usize>(&mut self) -> [u8; COUNT] {
        let mut bytes = [0; COUNT];
        self.0.fill_bytes(&mut bytes);
        bytes
    }
}
