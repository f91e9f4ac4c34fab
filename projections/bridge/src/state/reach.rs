//! How much of the account a record can change. With many positions, few records need cost them all.

use rickbrain_events::Event;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// The bridge's own word to others. It is decided only when no other rule has anything to say,
    /// and gives none of them anything.
    Reports,
    /// What is wanted or under way. It may end an entry or tighten a stop, but puts nothing at stake.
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
            Event::Signal(_)
            | Event::SignalIgnored(_)
            | Event::SignalRefused(_)
            | Event::Instruction(_)
            | Event::InstructionIgnored(_)
            | Event::InstructionRefused(_)
            | Event::OrderRequested(_)
            | Event::OrderResult(_)
            | Event::Heartbeat(_)
            | Event::PeerNoted(_)
            | Event::Timer(_) => Self::Wishes,
            _ => Self::Everything,
        }
    }
}
