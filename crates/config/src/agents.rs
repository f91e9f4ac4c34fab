//! The agents' settings, and how phases and symbols compose them.

use std::collections::BTreeMap;

use rickbrain_events::{AgentName, Phase};
use serde::{Deserialize, Serialize};

use crate::check::{Checked, require, within};
use crate::outside::TIMEOUT_SECONDS_MAX;

const OWN_AGENTS_MAX: usize = 16;
const PROMPT_CHARACTERS_MAX: usize = 2_000;

sections! {
    /// A `_range` is the reading at which confidence is least, then the one at which it is most.
    Agents {
        tradability: TradabilityAgent = TradabilityAgent::default(),
        regime: RegimeAgent = RegimeAgent::default(),
        trend: TrendAgent = TrendAgent::default(),
        volume: VolumeAgent = VolumeAgent::default(),
        r#macro: MacroAgent = MacroAgent::default(),
        sentiment: SentimentAgent = SentimentAgent::default(),
        /// Each is asked at the endpoint that `host.toml` gives for its name.
        own: BTreeMap<AgentName, OwnAgent> = BTreeMap::new(),
        /// A verdict that takes longer is an abstention.
        timeout_seconds: u32 = 5,
    }
    TradabilityAgent {
        weight: f64 = 0.20,
        indicator: Tradability = Tradability::Chop,
        chop_range: [f64; 2] = [61.8, 38.2],
        vhf_range: [f64; 2] = [0.25, 0.45],
    }
    RegimeAgent {
        weight: f64 = 0.35,
    }
    TrendAgent {
        weight: f64 = 0.30,
        adx_range: [f64; 2] = [15.0, 25.0],
        aroon_range: [f64; 2] = [0.0, 50.0],
    }
    VolumeAgent {
        weight: f64 = 0.15,
        window_bars: usize = 50,
        flow_range: [f64; 2] = [-0.15, 0.15],
    }
    /// It speaks only where the VIX has a source.
    MacroAgent {
        weight: f64 = 0.10,
        vix_range: [f64; 2] = [35.0, 15.0],
    }
    /// It speaks only with an LLM active, and a source of news.
    SentimentAgent {
        weight: f64 = 0.10,
        /// How long an answer stands before the question is asked again.
        interval_minutes: u32 = 60,
    }
    OwnAgent {
        weight: f64 = 0.10,
    }
    /// What a phase changes. A weight of 0 leaves an agent out.
    PhaseOverride {
        weights: BTreeMap<AgentName, f64> = BTreeMap::new(),
        /// Added to the instructions of `sentiment`, of `fusion` (level 2) or of an own agent.
        prompts: BTreeMap<AgentName, String> = BTreeMap::new(),
        entry_confidence_min: Option<f64> = None,
        exit_confidence_max: Option<f64> = None,
    }
    SymbolOverride {
        all_phases: PhaseOverride = PhaseOverride::default(),
        phases: BTreeMap<Phase, PhaseOverride> = BTreeMap::new(),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Tradability {
    Chop,
    Vhf,
}

/// Who speaks for one symbol in one phase, and the scores that enter and exit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Panel {
    pub weights: Vec<(AgentName, f64)>,
    pub prompts: BTreeMap<AgentName, String>,
    pub entry_confidence_min: f64,
    pub exit_confidence_max: f64,
}

impl Agents {
    pub const TRADABILITY: AgentName = AgentName::literal("tradability");
    pub const REGIME: AgentName = AgentName::literal("regime");
    pub const TREND: AgentName = AgentName::literal("trend");
    pub const VOLUME: AgentName = AgentName::literal("volume");
    pub const MACRO: AgentName = AgentName::literal("macro");
    pub const SENTIMENT: AgentName = AgentName::literal("sentiment");

    /// Whether an LLM answers the questions of this agent, or of level 2.
    pub fn asks_llm(agent: AgentName) -> bool {
        [Self::SENTIMENT, AgentName::FUSION].contains(&agent)
    }

    pub(crate) fn weights(&self) -> Vec<(AgentName, f64)> {
        let own = self.own.iter().map(|(&name, agent)| (name, agent.weight));
        self.built_in_weights().into_iter().chain(own).collect()
    }

    fn built_in_weights(&self) -> [(AgentName, f64); 6] {
        [
            (Self::TRADABILITY, self.tradability.weight),
            (Self::REGIME, self.regime.weight),
            (Self::TREND, self.trend.weight),
            (Self::VOLUME, self.volume.weight),
            (Self::MACRO, self.r#macro.weight),
            (Self::SENTIMENT, self.sentiment.weight),
        ]
    }

    pub(crate) fn check(&self) -> Checked {
        for (agent, weight) in self.built_in_weights() {
            within(&format!("agents.{agent}.weight"), weight, 0.0..=1.0)?;
        }
        let cause = format_args!("there may be {OWN_AGENTS_MAX} at most");
        require(self.own.len() <= OWN_AGENTS_MAX, "agents.own", cause)?;
        for (&name, agent) in &self.own {
            let is_built_in = self.built_in_weights().iter().any(|&(known, _)| known == name);
            let (key, is_taken) =
                (format!("agents.own.{name}"), is_built_in || name == AgentName::FUSION);
            require(!is_taken, &key, "that name is taken; choose another")?;
            within(&format!("{key}.weight"), agent.weight, 0.0..=1.0)?;
        }
        within("agents.timeout_seconds", self.timeout_seconds, 1..=TIMEOUT_SECONDS_MAX)?;
        within("agents.sentiment.interval_minutes", self.sentiment.interval_minutes, 5..=1_440)?;
        within("agents.volume.window_bars", self.volume.window_bars, 2..=1_000)?;
        [
            ("agents.tradability.chop_range", self.tradability.chop_range),
            ("agents.tradability.vhf_range", self.tradability.vhf_range),
            ("agents.trend.adx_range", self.trend.adx_range),
            ("agents.trend.aroon_range", self.trend.aroon_range),
            ("agents.volume.flow_range", self.volume.flow_range),
            ("agents.macro.vix_range", self.r#macro.vix_range),
        ]
        .into_iter()
        .try_for_each(|(key, [least, most])| {
            require(least != most, key, "needs two different ends")
        })
    }
}

impl PhaseOverride {
    pub(crate) fn apply(&self, panel: &mut Panel) {
        for (agent, weight) in &mut panel.weights {
            *weight = self.weights.get(agent).copied().unwrap_or(*weight);
        }
        panel.prompts.extend(self.prompts.clone());
        panel.entry_confidence_min =
            self.entry_confidence_min.unwrap_or(panel.entry_confidence_min);
        panel.exit_confidence_max = self.exit_confidence_max.unwrap_or(panel.exit_confidence_max);
    }

    pub(crate) fn check(&self, agents: &Agents) -> Checked {
        for (agent, &weight) in &self.weights {
            let key = format!("weights.{agent}");
            let known = agents.weights().iter().any(|(name, _)| name == agent);
            require(known, &key, "no such agent")?;
            within(&key, weight, 0.0..=1.0)?;
        }
        for (agent, prompt) in &self.prompts {
            let key = format!("prompts.{agent}");
            let is_asked = Agents::asks_llm(*agent) || agents.own.contains_key(agent);
            require(is_asked, &key, "only sentiment, fusion and own agents take a prompt")?;
            let cause = format_args!("may have {PROMPT_CHARACTERS_MAX} characters at most");
            require(prompt.chars().count() <= PROMPT_CHARACTERS_MAX, &key, cause)?;
        }
        Ok(())
    }
}

impl Panel {
    pub(crate) fn check(&self) -> Checked {
        within("entry_confidence_min", self.entry_confidence_min, 0.0..=1.0)?;
        within("exit_confidence_max", self.exit_confidence_max, 0.0..=1.0)?;
        let apart = self.exit_confidence_max < self.entry_confidence_min;
        require(apart, "exit_confidence_max", "must be below entry_confidence_min")?;
        // With nobody seated there would be no fusion, and so no exit.
        let always_speaks =
            |(agent, _): &(_, _)| ![Agents::MACRO, Agents::SENTIMENT].contains(agent);
        let cause = "every agent's weight is 0, but for those that speak only with a source";
        require(self.weights.iter().any(always_speaks), "weights", cause)
    }
}
