//! The two numbers that tell builds apart: what a build can read, and how it decides.

use serde::{Deserialize, Serialize};

/// A build writes this format, and reads every earlier one. Anything that the last release could
/// not read raises it: a new kind, version or variant of record, or a new config key.
/// `schemas/tests` fails until it has been raised.
pub const LOG_FORMAT: u32 = 2;

/// Builds of one revision make the same decisions from the same inputs and config.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RulesRevision(pub u32);

impl RulesRevision {
    /// That of every log of format 1.
    pub const FIRST: Self = Self(1);
    /// Raise it, once between releases, when a decided record changes in any way. The released
    /// fixtures stop replaying until it has been raised.
    pub const CURRENT: Self = Self(2);
}

impl std::fmt::Display for RulesRevision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}
