//! The muscle between its callers and its terminal.

use rickbrain_events::{Command, Event, HaltKind, IntentId, Span};
use rickbrain_mt5::DriverError;
use rickbrain_muscle::{Effect, Reply, Request, RequestId};
use rickbrain_node::Now;
use rickbrain_node::link::HostKind;

use super::World;
use crate::Invariant;
use crate::machine::Process;
use crate::promises::holds;
use crate::terminal::Surroundings;
use crate::violation::Checked;

const MUSCLE: usize = HostKind::Muscle as usize;

impl World<'_> {
    /// Now and then two ticks share a millisecond.
    pub(super) fn move_prices(&mut self, elapsed: Span) -> Checked {
        let mut is_due = self.dice.once_in(Span::seconds(2), elapsed);
        while is_due {
            self.account.take_quote(self.market.tick(self.now, &mut self.dice));
            self.account.check()?;
            is_due = self.dice.chance(0.03);
        }
        Ok(())
    }

    pub(super) fn terminal_turn(&mut self) -> Checked {
        let mut around = Surroundings {
            now: self.now,
            local_time: self.machines[MUSCLE].now(self.now).at,
            market: &self.market,
            account: &mut self.account,
            dice: &mut self.dice,
            hazards: &self.hazards,
            befallen: Vec::new(),
        };
        // What a muscle sent just before it died still arrives.
        for line in self.for_terminal.drain(..).flat_map(|line| self.tamper.command(line)) {
            self.terminal.hear(&line, &mut around)?;
        }
        let mut wire = match &mut self.machines[MUSCLE].process {
            Some(Process::Muscle(_, driver)) => Some(driver.wire()),
            _ => None,
        };
        let mut has_dialled = false;
        match &mut wire {
            Some(wire) if wire.is_open() && self.terminal.is_connected() => {}
            Some(wire) => {
                wire.close("the Expert Advisor has hung up");
                self.terminal.hang_up();
                has_dialled = self.terminal.dial(self.now);
                if has_dialled {
                    wire.open(self.now, around.dice.bytes());
                }
            }
            None => self.terminal.hang_up(),
        }
        for line in
            self.terminal.speak(&mut around).into_iter().flat_map(|it| self.tamper.reply(it))
        {
            wire.iter_mut().for_each(|wire| wire.receive(self.now, format!("{line}\n").as_bytes()));
        }
        for fault in around.befallen {
            self.count(fault, "an order");
        }
        if has_dialled {
            self.hurry();
        }
        self.account.check()
    }

    pub(super) fn muscle_decides(&mut self, now: Now) -> Result<(), DriverError> {
        let Some(Process::Muscle(host, driver)) = &mut self.machines[MUSCLE].process else {
            return Ok(());
        };
        let ping = self.callers.ping(self.now, self.configs[0].hash());
        for request in ping.into_iter().chain(std::mem::take(&mut self.requests)) {
            self.asked.0 += 1;
            let id = RequestId(self.asked.0);
            if let Request::Command(order) = &request {
                self.asked.1 = (order.command != Command::Resume).then_some(id);
                self.promises[MUSCLE].halt.take_if(|_| order.command == Command::Resume);
            }
            host.ask(id, request, now)?;
        }
        host.turn(now)?;
        driver.advance(host, now)?;
        Ok(host.commit(now)?)
    }

    pub(super) fn muscle_speaks(&mut self) -> Checked {
        let Some(Process::Muscle(host, driver)) = &mut self.machines[MUSCLE].process else {
            return Ok(());
        };
        let (tip, unsent) = (host.node().tip(), driver.wire().take_unsent());
        for effect in std::iter::from_fn(|| host.next_effect()).collect::<Vec<_>>() {
            match effect {
                Effect::Recorded(record) => self.note(&record),
                Effect::Reply(id, Reply::Done) if self.asked.1 == Some(id) => {
                    let is_durable = holds(&self.machines[MUSCLE].durable_log(), tip);
                    let is_sound = is_durable || self.is_wounded(HostKind::Muscle);
                    Invariant::CommitFirst.require(is_sound, "a halt was acknowledged")?;
                    self.promises[MUSCLE].halt = Some(tip);
                }
                Effect::Reply(..) | Effect::Mail(_) => {}
            }
        }
        for line in String::from_utf8_lossy(&unsent).lines() {
            if let Some(intent) =
                line.strip_prefix("ORDER ").and_then(|rest| rest.split(' ').next())
            {
                let is_durable = intent.parse().is_ok_and(|intent| self.is_on_disk(intent));
                Invariant::CommitFirst.require(is_durable, format_args!("{line} was sent"))?;
                self.hurry();
            }
            self.for_terminal.push(line.to_owned());
        }
        Ok(())
    }

    fn is_on_disk(&self, intent: IntentId) -> bool {
        let Some(place) = self.orders.get(&intent) else { return false };
        let log = self.machines[MUSCLE].durable_log();
        match log.records(&place.stream.into(), place.seq).and_then(|mut from| from.next_record()) {
            Ok(record) => record.is_some_and(
                |record| matches!(record.event, Event::OrderRequested(it) if it.intent == intent),
            ),
            Err(_) => self.is_wounded(HostKind::Muscle),
        }
    }

    /// A muscle that is behind its brain's copy cannot know of a halt in that copy.
    pub(super) fn check_halt(&self) -> Checked {
        let is_promised =
            self.promises[MUSCLE].halt.is_some() && !self.is_wounded(HostKind::Muscle);
        let Some(host) = self.machines[MUSCLE].muscle().filter(|_| is_promised) else {
            return Ok(());
        };
        let is_halted = host.bridge().halts().any(|kind| kind == HaltKind::Operator);
        Invariant::HaltsHold.require(is_halted, "the operator's is forgotten")
    }
}
