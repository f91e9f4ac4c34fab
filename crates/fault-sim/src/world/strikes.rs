//! When a fault strikes, and what it does.

use rickbrain_events::{Span, Timestamp};
use rickbrain_journal::MemoryStorage;
use rickbrain_node::link::{Comparison, HostKind, Tip, branches};

use super::{SIDES, World};
use crate::Fault;

/// How many chances to strike each step offers.
const CHANCES_A_STEP: i64 = 6;
/// Of a strike at each chance, in the second after an order has left.
const AIM: f64 = 0.012;
/// Nobody replaces a disk faster than the broker settles an order that timed out.
const REPAIR_SECONDS: std::ops::Range<i64> = 70..300;

/// One host has lost data. No other disk is harmed until it has that back: two copies survive one
/// loss, and nothing survives the loss of all.
pub(super) struct Wound {
    side: HostKind,
    /// A flipped bit lies somewhere, and perhaps nothing has read it yet.
    is_rotten: bool,
    /// How far each stream had been written.
    seqs: [u64; 2],
}

fn partner_of(side: HostKind) -> HostKind {
    if side == HostKind::Muscle { HostKind::Brain } else { HostKind::Muscle }
}

impl World<'_> {
    pub(super) fn maybe_strike(&mut self, elapsed: Span) {
        if self.faults.is_empty() {
            return;
        }
        let is_aimed =
            self.now < self.hurried_until && self.has_order_in_flight() && self.dice.chance(AIM);
        if !is_aimed && !self.dice.once_in(self.fault_period.times(CHANCES_A_STEP), elapsed) {
            return;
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
            return self.tell(format_args!("the {}'s disk is copied", side.name()));
        }
        if let Some(fault) = self.dice.pick(&self.faults)
            && self.machine(side).starts_at != Timestamp::NEVER
        {
            self.strike(fault, side);
        }
    }

    fn strike(&mut self, fault: Fault, side: HostKind) {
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
            Fault::ClockJump => {
                let reach = self.dice.pick(&[1, 5, 100, 600]).unwrap_or(1);
                let skew = self.dice.seconds(-reach..reach);
                self.machine_mut(side).skew = skew;
                self.count(fault, format_args!("{whose} is now off by {} ms", skew.millis()));
            }
            Fault::ConfigChange => {
                let is_changed = self.machine(side).config.hash() != self.configs[0].hash();
                self.machine_mut(side).config = self.configs[usize::from(!is_changed)].clone();
                self.count(fault, whose);
                self.stop(side, false, 1..10);
            }
            Fault::TerminalRestart => {
                self.count(fault, "the terminal");
                let at = now + self.dice.seconds(1..120);
                self.terminal.restart(at, &mut self.dice);
            }
            Fault::PriceGap => {
                self.market.gap(&mut self.dice);
                self.account.gap_is_due = true;
                self.count(fault, "at the next tick");
            }
            Fault::ManualTrade => {
                if let Some(action) = self.account.trade_by_hand(now, &mut self.dice) {
                    self.count(fault, format_args!("{action:?}"));
                }
            }
            _ => debug_assert!(fault.befalls_an_order()),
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

    fn destroy_data(&mut self, fault: Fault, side: HostKind) {
        if self.wound.is_some() || side == HostKind::Mirror {
            return;
        }
        let rotten = self.dice.pick(&self.machine(side).segments());
        if fault == Fault::OldCopy && self.machine(side).backup.is_none() {
            return;
        }
        self.count(
            fault,
            format_args!(
                "the {}; {}",
                side.name(),
                rotten.as_deref().filter(|_| fault == Fault::BitRot).unwrap_or("all its log")
            ),
        );
        self.stop(side, true, REPAIR_SECONDS);
        let seqs = [HostKind::Muscle, HostKind::Brain]
            .map(|of| self.durable_tip(of, of).map_or(0, |tip| tip.head.seq));
        self.wound = Some(Wound { side, is_rotten: fault == Fault::BitRot, seqs });
        self.keep_replicated(side);
        let machine = &mut self.machines[side as usize];
        match (fault, rotten) {
            (Fault::BitRot, Some(path)) => {
                let bits = machine.disk.read(&path).map_or(0, |bytes| bytes.len() as u64 * 8);
                // A segment that was never synced may be gone or empty by now.
                let _ = machine.disk.flip_bit(&path, self.dice.within(0..bits.max(1)) as usize);
                self.callers.expect_halt(self.now);
            }
            (Fault::BitRot, None) => {}
            _ => {
                let copy = machine.backup.take().filter(|_| fault == Fault::OldCopy);
                machine.disk = copy.unwrap_or_else(|| MemoryStorage::new(self.dice.number()));
                if side == HostKind::Muscle {
                    self.terminal.lose_disk();
                }
            }
        }
        if self.dice.chance(0.6) {
            self.repair();
        }
    }

    /// How far the disk of `holder` has the stream of `writer`.
    fn durable_tip(&self, holder: HostKind, writer: HostKind) -> Option<Tip> {
        let log = self.machine(holder).durable_log();
        let stream = branches::main_stream(&log, writer.role()?).ok()??;
        Some(Tip { stream, head: log.head(&stream.into()).ok()?, sealed_seq: 0 })
    }

    pub(super) fn keep_replicated(&mut self, side: HostKind) {
        let partner = partner_of(side);
        let (log, replicated) =
            (self.machine(partner).durable_log(), self.durable_tip(partner, side));
        self.promises[side as usize].keep_replicated(&log, replicated);
    }

    /// The operator stops the host and runs `log repair`.
    pub(super) fn repair(&mut self) {
        let Some(wound) = self.wound.as_mut().filter(|wound| wound.is_rotten) else { return };
        wound.is_rotten = false;
        let side = wound.side;
        self.stop(side, false, REPAIR_SECONDS);
        self.keep_replicated(side);
        let set_aside = rickbrain_node::repair(&self.machine(side).log());
        self.tell(format_args!("the {}'s log is repaired: {set_aside:?}", side.name()));
    }

    pub(super) fn is_wounded(&self, side: HostKind) -> bool {
        self.wound.as_ref().is_some_and(|wound| wound.side == side)
    }

    pub(super) fn watch_wound(&mut self) {
        let Some(wound) = self.wound.as_ref().filter(|wound| !wound.is_rotten) else { return };
        let link = |side| self.machine(side).process.as_ref().map(|process| process.link());
        let has_agreed =
            |&side: &HostKind| link(side).is_some_and(|it| it.comparison() == Comparison::Agreed);
        let copy = link(wound.side).and_then(|link| link.joined());
        let is_whole =
            copy.is_some_and(|copy| copy.head.seq >= wound.seqs[partner_of(wound.side) as usize]);
        if is_whole && SIDES[..2].iter().all(has_agreed) {
            self.wound = None;
            self.tell("both hosts hold both streams again");
        }
    }
}
