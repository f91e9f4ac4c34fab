#![cfg(test)]

mod catalogue;
mod edits;
mod errors;
mod files;
mod holidays;
mod meaning;
mod programmes;
mod recorded;
mod shared_data;
mod strategies;
mod valuation;

use rickbrain_config::{Config, ConfigError};
use rickbrain_events::ConfigText;

/// Three lines, so that whatever a test adds starts on line 4.
const LIMITS: &str =
    "max_daily_loss_pct: 0.05\nmax_overall_drawdown_pct: 0.1\ndrawdown_type: static\n";

fn parse(compliance: &str, thresholds: &str) -> Result<Config, ConfigError> {
    Config::parse(&ConfigText {
        compliance: compliance.into(),
        thresholds: thresholds.into(),
        ..ConfigText::default()
    })
}

fn with(rules: &str) -> Result<Config, ConfigError> {
    parse(&[LIMITS, rules].concat(), "{}")
}

/// A price, a symbol or any other value, from its text.
fn v<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

/// A block that needs nothing from the catalogue.
const OWN: &str = "digits: 3, contract_size: 100000, volume_min: 0.01, volume_step: 0.01, \
                   volume_max: 50, leverage: 30";
