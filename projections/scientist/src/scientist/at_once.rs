//! A bar's whole chain in one call, for a run that keeps no records.
//!
//! It calls what the records would, in their order. Tests hold the two equal.

use rickbrain_events::{
    BarClosed, Change, Fusion, GateEvaluated, LlmMode, State, Timeframe, Timestamp,
};

use super::Scientist;
use crate::symbol_state::Confirmed;
use crate::{agents, gate};

/// What has been decided on a bar, as it is decided.
pub enum BarStep<'a> {
    Gate(&'a GateEvaluated),
    Fusion(&'a Fusion),
    /// A change of state. The scientist has yet to be given this, as a record that its signal answers.
    Confirmed(&'a Fusion),
}

impl Scientist {
    /// Takes the bar and says so, unless something outside has a say or a signal is waiting for it. Unless
    /// the caller `wants_reasons`, agents are not asked where no score could change anything.
    #[inline(always)]
    pub fn decide_at_once(
        &mut self,
        closed: &BarClosed,
        now: Timestamp,
        wants_reasons: bool,
        mut tell: impl FnMut(BarStep<'_>),
    ) -> bool {
        let symbol = closed.bar.symbol;
        if !self.config.scientist_trades(symbol) {
            return true;
        }
        let (index, may_decide) = (self.track(symbol), self.may_decide_on(closed));
        if !self.confirmed.is_empty() && !self.would_signals_wait_on(index, now) {
            return false;
        }
        let (tracked, thresholds) = (&mut self.symbols[index], &self.config.thresholds);
        let is_alone = tracked.has_only_built_in_agents
            && self.llm_mode == LlmMode::Off
            && thresholds.trained.gate().is_none();
        if !is_alone {
            return false;
        }
        tracked.close_bar(closed);
        if may_decide {
            let gate = gate::evaluate(tracked, &closed.bar, thresholds);
            match wants_reasons {
                true => tracked.pass_gate(&gate, thresholds),
                false => tracked.pass_gate_if_hopeful(&gate, thresholds),
            }
            tell(BarStep::Gate(&gate));
            if tracked.round.is_some()
                && let Some(fusion) = self.hold_round(index, now)
            {
                let is_confirmed = fusion.change == Change::Confirmed;
                tell(if is_confirmed {
                    BarStep::Confirmed(&fusion)
                } else {
                    BarStep::Fusion(&fusion)
                });
            }
        }
        true
    }

    /// Whether each has another bar to wait for than that of the symbol at this index.
    #[inline(never)]
    fn would_signals_wait_on(&self, index: usize, now: Timestamp) -> bool {
        let symbol = self.symbols[index].symbol;
        self.confirmed().all(|Confirmed { fusion, gate, wait_until, .. }| {
            let previous = gate.bar_end - Timeframe::M5.span();
            let mut others = self.symbols.values().rev().filter(|other| other.symbol != symbol);
            now < *wait_until
                && fusion.wanted == State::Long
                && fusion.symbol != symbol
                && others.any(|other| other.bar_end == previous)
        })
    }

    fn hold_round(&mut self, index: usize, now: Timestamp) -> Option<Fusion> {
        let thresholds = &self.config.thresholds;
        let known = self.context.at(now, &thresholds.context);
        let tracked = &mut self.symbols[index];
        let (symbol, settings) = (tracked.symbol, &thresholds.agents);
        tracked
            .count_all(|seat, readings| agents::verdict(symbol, seat, readings, known, settings))?;
        let fusion = self.deliberation(&self.symbols[index], now)?.fusion(None);
        if fusion.change != Change::Confirmed {
            self.symbols[index].close_round(&fusion);
        }
        Some(fusion)
    }
}
