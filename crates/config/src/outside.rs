//! What the strategy makes of context and of LLMs. Where they are is for `host.toml` to say.

use rickbrain_events::{LlmMode, Span};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, require, within};

/// An agent's wait and level 2's together must end before the next bar.
pub(crate) const TIMEOUT_SECONDS_MAX: u32 = 120;
const MINUTES_MAX: u32 = 525_600;

sections! {
    /// The minutes count from when a feed's next good poll was due.
    ContextRules {
        fresh_minutes: u32 = 1,
        acceptable_minutes: u32 = 5,
        stale_minutes: u32 = 15,
        /// Multiplies an entry's confidence while a feed that its agents read is expired.
        expired_confidence: f64 = 0.8,
        /// Older headlines are left out of a prompt.
        headline_hours: u32 = 24,
    }
    LlmRules {
        mode: LlmMode = LlmMode::Off,
        /// The scores on which level 2 is asked, both ends included.
        grey_zone: [f64; 2] = [0.45, 0.55],
        timeout_seconds: u32 = 10,
        /// Level 2 is asked once in this time for a symbol, and its answer stands as long.
        interval_minutes: u32 = 60,
    }
}

impl ContextRules {
    pub(crate) fn check(&self) -> Checked {
        let Self { fresh_minutes, acceptable_minutes, stale_minutes, .. } = *self;
        within("context.fresh_minutes", fresh_minutes, 0..=MINUTES_MAX)?;
        within("context.acceptable_minutes", acceptable_minutes, fresh_minutes..=MINUTES_MAX)?;
        within("context.stale_minutes", stale_minutes, acceptable_minutes..=MINUTES_MAX)?;
        within("context.expired_confidence", self.expired_confidence, 0.0..=1.0)?;
        within("context.headline_hours", self.headline_hours, 1..=8_760)
    }
}

impl LlmRules {
    pub fn is_grey(&self, score: f64) -> bool {
        (self.grey_zone[0]..=self.grey_zone[1]).contains(&score)
    }

    pub fn interval(&self) -> Span {
        Span::minutes(self.interval_minutes)
    }

    pub(crate) fn check(&self) -> Checked {
        let [low, high] = self.grey_zone;
        let is_range = 0.0 <= low && low <= high && high <= 1.0;
        require(is_range, "llm.grey_zone", "needs two scores from 0 to 1, the lower first")?;
        within("llm.timeout_seconds", self.timeout_seconds, 1..=TIMEOUT_SECONDS_MAX)?;
        within("llm.interval_minutes", self.interval_minutes, 5..=1_440)
    }
}
