//! From verdicts to a score, and from the score through the matrix to a state.

use rickbrain_config::{Panel, Thresholds};
use rickbrain_events::{AgentName, Decision, GateEvaluated, Objection, Regime, State, Verdict};
use serde::{Deserialize, Serialize};

/// One bar's verdicts, added up as they come.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    verdicts: usize,
    last: Option<AgentName>,
    asked_weight: f64,
    answered_weight: f64,
    weighted_support: f64,
    veto: Option<AgentName>,
}

impl Tally {
    pub(crate) fn count(&mut self, verdict: &Verdict) {
        self.verdicts += 1;
        self.last = Some(verdict.agent);
        self.asked_weight += verdict.weight;
        if verdict.decision != Decision::Abstain {
            self.answered_weight += verdict.weight;
            self.weighted_support += verdict.weight * verdict.confidence;
        }
        self.veto = self.veto.or(verdict.veto.then_some(verdict.agent));
    }

    /// Whether this agent's verdict was the last that so many seats had to give.
    pub(crate) fn ends_with(&self, agent: AgentName, seats: usize) -> bool {
        self.verdicts >= seats && self.last == Some(agent)
    }

    /// The weighted mean of those who answered, or what makes the score 0.
    pub(crate) fn score(&self, quorum: f64) -> Result<f64, Objection> {
        if let Some(agent) = self.veto {
            return Err(Objection::Veto(agent));
        }
        if self.answered_weight == 0.0 || share(self.answered_weight, self.asked_weight) < quorum {
            return Err(Objection::TooFewAnswers);
        }
        Ok(share(self.weighted_support, self.answered_weight))
    }
}

fn share(part: f64, whole: f64) -> f64 {
    rounded(part / whole)
}

/// To nine places. In binary 0.35 + 0.30 + 0.15 falls short of 0.8, and would miss that limit.
pub(crate) fn rounded(score: f64) -> f64 {
    (score * 1e9).round() / 1e9
}

/// What speaks against state 1. It takes more to enter than to stay, so that states do not flicker.
#[inline]
pub(crate) fn objection(
    held: State,
    score: f64,
    gate: &GateEvaluated,
    panel: &Panel,
    thresholds: &Thresholds,
) -> Option<Objection> {
    if gate.regime != Regime::Bull && thresholds.gate.needs_bull != Some(false) {
        return Some(Objection::Regime(gate.regime));
    }
    let value = gate.entropy.value.unwrap_or(0.0);
    let (fold, collapse) =
        (thresholds.entropy.entropy_min_fold, thresholds.entropy.entropy_collapse_threshold);
    let (entry, exit) = (panel.entry_confidence_min, panel.exit_confidence_max);
    match held {
        State::Flat if value <= fold => Some(Objection::Entropy { value, limit: fold }),
        State::Flat if score < entry => Some(Objection::Score { limit: entry }),
        State::Long if value < collapse => Some(Objection::Entropy { value, limit: collapse }),
        State::Long if score <= exit => Some(Objection::Score { limit: exit }),
        State::Flat | State::Long => None,
    }
}
