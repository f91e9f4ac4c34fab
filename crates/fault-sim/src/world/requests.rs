//! Callers' requests, and whether each was recorded and did what its answer said.

use std::collections::BTreeMap;

use rickbrain_events::{
    Command, Event, HaltKind, Lots, Record, Side, Signal, State, Strategy, Ticket,
};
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
    /// Those that no later one has undone.
    commands: BTreeMap<RequestId, Command>,
    /// From the first `flatten` until a `resume` is answered.
    pub(super) is_flattening: bool,
    /// Each with the position that it should let go, if it is an exit.
    signals: BTreeMap<RequestId, (Signal, Option<Ticket>)>,
}

fn undoes(later: Command, earlier: Command) -> bool {
    match (later, earlier) {
        (Command::Resume, Command::Halt | Command::Flatten)
        | (Command::Flatten, Command::Resume) => true,
        (Command::ResumeStrategy(resumed), Command::HaltStrategy(halted)) => resumed == halted,
        _ => false,
    }
}

impl Asked {
    pub(super) fn note(&mut self, request: &Request, host: &MuscleHost) -> RequestId {
        self.count += 1;
        let id = RequestId(self.count);
        match request {
            Request::Command(order) => {
                self.commands.retain(|_, &mut earlier| !undoes(order.command, earlier));
                self.commands.insert(id, order.command);
                self.is_flattening |= order.command == Command::Flatten;
            }
            Request::Signal(signal) => {
                let is_exit = signal.state == State::Flat && host.node().is_started();
                // A position with exits of its own takes no notice of a 0.
                let mut loose = host
                    .bridge()
                    .open_trades()
                    .filter(|trade| is_exit && !trade.tight && trade.tag.is_none())
                    .map(|trade| trade.opened);
                let own = loose.find(|open| {
                    (open.symbol, open.side, open.target) == (signal.symbol, Side::Long, None)
                        && (open.strategy == signal.strategy || open.adopted)
                });
                self.signals.insert(id, (signal.clone(), own.map(|open| open.position)));
            }
            Request::Instruction(_) | Request::Ping(_) => {}
        }
        id
    }
}

impl World<'_> {
    pub(super) fn judge_reply(&mut self, id: RequestId, reply: &Reply, tip: Tip) -> Checked {
        if let Some(command) = self.asked.commands.remove(&id).filter(|_| *reply == Reply::Done) {
            return self.take_answer(command, tip);
        }
        self.judge_receipt(id, reply, tip)?;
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

    fn take_answer(&mut self, command: Command, tip: Tip) -> Checked {
        let halted = match command {
            Command::Halt | Command::Flatten => {
                self.promises[MUSCLE].halt = Some(tip);
                None
            }
            Command::HaltStrategy(strategy) => {
                self.note_if(true, Circumstance::StrategyHalted);
                self.promises[MUSCLE].strategy_halts.insert(strategy, tip);
                Some(strategy)
            }
            Command::Close { position, .. } => {
                self.note_if(true, Circumstance::ClosedByOperator);
                self.mandate_of(position)
                    .into_iter()
                    .for_each(|it| it.keep_owed = Some(Lots::ZERO));
                return Ok(());
            }
            _ => {
                self.asked.is_flattening &= command != Command::Resume;
                return Ok(());
            }
        };
        let concerned =
            self.mandates.all().filter(|it| halted.is_none_or(|one| one == it.strategy));
        concerned.for_each(|mandate| mandate.withdraw("a halt", self.now, tip));
        let is_durable = holds(&self.machines[MUSCLE].durable_log(), tip);
        Invariant::CommitFirst
            .require(is_durable || self.is_wounded(HostKind::Muscle), "a halt was acknowledged")
    }

    pub(super) fn is_halt_promised(&self, strategy: Strategy) -> bool {
        let promises = &self.promises[MUSCLE];
        (promises.halt.is_some() || promises.strategy_halts.contains_key(&strategy))
            && !self.may_forget_halts()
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
