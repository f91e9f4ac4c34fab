//! Which strategies a backtest runs: those that the command line names, or else the config's.

use std::path::Path;

use clap::Args;
use rickbrain_config::{Config, read_program};
use rickbrain_events::{SourceFile, Strategy, Symbol};
use rickbrain_programs::EXAMPLES;
use rickbrain_replay::{Backtest, Whereabouts};
use rickbrain_research::Change;
use serde_json::{Map, Value, json};

use crate::failure::{Failure, Outcome};

const SCIENTIST: &str = "scientist";
const REGIME: &str = "regime";
/// Where in the config directory a promotion puts a program.
const FOLDER: &str = "strategies";
/// A name has 31 bytes, and may need a number.
const STEM_BYTES_MAX: usize = 27;

#[derive(Args)]
pub(crate) struct StrategyOptions {
    /// A Python file, a name in strategies.yaml, `scientist`, the experimental `regime`, or an
    /// example: `breakout`, `mean_reversion` or `ranking`. May be repeated
    #[arg(long, value_name = "FILE.py|NAME")]
    strategy: Vec<String>,
    /// Set a strategy's parameter, as in lookback=30 or breakout.lookback=30; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = rickbrain_research::change)]
    pub(crate) param: Vec<Change>,
}

#[derive(Default)]
struct Chosen {
    entries: Vec<Value>,
    files: Vec<SourceFile>,
}

impl StrategyOptions {
    /// `senders` are the files of signals or orders that trade too.
    pub(crate) fn choose(
        &self,
        config: &Config,
        symbols: &[Symbol],
        senders: &[Strategy],
        whereabouts: &mut Whereabouts,
    ) -> Outcome<Config> {
        let is_plain = config.roster().is_none()
            && (self.strategy.is_empty() || (self.strategy == [SCIENTIST] && senders.is_empty()));
        if is_plain || (self.strategy.is_empty() && senders.is_empty()) {
            return self.with_params(config.clone(), whereabouts);
        }
        let stated = config.strategies_stated()?;
        let listed = |name: &str| stated.iter().find(|entry| entry["name"] == name).cloned();
        let mut chosen = Chosen::default();
        for given in &self.strategy {
            match listed(given) {
                Some(entry) => chosen.entries.push(entry),
                None => chosen.add(given, symbols, config, whereabouts)?,
            }
        }
        let sender = |name: &Strategy| {
            listed(name.as_str()).unwrap_or(json!({ "name": name, "http": true }))
        };
        chosen.entries.extend(senders.iter().map(sender));
        chosen.files.extend(config.strategy_files());
        let config = config.with_strategies(chosen.entries, chosen.files);
        self.with_params(config.map_err(|error| Failure::Input(error.without_line()))?, whereabouts)
    }

    /// A key without a strategy's name goes to each program that has it.
    fn with_params(&self, config: Config, whereabouts: &Whereabouts) -> Outcome<Config> {
        let names: Vec<Strategy> = config.chart_readers().map(|listed| listed.name).collect();
        let owner = |key: &str| {
            names.iter().find_map(|name| {
                Some((*name, key.strip_prefix(name.as_str())?.strip_prefix('.')?.to_owned()))
            })
        };
        let must_ask = names.len() > 1 && self.param.iter().any(|(key, _)| owner(key).is_none());
        let declared =
            if must_ask { Backtest::declarations(&config, whereabouts)? } else { Vec::new() };
        let has = |name: Strategy, key: &str| {
            if let Some(built_in) = config.listed(name).filter(|one| one.builtin.is_some()) {
                return names.len() == 1 || built_in.params.contains_key(key);
            }
            let params = declared.iter().find(|one| one.strategy == name).map(|one| &one.params);
            params.is_none_or(|text| {
                serde_json::from_str::<Map<_, _>>(text).is_ok_and(|all| all.contains_key(key))
            })
        };
        let mut changes = Vec::new();
        for (key, value) in &self.param {
            let takers =
                names.iter().filter(|&&name| has(name, key)).map(|&name| (name, key.clone()));
            let takers: Vec<_> = owner(key).map_or_else(|| takers.collect(), |one| vec![one]);
            if takers.is_empty() {
                return Err(Failure::input(format_args!(
                    "--param {key}: no program of this run has it; --set changes the config's keys"
                )));
            }
            changes.extend(
                takers
                    .iter()
                    .map(|(name, key)| (format!("strategies.{name}.params.{key}"), value.clone())),
            );
        }
        config.with(&changes).map_err(|error| Failure::Input(error.without_line()))
    }
}

