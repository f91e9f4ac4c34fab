//! The parameters of a run's strategies.

use rickbrain_config::{Config, STRATEGY_KEYS};
use rickbrain_events::Strategy;
use rickbrain_replay::{Backtest, Whereabouts};
use serde_json::{Map, Value};

use crate::{Axis, Error, Result, require};

pub struct Params(Vec<Param>);

struct Param {
    strategy: Strategy,
    name: String,
    value: Value,
    choices: Vec<Value>,
}

impl Param {
    fn key(&self) -> String {
        format!("{STRATEGY_KEYS}{}.params.{}", self.strategy, self.name)
    }

    fn is_called(&self, key: &str) -> bool {
        key == self.name || key == format!("{}.{}", self.strategy, self.name) || key == self.key()
    }
}

impl Params {
    /// Starts each program to ask it.
    pub fn of(config: &Config, whereabouts: &Whereabouts) -> Result<Self> {
        let mut all = Vec::new();
        for declared in Backtest::declarations(config, whereabouts)? {
            let stated: Map<String, Value> = serde_json::from_str(&declared.params)?;
            all.extend(stated.into_iter().map(|(name, stated)| Param {
                strategy: declared.strategy,
                name,
                value: stated["value"].clone(),
                choices: stated["choices"].as_array().cloned().unwrap_or_default(),
            }));
        }
        for listed in config.chart_readers().filter(|listed| listed.builtin.is_some()) {
            all.extend(listed.params.clone().into_iter().map(|(name, value)| Param {
                strategy: listed.name,
                name,
                value,
                choices: Vec::new(),
            }));
        }
        Ok(Self(all))
    }

    /// Each that offers choices, unless one of the `fixed` keys names it.
    pub fn axes(&self, fixed: &[&str]) -> Vec<Axis> {
        let is_free = |one: &&Param| !fixed.iter().any(|key| one.is_called(key));
        let offered = self.0.iter().filter(|one| !one.choices.is_empty()).filter(is_free);
        offered.map(|one| Axis::listed(one.key(), one.choices.clone())).collect()
    }

    /// The keys of those that are true.
    pub fn switches(&self) -> Vec<String> {
        self.0.iter().filter(|one| one.value == true).map(Param::key).collect()
    }

    /// `lookback` and `breakout.lookback` become that parameter's key in the config.
    pub fn resolve(&self, axis: &Axis, config: &Config) -> Result<Axis> {
        let key = &axis.key;
        let named: Vec<&Param> = self.0.iter().filter(|one| one.is_called(key)).collect();
        match named[..] {
            [only] => Ok(axis.renamed(only.key())),
            [first, ..] => Err(Error::Input(format!(
                "several programs have `{key}`; write {}.{key}",
                first.strategy
            ))),
            [] => {
                let is_a_param = config.programs().any(|listed| {
                    key.starts_with(&format!("{STRATEGY_KEYS}{}.params.", listed.name))
                });
                let is_unknown = is_a_param || !axis.fits(config);
                let names: Vec<&str> = self.0.iter().map(|one| one.name.as_str()).collect();
                let cause = format!(
                    "`{key}` is none of the strategy's parameters, [{}], and the config takes no such value",
                    names.join(", ")
                );
                require(!config.has_programs() || !is_unknown, cause).map(|()| axis.clone())
            }
        }
    }
}
