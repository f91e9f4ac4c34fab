//! Coordinate descent between labels and centres, from several starts.
//!
//! The objective has many local optima of nearly one depth, so the starts decide which is found.
//! They are drawn as `jumpmodels` draws them, and a seed gives here the model that it gives there.

use ndarray::Array2;
use rand_mt::Mt;

const STARTS: usize = 10;
const ITERATIONS_MAX: usize = 1_000;
const TOLERANCE: f64 = 1e-8;
/// How many rows greedy k-means++ tries for each further centre.
const CANDIDATES: usize = 3;

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub states: usize,
    pub penalty: f64,
    pub seed: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// By falling mean return. A state without rows comes last, and its centre is NaN.
    pub centres: Vec<Vec<f64>>,
    /// With hindsight.
    pub labels: Vec<usize>,
    pub objective: f64,
}

/// `returns` has one value for each row, and only orders the states. None without rows.
pub fn fit(rows: &Array2<f64>, returns: &[f64], settings: Settings) -> Option<Fit> {
    Some(best_fit(rows, settings, None)?.sorted_by(returns))
}

pub(crate) fn best_fit(
    rows: &Array2<f64>,
    settings: Settings,
    further_start: Option<Vec<Vec<f64>>>,
) -> Option<Fit> {
    let rows = rows.as_standard_layout();
    let all = rows.as_slice().filter(|all| !all.is_empty() && settings.states > 0)?;
    let rows: Vec<&[f64]> = all.chunks_exact(rows.ncols()).collect();
    let mut random = Mt::new((settings.seed ^ (settings.seed >> 32)) as u32);
    let starts = (0..STARTS).map(|_| spread_centres(&rows, settings.states, &mut random));
    let fits = starts.chain(further_start).map(|start| descend(&rows, start, settings.penalty));
    fits.min_by(|a, b| a.objective.total_cmp(&b.objective))
}

fn descend(rows: &[&[f64]], start: Vec<Vec<f64>>, penalty: f64) -> Fit {
    let mut fit = decode(rows, start, penalty);
    for _ in 0..ITERATIONS_MAX {
        let centres = means(rows.iter().copied(), &fit.labels, fit.centres.len());
        let next = decode(rows, centres, penalty);
        let settled = next.labels == fit.labels || fit.objective - next.objective <= TOLERANCE;
        fit = next;
        if settled {
            break;
        }
    }
    fit
}

/// The cheapest path through all rows. Ties go to the lowest state.
fn decode(rows: &[&[f64]], centres: Vec<Vec<f64>>, penalty: f64) -> Fit {
    let states = centres.len();
    let mut costs = vec![0.0; (rows.len() + 1) * states];
    for (index, row) in rows.iter().enumerate() {
        let (before, now) = costs[index * states..].split_at_mut(states);
        let jump = cheapest(before.iter().copied()).1 + penalty;
        for ((cost, stay), centre) in now.iter_mut().zip(&*before).zip(&centres) {
            // The distance to an empty state is NaN, which `min` passes over.
            *cost = (0.5 * distance(row, centre)).min(f64::INFINITY) + stay.min(jump);
        }
    }
    let (mut state, objective) = cheapest(costs[rows.len() * states..].iter().copied());
    let mut labels = vec![0; rows.len()];
    for (label, before) in labels.iter_mut().zip(costs.chunks_exact(states)).rev() {
        *label = state;
        let arriving = |(from, cost)| if from == *label { cost } else { cost + penalty };
        state = cheapest(before.iter().copied().enumerate().map(arriving)).0;
    }
    Fit { centres, labels, objective }
}

fn cheapest(costs: impl Iterator<Item = f64>) -> (usize, f64) {
    let lower = |best: (usize, f64), next: (usize, f64)| if next.1 < best.1 { next } else { best };
    costs.enumerate().fold((0, f64::INFINITY), lower)
}

/// Squared.
fn distance(row: &[f64], centre: &[f64]) -> f64 {
    row.iter().zip(centre).map(|(x, c)| (x - c) * (x - c)).sum()
}

pub(crate) fn means<'a>(
    rows: impl Iterator<Item = &'a [f64]>,
    labels: &[usize],
    states: usize,
) -> Vec<Vec<f64>> {
    let mut rows = rows.peekable();
    let mut sums = vec![(0.0, vec![0.0; rows.peek().map_or(0, |row| row.len())]); states];
    for (row, &label) in rows.zip(labels) {
        sums[label].0 += 1.0;
        sums[label].1.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    sums.into_iter().map(|(count, sum)| sum.iter().map(|sum| sum / count).collect()).collect()
}

/// Greedy k-means++: rows far from the centres so far are the likeliest to be the next.
fn spread_centres(rows: &[&[f64]], states: usize, random: &mut Mt) -> Vec<Vec<f64>> {
    let first = rows[(uniform(random) * rows.len() as f64) as usize];
    let mut nearest: Vec<f64> = rows.iter().map(|row| distance(row, first)).collect();
    let mut centres = vec![first.to_vec()];
    while centres.len() < states {
        let tries: [_; CANDIDATES] = std::array::from_fn(|_| {
            let mut left = uniform(random) * nearest.iter().sum::<f64>();
            let reached = nearest.iter().position(|weight| {
                left -= weight;
                left <= 0.0
            });
            let centre = rows[reached.unwrap_or(rows.len() - 1)];
            let nearer = rows.iter().zip(&nearest).map(|(row, old)| old.min(distance(row, centre)));
            (centre, nearer.collect::<Vec<f64>>())
        });
        let (best, _) = cheapest(tries.iter().map(|(_, nearer)| nearer.iter().sum()));
        centres.push(tries[best].0.to_vec());
        nearest.clone_from(&tries[best].1);
    }
    centres
}

/// Below 1, from 53 bits of two draws, as NumPy's `RandomState` makes it.
fn uniform(random: &mut Mt) -> f64 {
    let (high, low) = (random.next_u32() >> 5, random.next_u32() >> 6);
    (u64::from(high) << 26 | u64::from(low)) as f64 / (1_u64 << 53) as f64
}

impl Fit {
    pub(crate) fn sorted_by(self, returns: &[f64]) -> Self {
        let mean_returns = means(returns.chunks(1), &self.labels, self.centres.len());
        let key = |state: usize| mean_returns[state].first().map_or(0.0, |mean| mean.max(f64::MIN));
        let mut order: Vec<usize> = (0..self.centres.len()).collect();
        order.sort_by(|&a, &b| key(b).total_cmp(&key(a)));
        let renamed = |label: &usize| order.iter().position(|state| state == label).unwrap_or(0);
        Self {
            centres: order.iter().map(|&state| self.centres[state].clone()).collect(),
            labels: self.labels.iter().map(renamed).collect(),
            objective: self.objective,
        }
    }
}
