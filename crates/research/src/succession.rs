//! What a tested strategy would replace in production, and the config that would result.

use rickbrain_config::{Builtin, Config, Listed, is_python};
use rickbrain_events::Strategy;
use serde_json::{Value, json};

use crate::{Prices, Result, Study, Trial, require};

/// What trades in production in the tested strategy's place.
pub(crate) struct Incumbent {
    pub(crate) config: Config,
    /// It is another version of the same strategy.
    pub(crate) is_a_version: bool,
}

impl Incumbent {
    /// Its programs lie in the config directory, wherever the tested ones do.
    pub(crate) fn on_days_of(&self, test: &Trial) -> Trial {
        let mut trial = test.with_config(&self.config);
        (trial.whereabouts.folders, trial.whereabouts.served_at) = Default::default();
        trial
    }
}

/// Each entry with its text. Files that stand in for a strategy are none of them.
fn hosted(config: &Config) -> Result<Vec<(Listed, Value)>> {
    Ok(entries(config)?.into_iter().filter(|(listed, _)| !listed.http).collect())
}

fn entries(config: &Config) -> Result<Vec<(Listed, Value)>> {
    let listed = config.roster().into_iter().flat_map(|roster| roster.iter().cloned());
    Ok(listed.zip(config.strategies_stated()?).collect())
}

fn is_scientist(listed: &Listed) -> bool {
    listed.builtin == Some(Builtin::Scientist)
}

fn are_versions(one: &Listed, other: &Listed) -> bool {
    one.name == other.name || (is_scientist(one) && is_scientist(other))
}

/// What a config without `strategies.yaml` runs, with that file.
pub(crate) fn with_scientist_listed(config: &Config) -> Result<Config> {
    let entry = json!({ "name": Strategy::BRAIN, "builtin": Builtin::Scientist });
    Ok(config.with_strategies(vec![entry], Vec::new())?)
}

impl Study {
    /// None where it would be added to others, or where what it replaces cannot trade these prices.
    pub(crate) fn incumbent(&self, prices: &Prices) -> Result<Option<Incumbent>> {
        let (production, tested) = (Config::recorded(&self.config)?, hosted(&self.subject()?)?);
        if self.strategies.is_none() {
            return Ok(Some(Incumbent { config: production, is_a_version: true }));
        }
        if production.roster().is_none() {
            let is_a_version = tested.iter().all(|(listed, _)| is_scientist(listed));
            return Ok(prices.are_fine().then_some(Incumbent { config: production, is_a_version }));
        }
        let mut former = hosted(&production)?;
        former.retain(|(old, _)| tested.iter().any(|(new, _)| are_versions(old, new)));
        if former.is_empty() {
            return Ok(None);
        }
        let is_a_version = former.len() == tested.len();
        let former = former.into_iter().map(|(_, entry)| entry).collect();
        let config = production.with_strategies(former, production.strategy_files())?;
        Ok(Some(Incumbent { config, is_a_version }))
    }

    /// `chosen`, with production's other strategies listed beside its own.
    pub(crate) fn in_production(&self, chosen: &Config) -> Result<Config> {
        if self.strategies.is_none() {
            return Ok(chosen.clone());
        }
        let production = Config::recorded(&self.config)?;
        let mut all = entries(&production)?;
        for new in hosted(chosen)? {
            match all.iter_mut().find(|(old, _)| are_versions(old, &new.0)) {
                Some(old) => *old = new,
                None => all.push(new),
            }
        }
        let files = [chosen.strategy_files(), production.strategy_files()].concat();
        Ok(chosen.with_strategies(all.into_iter().map(|(_, entry)| entry).collect(), files)?)
    }

    /// What putting `promoted` into production does to each strategy, for whoever is asked to sign.
    /// Refuses what would not be what was tested.
    pub(crate) fn succession(&self, promoted: &Config) -> Result<Vec<String>> {
        let (production, tested) = (Config::recorded(&self.config)?, hosted(&self.subject()?)?);
        let mut lines: Vec<String> = promoted.caveats().collect();
        if self.strategies.is_none() {
            return Ok(lines);
        }
        let cause = "a file of signals was tested, which strategies.yaml cannot list; make the change by hand";
        require(self.signals_file.is_none(), cause)?;
        let held = production.strategy_files();
        let cause = "only Python is copied into production. Put this program in the config directory, \
                     list it in strategies.yaml, and run it again by its name there";
        require(
            promoted
                .strategy_files()
                .iter()
                .all(|file| is_python(&file.path) || held.contains(file)),
            cause,
        )?;

        let is_tested = |listed: &Listed| tested.iter().any(|(one, _)| are_versions(listed, one));
        for (new, entry) in entries(promoted)?.into_iter().filter(|(one, _)| is_tested(one)) {
            lines.push(format!("strategies.yaml lists {entry}"));
            let untested = new.symbols.iter().filter(|symbol| !self.symbols.contains(symbol));
            lines.extend(untested.map(|symbol| format!("{} was not tested on {symbol}", new.name)));
        }
        for (old, entry) in entries(&production)? {
            let name = old.name;
            if is_tested(&old) {
                require(
                    !old.http,
                    format!("{name} is a caller's name in strategies.yaml; rename the file"),
                )?;
                lines.push(format!("strategies.yaml no longer lists {entry}"));
            } else {
                let cause = format!(
                    "it would change the program of {name} too, which was not tested; give {name} its own copy"
                );
                require(promoted.sources_of(name) == production.sources_of(name), cause)?;
                lines.push(format!(
                    "{name} goes on, and was not in the test, nor under the keys that change"
                ));
            }
        }
        if production.roster().is_none() && !tested.iter().any(|(one, _)| is_scientist(one)) {
            lines.push("the scientist no longer trades, nor does any token".to_owned());
        }
        Ok(lines)
    }
}
