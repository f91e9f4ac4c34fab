//! What the owner is told, and of which kind it is.

use chrono::NaiveDate;
use rickbrain_events::{Alert, Money, RecordId, Span, Standing, Timestamp, TraceId};
use serde::{Deserialize, Serialize};

use crate::Filled;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub about: RecordId,
    pub at: Timestamp,
    pub trace: TraceId,
    pub topic: Topic,
    /// The channels that have it, so that a restart sends it only to the others.
    pub taken_by: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Topic {
    Alert(Alert),
    Fill(Filled),
    Day(DaySummary),
}

/// One of the firm's days, as it ended.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DaySummary {
    pub date: NaiveDate,
    pub opened: u32,
    pub closed: u32,
    pub refused: u32,
    /// Closed profit, after costs.
    pub profit: Money,
    pub standing: Standing,
}

/// What the owner chooses among for each channel, the most pressing first.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Kind {
    Critical,
    Warning,
    Fill,
    Summary,
}

impl Letter {
    /// After this a letter is history, which is what the log is for.
    pub const AGE_MAX: Span = Span::days(2);

    pub fn kind(&self) -> Kind {
        match &self.topic {
            // These cost entries at worst, and leave the guard as it is.
            Topic::Alert(
                Alert::RateLimit { .. }
                | Alert::ConfigMismatch { .. }
                | Alert::TickValueDoubtful { .. }
                | Alert::CalendarMissing
                | Alert::CalendarUnread { .. }
                | Alert::ContextExpired { .. }
                | Alert::ServicePaused { .. }
                | Alert::ProgramFailed { .. }
                | Alert::InDoubt(_),
            ) => Kind::Warning,
            Topic::Alert(_) => Kind::Critical,
            Topic::Fill(_) => Kind::Fill,
            Topic::Day(_) => Kind::Summary,
        }
    }
}

impl Kind {
    /// How many may wait. Each kind has its own room, so that none can crowd out another.
    pub fn room(self) -> usize {
        match self {
            // A flatten of 500 symbols is one commit.
            Self::Fill => 500,
            Self::Critical | Self::Warning | Self::Summary => 100,
        }
    }
}
