//! A run on a file of signals. Whoever made the file may have seen every one of its days, so the lab
//! calls none of them out of sample.

use rickbrain_audit::WarningCode;
use rickbrain_replay::Backtest;
use serde::{Deserialize, Serialize};

use crate::Result;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SignalsFile {
    /// What a backtest of it says, if it finds any.
    pub hindsight: Option<String>,
}

impl SignalsFile {
    pub fn of(backtest: &Backtest) -> Result<Self> {
        let (_, summary) = backtest.examine(None, &mut |_| {})?;
        let found = summary.warnings.into_iter().find(|one| one.code == WarningCode::Hindsight);
        Ok(Self { hindsight: found.map(|warning| warning.message) })
    }
}
