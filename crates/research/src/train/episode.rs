//! What each of the allocator's choices earned, read from the muscle's records.

use rickbrain_events::{Event, HaltKind, Record, TraceId};
use rickbrain_learn::Step;

/// For a loss guard that fires and for a breach, in full-size risks.
const HALT_PENALTY: f64 = 5.0;

pub(super) struct Episode {
    /// What a full-size trade on the fresh account risks, which is a reward of 1.
    unit: f64,
    drawdown_penalty: f64,
    steps: Vec<(TraceId, Step)>,
    /// Of the closed trades, in units.
    profit: f64,
    peak: f64,
    deepest: f64,
}

impl Episode {
    pub(super) fn new(unit: f64, drawdown_penalty: f64) -> Self {
        Self { unit, drawdown_penalty, steps: Vec::new(), profit: 0.0, peak: 0.0, deepest: 0.0 }
    }

    pub(super) fn observe(&mut self, record: &Record) {
        match &record.event {
            Event::Allocated(allocated) => {
                let (situation, size) = (allocated.situation, allocated.multiplier);
                self.steps.push((record.trace, Step { situation, size, reward: 0.0 }));
            }
            Event::PositionClosed(closed) => {
                self.settle(closed.opened_by, closed.net_profit.to_f64() / self.unit);
            }
            Event::Halted(halt) if matches!(halt.kind, HaltKind::Daily | HaltKind::Overall) => {
                self.punish();
            }
            Event::Breached(_) => self.punish(),
            _ => {}
        }
    }

    /// A trade pays for as much as it deepens the episode's worst drawdown.
    fn settle(&mut self, trace: TraceId, gain: f64) {
        self.profit += gain;
        self.peak = self.peak.max(self.profit);
        let deepening = (self.peak - self.profit - self.deepest).max(0.0);
        self.deepest += deepening;
        if let Some((_, step)) = self.steps.iter_mut().rfind(|(own, _)| *own == trace) {
            step.reward += gain - self.drawdown_penalty * deepening;
        }
    }

    /// The last choice to take any risk answers for it. Earlier ones do through their advantages.
    fn punish(&mut self) {
        if let Some((_, step)) = self.steps.iter_mut().rfind(|(_, step)| step.size.is_positive()) {
            step.reward -= HALT_PENALTY;
        }
    }

    pub(super) fn into_steps(self) -> Vec<Step> {
        self.steps.into_iter().map(|(_, step)| step).collect()
    }
}

#[cfg(test)]
mod tests {
    use rickbrain_events::{Factor, RecordId, Role, Situation, StreamId, Timestamp};

    use super::*;

    fn trace(seq: u64) -> TraceId {
        let id = RecordId { stream: StreamId::new(Role::Muscle, 1), seq };
        Record::root(id, Timestamp::EPOCH, Event::TIMER).trace
    }

    #[test]
    fn a_reward_is_the_gain_less_what_deepens_the_drawdown_and_less_a_halt() {
        let mut episode = Episode::new(1.0, 0.25);
        let step = |size| Step { situation: Situation::default(), size, reward: 0.0 };
        for (seq, gain) in (1..).zip([2.0, -1.0, 0.5, -0.25, -1.25]) {
            episode.steps.push((trace(seq), step(Factor::ONE)));
            episode.settle(trace(seq), gain);
        }
        episode.steps.push((trace(6), step(Factor::ZERO)));
        episode.punish();
        let rewards: Vec<f64> = episode.into_steps().iter().map(|step| step.reward).collect();
        assert_eq!(rewards, [2.0, -1.25, 0.5, -0.25, -1.25 - 0.25 - 5.0, 0.0]);
    }
}
