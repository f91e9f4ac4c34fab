//! Fits statistical jump models as the Python package `jumpmodels` defines them.
//!
//! A model is centres and a penalty. Its objective is half the squared distance of every row to
//! its state's centre, plus the penalty for every change of state. Fitted labels look ahead, so
//! only the centres ever reach a decision.

mod plain;
mod scale;
mod sparse;

pub use ndarray::Array2;
pub use plain::{Fit, Settings, fit};
pub use scale::Scale;
pub use sparse::{SparseFit, fit_sparse};
