//! What a strategy must show before it trades real money, and whether paper trading has shown it.

mod check;
mod paper;
mod standards;

pub use check::{Check, Mark, table};
pub use paper::{PaperTrading, Scorecard};
pub use standards::{EvidenceLimits, PaperLimits, STANDARDS_FILE, Standards};
