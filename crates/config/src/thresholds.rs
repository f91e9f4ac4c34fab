//! `thresholds.json`: everything that shapes a signal.

use std::collections::BTreeMap;

use rickbrain_events::{Digest, Phase, Symbol};
use serde::{Deserialize, Serialize};

use crate::agents::{Agents, Panel, PhaseOverride, SymbolOverride};
use crate::check::{Checked, require, within};
use crate::models::{ModelKind, Trained};
use crate::outside::{ContextRules, LlmRules};
use crate::specs::Specs;
use crate::symbols::require_specs;

sections! {
    Thresholds {
        entropy: Entropy = Entropy::default(),
        hysteresis: Hysteresis = Hysteresis::default(),
        timeframes: Timeframes = Timeframes::default(),
        data: DataQuality = DataQuality::default(),
        gate: Gate = Gate::default(),
        regime: RegimeModel = RegimeModel::default(),
        agents: Agents = Agents::default(),
        fusion: FusionRules = FusionRules::default(),
        context: ContextRules = ContextRules::default(),
        llm: LlmRules = LlmRules::default(),
        phases: BTreeMap<Phase, PhaseOverride> = BTreeMap::new(),
        symbols: BTreeMap<Symbol, SymbolOverride> = BTreeMap::new(),
        /// The digest of each promoted model's file.
        models: BTreeMap<ModelKind, Digest> = BTreeMap::new(),
        #[serde(skip)]
        trained: Trained = Trained::default(),
    }
    Entropy {
        entropy_min_fold: f64 = 0.65,
        entropy_collapse_threshold: f64 = 0.50,
        window_bars: usize = 50,
    }
    Hysteresis {
        state_change_cooldown_bars: u32 = 3,
        confirmation_bars_required: u32 = 2,
        entry_confidence_min: f64 = 0.8,
        exit_confidence_max: f64 = 0.4,
        rate_limit_freeze_minutes: u32 = 5,
    }
    Timeframes {
        primary: String = "M5".to_owned(),
        secondary: Vec<String> = vec!["H1".to_owned(), "H4".to_owned()],
    }
    DataQuality {
        close_delay_seconds: u32 = 2,
        gap_window_bars: usize = 50,
        gap_max_fraction: f64 = 0.005,
        stale_after_seconds: u32 = 180,
        outlier_atr: f64 = 10.0,
        /// How far a bar may differ from the broker's own, in ATRs.
        mismatch_atr: f64 = 0.5,
    }
    Gate {
        /// How near a bar must come to a swing high or low, in H1 ATRs.
        swing_distance_atr: f64 = 0.5,
        swing_lookback_bars: usize = 30,
        expansion_min: f64 = 1.2,
        expansion_window_bars: usize = 50,
        awake_bars: u32 = 12,
        /// True unless given.
        #[serde(skip_serializing_if = "Option::is_none")]
        needs_bull: Option<bool> = None,
    }
    RegimeModel {
        half_lives_hours: [f64; 3] = [12.0, 48.0, 168.0],
        scales: [f64; 3] = [0.25, 0.125, 0.065],
        clip: f64 = 3.0,
        jump_penalty: f64 = 10.0,
        neutral_hours: u64 = 168,
    }
    FusionRules {
        /// The share of the configured weight that must answer.
        quorum: f64 = 0.5,
        sibling_wait_seconds: u32 = 2,
    }
}

impl Thresholds {
    pub const PHASES: [Phase; 4] =
        [Phase::Discovery, Phase::Validation, Phase::Monitoring, Phase::Cooldown];

    /// The defaults, under the phase's overrides, under the symbol's.
    pub fn panel(&self, symbol: Symbol, phase: Phase) -> Panel {
        let own = self.symbols.get(&symbol);
        self.layered([
            self.phases.get(&phase),
            own.map(|own| &own.all_phases),
            own.and_then(|own| own.phases.get(&phase)),
        ])
    }

