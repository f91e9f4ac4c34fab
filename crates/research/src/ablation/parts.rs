//! The parts that a run's strategies have, each with the config that lacks it.

use rickbrain_config::{Agents, Config, Listed, ModelKind, STRATEGY_KEYS};
use rickbrain_events::AgentName;
use rickbrain_replay::{Backtest, Withheld};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::succession::with_scientist_listed;
use crate::{Prices, Result, Study, require};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Kind {
    Strategy,
    Agent,
    Gate,
    Exit,
    Switch,
}

pub(super) struct Part {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) without: Config,
    pub(super) withheld: Option<Withheld>,
}

struct Parts<'a> {
    whole: &'a Config,
    found: Vec<Part>,
}

/// An exit rule is switched off in `strategies.yaml`, so the config must have one.
pub(super) fn listed(study: &Study, config: &Config) -> Result<Config> {
    let file = json!({ "name": Backtest::SIGNALS_FILE, "http": true });
    match (config.roster(), &study.signals_file) {
        (Some(_), _) => Ok(config.clone()),
        (None, Some(_)) => Ok(config.with_strategies(vec![file], Vec::new())?),
        (None, None) => with_scientist_listed(config),
    }
}

pub(super) fn of(
    study: &Study,
    prices: &Prices,
    whole: &Config,
    switches: &[String],
) -> Result<Vec<Part>> {
    let mut parts = Parts { whole, found: Vec::new() };
    let roster = whole.roster().into_iter().flat_map(|roster| roster.iter());
    let trading = roster.filter(|one| !one.http || one.name == Backtest::SIGNALS_FILE);
    let trading: Vec<&Listed> = trading.collect();
    for one in trading.iter().filter(|one| trading.len() > 1 && !one.http) {
        let mut others = whole.strategies_stated()?;
        others.retain(|entry| entry["name"] != one.name.as_str());
        parts.add(one.name, Kind::Strategy, whole.with_strategies(others, whole.strategy_files())?);
    }
    if study.runs_the_scientist(whole) {
        parts.of_scientist(!prices.vix.is_empty())?;
    }
    let (by_instruction, by_signal): (Vec<&Listed>, _) =
        trading.iter().partition(|one| one.reads_charts());
    if !by_signal.is_empty() {
        parts.of_signals(&by_signal)?;
    }
    if !by_signal.is_empty() || by_instruction.iter().any(|one| one.loss_cooldown) {
        parts.change("loss cooldown", Kind::Gate, &[("loss_cooldown_hours", json!(0))])?;
    }
    if study.symbols.len() > 1
        && (!by_signal.is_empty() || by_instruction.iter().any(|one| one.one_per_group))
    {
        let changes = [("correlation_max", json!(1)), ("correlation_groups", json!([]))];
        parts.change("one position for each group", Kind::Gate, &changes)?;
    }
    if whole.has_programs() {
        parts.of_programs(switches)?;
    }
    let cause = "this strategy has no part that can be left out; `lab walk-forward` tests it whole";
    require(!parts.found.is_empty(), cause).map(|()| parts.found)
}

