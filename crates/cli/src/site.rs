//! A config directory with its log, for commands that judge or change a host's set-up.

use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_auth::approvals::Ledger;
use rickbrain_daemon::Settings;
use rickbrain_events::Timestamp;
pub(crate) use rickbrain_report::quoted;

use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub(crate) struct Site {
    /// The config directory [default: the current one]
    #[arg(long, value_name = "DIR", global = true)]
    config: Option<PathBuf>,
    /// The log's directory [default: the one that host.toml names]
    #[arg(long, value_name = "DIR", global = true)]
    log: Option<PathBuf>,
}

impl Site {
    pub(crate) fn config(&self) -> &Path {
        self.config.as_deref().unwrap_or(Path::new("."))
    }

    pub(crate) fn log(&self) -> Outcome<PathBuf> {
        if !self.config().is_dir() {
            let given = self.config().display();
            return Err(Failure::input(format_args!("{given} is not a config directory")));
        }
        let configured = || Settings::load(self.config()).map(|host| host.log());
        Ok(self.log.clone().map_or_else(configured, Ok)?)
    }

    /// The log must exist.
    pub(crate) fn ledger(&self) -> Outcome<Ledger> {
        let ledger = Ledger::in_log(&self.log()?);
        ledger.log().streams()?;
        Ok(ledger)
    }

    pub(crate) fn ledger_or_new(&self) -> Outcome<Ledger> {
        let ledger = Ledger::in_log(&self.log()?);
        ledger.lock()?;
        Ok(ledger)
    }

    #[cfg(feature = "brain")]
    pub(crate) fn standards(&self) -> Outcome<rickbrain_lab::Standards> {
        Ok(rickbrain_lab::Standards::of_config(Some(self.config()))?)
    }

    /// The options as they were given, for a command that is suggested.
    pub(crate) fn arguments(&self) -> String {
        let given = [("config", &self.config), ("log", &self.log)].into_iter();
        given
            .filter_map(|(name, path)| Some(format!(" --{name} {}", quoted(path.as_ref()?))))
            .collect()
    }
}

#[expect(clippy::disallowed_methods, reason = "the lab's records get their time from here")]
pub(crate) fn now() -> Timestamp {
    let since_epoch = std::time::SystemTime::now().duration_since(std::time::UNIX_EPOCH);
    Timestamp::from_millis(since_epoch.unwrap_or_default().as_millis() as i64)
}
