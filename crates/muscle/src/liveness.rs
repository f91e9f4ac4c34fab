//! Which strategies are alive, by real time. Only its findings are recorded, not each heartbeat.

use std::collections::{BTreeMap, VecDeque};

use rickbrain_bridge::Bridge;
use rickbrain_events::{ConfigHash, Heartbeat, Span, Strategy, Timestamp};

/// Beyond this many seconds of backlog, the oldest are counted as one.
const BACKLOG_MAX: usize = 600;

#[derive(Default)]
pub(crate) struct Liveness {
    watches: BTreeMap<Strategy, Watch>,
    /// Commits that the brain has yet to answer: their last record, and when they were written.
    backlog: VecDeque<(u64, Timestamp)>,
}

struct Watch {
    heard_at: Timestamp,
    /// The heartbeat on record, unless the strategy has been suspended since.
    recorded: Option<Heartbeat>,
    /// That heartbeat's, which is not forgotten with its states.
    config_hash: Option<ConfigHash>,
}

fn patience(bridge: &Bridge) -> Span {
    Span::seconds(bridge.config().rules.suspend_after_seconds)
}

impl Liveness {
    /// Starts a strategy's clock, unless it is running.
    pub(crate) fn expect(&mut self, strategy: Strategy, wall: Timestamp) {
        self.watches.entry(strategy).or_insert(Watch {
            heard_at: wall,
            recorded: None,
            config_hash: None,
        });
    }

    pub(crate) fn expects(&self, strategy: Strategy) -> bool {
        self.watches.contains_key(&strategy)
    }

    pub(crate) fn is_news(&self, heartbeat: &Heartbeat) -> bool {
        let watch = self.watches.get(&heartbeat.strategy);
        watch.is_none_or(|watch| watch.recorded.as_ref() != Some(heartbeat))
    }

    /// After an entry, a heartbeat that says 0 as the last one did is news again.
    pub(crate) fn forget_heartbeat(&mut self, strategy: Strategy) {
        self.watches.entry(strategy).and_modify(|watch| watch.recorded = None);
    }

    pub(crate) fn hear(&mut self, heartbeat: &Heartbeat, as_of: Timestamp) {
        let watch = Watch {
            heard_at: as_of,
            recorded: Some(heartbeat.clone()),
            config_hash: Some(heartbeat.config_hash),
        };
        self.watches.insert(heartbeat.strategy, watch);
    }

    /// False if it differs from the one on record in more than its states, which stay news.
    pub(crate) fn hear_but_for_states(&mut self, heartbeat: &Heartbeat, wall: Timestamp) -> bool {
        let watch = self.watches.get_mut(&heartbeat.strategy);
        let known = watch.filter(|watch| watch.config_hash == Some(heartbeat.config_hash));
        known.map(|watch| watch.heard_at = wall).is_some()
    }

    /// The next strategy that has been away too long and is not yet suspended.
    pub(crate) fn take_overdue(&mut self, bridge: &Bridge, wall: Timestamp) -> Option<Strategy> {
        let (&strategy, watch) = self.watches.iter_mut().find(|(strategy, watch)| {
            wall - watch.heard_at >= patience(bridge)
                && bridge.expects_heartbeat_of(**strategy)
                && !bridge.is_suspended(**strategy)
        })?;
        (watch.recorded, watch.config_hash) = (None, None);
        Some(strategy)
    }

    pub(crate) fn note_commit(&mut self, seq: u64, wall: Timestamp) {
        match self.backlog.back_mut() {
            Some((last, _)) if *last == seq => {}
            Some((last, at)) if wall - *at < Span::seconds(1) => *last = seq,
            _ => self.backlog.push_back((seq, wall)),
        }
        if self.backlog.len() > BACKLOG_MAX
            && let Some((seq, _)) = self.backlog.remove(1)
        {
            self.backlog[0].0 = seq;
        }
    }

    /// The moment up to which the brain has answered everything. A quiet market is no lag.
    pub(crate) fn brain_current_as_of(&self, answered_seq: u64, wall: Timestamp) -> Timestamp {
        self.backlog.iter().find(|&&(seq, _)| seq > answered_seq).map_or(wall, |&(_, at)| at)
    }

    /// None if the brain is too far behind for its heartbeat to count.
    pub(crate) fn brain_answered(
        &mut self,
        answered_seq: u64,
        bridge: &Bridge,
        wall: Timestamp,
    ) -> Option<Timestamp> {
        self.backlog.retain(|&(seq, _)| seq > answered_seq);
        Some(self.brain_current_as_of(answered_seq, wall))
            .filter(|&as_of| wall - as_of < patience(bridge))
    }
}
