//! Firms' rules as they stood on a date, for `init` to write out.

use std::str::FromStr;

use rickbrain_events::{ConfigText, ParseError};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Preset {
    pub name: &'static str,
    pub(crate) rules: &'static str,
}

macro_rules! preset {
    ($name:literal) => {
        Preset { name: $name, rules: include_str!(concat!("../presets/", $name, ".yaml")) }
    };
}

impl Preset {
    pub const DEFAULT: Self = preset!("ftmo-swing");
    pub const ALL: [Self; 7] = [
        Self::DEFAULT,
        preset!("ftmo-standard"),
        preset!("ftmo-1step"),
        preset!("fundednext"),
        preset!("the5ers"),
        preset!("the5ers-classic"),
        preset!("fundingpips"),
    ];

    pub fn text(self) -> ConfigText {
        let header = include_str!("../presets/header.yaml").replace("{preset}", self.name);
        let thresholds = include_str!("../presets/thresholds.json").to_owned();
        ConfigText { compliance: header + self.rules, thresholds, ..ConfigText::default() }
    }
}

impl FromStr for Preset {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let found = Self::ALL.into_iter().find(|preset| preset.name == text);
        found.ok_or_else(|| ParseError::new(text, "a preset"))
    }
}
