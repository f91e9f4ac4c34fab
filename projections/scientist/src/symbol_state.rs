//! What the scientist holds for one symbol: its state, and how near that is to changing.

use std::collections::VecDeque;

use rickbrain_config::{Agents, Panel, Thresholds};
use rickbrain_events::{
    AgentName, Asked, Bar, BarClosed, Cause, Change, Decision, Fusion, GateEvaluated, Heard,
    Judgement, Objection, Phase, Price, Reasoning, ServiceError, State, Symbol, Timeframe,
    Timestamp, Verdict, Wakefulness,
};
use rickbrain_indicators::{MODEL_HISTORY_BARS, Ohlcv};
use serde::{Deserialize, Serialize};

use crate::agents::{self, Seat};
use crate::fusion::{self, Tally};
use crate::indicator_cache::Gauge;
use crate::readings::Readings;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct SymbolState {
    pub(crate) symbol: Symbol,
    gauge: Gauge,
    pub(crate) readings: Readings,
    /// The M5 bars that a learned gate reads, kept without one so that a new one need not wait.
    pub(crate) recent: VecDeque<Ohlcv>,
    panels: [Panel; 4],
    /// Whether each phase has a place for sentiment, seated or in shadow.
    hears_news: [bool; 4],
    pub(crate) has_only_built_in_agents: bool,
    pub(crate) held: State,
    /// A position is open or on its way.
    pub(crate) managing: bool,
    pub(crate) bar_end: Timestamp,
    pub(crate) close: Price,
    /// M5 bars so far. Waits are counted in these, so a weekend does not use them up.
    bar: u64,
    awake_through_bar: u64,
    cooling_through_bar: u64,
    /// How many bars in a row wanted the other state, and the last of them.
    streak: (u32, u64),
    pub(crate) round: Option<Round>,
    pub(crate) confirmed: Option<Confirmed>,
    /// The last valid answer, and the end of the bar that it was asked on.
    pub(crate) sentiment: Option<(Timestamp, Judgement)>,
    /// The end of the bar on which level 2 was last due, and the support that it gave.
    pub(crate) level_two: Option<(Timestamp, Option<f64>)>,
}

/// What the agents that need a source have.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Sources {
    pub(crate) vix: bool,
    pub(crate) news: bool,
    pub(crate) active_llm: bool,
}

/// The present bar's deliberation.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Round {
    pub(crate) gate: GateEvaluated,
    pub(crate) phase: Phase,
    pub(crate) tally: Tally,
    pub(crate) own_verdicts: Vec<(AgentName, Decision, f64)>,
}

/// A change of state that has yet to go out as a signal.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Confirmed {
    pub(crate) fusion: Fusion,
    pub(crate) gate: GateEvaluated,
    pub(crate) cause: Cause,
    pub(crate) wait_until: Timestamp,
}

impl SymbolState {
    pub(crate) fn new(
        symbol: Symbol,
        gauge: Gauge,
        thresholds: &Thresholds,
        sources: Sources,
    ) -> Self {
        let (panels, hears_news) = panels(symbol, thresholds, sources);
        Self {
            symbol,
            gauge,
            readings: Readings::default(),
            recent: VecDeque::with_capacity(MODEL_HISTORY_BARS),
            has_only_built_in_agents: are_built_in(&panels),
            panels,
            hears_news,
            held: State::Flat,
            managing: false,
            bar_end: Timestamp::EPOCH,
            close: Price::ZERO,
            bar: 0,
            awake_through_bar: 0,
            cooling_through_bar: 0,
            streak: (0, 0),
            round: None,
            confirmed: None,
            sentiment: None,
            level_two: None,
        }
    }

    pub(crate) fn reconfigure(&mut self, thresholds: &Thresholds) {
        self.gauge.reconfigure(thresholds);
    }

    pub(crate) fn seat(&mut self, thresholds: &Thresholds, sources: Sources) {
        (self.panels, self.hears_news) = panels(self.symbol, thresholds, sources);
        self.has_only_built_in_agents = are_built_in(&self.panels);
    }

    pub(crate) fn hears_news(&self, phase: Phase) -> bool {
        self.hears_news[phase as usize]
    }

