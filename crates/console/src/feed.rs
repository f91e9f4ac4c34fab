//! What the muscle's stream says of its broker: how recent the figures are, and whose they are.

use rickbrain_events::{
    BrokerLost, Event, ExecutionMode, Origin, Record, Role, TerminalLost, Timestamp,
};

#[derive(Debug, Clone, Default)]
pub(crate) struct Feed {
    /// When the last price or snapshot came. A muscle goes on writing without either.
    pub(crate) heard_at: Option<Timestamp>,
    /// Why the broker is away, if it has gone since the muscle started.
    pub(crate) lost_for: Option<String>,
    /// None on a paper feed, and until a terminal has been on line since the start.
    pub(crate) terminal: Option<ExecutionMode>,
    /// Then records carry the feed's time, and not the world's.
    pub(crate) is_paper: bool,
}

impl Feed {
    pub(crate) fn observe(&mut self, record: &Record) {
        if record.id.stream.role() != Role::Muscle || record.origin == Origin::Peer {
            return;
        }
        match &record.event {
            Event::Started(_) => (self.lost_for, self.terminal) = (None, None),
            Event::TerminalConnected(connected) => {
                (self.lost_for, self.terminal) = (None, Some(connected.mode));
            }
            Event::TerminalLost(TerminalLost { reason })
            | Event::BrokerLost(BrokerLost { reason }) => self.lost_for = Some(reason.clone()),
            Event::BrokerSnapshot(_) => {
                (self.heard_at, self.lost_for) = (Some(record.at), None);
                self.is_paper = self.terminal.is_none();
            }
            Event::Tick(_) | Event::PathQuote(_) | Event::Bar(_) => self.heard_at = Some(record.at),
            _ => {}
        }
    }
}
