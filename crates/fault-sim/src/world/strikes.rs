//! When a fault strikes, and what it does.

use rickbrain_events::{Span, Timestamp};
use rickbrain_node::link::HostKind;

use super::World;
use crate::setting::{BLACKOUT, CLOSE_LEAD, Edit};
use crate::violation::Checked;
use crate::{Circumstance, Fault, owner};

/// How many chances to strike each step offers.
const CHANCES_A_STEP: i64 = 6;
/// Of a strike at each chance, in the second after an order has left.
const AIM: f64 = 0.012;

impl World<'_> {
    pub(super) fn maybe_strike(&mut self, elapsed: Span) -> Checked {
        if self.faults.is_empty() {
            return Ok(());
        }
        let is_aimed =
            self.now < self.hurried_until && self.has_order_in_flight() && self.dice.chance(AIM);
        if !is_aimed && !self.dice.once_in(self.fault_period.times(CHANCES_A_STEP), elapsed) {
            return Ok(());
        }
        let weighted = [
            HostKind::Muscle,
            HostKind::Muscle,
            HostKind::Muscle,
            HostKind::Brain,
            HostKind::Brain,
            HostKind::Mirror,
        ];
        let side = self.dice.pick(&weighted).filter(|_| !is_aimed).unwrap_or(HostKind::Muscle);
        let machine = &mut self.machines[side as usize];
        if machine.backup.is_none() && self.faults.contains(&Fault::OldCopy) {
            machine.backup = Some(machine.disk.deep_copy());
            self.tell(format_args!("the {}'s disk is copied", side.name()));
            return Ok(());
        }
        if let Some(fault) = self.dice.pick(&self.faults)
            && self.machine(side).starts_at != Timestamp::NEVER
        {
            self.strike(fault, side)?;
        }
        Ok(())
    }

    /// A position meets a ban on closing only if the terminal was away when it was to be closed.
    pub(super) fn maybe_miss_a_cutoff(&mut self, elapsed: Span) {
        let is_next = |&release: &Timestamp| {
            let just_before = release - BLACKOUT - CLOSE_LEAD - Span::seconds(5);
            self.now - elapsed < just_before && just_before <= self.now
        };
        if self.setting.terms.bans_news(self.setting.is_funded)
            && self.setting.releases.iter().flatten().any(is_next)
            && self.account.ours().next().is_some()
            && self.dice.chance(0.6)
        {
            self.count(Fault::TerminalRestart, "the terminal, ahead of a release");
            self.terminal.restart(self.now + self.dice.seconds(100..200), &mut self.dice);
        }
    }

    fn strike(&mut self, fault: Fault, side: HostKind) -> Checked {
        let (now, whose) = (self.now, format!("the {}", side.name()));
        match fault {
            Fault::Crash | Fault::PowerLoss => {
                self.count(fault, whose);
                let seconds = if self.dice.chance(0.1) { 60..900 } else { 0..15 };
                self.stop(side, fault == Fault::PowerLoss, seconds);
            }
            Fault::TornWrite
            | Fault::FailedWrite
            | Fault::LostWrite
            | Fault::FailedSync
            | Fault::FullDisk => {
                self.sicken_disk(fault, side);
            }
            Fault::BitRot | Fault::LostDisk | Fault::OldCopy => self.destroy_data(fault, side),
            Fault::DeletedFile => self.delete_file(side),
            Fault::Partition => {
                let length = if self.dice.chance(0.2) { 300..1_500 } else { 2..90 };
                let length = self.dice.seconds(length);
                self.network.cut_until = now + length;
                self.count(fault, length);
            }
            Fault::Delay => {
                self.network.delay = (self.dice.seconds(1..12), now + self.dice.seconds(10..300));
                self.count(fault, self.network.delay.0);
            }
            Fault::Reconnect => {
                self.network.reset();
                self.count(fault, "every connection is reset");
            }
            Fault::ClockJump => self.set_clock(side),
            Fault::ConfigChange => {
                let is_edited = self.machine(side).edit != Edit::None;
                let edit = if is_edited && self.dice.chance(0.7) {
                    Edit::None
                } else {
                    self.setting.edit(&mut self.dice)
                };
                self.count(fault, format_args!("{whose}; {edit:?}"));
                let other =
                    (side == HostKind::Muscle && self.dice.chance(0.6)).then_some(HostKind::Brain);
                [side].into_iter().chain(other).try_for_each(|side| self.edit(side, edit))?;
            }
            Fault::TerminalRestart => {
                self.count(fault, "the terminal");
                let at = now + self.dice.seconds(1..120);
                self.terminal.restart(at, &mut self.dice);
            }
            Fault::PriceGap => {
                let index = self.dice.within(0..self.account.markets.len() as u32) as usize;
                self.account.markets[index].gap(&mut self.dice);
                self.count(fault, self.account.markets[index].listing.symbol);
            }
            Fault::WideSpread => {
                let length = self.dice.seconds(5..120);
                self.account.markets.iter_mut().for_each(|market| market.wide_until = now + length);
                self.count(fault, length);
            }
            Fault::ManualTrade => {
                let watched = self.setting.watched(self.machine(HostKind::Muscle).edit);
                if let Some(what) = owner::trade(&mut self.account, &watched, now, &mut self.dice) {
                    self.count(fault, what);
                }
            }
            Fault::Transfer => {
                let what = owner::move_money(&mut self.account, &mut self.dice);
                self.count(fault, what);
            }
            _ => debug_assert!(fault.befalls_an_order()),
        }
        self.judge_account()
    }

    pub(super) fn edit(&mut self, side: HostKind, edit: Edit) -> Checked {
        let config = self.setting.config(edit)?;
        // The symbols of host.toml change only with a restart.
        let may_reload =
            self.setting.watched(edit) == self.setting.watched(self.machine(side).edit);
        (self.machine_mut(side).config, self.machine_mut(side).edit) = (config, edit);
        edit.circumstance()
            .into_iter()
            .for_each(|kind| self.note_if(side == HostKind::Muscle, kind));
        if may_reload && self.machine(side).failing.is_none() && self.dice.chance(0.5) {
            let (now, symbols) = (self.now, self.setting.watched(edit));
            match self.machine_mut(side).reload(now, &symbols) {
                Ok(true) => {
                    self.note_if(true, Circumstance::Reloaded);
                    self.hurry();
                    return Ok(());
                }
                Ok(false) => {}
                Err(error) => return self.fail(side, error.into()),
            }
        }
        self.stop(side, false, 1..10);
        Ok(())
    }

    /// By seconds or by up to a day, by whole hours as a wrong zone makes it, or back to the truth.
    fn set_clock(&mut self, side: HostKind) {
        let reach = self.dice.pick(&[0, 0, 5, 100, 600, 86_400, 86_400]).unwrap_or(0);
        let mut skew = self.dice.seconds(-reach..reach + 1);
        if reach > 600 && self.dice.chance(0.5) {
            skew = Span::hours(1).times(self.dice.pick(&[-24, -3, -1, 1, 2, 24]).unwrap_or(1));
        }
        self.machine_mut(side).skew = skew;
        if !self.is_steady() {
            self.avoid_ambiguous_clock();
        }
        let skew = self.machine(side).skew;
        // A jump of up to two minutes is followed for the moment that the server needs to refute it.
        if side == HostKind::Muscle && skew.millis().abs() < Span::minutes(3).millis() {
            self.break_steadiness();
        }
        self.note_if(skew.millis().abs() >= Span::hours(1).millis(), Circumstance::ClockOffByHours);
        self.count(Fault::ClockJump, format_args!("the {} is now off by {skew}", side.name()));
    }

    /// To a log that has never seen the two agree, a clock that is off by half hours is the same as
    /// a wrong `server_zone`. It takes it for that, and opens nothing.
    pub(super) fn avoid_ambiguous_clock(&mut self) {
        let (skew, half_hour) =
            (&mut self.machine_mut(HostKind::Muscle).skew, Span::minutes(30).millis());
        let rest = (skew.millis() + half_hour / 2).rem_euclid(half_hour) - half_hour / 2;
        if skew.millis() != rest && rest.abs() < Span::minutes(3).millis() {
            *skew = Span::from_millis(skew.millis() - rest + Span::minutes(7).millis());
        }
    }

    /// It is counted when the host runs into it.
    fn sicken_disk(&mut self, fault: Fault, side: HostKind) {
        let (operations, full_for) = (self.dice.within(1..12), self.dice.seconds(20..200));
        let now = self.now;
        let machine = self.machine_mut(side);
        if machine.failing.is_some() {
            return;
        }
        machine.failing = Some(fault);
        match fault {
            Fault::LostWrite | Fault::FailedSync => machine.disk.fail_next_sync(),
            Fault::FullDisk => {
                machine.full_until = now + full_for;
                machine.disk.fail_after(1);
            }
            _ => machine.disk.fail_after(operations),
        }
    }
}
