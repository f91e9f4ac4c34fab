//! One trader's config in each phase that lies ahead, at its own firm or at another.

use std::collections::BTreeSet;

use rickbrain_events::AccountPhase;
use serde_json::{Value, json};

use crate::parse::yaml;
use crate::symbol_blocks::LEVERAGE_KEY;
use crate::{Config, ConfigError, Preset};

/// The presets suggest a risk, which is the trader's to choose.
const TRADERS_KEYS: [&str; 2] = ["phases", "risk_per_trade_pct"];

impl Config {
    /// The present phase first, and the funded account last.
    pub fn phases_ahead(&self) -> Result<Vec<Self>, ConfigError> {
        let stated = Value::from(yaml(&self.text().compliance)?);
        let mut phases = vec![self.clone()];
        for phase in [AccountPhase::Verification, AccountPhase::Funded] {
            let config = self.in_phase(phase)?;
            let is_a_test = stated["phases"].get(phase.to_string()).is_some()
                && config.rules.profit_target_pct.is_some();
            if phase > self.rules.phase && (is_a_test || phase == AccountPhase::Funded) {
                phases.push(config);
            }
        }
        Ok(phases)
    }

    /// Every phase of that firm's, with this config's balance, risk, symbols and strategies.
    pub fn phases_at(&self, firm: Preset) -> Result<Vec<Self>, ConfigError> {
        let (firms_keys, theirs) = (firms_keys()?, Self::parse(&firm.text())?.phases_ahead()?);
        let under = |theirs: &Self| {
            let ours = self.in_phase(theirs.rules.phase)?;
            let (now, wanted) = (ours.rules_with_leverage()?, theirs.rules_with_leverage()?);
            let differing = firms_keys.iter().filter(|&key| now[key] != wanted[key]);
            ours.with(&Vec::from_iter(differing.map(|key| (key.clone(), wanted[key].clone()))))
        };
        theirs.iter().map(under).collect()
    }

    fn in_phase(&self, phase: AccountPhase) -> Result<Self, ConfigError> {
        self.with(&[("phase".to_owned(), json!(phase))])
    }

    fn rules_with_leverage(&self) -> Result<Value, ConfigError> {
        let mut rules = json!(self.rules);
        rules[LEVERAGE_KEY] = Value::from(yaml(&self.text().compliance)?)[LEVERAGE_KEY].take();
        Ok(rules)
    }
}

/// Those that any preset states, for any phase.
fn firms_keys() -> Result<BTreeSet<String>, ConfigError> {
    let mut keys = BTreeSet::new();
    for preset in Preset::ALL {
        let stated = yaml(preset.rules)?;
        let phases = stated.get("phases").and_then(Value::as_object).into_iter().flatten();
        let blocks = phases.filter_map(|(_, block)| block.as_object()).chain([&stated]);
        keys.extend(blocks.flat_map(|block| block.keys().cloned()));
    }
    keys.retain(|key| !TRADERS_KEYS.contains(&key.as_str()));
    Ok(keys)
}
