//! What the live muscle remembers of its stream beside the projections. It survives as they do.

use rickbrain_config::Config;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::binary;
use rickbrain_events::engine::Engine;
use rickbrain_events::{
    ChartWanted, Command, CommandObstacle, Event, Record, Role, Setback, Timestamp, Zone,
};
use rickbrain_node::link::HostKind;
use rickbrain_node::{Bookkeeping, Host};
use rickbrain_sim_broker::SimulatedBroker;
use serde::{Deserialize, Serialize};

use crate::answers::Answers;
use crate::mailbox::Mailbox;
use crate::receipts::Receipts;
use crate::witness::Witness;
use crate::{Execution, Muscle, Seen};

#[derive(Clone, Serialize, Deserialize)]
pub struct MuscleBookkeeping {
    /// The paper account as the log has it.
    pub paper_broker: SimulatedBroker,
    pub seen: Seen,
    pub execution: Execution,
    pub last_signal_at: Option<Timestamp>,
    /// The last in which a server's clock has shown the machine's time.
    pub confirmed_zone: Option<(Zone, Timestamp)>,
    /// What the brain has asked for, and no terminal has given yet.
    pub charts_wanted: Vec<ChartWanted>,
    pub(crate) answers: Answers,
    pub(crate) receipts: Receipts,
    pub(crate) mailbox: Mailbox,
    /// The last record that the broker, and the last that the brain, has to answer.
    pub(crate) for_broker_seq: u64,
    pub(crate) for_brain_seq: u64,
    /// The last record that a witness should vouch for, and the last command.
    pub(crate) for_witness_seq: u64,
    pub(crate) command_seq: u64,
    pub(crate) setback: Setback,
    /// The strictest command since the last `resume`.
    pub(crate) in_force: Option<Command>,
    /// Why the last command was refused.
    pub(crate) obstacle: Option<CommandObstacle>,
}

impl Default for MuscleBookkeeping {
    fn default() -> Self {
        Self {
            paper_broker: SimulatedBroker::new(Config::default()),
            seen: Seen::default(),
            execution: Execution::default(),
            last_signal_at: None,
            answers: Answers::default(),
            receipts: Receipts::default(),
            charts_wanted: Vec::new(),
            mailbox: Mailbox::default(),
            for_broker_seq: 0,
            for_brain_seq: 0,
            confirmed_zone: None,
            for_witness_seq: 0,
            command_seq: 0,
            setback: Setback::default(),
            in_force: None,
            obstacle: None,
        }
    }
}

impl Bookkeeping for MuscleBookkeeping {
    fn note(&mut self, record: &Record) -> Result<(), UnreadableConfig> {
        self.setback.follow(record);
        let record = &*self.setback.at_true_time(record);
        // The paper account rests while the real one trades.
        if !self.execution.mode().is_active() || matches!(record.event, Event::ConfigLoaded(_)) {
            self.paper_broker.restore(record)?;
        }
        self.seen.note(&record.event, record.at);
        match &record.event {
            Event::Tick(_) | Event::PathQuote(_) => return Ok(()),
            Event::OrderRequested(_) | Event::BrokerQueried(_) => {
                self.for_broker_seq = record.id.seq
            }
            Event::BarClosed(_) | Event::PeriodEnded(_) | Event::PositionsReported(_) => {
                self.for_brain_seq = record.id.seq
            }
            Event::Signal(_) | Event::Instruction(_) => self.last_signal_at = Some(record.at),
            Event::ChartWanted(wanted) if !self.charts_wanted.contains(wanted) => {
                self.charts_wanted.push(*wanted)
            }
            Event::ChartHistory(given) => self.charts_wanted.retain(|wanted| {
                (wanted.symbol, wanted.timeframe) != (given.symbol, given.timeframe)
            }),
            Event::ZoneConfirmed(confirmed) => {
                self.confirmed_zone = Some((confirmed.zone, record.at))
            }
            Event::CommandRefused(refused) => self.obstacle = Some(refused.reason),
            Event::Commanded(order) => {
                (self.obstacle, self.command_seq) = (None, record.id.seq);
                self.in_force = match (order.command, self.in_force) {
                    (Command::Resume | Command::SwitchAccount, _) => None,
                    (
                        Command::HaltStrategy(_)
                        | Command::ResumeStrategy(_)
                        | Command::Close { .. }
                        | Command::Reload,
                        former,
                    ) => former,
                    (Command::Halt, Some(stricter))
                    | (Command::Flatten, Some(stricter @ Command::FlattenNow)) => Some(stricter),
                    (command, _) => Some(command),
                }
            }
            _ => {}
        }
        if Witness::cares_about(&record.event) {
            self.for_witness_seq = record.id.seq;
        }
        self.execution.note(record);
        self.answers.note(record);
        self.receipts.note(record);
        self.mailbox.note(record, !self.execution.mode().is_active());
        Ok(())
    }
}

impl Host for Muscle {
    const SIDE: HostKind = HostKind::Muscle;
    const ROLE: Role = Role::Muscle;
    type Bookkeeping = MuscleBookkeeping;

    #[inline(never)]
    fn decode(snapshot: &[u8]) -> Option<Engine<Self>> {
        binary::decode(snapshot).ok()
    }

    fn subscribes_to(record: &Record) -> bool {
        Self::subscribes_to(record)
    }
}
