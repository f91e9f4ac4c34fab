//! The forward passes of the learned models.
//!
//! Only IEEE arithmetic and `libm` are used, in a fixed order, so every host gets the same bits.
//! Training lives in `rickbrain-learn`, which checks each model against these passes.

mod dense;
mod encoder;
mod policy;

pub use dense::Dense;
pub use encoder::Encoder;
pub use policy::{Policy, Scale};

fn softmax<const N: usize>(scores: [f32; N]) -> [f32; N] {
    let highest = scores.into_iter().fold(f32::MIN, f32::max);
    let weights = scores.map(|score| libm::expf(score - highest));
    let total: f32 = weights.iter().sum();
    weights.map(|weight| weight / total)
}

/// The parts end to end.
fn joined<const N: usize>(parts: &[&[f32]]) -> [f32; N] {
    let mut values = parts.iter().copied().flatten();
    debug_assert_eq!(values.clone().count(), N);
    std::array::from_fn(|_| values.next().copied().unwrap_or(0.0))
}

/// The mean of `rows` under weights that sum to 1.
fn blended<const N: usize, const WIDTH: usize>(
    weights: [f32; N],
    rows: &[[f32; WIDTH]; N],
) -> [f32; WIDTH] {
    std::array::from_fn(|column| (0..N).map(|row| weights[row] * rows[row][column]).sum())
}
