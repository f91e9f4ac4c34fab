//! How much of the account a record can change. With many positions, few records need cost them all.

use rickbrain_events::{Action, Event, OrderRequested};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The bridge's own word to others. It is decided only when no other rule has anything to say,
    /// and gives none of them anything.
    Reports,
    /// What is wanted, but nothing that a position is valued by.
    Wishes,
    Everything,
}

impl Reach {
    pub(crate) fn of(event: &Event) -> Self {
        match event {
            Event::Standing(_)
            | Event::Checkpoint(_)
            | Event::BrokerQueried(_)
            | Event::PositionsReported(_)
            | Event::StancesReported(_) => Self::Reports,
            Event::ExitPlanned(plan) if plan.keep.is_none() => Self::Wishes,
            Event::OrderRequested(OrderRequested { action: Action::MoveStop { .. }, .. })
            | Event::Signal(_)
            | Event::Instruction(_)
            | Event::SignalIgnored(_)
            | Event::InstructionIgnored(_)
            | Event::Heartbeat(_)
            | Event::PeerNoted(_) => Self::Wishes,
            _ => Self::Everything,
        }
    }
}