    fn layered<const N: usize>(&self, layers: [Option<&PhaseOverride>; N]) -> Panel {
        let mut panel = Panel {
            weights: self.agents.weights(),
            prompts: BTreeMap::new(),
            entry_confidence_min: self.hysteresis.entry_confidence_min,
            exit_confidence_max: self.hysteresis.exit_confidence_max,
        };
        layers.into_iter().flatten().for_each(|layer| layer.apply(&mut panel));
        panel.weights.retain(|&(_, weight)| weight > 0.0);
        for (agent, weight) in &mut panel.weights {
            *weight *= self.trained.reliability(*agent);
        }
        panel
    }

    pub(crate) fn check(&self, specs: &Specs) -> Checked {
        self.check_ranges()?;
        self.agents.check()?;
        self.context.check()?;
        self.llm.check()?;
        self.layered([]).check().map_err(|fault| fault.under("hysteresis"))?;
        for (phase, layer) in &self.phases {
            let checked = layer.check(&self.agents).and(self.layered([Some(layer)]).check());
            checked.map_err(|fault| fault.under(format_args!("phases.{phase}")))?;
        }
        for (&symbol, own) in &self.symbols {
            require_specs(&format!("symbols.{symbol}"), &[symbol], specs)?;
            let mut layers = own.phases.values().chain([&own.all_phases]);
            let checked = layers.try_for_each(|layer| layer.check(&self.agents));
            let panels =
                Self::PHASES.iter().try_for_each(|&phase| self.panel(symbol, phase).check());
            checked.and(panels).map_err(|fault| fault.under(format_args!("symbols.{symbol}")))?;
        }
        Ok(())
    }

    fn check_ranges(&self) -> Checked {
        let Self { entropy, hysteresis, timeframes, data, gate, regime, fusion, .. } = self;
        within("entropy.entropy_min_fold", entropy.entropy_min_fold, 0.0..=1.0)?;
        let (key, collapse) =
            ("entropy.entropy_collapse_threshold", entropy.entropy_collapse_threshold);
        within(key, collapse, 0.0..=1.0)?;
        require(collapse <= entropy.entropy_min_fold, key, "cannot exceed entropy_min_fold")?;
        within("entropy.window_bars", entropy.window_bars, 10..=1_000)?;
        let Hysteresis { state_change_cooldown_bars, confirmation_bars_required, .. } = *hysteresis;
        within("hysteresis.state_change_cooldown_bars", state_change_cooldown_bars, 0..=10_000)?;
        within("hysteresis.confirmation_bars_required", confirmation_bars_required, 1..=1_000)?;
        require(timeframes.primary == "M5", "timeframes.primary", "only M5 is supported")?;
        let cause = "only [\"H1\", \"H4\"] is supported";
        require(timeframes.secondary == ["H1", "H4"], "timeframes.secondary", cause)?;
        within("data.close_delay_seconds", data.close_delay_seconds, 1..=60)?;
        within("data.gap_window_bars", data.gap_window_bars, 1..=1_000)?;
        within("data.gap_max_fraction", data.gap_max_fraction, 0.0..=1.0)?;
        within("data.stale_after_seconds", data.stale_after_seconds, 61..=3_600)?;
        within("data.outlier_atr", data.outlier_atr, 2.0..=1_000.0)?;
        within("data.mismatch_atr", data.mismatch_atr, 0.0..=100.0)?;
        within("gate.swing_distance_atr", gate.swing_distance_atr, 0.0..=1_000.0)?;
        within("gate.swing_lookback_bars", gate.swing_lookback_bars, 5..=1_000)?;
        within("gate.expansion_min", gate.expansion_min, 0.0..=100.0)?;
        within("gate.expansion_window_bars", gate.expansion_window_bars, 2..=1_000)?;
        within("gate.awake_bars", gate.awake_bars, 1..=10_000)?;
        for (half_life, scale) in regime.half_lives_hours.into_iter().zip(regime.scales) {
            within("regime.half_lives_hours", half_life, 1.0..=10_000.0)?;
            within("regime.scales", scale, 0.001..=100.0)?;
        }
        within("regime.clip", regime.clip, 1.0..=100.0)?;
        within("regime.jump_penalty", regime.jump_penalty, 0.0..=10_000.0)?;
        within("fusion.quorum", fusion.quorum, 0.0..=1.0)?;
        within("fusion.sibling_wait_seconds", fusion.sibling_wait_seconds, 1..=60)
    }
}
