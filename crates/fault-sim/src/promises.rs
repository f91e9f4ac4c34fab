//! What the hosts have told the world is on their disks.

use std::collections::BTreeMap;

use rickbrain_events::{Command, Strategy};
use rickbrain_journal::Log;
use rickbrain_node::link::{Tip, branches};

use crate::Invariant;
use crate::violation::Checked;

#[derive(Default)]
pub(crate) struct Promises {
    /// Where the stream stood whenever its host stopped.
    earlier: Vec<Tip>,
    latest: Option<Tip>,
    /// Where it stood when a halt was acknowledged that nobody has since asked to lift.
    pub(crate) halt: Option<Tip>,
    pub(crate) strategy_halts: BTreeMap<Strategy, Tip>,
}

/// On the stream itself, or on a fork of it.
pub(crate) fn holds(log: &Log, tip: Tip) -> bool {
    let streams = log.streams().unwrap_or_default();
    let mut sound = streams.iter().filter(|name| !branches::is_damaged(name));
    tip.head.seq == 0
        || sound.any(|name| {
            name.id() == tip.stream && log.head_at(name, tip.head.seq).ok() == Some(Some(tip.head))
        })
}

impl Promises {
    pub(crate) fn make(&mut self, tip: Tip) {
        self.latest = Some(tip);
    }

    pub(crate) fn hear(&mut self, command: Command) {
        self.halt.take_if(|_| command == Command::Resume);
        self.strategy_halts.retain(|&strategy, _| command != Command::ResumeStrategy(strategy));
    }

    pub(crate) fn host_stopped(&mut self) {
        self.earlier.extend(self.latest.take());
    }

    /// The host's own disk is lost, so only what its partner holds can come back.
    pub(crate) fn keep_replicated(
        &mut self,
        partner: &Log,
        replicated: Option<Tip>,
        keeps_halt: bool,
    ) {
        self.earlier.retain(|&tip| holds(partner, tip));
        self.earlier.extend(replicated);
        self.halt.take_if(|tip| !keeps_halt && !holds(partner, *tip));
        self.strategy_halts.retain(|_, tip| keeps_halt || holds(partner, *tip));
    }

    /// The last `count` of them.
    pub(crate) fn check(&self, log: &Log, count: usize) -> Checked {
        let mut promised = self.earlier.iter().chain(&self.latest).rev().take(count);
        promised.find(|&&tip| !holds(log, tip)).map_or(Ok(()), |Tip { stream, head, .. }| {
            Err(Invariant::NothingLost.broken(format_args!("{stream}:{} is gone", head.seq)))
        })
    }
}