    pub(crate) fn panel(&self, phase: Phase) -> &Panel {
        &self.panels[phase as usize]
    }

    pub(crate) fn is_awake(&self) -> bool {
        self.bar <= self.awake_through_bar
    }

    fn streak(&self) -> u32 {
        let (bars, last) = self.streak;
        if last + 1 == self.bar { bars } else { 0 }
    }

    /// Whether the answer that this bar waits for could confirm an entry.
    pub(crate) fn may_yet_enter(&self, thresholds: &Thresholds) -> bool {
        let is_confirmable = self.streak() + 1 >= thresholds.hysteresis.confirmation_bars_required;
        self.round.is_some() && self.held == State::Flat && is_confirmable
    }

    fn phase(&self) -> Phase {
        if self.managing {
            Phase::Monitoring
        } else if self.bar <= self.cooling_through_bar {
            Phase::Cooldown
        } else if self.streak() > 0 {
            Phase::Validation
        } else {
            Phase::Discovery
        }
    }

    #[inline(always)]
    pub(crate) fn close_bar(&mut self, closed: &BarClosed) {
        self.gauge.close_bar(closed, &mut self.readings);
        let bar = &closed.bar;
        if bar.timeframe == Timeframe::M5 {
            self.bar += 1;
            (self.bar_end, self.close) = (bar.end(), bar.close);
            self.round = None;
        }
    }

    pub(crate) fn keep_for_models(&mut self, m5: &Bar) {
        if self.recent.len() == MODEL_HISTORY_BARS {
            self.recent.pop_front();
        }
        self.recent.push_back(m5.into());
    }

    #[inline(always)]
    fn stay_awake(&mut self, gate: &GateEvaluated, thresholds: &Thresholds) {
        if gate.agents == Wakefulness::Woken {
            self.awake_through_bar = self.bar + u64::from(thresholds.gate.awake_bars) - 1;
        }
    }

    #[inline(always)]
    pub(crate) fn pass_gate(&mut self, gate: &GateEvaluated, thresholds: &Thresholds) {
        self.stay_awake(gate, thresholds);
        let round = || Round {
            gate: *gate,
            phase: self.phase(),
            tally: Tally::default(),
            own_verdicts: Vec::new(),
        };
        match gate.agents {
            Wakefulness::Asleep => self.round = None,
            _ => self.round = Some(round()),
        }
    }

    pub(crate) fn count(&mut self, verdict: &Verdict) {
        let Some(round) = &mut self.round else { return };
        round.tally.count(verdict);
        let is_outside = matches!(verdict.reasoning, Reasoning::Said(_) | Reasoning::Unanswered(_));
        if is_outside && verdict.agent != Agents::SENTIMENT {
            round.own_verdicts.push((verdict.agent, verdict.decision, verdict.confidence));
        }
    }

    /// Counts each seat's verdict. None if there is no seat, and so no fusion.
    #[inline]
    pub(crate) fn count_all(
        &mut self,
        judge: impl Fn(Seat, &Readings) -> Option<Verdict>,
    ) -> Option<()> {
        let round = self.round.as_mut()?;
        let seats = &self.panels[round.phase as usize].weights;
        for &seat in seats {
            round.tally.count(&judge(seat, &self.readings)?);
        }
        (!seats.is_empty()).then_some(())
    }

    pub(crate) fn note_question(&mut self, asked: &Asked) {
        if asked.agent == AgentName::FUSION {
            self.level_two = Some((asked.bar_end, None));
        }
    }

    /// An LLM's answer stands for the bars that follow, or no change could be confirmed by it.
    pub(crate) fn note_answer(&mut self, asked: &Asked, outcome: &Heard) {
        match (asked.agent, outcome) {
            (Agents::SENTIMENT, Heard::Valid(said)) => {
                self.sentiment = Some((asked.bar_end, said.clone()));
            }
            (AgentName::FUSION, Heard::Valid(said)) => {
                let support = (said.decision != Decision::Abstain).then_some(said.confidence);
                self.level_two = Some((asked.bar_end, support));
            }
            (AgentName::FUSION, Heard::Failed(fault))
                if fault.error == ServiceError::NotRecorded =>
            {
                self.level_two = None;
            }
            _ => {}
        }
    }

