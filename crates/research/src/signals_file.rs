//! A run on a file of signals. Whoever made the file may have seen every one of its days, so the lab
//! calls none of them out of sample.

use rickbrain_audit::WarningCode;
use rickbrain_config::Config;
use rickbrain_replay::Backtest;
use serde::{Deserialize, Serialize};

use crate::{Axis, Result, Space, require};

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

/// Trials that cannot differ would only count against the run, and show a false overfitting.
pub(crate) fn require_effect(space: &Space, config: &Config) -> Result<()> {
    let has_scientist =
        config.roster().is_some_and(|all| all.iter().any(|one| one.builtin.is_some()));
    space.axes.iter().try_for_each(|Axis { key, .. }| {
        let cause = format!("`{key}` is the scientist's, and changes nothing with --signals");
        require(has_scientist || !config.is_scientists_key(key), cause)
    })
}
