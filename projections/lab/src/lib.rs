//! The lab's stream as state: runs, trials and promotions, and what a strategy must show before it
//! trades real money. The runs themselves are made by `rickbrain-research`.

mod check;
mod evidence;
mod paper;
mod standards;
mod state;

pub use check::{Check, Mark, table};
pub use evidence::{Appraisal, Evidence, appraise};
pub use paper::{PaperTrading, Scorecard};
pub use standards::{EvidenceLimits, PaperLimits, STANDARDS_FILE, Standards};
pub use state::{LabState, Run, UnknownRun};
