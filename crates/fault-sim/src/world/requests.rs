//! Callers' requests, and whether each was recorded and did what its answer said.

use std::collections::BTreeMap;

use rickbrain_events::{Command, Event, HaltKind, Lots, Record, Signal, State, Ticket};
use rickbrain_muscle::{MuscleHost, Reply, Request, RequestId, Verdict};
use rickbrain_node::link::{HostKind, Tip};

use super::World;
use crate::promises::holds;
use crate::violation::Checked;
use crate::{Circumstance, Invariant};

const MUSCLE: usize = HostKind::Muscle as usize;

#[derive(Default)]
pub(super) struct Asked {
    count: u64,
    /// The last command, if it was one that halts.
    halt: Option<RequestId>,
    /// Each with the position that it should let go, if it is an exit.
    signals: BTreeMap<RequestId, (Signal, Option<Ticket>)>,
}

impl Asked {
    pub(super) fn note(&mut self, request: &Request, host: &MuscleHost) -> RequestId {
        self.count += 1;
        let id = RequestId(self.count);
        match request {
            Request::Instruction(_) => {}
            Request::Command(order) => self.halt = (order.command != Command::Resume).then_some(id),
            Request::Signal(signal) => {
                let is_exit = signal.state == State::Flat && host.node().is_started();
                let mut loose = host
                    .bridge()
                    .open_trades()
                    .filter(|trade| is_exit && !trade.tight)
                    .map(|trade| trade.opened);
                let own = loose.find(|open| {
                    open.symbol == signal.symbol
                        && (open.strategy == signal.strategy || open.adopted)
                });
                self.signals.insert(id, (signal.clone(), own.map(|open| open.position)));
            }
            Request::Ping(_) => {}
        }
        id
    }
}

impl World<'_> {
    pub(super) fn judge_reply(&mut self, id: RequestId, reply: &Reply, tip: Tip) -> Checked {
        if *reply == Reply::Done && self.asked.halt == Some(id) {
            let is_durable = holds(&self.machines[MUSCLE].durable_log(), tip);
            Invariant::CommitFirst.require(
                is_durable || self.is_wounded(HostKind::Muscle),
                "a halt was acknowledged",
            )?;
            self.promises[MUSCLE].halt = Some(tip);
        }
        let Some((signal, position)) = self.asked.signals.remove(&id) else { return Ok(()) };
        let is_reused = std::mem::take(&mut self.callers.has_reused_id);
        self.note_if(true, Circumstance::OutsideSignal);
        self.note_if(is_reused, Circumstance::ReusedId);
        self.note_if(position.is_some(), Circumstance::OutsideExit);
        let answer = match reply {
            Reply::Signal(answer) if !matches!(answer.verdict, Verdict::Refused(_)) => answer,
            _ => {
                let detail = format_args!("an exit from {} got {reply:?}", signal.symbol);
                return Invariant::RequestsTakeEffect.require(position.is_none(), detail);
            }
        };
        if self.is_wounded(HostKind::Muscle) {
            return Ok(());
        }
        let is_it = |record: Record| matches!(record.event, Event::Signal(it) if (it.symbol, it.state) == (signal.symbol, signal.state));
        let is_recorded = self.records_from(tip, answer.trace.root().seq).next().is_some_and(is_it);
        let detail = format_args!(
            "state {:?} for {} was accepted, and is not in the log",
            signal.state, signal.symbol
        );
        Invariant::RequestsTakeEffect.require(is_recorded, detail)?;
        position.map_or(Ok(()), |position| {
            Invariant::RequestsTakeEffect
                .require(self.is_let_go(position, tip), format_args!("{position} was not let go"))
        })
    }

    fn records_from(&self, tip: Tip, seq: u64) -> impl Iterator<Item = Record> + use<> {
        self.machines[MUSCLE]
            .log()
            .records(&tip.stream.into(), seq)
            .into_iter()
            .flatten()
            .map_while(Result::ok)
    }

    /// It trails tightly, is being closed, or is gone.
    fn is_let_go(&self, position: Ticket, tip: Tip) -> bool {
        let mut trades =
            self.machines[MUSCLE].muscle().into_iter().flat_map(|host| host.bridge().open_trades());
        let closes_it = |record: Record| matches!(record.event, Event::ExitPlanned(plan) if plan.position == position && plan.keep == Some(Lots::ZERO));
        trades.all(|trade| trade.opened.position != position || trade.tight)
            || self.records_from(tip, 1).any(closes_it)
    }

    /// A muscle whose disk is lost or old cannot know of a halt that only its brain's copy holds.
    pub(super) fn check_halt(&self) -> Checked {
        let is_promised = self.promises[MUSCLE].halt.is_some() && !self.may_forget_halts();
        let Some(host) = self.machines[MUSCLE].muscle().filter(|_| is_promised) else {
            return Ok(());
        };
        let is_halted = host.bridge().halts().any(|kind| kind == HaltKind::Operator);
        Invariant::HaltsHold.require(is_halted, "the operator's is forgotten")
    }
}
