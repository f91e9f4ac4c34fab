//! The muscle between its callers and its terminal.

use rickbrain_events::{Event, IntentId, Span};
use rickbrain_mt5::DriverError;
use rickbrain_muscle::{Effect, Request};
use rickbrain_node::Now;
use rickbrain_node::link::HostKind;

use super::World;
use crate::machine::Process;
use crate::{Circumstance, Invariant};

use crate::terminal::Surroundings;
use crate::violation::Checked;

const MUSCLE: usize = HostKind::Muscle as usize;

impl World<'_> {
    /// Now and then two ticks share a millisecond.
    pub(super) fn move_prices(&mut self, elapsed: Span) -> Checked {
        let (now, is_exposed) = (self.now, !self.account.positions.is_empty());
        let has_turned = self.account.pass_time(now);
        self.note_if(has_turned && is_exposed, Circumstance::HeldOverMidnight);
        self.note_if(has_turned && is_exposed && !self.is_steady(), Circumstance::MidnightMissed);
        let is_released =
            self.setting.releases.iter().flatten().any(|&at| now - elapsed < at && at <= now);
        self.note_if(is_released, Circumstance::NewsReleased);
        for index in 0..self.account.markets.len() {
            let period = Span::seconds(if index == 0 { 2 } else { 5 });
            let mut is_due =
                self.account.markets[index].is_open(now) && self.dice.once_in(period, elapsed);
            while is_due {
                self.account.tick(index, &mut self.dice);
                self.judge_account()?;
                is_due = self.dice.chance(0.03);
            }
        }
        Ok(())
    }

    pub(super) fn terminal_turn(&mut self) -> Checked {
        self.note_overrides();
        let mut around = Surroundings {
            now: self.now,
            local_time: self.machines[MUSCLE].now(self.now).at,
            setting: &self.setting,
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
            self.break_steadiness();
            self.hurry();
        }
        self.judge_account()
    }

    pub(super) fn muscle_decides(&mut self, machine: Now) -> Result<(), DriverError> {
        let Some(Process::Muscle(host, driver)) = &mut self.machines[MUSCLE].process else {
            return Ok(());
        };
        let now = driver.clock(machine);
        let pings = self.traders.pings(self.now, self.callers.config_hash);
        let others = self.callers.pings(self.now).chain(pings).chain(self.requests.drain(..));
        let calls = self.traders.dial(self.now, &mut self.dice).into_iter();
        let calls = calls.map(|call| (Request::Instruction(call.told.clone()), Some(call)));
        for (mut request, call) in others.map(|it| (it, None)).chain(calls).collect::<Vec<_>>() {
            let id = self.asked.note(&request, host);
            if let Some(call) = call {
                self.calls.note(id, call, self.now, &mut self.mandates);
            }
            if let Request::Command(order) = &request {
                self.promises[MUSCLE].hear(order.command);
                self.mandates.hear(order.command, &self.account);
            }
            self.tamper.request(&mut request);
            host.ask(id, request, now)?;
        }
        host.turn(now)?;
        driver.advance(host, machine)?;
        Ok(host.commit(driver.clock(machine))?)
    }

    pub(super) fn muscle_speaks(&mut self) -> Checked {
        let Some(Process::Muscle(host, driver)) = &mut self.machines[MUSCLE].process else {
            return Ok(());
        };
        let (tip, unsent) = (host.node().tip(), driver.wire().take_unsent());
        for effect in std::iter::from_fn(|| host.next_effect()).collect::<Vec<_>>() {
            match effect {
                Effect::Recorded(record) => {
                    self.note(&record);
                    self.judge_record(&record)?;
                    self.judge_order(&record.event, tip)?;
                }
                Effect::Reply(id, reply) => self.judge_reply(id, &reply, tip)?,
                Effect::Mail(_) => {}
            }
        }
        for line in String::from_utf8_lossy(&unsent).lines() {
            if let Some(intent) =
                line.strip_prefix("ORDER ").and_then(|rest| rest.split(' ').next())
            {
                let is_durable = intent.parse().is_ok_and(|intent| self.is_on_disk(intent));
                Invariant::CommitFirst.require(is_durable, format_args!("{line} was sent"))?;
                self.note_liquidation();
                self.hurry();
            }
            self.for_terminal.push(line.to_owned());
        }
        self.end_muscles_turn();
        Ok(())
    }

    fn is_on_disk(&self, intent: IntentId) -> bool {
        let Some(place) = self.orders.get(&intent) else { return false };
        let log = self.machines[MUSCLE].durable_log();
        match log.records(&place.stream.into(), place.seq).and_then(|mut from| from.next_record()) {
            Ok(None) | Err(_) => self.is_wounded(HostKind::Muscle),
            Ok(record) => record.is_some_and(
                |record| matches!(record.event, Event::OrderRequested(it) if it.intent == intent),
            ),
        }
    }
}
