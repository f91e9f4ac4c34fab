//! What the learned gate reads: the entropy's five features as a graph that changes over time.

use std::array::from_fn;

use rickbrain_events::{Graph, Graphs};

use crate::correlation;
use crate::model_inputs::{Features, Ohlcv, ROWS, raw_features, z_scores};

const STEP_BARS: usize = ROWS / Graph::STEPS;
const EDGE_BARS: usize = 50;
/// RSI, BBW, NATR, volume oscillator and CMF among the model inputs.
const NODE_COLUMNS: [usize; Graph::NODES] = [12, 10, 9, 14, 13];
/// One wild bar must not stand for its whole stretch.
const SCORE_MAX: f64 = 5.0;

/// Reads the last [`MODEL_HISTORY_BARS`](crate::MODEL_HISTORY_BARS) bars; `None` with fewer.
pub fn graphs(bars: &[Ohlcv]) -> Option<Graphs> {
    let features = raw_features(bars.last_chunk()?);
    let scores = z_scores(&features);
    Some(from_fn(|step| {
        let rows = &scores[step * STEP_BARS..][..STEP_BARS];
        let context: [f32; Graph::CONTEXT] = from_fn(|column| {
            let clipped = rows.iter().map(|row| row[column].clamp(-SCORE_MAX, SCORE_MAX));
            (clipped.sum::<f64>() / STEP_BARS as f64) as f32
        });
        let end = features.len() - ROWS + (step + 1) * STEP_BARS;
        let edges = edges(&features[end - EDGE_BARS..end]);
        Graph { nodes: NODE_COLUMNS.map(|column| context[column]), edges, context }
    }))
}

/// A feature that is constant or undefined is unrelated to the others.
fn edges(rows: &[Features]) -> [f32; Graph::EDGES] {
    let mut edges = [0.0; Graph::EDGES];
    for (edge, (left, right)) in edges.iter_mut().zip(Graph::pairs()) {
        let pair = |row: &Features| row[NODE_COLUMNS[left]].zip(row[NODE_COLUMNS[right]]);
        *edge = correlation(rows.iter().filter_map(pair)).unwrap_or(0.0) as f32;
    }
    edges
}
