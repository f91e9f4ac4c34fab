//! The sparse model, which also learns how much each feature should count.

use ndarray::Array2;

use crate::jump::plain::{Fit, Settings, best_fit, means};

const ROUNDS_MAX: usize = 30;
const WEIGHT_TOLERANCE: f64 = 1e-4;
/// A feature that separates the states by less than this does not separate them.
const SEPARATION_MIN: f64 = 1e-6;
const BISECTION_WIDTH: f64 = 1e-8;

#[derive(Debug, Clone, PartialEq)]
pub struct SparseFit {
    /// Of the rows multiplied by `feature_weights`.
    pub fit: Fit,
    pub feature_weights: Vec<f64>,
    /// What a jump costs among weighted rows.
    pub penalty: f64,
}

/// `features_max` is how many features may count in full; less than 1 is 1. None without rows.
pub fn fit_sparse(
    rows: &Array2<f64>,
    returns: &[f64],
    settings: Settings,
    features_max: f64,
) -> Option<SparseFit> {
    let rows = rows.as_standard_layout();
    let (count, root) = (rows.ncols(), (rows.ncols() as f64).sqrt());
    let unweighted = rows.as_slice().filter(|all| !all.is_empty())?.chunks_exact(count);
    let overall = means(unweighted.clone(), &vec![0; rows.nrows()], 1).concat();
    let settings = Settings { penalty: settings.penalty / root, ..settings };
    let mut weights = vec![1.0 / root; count];
    let (mut last, mut state_means) = (None, None::<Vec<Vec<f64>>>);
    for _ in 0..ROUNDS_MAX {
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let weigh = |row: &Vec<f64>| row.iter().zip(&roots).map(|(x, root)| x * root).collect();
        let start = state_means.as_ref().map(|centres| centres.iter().map(weigh).collect());
        let weighted = Array2::from_shape_fn(rows.dim(), |at| rows[at] * roots[at.1]);
        let fit = best_fit(&weighted, settings, start)?;
        let centres = state_means.insert(means(unweighted.clone(), &fit.labels, settings.states));
        let next = shrink(&separations(centres, &fit.labels, &overall), features_max.max(1.0));
        last = Some((fit, roots));
        let Some(next) = next else { break };
        let moved: f64 = next.iter().zip(&weights).map(|(new, old)| (new - old).abs()).sum();
        if moved <= WEIGHT_TOLERANCE * weights.iter().sum::<f64>() {
            break;
        }
        weights = next;
    }
    let (fit, feature_weights) = last?;
    Some(SparseFit { fit: fit.sorted_by(returns), feature_weights, penalty: settings.penalty })
}

/// Each feature's sum of squares between the states.
fn separations(centres: &[Vec<f64>], labels: &[usize], overall: &[f64]) -> Vec<f64> {
    let separation = |(feature, mean): (usize, &f64)| {
        let offsets = labels.iter().map(|&label| centres[label][feature] - mean);
        let sum: f64 = offsets.map(|offset| offset * offset).sum();
        if sum < SEPARATION_MIN { 0.0 } else { sum }
    };
    overall.iter().enumerate().map(separation).collect()
}

/// Weights of length 1, soft-thresholded until they add up to no more than √`features_max`.
fn shrink(separations: &[f64], features_max: f64) -> Option<Vec<f64>> {
    let largest = separations.iter().copied().reduce(f64::max).filter(|&most| most > 0.0)?;
    let shares = separations.iter().map(|one| one / largest);
    let shrunk = |by: f64| {
        let left = shares.clone().map(|share| (share - by).max(0.0));
        let length = left.clone().map(|one| one * one).sum::<f64>().sqrt();
        left.map(|one| one / length).collect::<Vec<f64>>()
    };
    let is_dense = |by: f64| shrunk(by).iter().sum::<f64>() > features_max.sqrt();
    let (mut low, mut high) = (0.0, shares.clone().filter(|&one| one < 1.0).fold(0.0, f64::max));
    while is_dense(0.0) && high - low > BISECTION_WIDTH {
        let middle = 0.5 * (low + high);
        if is_dense(middle) { low = middle } else { high = middle }
    }
    Some(shrunk(if is_dense(0.0) { high } else { 0.0 }))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    const SETTINGS: Settings = Settings { states: 3, penalty: 5.0, seed: 0 };

    #[test]
    fn planted_regimes_are_found_and_noise_is_left_out() {
        let truth: Vec<usize> = (0..600).map(|row| [1, 2, 0][row / 50 % 3]).collect();
        let returns: Vec<f64> = truth.iter().map(|&state| 1.0 - state as f64).collect();
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let rows = Array2::from_shape_fn((600, 5), |(row, column)| {
            random.random::<f64>() - 0.5 + if column < 2 { 2.0 * returns[row] } else { 0.0 }
        });
        let found = fit_sparse(&rows, &returns, SETTINGS, 1.9).unwrap();
        assert_eq!(found.fit.labels, truth);
        let used: Vec<bool> = found.feature_weights.iter().map(|&weight| weight > 0.0).collect();
        assert_eq!(used, [true, true, false, false, false]);
    }

    #[test]
    fn rows_that_say_nothing_leave_states_empty() {
        let found = fit_sparse(&Array2::ones((40, 1)), &[0.0; 40], SETTINGS, 4.0).unwrap();
        assert_eq!(found.fit.labels, [0; 40]);
        assert!(found.fit.centres[2][0].is_nan());
        assert_eq!(fit_sparse(&Array2::ones((0, 3)), &[], SETTINGS, 4.0), None);
    }
}
