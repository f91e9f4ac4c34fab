//! What the disks must show once a run is over.

use rickbrain_brain::Brain;
use rickbrain_events::{Event, Role, Timestamp, binary};
use rickbrain_journal::{Log, StreamName};
use rickbrain_muscle::Muscle;
use rickbrain_node::link::{HostKind, branches};
use rickbrain_node::snapshot::Build;
use rickbrain_node::{Host, Node, fold};

use super::{SIDES, World};
use crate::machine::{BUILD, Process};
use crate::market::COIN;
use crate::violation::Checked;
use crate::{Invariant, Restored};

/// With prices standing still, this is many times what the copies need to catch up.
const DRAIN_STEPS_MAX: u32 = 2_000;
/// No snapshot is of this build.
const FROM_THE_START: Build = Build(0);

impl World<'_> {
    pub(super) fn inquest(&mut self) -> Checked {
        self.drain()?;
        for side in [HostKind::Muscle, HostKind::Brain] {
            let log = self.machine(side).log();
            self.promises[side as usize].check(&log, usize::MAX)?;
            match &self.machine(side).process {
                Some(Process::Muscle(host, _)) => check_snapshots::<Muscle>(&log, host.node())?,
                Some(Process::Brain(host)) => check_snapshots::<Brain>(&log, host.node())?,
                _ => {}
            }
            check_chains(&log)?;
        }
        let log = self.machine(HostKind::Muscle).log();
        let unlike = Invariant::ReplayIdentical;
        let replayed = rickbrain_replay::replay(&log).map_err(|error| unlike.broken(error))?;
        self.tally.records = replayed.records;
        replayed
            .first_difference
            .map_or(Ok(()), |found| Err(unlike.broken(format_args!("{found:?}"))))?;
        self.check_ticks(&log).map_err(|error| Invariant::TicksOnce.broken(error))?
    }

    fn drain(&mut self) -> Checked {
        for _ in 0..DRAIN_STEPS_MAX {
            self.now = self.now + rickbrain_events::Span::from_millis(900);
            self.account.pass_time(self.now);
            self.terminal_turn()?;
            for side in SIDES {
                self.host_decides(side)?;
                self.host_speaks(side)?;
            }
            let in_use = self.machines.iter().filter(|it| it.starts_at != Timestamp::NEVER);
            let mut heads = in_use.map(|machine| {
                let mut tips = machine.process.as_ref()?.link().tips();
                tips.sort_by_key(|tip| tip.stream);
                Some(tips.iter().map(|tip| (tip.stream, tip.head)).collect::<Vec<_>>())
            });
            let first = heads.next().flatten().filter(|heads| heads.len() == 2);
            let is_committed = self
                .machine(HostKind::Muscle)
                .muscle()
                .is_some_and(|host| host.node().tip().head.seq == host.node().engine().last().seq);
            if is_committed && first.is_some() && heads.all(|other| other == first) {
                return Ok(());
            }
        }
        Err(Invariant::CopiesAgree.broken("the machines end with different heads"))
    }

    fn check_ticks(&self, log: &Log) -> Result<Checked, rickbrain_journal::Error> {
        let stream = branches::main_stream(log, Role::Muscle)?.map(StreamName::from);
        let mut recorded = Vec::new();
        for record in stream.map(|name| log.records(&name, 1)).transpose()?.into_iter().flatten() {
            if let Event::Tick(tick) = record?.event
                && tick.symbol == COIN.symbol
            {
                recorded.push(tick);
            }
        }
        // A log that begins late has bars for the time before.
        let first_bar = recorded
            .first()
            .map(|first| first.time.floor_to(rickbrain_events::Timeframe::M5.span()));
        let ticks = &self.account.market(COIN.symbol).ticks;
        let ticks = &ticks[ticks.partition_point(|tick| Some(tick.time) < first_bar)..];
        let (ours, theirs) = (recorded.len(), ticks.len());
        let detail = format_args!("the log's {ours} are not the market's {theirs}");
        Ok(Invariant::TicksOnce.require(recorded == ticks, detail))
    }
}

fn check_chains(log: &Log) -> Checked {
    let names = log.streams().map_err(|error| Invariant::NothingLost.broken(error))?;
    let mut sound = names.iter().filter(|name| !branches::is_damaged(name));
    let verified = sound.try_for_each(|name| log.verify(name).map(drop));
    verified.map_err(|error| Invariant::NothingLost.broken(error))
}

/// The running state, that from the last snapshot, that from outlines and that from each record are all one.
fn check_snapshots<H: Host>(log: &Log, node: &Node<H>) -> Checked {
    let (stream, unlike) = (node.tip().stream, Invariant::SnapshotsAgree);
    let bytes_of = |engine| {
        let mut bytes = Vec::new();
        binary::append(engine, &mut bytes);
        bytes
    };
    let restore =
        |build| fold::<H>(log, &stream.into(), build).map_err(|error| unlike.broken(error));
    let (from_start, from_snapshot) = (restore(FROM_THE_START)?, restore(BUILD)?);
    let (name, end) = (&stream.into(), Timestamp::NEVER);
    let in_full =
        Restored::in_full::<H>(log, name, &[end]).map_err(|error| unlike.broken(error))?;
    let skimmed =
        Restored::in_outline::<H>(log, name, end).map_err(|error| unlike.broken(error))?;
    unlike.require(in_full == [skimmed.0], format_args!("{stream} is otherwise in outline"))?;
    let expected = bytes_of(&from_start);
    unlike.require(
        bytes_of(&from_snapshot) == expected,
        format_args!("{stream} restores otherwise"),
    )?;
    unlike.require(bytes_of(node.engine()) == expected, format_args!("{stream} runs otherwise"))
}
