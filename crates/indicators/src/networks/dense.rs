//! A layer whose shape is part of its type, so that weights of another shape cannot be read.

use serde::{Deserialize, Serialize};

/// Far above any trained weight, and low enough that no sum can overflow.
const WEIGHT_MAX: f32 = 1_000.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Dense<const IN: usize, const OUT: usize> {
    /// `IN` for the first output, then for the second.
    weights: Vec<f32>,
    biases: Vec<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Unchecked {
    weights: Vec<f32>,
    biases: Vec<f32>,
}

impl<const IN: usize, const OUT: usize> TryFrom<Unchecked> for Dense<IN, OUT> {
    type Error = String;

    fn try_from(Unchecked { weights, biases }: Unchecked) -> Result<Self, String> {
        Self::new(weights, biases)
    }
}

impl<const IN: usize, const OUT: usize> Default for Dense<IN, OUT> {
    fn default() -> Self {
        Self { weights: vec![0.0; IN * OUT], biases: vec![0.0; OUT] }
    }
}

impl<const IN: usize, const OUT: usize> Dense<IN, OUT> {
    pub fn new(weights: Vec<f32>, biases: Vec<f32>) -> Result<Self, String> {
        let (found, wanted) = ((weights.len(), biases.len()), (IN * OUT, OUT));
        if found != wanted {
            return Err(format!(
                "a layer has {} weights and {} biases where this network has {} and {}",
                found.0, found.1, wanted.0, wanted.1
            ));
        }
        if !weights.iter().chain(&biases).all(|weight| weight.abs() <= WEIGHT_MAX) {
            return Err(format!("a weight is not a number within ±{WEIGHT_MAX}"));
        }
        Ok(Self { weights, biases })
    }

    pub(crate) fn linear(&self, inputs: [f32; IN]) -> [f32; OUT] {
        std::array::from_fn(|output| {
            let products = self.weights[output * IN..].iter().zip(inputs).map(|(w, x)| w * x);
            products.sum::<f32>() + self.biases[output]
        })
    }

    pub(crate) fn tanh(&self, inputs: [f32; IN]) -> [f32; OUT] {
        self.linear(inputs).map(libm::tanhf)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Dense<2, 1>, String> {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }

    #[test]
    fn each_output_has_its_own_row_of_weights() {
        let layer = Dense::<2, 2>::new(vec![1.0, 2.0, 3.0, 4.0], vec![0.5, -0.5]).unwrap();
        assert_eq!(layer.linear([10.0, 100.0]), [210.5, 429.5]);
    }

    #[test]
    fn another_shape_or_a_wild_weight_cannot_be_read() {
        assert!(read(r#"{"weights": [1, 2], "biases": [3]}"#).is_ok());
        let short = read(r#"{"weights": [1], "biases": [3]}"#).unwrap_err();
        assert!(short.contains("has 1 weights and 1 biases where this network has 2"), "{short}");
        let wild = read(r#"{"weights": [1, 2], "biases": [1e39]}"#).unwrap_err();
        assert!(wild.contains("±1000") || wild.contains("out of range"), "{wild}");
        assert!(Dense::<1, 1>::new(vec![f32::NAN], vec![0.0]).is_err());
    }
}
