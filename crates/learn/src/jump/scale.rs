//! Clipping and standardising, learnt from training rows alone.

use ndarray::Array2;

const CLIP_DEVIATIONS: f64 = 3.0;

/// For one feature.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    pub mean: f64,
    /// 1 for a constant feature.
    pub deviation: f64,
}

impl Scale {
    pub fn of_columns(rows: &Array2<f64>) -> Vec<Self> {
        rows.columns().into_iter().map(|column| Self::of(&column.to_vec())).collect()
    }

    pub fn apply(scales: &[Self], rows: &Array2<f64>) -> Array2<f64> {
        Array2::from_shape_fn(rows.dim(), |(row, column)| {
            let Self { low, high, mean, deviation } = scales[column];
            (rows[(row, column)].max(low).min(high) - mean) / deviation
        })
    }

    fn of(values: &[f64]) -> Self {
        let (mean, deviation) = moments(values.iter().copied());
        let (low, high) = (mean - CLIP_DEVIATIONS * deviation, mean + CLIP_DEVIATIONS * deviation);
        let (mean, deviation) = moments(values.iter().map(|value| value.max(low).min(high)));
        Self { low, high, mean, deviation: if deviation > 0.0 { deviation } else { 1.0 } }
    }
}

/// The mean, and the deviation with divisor n.
fn moments(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (mean, (values.map(|value| (value - mean) * (value - mean)).sum::<f64>() / count).sqrt())
}
