//! Harm to a host's stored data, and its healing.

use rickbrain_journal::{MemoryStorage, Storage};
use rickbrain_node::link::{Comparison, HostKind, Tip, branches};

use super::{SIDES, World};
use crate::Fault;

/// Nobody replaces a disk faster than the broker settles an order that timed out.
const REPAIR_SECONDS: std::ops::Range<i64> = 70..300;

/// One host has lost data. No other disk is harmed until it has that back: two copies survive one
/// loss, and nothing survives the loss of all.
pub(super) struct Wound {
    side: HostKind,
    /// A flipped bit lies somewhere, and perhaps nothing has read it yet.
    is_rotten: bool,
    /// Files were deleted from under the running host, which can still say what they held.
    is_witnessed: bool,
    is_unnoticed: bool,
    /// How far each stream had been written.
    seqs: [u64; 2],
}

fn partner_of(side: HostKind) -> HostKind {
    if side == HostKind::Muscle { HostKind::Brain } else { HostKind::Muscle }
}

impl World<'_> {
    pub(super) fn destroy_data(&mut self, fault: Fault, side: HostKind) {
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
        self.open_wound(side, fault == Fault::BitRot, false);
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
                // Until it meets its partner, a host takes an old copy for the truth.
                if fault == Fault::OldCopy && self.dice.chance(0.5) {
                    let until = machine.starts_at + self.dice.seconds(30..240);
                    self.network.cut_until = self.network.cut_until.max(until);
                }
            }
        }
        if self.dice.chance(0.6) {
            self.repair();
        }
    }

    fn open_wound(&mut self, side: HostKind, is_rotten: bool, is_witnessed: bool) {
        let seqs = [HostKind::Muscle, HostKind::Brain]
            .map(|of| self.durable_tip(of, of).map_or(0, |tip| tip.head.seq));
        self.wound = Some(Wound { side, is_rotten, is_witnessed, is_unnoticed: false, seqs });
        self.keep_replicated(side);
        self.avoid_ambiguous_clock();
    }

    pub(super) fn delete_file(&mut self, side: HostKind) {
        let machine = self.machine(side);
        let is_sound =
            self.wound.is_none() && machine.failing.is_none() && machine.process.is_some();
        let Some(tip) = self.durable_tip(side, side).filter(|_| is_sound) else { return };
        let (disk, stream) = (machine.disk.clone(), tip.stream.to_string());
        let Some(open) = machine.segments().into_iter().rfind(|path| path.starts_with(&stream))
        else {
            return;
        };
        let all = disk.list("").unwrap_or_default().into_iter().map(|entry| entry.name).collect();
        let choices = [
            vec!["snapshots".to_owned()],
            vec![open.clone()],
            vec![stream.clone()],
            all,
            Vec::new(),
        ];
        let paths = self.dice.pick(&choices).unwrap_or_default();
        self.count(Fault::DeletedFile, format_args!("the {}; {paths:?}", side.name()));
        if paths != choices[0] {
            // It finds out with its next write, so nothing is healed before it has been opened again.
            self.open_wound(side, false, true);
            self.wound.iter_mut().for_each(|wound| wound.is_unnoticed = true);
            self.callers.expect_halt(self.now);
        }
        // What is not there need not be deleted.
        paths.iter().for_each(|path| drop(disk.remove(path)));
        if let (true, Ok(bytes)) = (paths.is_empty(), disk.read(&open)) {
            let kept = &bytes[..self.dice.within(0..bytes.len().max(1) as u32) as usize];
            drop(disk.create(&open).and_then(|mut cut| cut.append(kept).and_then(|()| cut.sync())));
        }
        [stream.as_str(), ""].iter().for_each(|directory| drop(disk.sync_directory(directory)));
    }

    pub(super) fn may_forget_halts(&self) -> bool {
        self.wound
            .as_ref()
            .is_some_and(|wound| wound.side == HostKind::Muscle && !wound.is_witnessed)
    }

    /// A host that is killed before it has noticed takes its memory with it.
    pub(super) fn note_end_of_process(&mut self, side: HostKind, has_testified: bool) {
        let Some(wound) = self.wound.as_mut().filter(|wound| wound.side == side) else { return };
        if std::mem::take(&mut wound.is_unnoticed) {
            wound.is_witnessed = has_testified;
            self.keep_replicated(side);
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
        let keeps_halt = self.wound.as_ref().is_some_and(|wound| wound.is_witnessed);
        self.promises[side as usize].keep_replicated(&log, replicated, keeps_halt);
        if side == HostKind::Muscle {
            self.mandates.keep_replicated(replicated);
        }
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
        let Some(wound) =
            self.wound.as_ref().filter(|wound| !wound.is_rotten && !wound.is_unnoticed)
        else {
            return;
        };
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
