//! The kinds of thing that go wrong.

use serde::Serialize;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    /// The process dies between two steps. What it wrote stays in the system's cache.
    Crash,
    PowerLoss,
    /// The power fails in the middle of a disk operation.
    TornWrite,
    /// The power fails after a write and before its sync.
    LostWrite,
    FailedWrite,
    FailedSync,
    /// Every write fails for minutes, through restarts.
    FullDisk,
    BitRot,
    LostDisk,
    OldCopy,
    /// From under the running host: a segment, a stream, the snapshots or all; or the open segment is cut.
    DeletedFile,
    Partition,
    Delay,
    Reconnect,
    ClockJump,
    /// On one host or both, with a restart.
    ConfigChange,
    TerminalRestart,
    PriceGap,
    WideSpread,
    ManualTrade,
    /// Credit, a deposit or a payout.
    Transfer,
    LostReply,
    LateReply,
    RepeatedReply,
    /// The broker answers "timeout", and may still fill the order within a minute.
    Timeout,
    PartialFill,
    Requote,
    /// The broker fills an entry, and leaves out its target.
    DroppedTarget,
}

impl Fault {
    /// How often it is drawn. An owner is busier than a disk is fragile.
    pub(crate) fn weight(self) -> usize {
        match self {
            Self::ManualTrade => 6,
            Self::ClockJump | Self::ConfigChange | Self::Transfer => 2,
            _ => 1,
        }
    }

    pub(crate) fn befalls_an_order(self) -> bool {
        self >= Self::LostReply
    }
}
