//! How a deploy ended.

use std::fmt;

use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Ending {
    Unchanged,
    Checked,
    /// Nothing was installed, and the host is as it was.
    Refused {
        reason: String,
    },
    Deployed,
    RolledBack {
        reason: String,
        mailed: bool,
    },
    /// There is no healthy host, and a person must act.
    Stranded {
        reason: String,
        mailed: bool,
    },
}

impl Ending {
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Unchanged | Self::Checked | Self::Deployed)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchanged => write!(out, "This build and config are already installed."),
            Self::Checked => write!(out, "It passes the checks. Nothing was changed."),
            Self::Refused { reason } => write!(out, "nothing was changed: {reason}"),
            Self::Deployed => write!(out, "Deployed, and the host is well."),
            Self::RolledBack { reason, .. } => {
                write!(out, "the deploy was rolled back, and the old release is running: {reason}")
            }
            Self::Stranded { reason, .. } => {
                write!(out, "the deploy failed, and NO HEALTHY HOST IS RUNNING: {reason}")
            }
        }
    }
}
