//! Requests from outside strategies and operators: which are worth a record, and what they are told.

use std::collections::BTreeMap;

use rickbrain_bridge::Bridge;
use rickbrain_events::{
    Command, CommandObstacle, Commanded, HaltKind, Heartbeat, Instruction, Signal, Span, Strategy,
    Symbol, Timestamp,
};

use crate::{Answer, MuscleBookkeeping, Receipt, Taken, Verdict};

/// An entry's answer waits this long for the fill, so that it can give the ticket.
const FILL_WAIT: Span = Span::seconds(3);
/// How many records a minute one caller may cause by changes of heartbeat, and by commands.
const RECORDS_A_MINUTE: u32 = 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RequestId(pub u64);

#[derive(Debug, Clone, PartialEq)]
pub enum Request {
    /// It must have an alias. A time in the future is taken as now.
    Signal(Signal),
    /// The same holds here.
    Instruction(Instruction),
    Ping(Heartbeat),
    Command(Commanded),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Reply {
    Signal(Answer),
    Instruction(Receipt),
    /// The caller has the name of a strategy that runs in the brain. Nothing was recorded.
    NameTaken,
    Done,
    CommandRefused(CommandObstacle),
    /// An entry bears the id of a different signal. Nothing was recorded.
    IdReused,
    /// It has no spec and is not held. Nothing was recorded, so made-up names cannot fill the host.
    UnknownSymbol,
    /// Too many: nothing was recorded.
    Throttled,
    /// The host is starting, stopping, or fetching a history that it lacked. Nothing was recorded.
    Unavailable,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Allowance {
    Heartbeats,
    Commands,
    SignalsOverTheLimit,
}

enum Waiting {
    Ready(Reply),
    ForFill(Signal, Timestamp),
    ForReceipt(Instruction, Timestamp),
}

#[derive(Default)]
pub(crate) struct Callers {
    waiting: Vec<(RequestId, Waiting)>,
    /// When each minute began, and how much of it is used.
    used: BTreeMap<(Strategy, Allowance), (Timestamp, u32)>,
}

impl Callers {
    fn spend(
        &mut self,
        caller: Strategy,
        allowance: Allowance,
        most: u32,
        wall: Timestamp,
    ) -> bool {
        let (since, used) = self.used.entry((caller, allowance)).or_insert((wall, 0));
        if wall - *since >= Span::minutes(1) {
            (*since, *used) = (wall, 0);
        }
        *used = used.saturating_add(1);
        *used <= most
    }

    /// Past the rate limit one refusal a minute is recorded.
    pub(crate) fn admits(
        &mut self,
        (strategy, on): (Strategy, Symbol),
        bridge: &Bridge,
        at: Timestamp,
        wall: Timestamp,
    ) -> bool {
        !bridge.is_at_rate_limit(strategy, on, at)
            || self.spend(strategy, Allowance::SignalsOverTheLimit, 1, wall)
    }

    pub(crate) fn admits_heartbeat(&mut self, strategy: Strategy, wall: Timestamp) -> bool {
        self.spend(strategy, Allowance::Heartbeats, RECORDS_A_MINUTE, wall)
    }

    /// What to reply instead of recording the command. One that makes things safer is never held up.
    pub(crate) fn instead_of(
        &mut self,
        order: &Commanded,
        bridge: &Bridge,
        bookkeeping: &MuscleBookkeeping,
        wall: Timestamp,
    ) -> Option<Reply> {
        if self.spend(order.by, Allowance::Commands, RECORDS_A_MINUTE, wall) {
            return None;
        }
        let halted = bridge.halts().any(|kind| kind == HaltKind::Operator);
        match order.command {
            Command::Halt => halted.then_some(Reply::Done),
            Command::Flatten => {
                bookkeeping.in_force.is_some_and(Command::flattens).then_some(Reply::Done)
            }
            Command::FlattenNow => {
                (bookkeeping.in_force == Some(Command::FlattenNow)).then_some(Reply::Done)
            }
            Command::HaltStrategy(name) => {
                match bridge.strategies().find(|one| one.strategy == name) {
                    Some(known) => known.halted.then_some(Reply::Done),
                    None => Some(Reply::Throttled),
                }
            }
            Command::Close { position, force } if bridge.would_hasten_close(position, force) => {
                None
            }
            _ => Some(Reply::Throttled),
        }
    }

    pub(crate) fn reply(&mut self, id: RequestId, reply: Reply) {
        self.waiting.push((id, Waiting::Ready(reply)));
    }

    pub(crate) fn reply_to_signal(&mut self, id: RequestId, signal: Signal, wall: Timestamp) {
        self.waiting.push((id, Waiting::ForFill(signal, wall + FILL_WAIT)));
    }

    pub(crate) fn reply_to_instruction(
        &mut self,
        id: RequestId,
        told: Instruction,
        wall: Timestamp,
    ) {
        self.waiting.push((id, Waiting::ForReceipt(told, wall + FILL_WAIT)));
    }

    pub(crate) fn is_waiting(&self) -> bool {
        !self.waiting.is_empty()
    }

    /// Call it only with everything on disk: a reply is an effect.
    pub(crate) fn release(
        &mut self,
        bookkeeping: &MuscleBookkeeping,
        wall: Timestamp,
        mut send: impl FnMut(RequestId, Reply),
    ) {
        self.waiting.retain(|(id, waiting)| {
            let reply = match waiting {
                Waiting::Ready(reply) => reply.clone(),
                Waiting::ForFill(signal, until) => match bookkeeping.answers.to(signal) {
                    Some(Answer { verdict: Verdict::OrderSent(None), .. }) if wall < *until => {
                        return true;
                    }
                    answer => answer.cloned().map_or(Reply::Unavailable, Reply::Signal),
                },
                Waiting::ForReceipt(told, until) => match bookkeeping.receipts.of(told) {
                    Some(Receipt { taken: Taken::OrderSent(_, None), .. }) if wall < *until => {
                        return true;
                    }
                    receipt => receipt.cloned().map_or(Reply::Unavailable, Reply::Instruction),
                },
            };
            send(*id, reply);
            false
        });
    }
}
