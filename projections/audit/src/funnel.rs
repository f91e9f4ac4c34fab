//! How many bars got how far toward a trade, and what stopped the rest.

use std::collections::BTreeMap;

use rickbrain_events::{Change, Event, GateEvaluated, Objection, Phase, State, Wakefulness};
use serde::Serialize;

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Funnel {
    /// M5 bars or, of a coarser file, its own. Without backfill.
    pub bars: u64,
    /// Bars on which the scientist looked for an entry; on the rest it managed a position.
    pub scouted: u64,
    /// Of those, bars too early for some reading of the gate.
    pub warming_up: u64,
    pub entropy_passed: u64,
    pub swing_passed: u64,
    pub expansion_passed: u64,
    pub gate_passed: u64,
    /// Bars on which a learned gate kept the agents from being asked.
    pub shut_by_forecast: u64,
    /// Bars that passed the gate, and those just after, unless a learned gate shut them.
    pub agents_consulted: u64,
    /// What spoke against an entry on those bars.
    pub objections: BTreeMap<&'static str, u64>,
    pub entry_wanted: u64,
    /// Of those, bars held back by confirmation, cooldown or a freeze.
    pub held_back: BTreeMap<&'static str, u64>,
    pub entry_signals: u64,
    /// Closed bars that a program decided on.
    pub put_to_programs: u64,
    pub entry_instructions: u64,
    /// Waiting entries that never came to be checked.
    pub dropped: BTreeMap<&'static str, u64>,
    pub refusals: BTreeMap<&'static str, u64>,
    /// Entry signals that found a position already open.
    pub already_open: u64,
    pub trades: u64,
}

impl Funnel {
    #[inline]
    pub(crate) fn count_gate(&mut self, gate: &GateEvaluated) {
        if gate.agents == Wakefulness::Managing {
            return;
        }
        let readings = [&gate.entropy, &gate.swing_distance, &gate.expansion];
        self.scouted += 1;
        self.warming_up += u64::from(readings.iter().any(|reading| reading.value.is_none()));
        self.entropy_passed += u64::from(gate.entropy.passed);
        self.swing_passed += u64::from(gate.swing_distance.passed);
        self.expansion_passed += u64::from(gate.expansion.passed);
        self.gate_passed += u64::from(gate.agents == Wakefulness::Woken);
    }

    /// What follows a bar and its gate.
    pub(crate) fn observe(&mut self, event: &Event) {
        match event {
            Event::Forecast(forecast) => {
                self.shut_by_forecast += u64::from(!forecast.danger.passed)
            }
            Event::Fusion(fusion) if fusion.phase != Phase::Monitoring => {
                self.agents_consulted += 1;
                match fusion.objection {
                    Some(objection) => *self.objections.entry(name(objection)).or_default() += 1,
                    None => self.want_entry(fusion.change),
                }
            }
            Event::Signal(signal) => self.entry_signals += u64::from(signal.state == State::Long),
            Event::SignalIgnored(ignored) => {
                self.already_open += u64::from(ignored.state == State::Long)
            }
            Event::SignalRefused(refused) if refused.state == State::Long => {
                *self.refusals.entry(refused.reason.code()).or_default() += 1;
            }
            Event::Consulted(asked) => self.put_to_programs += asked.bars.len() as u64,
            Event::Instruction(told) => {
                self.entry_instructions += u64::from(told.directive.verb().opens())
            }
            Event::InstructionRefused(refused) if refused.action.opens() => {
                *self.refusals.entry(refused.reason.code()).or_default() += 1;
            }
            Event::EntryDropped(gone) => *self.dropped.entry(gone.reason.into()).or_default() += 1,
            Event::PositionOpened(_) => self.trades += 1,
            _ => {}
        }
    }

    fn want_entry(&mut self, change: Change) {
        self.entry_wanted += 1;
        let reason = match change {
            Change::Confirming { .. } => "unconfirmed",
            Change::CoolingDown { .. } => "cooldown",
            Change::Frozen => "frozen",
            Change::None | Change::Confirmed => return,
        };
        *self.held_back.entry(reason).or_default() += 1;
    }
}

fn name(objection: Objection) -> &'static str {
    match objection {
        Objection::Veto(_) => "veto",
        Objection::TooFewAnswers => "too_few_answers",
        Objection::Regime(_) => "regime_not_bull",
        Objection::Entropy { .. } => "low_entropy",
        Objection::Score { .. } => "low_score",
        Objection::Unanswered(_) => "level_2_unanswered",
    }
}