    /// What the matrix and hysteresis make of a score, or of what has made it 0.
    pub(crate) fn fuse(
        &self,
        Round { gate, phase, .. }: &Round,
        score: Result<f64, Objection>,
        frozen: bool,
        thresholds: &Thresholds,
    ) -> Fusion {
        let panel = self.panel(*phase);
        let (score, objection) = match score {
            Ok(score) => (score, fusion::objection(self.held, score, gate, panel, thresholds)),
            Err(objection) => (0.0, Some(objection)),
        };
        let wanted = if objection.is_some() { State::Flat } else { State::Long };
        let (bars, required) =
            (self.streak() + 1, thresholds.hysteresis.confirmation_bars_required);
        let change = match wanted {
            _ if wanted == self.held => Change::None,
            _ if bars < required => Change::Confirming { bars, required },
            State::Long if frozen => Change::Frozen,
            State::Long if self.bar <= self.cooling_through_bar => {
                Change::CoolingDown { bars_left: (self.cooling_through_bar - self.bar + 1) as u32 }
            }
            State::Long | State::Flat => Change::Confirmed,
        };
        let (symbol, phase, held) = (self.symbol, *phase, self.held);
        let (first_score, context_expired) = (None, false);
        Fusion {
            symbol,
            phase,
            score,
            first_score,
            held,
            wanted,
            objection,
            change,
            context_expired,
        }
    }

    pub(crate) fn end_round(&mut self, fusion: &Fusion, cause: Cause, wait_until: Timestamp) {
        let round = self.round.as_ref().filter(|_| fusion.change == Change::Confirmed);
        self.confirmed =
            round.map(|&Round { gate, .. }| Confirmed { fusion: *fusion, gate, cause, wait_until });
        self.close_round(fusion);
    }

    /// As [`Self::pass_gate`], but a round in which not even a full score could open a position
    /// ends at once, as its fusion would end it.
    #[inline(always)]
    pub(crate) fn pass_gate_if_hopeful(&mut self, gate: &GateEvaluated, thresholds: &Thresholds) {
        let panel = || self.panel(self.phase());
        let is_hopeless = gate.agents != Wakefulness::Asleep
            && self.held == State::Flat
            && fusion::objection(self.held, f64::INFINITY, gate, panel(), thresholds).is_some();
        if is_hopeless {
            self.stay_awake(gate, thresholds);
            (self.streak, self.round) = ((0, self.bar), None);
        } else {
            self.pass_gate(gate, thresholds);
        }
    }

    pub(crate) fn close_round(&mut self, fusion: &Fusion) {
        let bars = if fusion.change == Change::None { 0 } else { self.streak().saturating_add(1) };
        self.streak = (bars, self.bar);
        // With no backend to ask it costs one bar of the interval, not each of them.
        if let Some(Objection::Unanswered(_)) = fusion.objection {
            self.level_two = Some((self.bar_end, None));
        }
        self.round = None;
    }

    pub(crate) fn change_to(&mut self, state: State, thresholds: &Thresholds) {
        let cooldown = u64::from(thresholds.hysteresis.state_change_cooldown_bars);
        self.held = state;
        self.streak = (0, 0);
        self.cooling_through_bar = self.bar + cooldown;
        self.confirmed = None;
    }
}

fn are_built_in(panels: &[Panel]) -> bool {
    panels.iter().flat_map(|panel| &panel.weights).all(|&(agent, _)| agents::is_built_in(agent))
}

/// An agent without a source has no seat, so it does not count against the quorum.
fn panels(symbol: Symbol, thresholds: &Thresholds, sources: Sources) -> ([Panel; 4], [bool; 4]) {
    let mut panels = Thresholds::PHASES.map(|phase| thresholds.panel(symbol, phase));
    let has_place = |panel: &Panel| panel.weights.iter().any(|seat| seat.0 == Agents::SENTIMENT);
    let hears_news = panels.each_ref().map(|panel| sources.news && has_place(panel));
    for panel in &mut panels {
        panel.weights.retain(|&(agent, _)| match agent {
            Agents::MACRO => sources.vix,
            Agents::SENTIMENT => sources.news && sources.active_llm,
            _ => true,
        });
    }
    (panels, hears_news)
}
