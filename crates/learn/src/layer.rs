//! A dense layer while it learns.

use candle_core::{DType, Device, Tensor, Var};
use candle_nn::{AdamW, Optimizer, ParamsAdamW};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rickbrain_indicators::networks::Dense;

use crate::{Error, Result};

const LEARNING_RATE: f64 = 3e-3;

pub(crate) struct Layer {
    weights: Var,
    biases: Var,
}

impl Layer {
    /// Candle's own generator cannot be seeded on a CPU, so the first weights are drawn here.
    pub(crate) fn new(inputs: usize, outputs: usize, draws: &mut ChaCha8Rng) -> Result<Self> {
        let reach = (3.0 / inputs as f32).sqrt();
        let weights = (0..inputs * outputs).map(|_| draws.random_range(-reach..reach)).collect();
        Ok(Self {
            weights: Var::from_tensor(&rows(weights, inputs)?)?,
            biases: Var::zeros(outputs, DType::F32, &Device::Cpu)?,
        })
    }

    pub(crate) fn shaped_as<const IN: usize, const OUT: usize>(
        _: &Dense<IN, OUT>,
        draws: &mut ChaCha8Rng,
    ) -> Result<Self> {
        Self::new(IN, OUT, draws)
    }

    /// It gives 0 for every input until it has learnt.
    pub(crate) fn silenced(self) -> Result<Self> {
        self.weights.set(&self.weights.zeros_like()?)?;
        Ok(self)
    }

    /// One row of outputs for each row of inputs.
    pub(crate) fn linear(&self, inputs: &Tensor) -> Result<Tensor> {
        Ok(inputs.matmul(&self.weights.t()?)?.broadcast_add(&self.biases)?)
    }

    pub(crate) fn tanh(&self, inputs: &Tensor) -> Result<Tensor> {
        Ok(self.linear(inputs)?.tanh()?)
    }

    pub(crate) fn export<const IN: usize, const OUT: usize>(&self) -> Result<Dense<IN, OUT>> {
        Dense::new(values(&self.weights)?, values(&self.biases)?).map_err(Error::Diverged)
    }
}

pub(crate) fn optimizer(layers: &[&Layer]) -> Result<AdamW> {
    let variables = layers.iter().flat_map(|layer| [layer.weights.clone(), layer.biases.clone()]);
    Ok(AdamW::new(variables.collect(), ParamsAdamW { lr: LEARNING_RATE, ..Default::default() })?)
}

pub(crate) fn rows(values: Vec<f32>, width: usize) -> Result<Tensor> {
    Ok(Tensor::from_vec(values, ((), width), &Device::Cpu)?)
}

pub(crate) fn values(tensor: &Tensor) -> Result<Vec<f32>> {
    Ok(tensor.flatten_all()?.to_vec1()?)
}
