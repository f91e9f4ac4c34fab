#![cfg(test)]

mod edits;
mod errors;
mod files;
mod meaning;
mod recorded;
mod shared_data;

use rickbrain_config::{Config, ConfigError};
use rickbrain_events::ConfigText;

/// Three lines, so that whatever a test adds starts on line 4.
const LIMITS: &str =
    "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.1\ndrawdown_type: static\n";

fn parse(compliance: &str, thresholds: &str) -> Result<Config, ConfigError> {
    Config::parse(&ConfigText {
        compliance: compliance.into(),
        thresholds: thresholds.into(),
        models: Vec::new(),
    })
}

fn with(rules: &str) -> Result<Config, ConfigError> {
    parse(&[LIMITS, rules].concat(), "{}")
}