impl Chosen {
    fn add(
        &mut self,
        given: &str,
        symbols: &[Symbol],
        config: &Config,
        whereabouts: &mut Whereabouts,
    ) -> Outcome {
        let path = Path::new(given);
        let name = self.free_name(&path.file_stem().unwrap_or_default().to_string_lossy())?;
        if given == SCIENTIST {
            self.entries.push(json!({ "name": name, "builtin": SCIENTIST }));
            return Ok(());
        }
        if given == REGIME {
            self.entries.push(json!({ "name": name, "builtin": REGIME, "symbols": symbols }));
            return Ok(());
        }
        let program = if let Some(example) = EXAMPLES.iter().find(|example| example.name == given) {
            let program = format!("{FOLDER}/{name}/{given}.py");
            self.files.push(SourceFile {
                path: program.clone(),
                text: example.text.replace("\r\n", "\n"),
            });
            program
        } else if path.is_file() {
            let file = path.file_name().unwrap_or_default().to_string_lossy();
            let program = format!("{FOLDER}/{name}/{file}");
            self.files.extend(read_program(path, &program)?);
            program
        } else {
            let examples: Vec<&str> = EXAMPLES.iter().map(|example| example.name).collect();
            return Err(Failure::input(format_args!(
                "--strategy {given} is no file, no name in strategies.yaml, and none of {SCIENTIST}, {REGIME}, {}",
                examples.join(", ")
            )));
        };
        whereabouts.folders.insert(name, path.parent().unwrap_or(path).to_owned());
        self.entries.push(entry_of(name, &program, symbols, config)?);
        Ok(())
    }

    /// The file's own, with a number if that is taken.
    fn free_name(&self, stem: &str) -> Outcome<Strategy> {
        let fitting = stem
            .char_indices()
            .take_while(|&(at, letter)| at + letter.len_utf8() <= STEM_BYTES_MAX);
        let stem: String = fitting.map(|(_, letter)| letter).collect();
        let is_free = |name: &String| {
            ![Strategy::BRAIN, Strategy::UNKNOWN].iter().any(|reserved| reserved.as_str() == name)
                && self.entries.iter().all(|entry| entry["name"] != *name)
        };
        let numbered = (2..1_000).map(|number| format!("{stem}-{number}"));
        let name = [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default();
        name.trim().parse().map_err(|error| Failure::input(format_args!("--strategy: {error}")))
    }
}

/// A new version of a listed program keeps that one's limits and symbols, but not its parameters.
fn entry_of(name: Strategy, program: &str, symbols: &[Symbol], config: &Config) -> Outcome<Value> {
    let former = config.programs().find(|listed| listed.name == name);
    let mut all = former.map(|listed| listed.symbols.clone()).unwrap_or_default();
    all.extend(
        symbols.iter().filter(|&&symbol| former.is_none_or(|listed| !listed.trades(symbol))),
    );
    let mut stated = config.strategies_stated()?.into_iter().filter(|_| former.is_some());
    let stated = stated.find(|entry| entry["name"] == name.as_str());
    let mut entry = stated.unwrap_or(json!({ "name": name }));
    entry.as_object_mut().map(|keys| keys.shift_remove("params"));
    (entry["program"], entry["symbols"]) = (json!(program), json!(all));
    Ok(entry)
}