impl Parts<'_> {
    fn add(&mut self, name: impl ToString, kind: Kind, without: Config) {
        self.found.push(Part { name: name.to_string(), kind, without, withheld: None });
    }

    /// A part that is off already is none.
    fn change<K: ToString>(
        &mut self,
        name: impl ToString,
        kind: Kind,
        changes: &[(K, Value)],
    ) -> Result<()> {
        let changes = changes.iter().map(|(key, value)| (key.to_string(), value.clone()));
        let (whole, without) = (self.whole, self.whole.with(&changes.collect::<Vec<_>>())?);
        if (&whole.rules, &whole.thresholds, whole.roster())
            != (&without.rules, &without.thresholds, without.roster())
        {
            self.add(name, kind, without);
        }
        Ok(())
    }

    fn of_scientist(&mut self, has_vix: bool) -> Result<()> {
        let agents = [Agents::TRADABILITY, Agents::REGIME, Agents::TREND, Agents::VOLUME];
        for agent in agents.into_iter().chain(has_vix.then_some(Agents::MACRO)) {
            let keys = weights_of(agent, self.whole).into_iter().map(|key| (key, json!(0)));
            // It fails for the only agent that has a weight, which is then no part but the whole.
            let _ = self.change(agent, Kind::Agent, &keys.collect::<Vec<_>>());
        }
        let no_collapse = ("entropy.entropy_collapse_threshold", json!(0));
        for (name, kind, changes) in [
            (
                "entropy",
                Kind::Gate,
                vec![("entropy.entropy_min_fold", json!(0)), no_collapse.clone()],
            ),
            ("nearness to a swing", Kind::Gate, vec![("gate.swing_distance_atr", json!(1_000))]),
            ("expansion", Kind::Gate, vec![("gate.expansion_min", json!(0))]),
            ("bull regime", Kind::Gate, vec![("gate.needs_bull", json!(false))]),
            (
                "confirming bars",
                Kind::Gate,
                vec![("hysteresis.confirmation_bars_required", json!(1))],
            ),
            (
                "pause between states",
                Kind::Gate,
                vec![("hysteresis.state_change_cooldown_bars", json!(0))],
            ),
            ("entropy collapse", Kind::Exit, vec![no_collapse]),
            ("low score", Kind::Exit, vec![("hysteresis.exit_confidence_max", json!(0))]),
        ] {
            self.change(name, kind, &changes)?;
        }
        self.model("learned gate", ModelKind::Gate)
    }

    fn of_signals(&mut self, senders: &[&Listed]) -> Result<()> {
        for switch in ["partial_close", "break_even", "trailing", "tight_trailing"] {
            let off = |one: &&Listed| {
                let own =
                    one.exits_by_symbol.keys().map(|symbol| format!("exits_by_symbol.{symbol}"));
                let places =
                    own.filter(|place| place.matches('.').count() == 1).chain(["exits".to_owned()]);
                let keys =
                    places.map(|place| format!("{STRATEGY_KEYS}{}.{place}.{switch}", one.name));
                keys.map(|key| (key, json!(false))).collect::<Vec<_>>()
            };
            let changes: Vec<_> = senders.iter().flat_map(off).collect();
            self.change(switch.replace('_', " "), Kind::Exit, &changes)?;
        }
        self.model("learned allocator", ModelKind::Allocator)
    }

    fn of_programs(&mut self, switches: &[String]) -> Result<()> {
        for key in switches {
            let name = key[STRATEGY_KEYS.len()..].replace(".params.", ".");
            self.change(name, Kind::Switch, &[(key, json!(false))])?;
        }
        let shorts =
            self.whole.rules.allow_short.then_some(("shorts", Kind::Switch, Withheld::Shorts));
        let exits = [
            ("targets", Withheld::Targets),
            ("moved stops", Withheld::MovedStops),
            ("closes", Withheld::Closes),
        ];
        for (name, kind, withheld) in
            exits.map(|(name, one)| (name, Kind::Exit, one)).into_iter().chain(shorts)
        {
            let (name, without) = (name.to_owned(), self.whole.clone());
            self.found.push(Part { name, kind, without, withheld: Some(withheld) });
        }
        Ok(())
    }

    fn model(&mut self, name: &str, kind: ModelKind) -> Result<()> {
        if self.whole.thresholds.models.contains_key(&kind) {
            self.add(name, Kind::Gate, self.whole.without_model(kind)?);
        }
        Ok(())
    }
}

/// Every key that gives it a weight: its own, and those of phases and symbols.
fn weights_of(agent: AgentName, config: &Config) -> Vec<String> {
    let thresholds = &config.thresholds;
    let mut layers = Vec::from_iter(
        thresholds.phases.iter().map(|(phase, layer)| (format!("phases.{phase}"), layer)),
    );
    for (symbol, own) in &thresholds.symbols {
        layers.push((format!("symbols.{symbol}.all_phases"), &own.all_phases));
        layers.extend(
            own.phases
                .iter()
                .map(|(phase, layer)| (format!("symbols.{symbol}.phases.{phase}"), layer)),
        );
    }
    layers.retain(|(_, layer)| layer.weights.contains_key(&agent));
    let overrides = layers.into_iter().map(|(place, _)| format!("{place}.weights.{agent}"));
    overrides.chain([format!("agents.{agent}.weight")]).collect()
}
