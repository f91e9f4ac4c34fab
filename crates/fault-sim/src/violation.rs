//! What must hold in every run.

use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Invariant {
    #[strum(to_string = "nothing acknowledged is lost")]
    NothingLost,
    #[strum(to_string = "a copy is a prefix of its stream, or a named fork")]
    CopiesAgree,
    #[strum(to_string = "no effect precedes its commit")]
    CommitFirst,
    #[strum(to_string = "an intent is sent at most once")]
    IntentOnce,
    #[strum(to_string = "an instruction opens one position at most")]
    InstructionOnce,
    #[strum(to_string = "a strategy has no second entry on a symbol")]
    OneEntry,
    #[strum(to_string = "no symbol is long and short by our doing")]
    OneSide,
    #[strum(to_string = "nothing opens that config forbids")]
    OnlyWhatIsAllowed,
    #[strum(to_string = "an entry is as it was asked for, and no larger")]
    EntryAsAsked,
    #[strum(to_string = "an entry waits for its limit or its trigger")]
    LevelsAreWaitedFor,
    #[strum(to_string = "an entry that is dropped is never sent")]
    DroppedStaysDropped,
    #[strum(to_string = "every position has a stop")]
    AlwaysAStop,
    #[strum(to_string = "a stop only tightens")]
    StopsOnlyTighten,
    #[strum(to_string = "a trader's stop and target rest at the broker")]
    LevelsRest,
    #[strum(to_string = "the bridge adds no exit of its own to a trader's position")]
    NoExitOfOurOwn,
    #[strum(to_string = "a close is carried out")]
    ClosesAreCarriedOut,
    #[strum(to_string = "the firm's floors hold, but for a gap or a person")]
    FloorsHold,
    #[strum(to_string = "a healthy account is neither closed nor said to be breached")]
    HealthyIsLeftAlone,
    #[strum(to_string = "the kill comes within seconds of a true crossing")]
    KillInTime,
    #[strum(to_string = "our floors are never below the firm's")]
    FloorsAreTheFirms,
    #[strum(to_string = "our equity, and each trade's result, are the broker's")]
    FiguresAgree,
    #[strum(to_string = "every accepted request is recorded and has its effect")]
    RequestsTakeEffect,
    #[strum(to_string = "nothing but the kill switch trades while the firm bans it")]
    NewsIsRespected,
    #[strum(to_string = "the bridge's own checks hold")]
    SelfChecksHold,
    #[strum(to_string = "a halt holds until it is lifted")]
    HaltsHold,
    #[strum(to_string = "every tick is recorded once")]
    TicksOnce,
    #[strum(to_string = "the state from a snapshot is the state from the start")]
    SnapshotsAgree,
    #[strum(to_string = "replay is identical")]
    ReplayIdentical,
    #[strum(to_string = "once faults stop, the book is right and trading resumes")]
    TradingResumes,
    #[strum(to_string = "a host stops only for a fault")]
    NoStopWithoutCause,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Violation {
    pub invariant: Invariant,
    pub detail: String,
}

pub(crate) type Checked<T = ()> = Result<T, Violation>;

impl Invariant {
    pub(crate) fn broken(self, detail: impl Display) -> Violation {
        Violation { invariant: self, detail: detail.to_string() }
    }

    pub(crate) fn require(self, holds: bool, detail: impl Display) -> Checked {
        if holds { Ok(()) } else { Err(self.broken(detail)) }
    }
}

impl Display for Violation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "it is not true that {}: {}", self.invariant, self.detail)
    }
}
