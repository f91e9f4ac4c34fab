//! Trains the learned models with candle. No other crate sees it, and no trade runs on it.
//!
//! Everything drawn at random comes from the seed, so one machine always finds the same weights.

mod encoder;
pub mod jump;
mod layer;
mod ppo;

pub use encoder::{EPOCHS_MAX, Example, TrainedEncoder, train_encoder};
pub use ppo::{Step, TrainedPolicy, train_policy};

/// The most by which an output of the live forward pass may differ from candle's.
const DISAGREEMENT_MAX: f64 = 1e-5;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is nothing to learn from")]
    NoExamples,
    #[error("training diverged: {0}")]
    Diverged(String),
    #[error("the live forward pass differs from candle's by {0:e}")]
    Disagreement(f64),
    #[error("candle failed: {0}")]
    Candle(#[from] candle_core::Error),
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// The largest difference between two passes' outputs, if it is within the limit.
fn disagreement(live: impl Iterator<Item = f64>, candles: Vec<f32>) -> Result<f64> {
    let differences = live.zip(candles).map(|(live, candles)| (live - f64::from(candles)).abs());
    let largest = differences.max_by(f64::total_cmp).unwrap_or(0.0);
    if largest <= DISAGREEMENT_MAX { Ok(largest) } else { Err(Error::Disagreement(largest)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_that_differ_or_give_no_number_are_refused() {
        assert!(disagreement([0.5, 0.25].into_iter(), vec![0.5, 0.250_005]).is_ok());
        assert!(disagreement([0.5, 0.25].into_iter(), vec![0.5, 0.250_02]).is_err());
        assert!(disagreement([0.5, 0.25].into_iter(), vec![f32::NAN, 0.25]).is_err());
    }
}
