//! What an LLM's recorded answers are worth: the same prices traded without them, and with them.

use std::collections::BTreeMap;
use std::ops::Range;

use rickbrain_audit::{Timeline, host_streams};
use rickbrain_config::Agents;
use rickbrain_events::{
    AgentName, Event, Fusion, LlmMode, Money, Record, Replied, Role, ServiceError, ServiceName,
    State, Symbol, Timestamp,
};
use rickbrain_journal::Log;
use rickbrain_replay::{Rerun, Reuse, RunOutcome};
use serde::Serialize;
use serde_json::json;

use crate::{Result, require};

#[derive(Debug, Serialize)]
pub struct ShadowReport {
    pub(crate) calls: Vec<Calls>,
    /// Of the questions that an active LLM would have been asked.
    pub(crate) answers: Reuse,
    /// Bars that both runs judged from the same state.
    pub(crate) bars_compared: u64,
    pub(crate) scores_changed: u64,
    pub(crate) changes: Vec<ChangedBar>,
    pub(crate) first_different_decision: Option<Timestamp>,
    pub(crate) without: Fate,
    pub(crate) with: Fate,
}

/// The recorded calls of one agent to one backend.
#[derive(Debug, Serialize)]
pub(crate) struct Calls {
    pub(crate) agent: AgentName,
    pub(crate) service: ServiceName,
    pub(crate) valid: usize,
    pub(crate) failed: BTreeMap<ServiceError, usize>,
    pub(crate) late: usize,
    pub(crate) tokens: u64,
    /// Of the valid answers.
    pub(crate) median_latency_ms: Option<i64>,
}

/// A bar on which the matrix would have wanted the other state.
#[derive(Debug, Serialize)]
pub(crate) struct ChangedBar {
    pub(crate) at: Timestamp,
    pub(crate) without: Fusion,
    pub(crate) with: Fusion,
}

#[derive(Debug, Serialize)]
pub(crate) struct Fate {
    pub(crate) entry_signals: usize,
    pub(crate) exit_signals: usize,
    pub(crate) trades: usize,
    pub(crate) closed_profit: Money,
    pub(crate) final_equity: Money,
    pub(crate) worst_drawdown: f64,
}

/// Both runs are simulated, with the last recorded config, so only the LLM sets them apart.
pub fn shadow(log: &Log, period: Range<Timestamp>) -> Result<ShadowReport> {
    let rerun = Rerun::survey(log, period.clone())?;
    let config = &rerun.recorded.history.config;
    let calls = calls(log, &period)?;
    let cause = "no LLM was asked in that period; set llm.mode to shadow, as docs/context.md tells";
    require(!calls.is_empty(), cause)?;
    let in_mode = |mode: LlmMode| config.with(&[("llm.mode".to_owned(), json!(mode))]);

    let mut plain = BTreeMap::<(Timestamp, Symbol), Fusion>::new();
    let without = rerun.simulate_watched(Some(&in_mode(LlmMode::Off)?), |record| {
        if let Event::Fusion(fusion) = record.event {
            plain.insert((record.at, fusion.symbol), fusion);
        }
    })?;
    let (mut bars_compared, mut scores_changed, mut changes) = (0, 0, Vec::new());
    let mut answers = Reuse::default();
    let with =
        rerun.simulate_watched(Some(&in_mode(LlmMode::Active)?), |record| match &record.event {
            Event::Replied(replied) if Agents::asks_llm(replied.agent) => answers.count(replied),
            &Event::Fusion(with) => {
                let same_bar = plain.get(&(record.at, with.symbol));
                let Some(&without) = same_bar.filter(|without| without.held == with.held) else {
                    return;
                };
                bars_compared += 1;
                scores_changed += u64::from(without.score != with.score);
                let changed = ChangedBar { at: record.at, without, with };
                changes.extend((without.wanted != with.wanted).then_some(changed));
            }
            _ => {}
        })?;
    let shared = without.decisions_shared_with(&with);
    let parted = [&without, &with].map(|outcome| outcome.decisions.get(shared).map(|next| next.at));
    Ok(ShadowReport {
        calls,
        answers,
        bars_compared,
        scores_changed,
        changes,
        first_different_decision: parted.into_iter().flatten().min(),
        without: Fate::of(&without, period.start),
        with: Fate::of(&with, period.start),
    })
}

fn calls(log: &Log, period: &Range<Timestamp>) -> Result<Vec<Calls>> {
    let mut streams = host_streams(log)?;
    streams.retain(|name| name.id().role() == Role::Brain);
    let mut replies = BTreeMap::<_, Vec<Replied>>::new();
    for record in Timeline::open(log, &streams, period.start, period.end)? {
        if let Event::Replied(replied) = record?.event
            && Agents::asks_llm(replied.agent)
        {
            replies.entry((replied.agent, replied.service)).or_default().push(*replied);
        }
    }
    let summed = |((agent, service), replies): (_, Vec<Replied>)| {
        let (mut latencies, mut failed) = (Vec::new(), BTreeMap::new());
        for replied in replies.iter().filter(|replied| !replied.late) {
            match replied.error() {
                Some(error) => *failed.entry(error).or_default() += 1,
                None => latencies.push(replied.latency.millis()),
            }
        }
        latencies.sort_unstable();
        Calls {
            agent,
            service,
            valid: latencies.len(),
            failed,
            late: replies.iter().filter(|replied| replied.late).count(),
            tokens: replies.iter().map(Replied::tokens).sum(),
            median_latency_ms: latencies.get(latencies.len() / 2).copied(),
        }
    };
    Ok(replies.into_iter().map(summed).collect())
}

impl Fate {
    fn of(outcome: &RunOutcome, since: Timestamp) -> Self {
        let signals = |state: State| {
            let is_one =
                |record: &&Record| matches!(&record.event, Event::Signal(it) if it.state == state);
            outcome.decisions.iter().filter(|record| record.at >= since).filter(is_one).count()
        };
        let trades = outcome.history.trades().iter().filter(|trade| trade.closed_at >= since);
        let drawdowns = outcome.history.drawdowns().filter(|&(time, _)| time >= since);
        Self {
            entry_signals: signals(State::Long),
            exit_signals: signals(State::Flat),
            trades: trades.clone().count(),
            closed_profit: trades.map(|trade| trade.net_profit).sum(),
            final_equity: outcome.equity,
            worst_drawdown: drawdowns.map(|(_, depth)| depth).fold(0.0, f64::min),
        }
    }
}
