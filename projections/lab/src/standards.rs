//! `standards.toml`: the limits of the evidence gate and of the scorecard. Every key is optional.

use std::path::Path;

use rickbrain_config::{ConfigError, read_text};
use serde::Deserialize;

pub const STANDARDS_FILE: &str = "standards.toml";

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Standards {
    pub evidence: EvidenceLimits,
    pub scorecard: PaperLimits,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvidenceLimits {
    pub sharpe_min: f64,
    pub drawdown_max: f64,
    /// The out-of-sample Sharpe ratio as a multiple of the in-sample one.
    pub out_of_sample_ratio_min: f64,
    pub deflated_sharpe_min: f64,
    pub signal_overlap_min: f64,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PaperLimits {
    pub days_min: u32,
    pub trades_min: u32,
    pub daily_loss_hits_max: usize,
    /// As a share of the drawdown that the firm allows.
    pub drawdown_share_max: f64,
    pub false_signals_below: f64,
    pub trade_share_of_profit_max: f64,
    pub heartbeats_lost_max: usize,
    pub sharpe_min: f64,
}

impl Default for EvidenceLimits {
    fn default() -> Self {
        Self {
            sharpe_min: 1.0,
            drawdown_max: 0.15,
            out_of_sample_ratio_min: 0.8,
            deflated_sharpe_min: 0.95,
            signal_overlap_min: 0.9,
        }
    }
}

impl Default for PaperLimits {
    fn default() -> Self {
        Self {
            days_min: 30,
            trades_min: 100,
            daily_loss_hits_max: 0,
            drawdown_share_max: 0.5,
            false_signals_below: 0.4,
            trade_share_of_profit_max: 0.05,
            heartbeats_lost_max: 0,
            sharpe_min: 1.0,
        }
    }
}

impl Standards {
    pub fn of_config(directory: Option<&Path>) -> Result<Self, ConfigError> {
        match directory.map(|directory| directory.join(STANDARDS_FILE)) {
            Some(path) if path.exists() => Self::parse(&read_text(&path)?, &path),
            _ => Ok(Self::default()),
        }
    }

    fn parse(text: &str, path: &Path) -> Result<Self, ConfigError> {
        let standards: Self = toml::from_str(text).map_err(|error| {
            let before = error.span().and_then(|span| text.get(..span.start));
            let line = before.map(|before| before.matches('\n').count() + 1);
            ConfigError::new(path.display(), line, error.message())
        })?;
        let Self { evidence, scorecard } = &standards;
        let fractions = [
            ("drawdown_max", evidence.drawdown_max),
            ("deflated_sharpe_min", evidence.deflated_sharpe_min),
            ("signal_overlap_min", evidence.signal_overlap_min),
            ("drawdown_share_max", scorecard.drawdown_share_max),
            ("false_signals_below", scorecard.false_signals_below),
            ("trade_share_of_profit_max", scorecard.trade_share_of_profit_max),
        ];
        let Some((key, value)) = fractions.iter().find(|(_, one)| !(0.0..=1.0).contains(one))
        else {
            return Ok(standards);
        };
        let line = text.lines().position(|line| line.contains(key)).map(|index| index + 1);
        let cause = format!("`{key}` is {value}, but must be a fraction from 0 to 1 (0.15 is 15%)");
        Err(ConfigError::new(path.display(), line, cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_optional_and_mistakes_are_placed() {
        let parse =
            |text| Standards::parse(text, Path::new("s")).map_err(|error| error.to_string());
        let limits = parse("[scorecard]\ntrades_min = 20\nsharpe_min = 2").unwrap().scorecard;
        assert_eq!(limits, PaperLimits { trades_min: 20, sharpe_min: 2.0, ..Default::default() });
        assert!(
            parse("[evidence]\ndrawdown_max = 15").unwrap_err().starts_with("s, line 2: `draw")
        );
        assert!(parse("\n[scorecard]\ntrades = 1").unwrap_err().starts_with("s, line 3: unknown"));
    }
}
