//! A what-if runs no program, so it can only keep those whose instructions were recorded.

use rickbrain_config::{Config, Listed};
use rickbrain_events::SourceFile;

use crate::Error;

/// A config without `strategies.yaml` keeps the recorded one, as after `backtest --strategy`.
pub(super) fn with_recorded_programs(config: &Config, recorded: &Config) -> Result<Config, Error> {
    if config.roster().is_none() && recorded.has_chart_readers() {
        let entries = recorded.strategies_stated()?;
        return Ok(config.with_strategies(entries, files(recorded).cloned().collect())?);
    }
    let was_run = |new: &Listed| {
        let is_same = |old: &Listed| {
            (old.name, &old.params, &old.symbols) == (new.name, &new.params, &new.symbols)
        };
        recorded.programs().any(is_same)
    };
    let was_recorded = |new: &SourceFile| files(recorded).any(|old| old.text == new.text);
    if config.programs().all(was_run) && files(config).all(was_recorded) {
        Ok(config.clone())
    } else {
        Err(Error::Unfit(
            "a what-if keeps what programs said, so it cannot add one or change its source, \
             params or symbols; `backtest --from-log` runs it on these prices",
        ))
    }
}

fn files(config: &Config) -> impl Iterator<Item = &SourceFile> {
    config.text().strategies.iter().flat_map(|text| &text.files)
}
