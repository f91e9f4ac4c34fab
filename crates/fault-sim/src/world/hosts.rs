//! A host's life, in the order that the real process keeps: hear, decide, commit, speak, tidy up.

use rickbrain_events::{Event, Origin, Record, Span, Strategy};
use rickbrain_mt5::DriverError;
use rickbrain_node::link::{Breach, Comparison, HostKind};

use super::World;
use crate::machine::Process;
use crate::violation::Checked;
use crate::{Circumstance, Fault, Invariant};

impl World<'_> {
    pub(super) fn host_decides(&mut self, side: HostKind) -> Checked {
        let machine = self.machine(side);
        if machine.process.is_none() && self.now >= machine.starts_at {
            self.start(side)?;
        }
        self.dial(side);
        self.decide(side).or_else(|error| self.fail(side, error))
    }

    fn start(&mut self, side: HostKind) -> Checked {
        let machine = &mut self.machines[side as usize];
        if let Err(error) = machine.start(self.now, &self.setting, &mut self.dice, self.tamper) {
            return self.fail(side, error);
        }
        self.tell(format_args!("the {} opens its log", side.name()));
        let is_off = self.machine(side).skew.millis().abs() > Span::minutes(2).millis();
        self.note_if(side == HostKind::Muscle && is_off, Circumstance::StartOnAWrongClock);
        match self.promises.get(side as usize) {
            Some(promises) if !self.is_wounded(side) => {
                promises.check(&self.machine(side).log(), 1)
            }
            _ => Ok(()),
        }
    }

    fn dial(&mut self, side: HostKind) {
        let is_up = |side| self.machine(side).process.is_some();
        let may_dial = side != HostKind::Muscle && is_up(side) && is_up(HostKind::Muscle);
        let is_due = self.now >= self.machine(side).dials_at && !self.network.is_cut(self.now);
        if !may_dial || !is_due || self.network.is_connected(side) {
            return;
        }
        let id = self.network.dial(side);
        for (end, other) in [(side, HostKind::Muscle), (HostKind::Muscle, side)] {
            if let Some(process) = &mut self.machines[end as usize].process {
                process.link_mut().connect(id, vec![other], self.now);
            }
        }
        self.machine_mut(side).dials_at = self.now + Span::seconds(4);
        self.hurry();
    }

    fn decide(&mut self, side: HostKind) -> Result<(), DriverError> {
        let machine = &mut self.machines[side as usize];
        let now = machine.now(self.now);
        let Some(process) = &mut machine.process else { return Ok(()) };
        let heard = self.network.deliver(side, process.link_mut(), self.now, now.wall);
        heard.map_err(rickbrain_node::Error::from)?;
        match process {
            Process::Muscle(..) => self.muscle_decides(now),
            Process::Brain(host) => Ok(host.turn(now)?),
            Process::Mirror(_) => Ok(()),
        }
    }

    pub(super) fn host_speaks(&mut self, side: HostKind) -> Checked {
        let Some(process) = &mut self.machines[side as usize].process else { return Ok(()) };
        let breaches = self.network.collect(side, process.link_mut(), self.now, self.now);
        let is_recovering = matches!(process.link().comparison(), Comparison::Recovering(_));
        match process {
            Process::Muscle(host, _) => {
                self.promises[side as usize].make(host.node().tip());
                self.muscle_speaks()?;
            }
            Process::Brain(host) => {
                self.promises[side as usize].make(host.node().tip());
                let records: Vec<Record> = std::iter::from_fn(|| host.next_recorded()).collect();
                records.iter().for_each(|record| self.note(record));
            }
            Process::Mirror(_) => {}
        }
        let detail = format_args!("the {}'s partner holds records that it lacks", side.name());
        Invariant::CopiesAgree.require(!is_recovering || self.is_wounded(side), detail)?;
        breaches.into_iter().try_for_each(|breach| self.judge_breach(side, &breach))?;
        self.machine_mut(side).give_chores_a_turn();
        match self.machine_mut(side).process.as_mut().map(Process::upkeep) {
            Some(Ok(true)) => self.reopen(side),
            Some(Err(error)) => self.fail(side, error.into())?,
            _ => {}
        }
        Ok(())
    }

    fn judge_breach(&mut self, side: HostKind, breach: &Breach) -> Checked {
        self.tell(format_args!("the {} hangs up: {breach}", side.name()));
        let has_cause = match breach {
            Breach::Silent | Breach::SecondBrain => true,
            Breach::Unreadable(_) => self.is_wounded(side),
            _ => false,
        };
        Invariant::CopiesAgree.require(has_cause, breach)
    }

    pub(super) fn note(&mut self, record: &Record) {
        self.is_rightly_refused |= super::calm::is_rightful_refusal(record);
        match &record.event {
            _ if record.origin == Origin::Peer => return,
            Event::OrderRequested(order) => {
                self.orders.insert(order.intent, record.id);
                self.tally.orders += 1;
            }
            Event::PositionOpened(opened) if !opened.adopted => {
                self.tally.trades += 1;
                self.tally.trades_of_the_brain += u64::from(opened.strategy == Strategy::BRAIN);
            }
            Event::Alert(rickbrain_events::Alert::Forked { .. }) => self.tally.forks += 1,
            Event::Halted(halted) if halted.kind != rickbrain_events::HaltKind::Operator => {
                self.tally.risk_halts += 1;
            }
            Event::Alert(_)
            | Event::AnchorRaised(_)
            | Event::ClockSetBack(_)
            | Event::Commanded(_)
            | Event::DayOpened(_)
            | Event::Deal(_)
            | Event::EntryDropped(_)
            | Event::EntryWaiting(_)
            | Event::ExitPlanned(_)
            | Event::FlatConfirmed(_)
            | Event::Instruction(_)
            | Event::InstructionRefused(_)
            | Event::IntentVoided(_)
            | Event::OrderResult(_)
            | Event::PeakRaised(_)
            | Event::PositionOpened(_)
            | Event::PositionClosed(_)
            | Event::Signal(_)
            | Event::SignalRefused(_)
            | Event::Suspended(_) => {}
            _ => return,
        }
        let (role, words) =
            (record.id.stream.role().name(), rickbrain_audit::describe(&record.event));
        self.tell(format_args!("{role}:{} {words}", record.id.seq));
    }

    pub(super) fn fail(&mut self, side: HostKind, error: DriverError) -> Checked {
        let what = format!("the {} stops: {error}", side.name());
        if let Some(fault) = self.machine(side).failing {
            // A full disk fails every start, and is still one fault.
            if self.machine(side).process.is_some() || fault != Fault::FullDisk {
                self.count(fault, what);
            }
            self.stop(side, matches!(fault, Fault::TornWrite | Fault::LostWrite), 1..20);
            return Ok(());
        }
        self.tell(&what);
        let (DriverError::Host(error), true) = (error, self.is_wounded(side)) else {
            return Err(Invariant::NoStopWithoutCause.broken(what));
        };
        if let Some(Process::Muscle(host, _)) = &mut self.machine_mut(side).process {
            host.bear_witness();
        }
        let was_running = self.machine(side).process.is_some();
        self.reopen(side);
        self.keep_replicated(side);
        if was_running && error.is_loss_of_files() {
            return Ok(());
        }
        let mended = rickbrain_node::mend(&self.machine(side).log(), side.role(), true, error);
        mended.map_err(|error| Invariant::NoStopWithoutCause.broken(error))
    }

    fn reopen(&mut self, side: HostKind) {
        self.note_end_of_process(side, true);
        self.end_process(side, true);
        self.hurry();
    }

    fn end_process(&mut self, side: HostKind, says_goodbye: bool) {
        self.machine_mut(side).process = None;
        if side == HostKind::Muscle {
            self.break_steadiness();
        }
        self.network.hang_up(side, says_goodbye);
        self.promises.get_mut(side as usize).into_iter().for_each(|one| one.host_stopped());
    }

    /// The process dies with no chance to tidy up, and is started again some seconds later.
    pub(super) fn stop(
        &mut self,
        side: HostKind,
        loses_power: bool,
        seconds: std::ops::Range<i64>,
    ) {
        let starts_at = self.now + self.dice.seconds(seconds);
        let machine = self.machine_mut(side);
        if loses_power {
            machine.disk.power_loss()
        } else {
            machine.disk.kill_process()
        }
        (machine.starts_at, machine.failing) = (machine.starts_at.max(starts_at), None);
        self.end_process(side, !loses_power);
        self.note_end_of_process(side, false);
        if side == HostKind::Muscle && loses_power {
            self.terminal.restart(starts_at, &mut self.dice);
        }
    }
}
