//! Changes to the config, for one run alone.

use std::path::PathBuf;

use clap::Args;
use rickbrain_config::{Config, STRATEGY_KEYS, read_text};
use rickbrain_research::Change;

use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub(crate) struct Variation {
    /// Change a key of either config file, as in gate.awake_bars=6; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = rickbrain_research::change)]
    pub(crate) set: Vec<Change>,
    /// Use this model from `lab train`; may be repeated
    #[arg(long, value_name = "FILE")]
    model: Vec<PathBuf>,
}

impl Variation {
    pub(crate) fn is_given(&self) -> bool {
        !self.set.is_empty() || !self.model.is_empty()
    }

    fn set_where(&self, config: &Config, is_wanted: fn(&str) -> bool) -> Outcome<Config> {
        let changes: Vec<Change> =
            self.set.iter().filter(|(key, _)| is_wanted(key)).cloned().collect();
        config.with(&changes).map_err(|error| Failure::Input(error.without_line()))
    }

    /// The rest of the changes, once it is known which strategies run.
    pub(crate) fn apply_to_strategies(&self, config: &Config) -> Outcome<Config> {
        self.set_where(config, |key| key.starts_with(STRATEGY_KEYS))
    }

    /// All but the keys of strategies.
    pub(crate) fn apply(&self, config: &Config) -> Outcome<Config> {
        let changed = self.set_where(config, |key| !key.starts_with(STRATEGY_KEYS))?;
        self.model.iter().try_fold(changed, |config, path| {
            let file = path.display().to_string();
            if !path.is_file() {
                return Err(Failure::input(format_args!(
                    "{file} is not a file; `lab train` writes a model"
                )));
            }
            Ok(config.with_model(&read_text(path)?, &file)?)
        })
    }
}
