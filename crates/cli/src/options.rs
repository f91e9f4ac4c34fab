//! The options that several commands share.

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::moment;
use rickbrain_config::{Config, Preset};
use rickbrain_events::{ParseError, Span, Timestamp};
use rickbrain_journal::Log;

use crate::failure::{Failure, Outcome};

pub(crate) fn day(text: &str) -> Result<Timestamp, ParseError> {
    format!("{text}T00:00:00Z")
        .parse()
        .map_err(|_| ParseError::new(text, "a date such as 2025-03-01"))
}

#[derive(Args)]
pub(crate) struct PeriodOptions {
    /// Only this day, in UTC
    #[arg(long, value_name = "DATE", value_parser = day, conflicts_with_all = ["from", "to"])]
    day: Option<Timestamp>,
    /// From this time on
    #[arg(long, value_name = "TIME", value_parser = moment)]
    from: Option<Timestamp>,
    /// Before this time; a bare date is its first instant
    #[arg(long, value_name = "TIME", value_parser = moment)]
    to: Option<Timestamp>,
}

impl PeriodOptions {
    /// The first instant inside, and the first after.
    pub(crate) fn bounds(&self) -> Outcome<(Timestamp, Timestamp)> {
        let from = self.day.or(self.from).unwrap_or(Timestamp::EPOCH);
        match self.day.map(|day| day + Span::days(1)).or(self.to).unwrap_or(Timestamp::NEVER) {
            to if to <= from => Err(Failure::input("--to must be later than --from")),
            to => Ok((from, to)),
        }
    }
}

#[derive(Args)]
pub(crate) struct ConfigOption {
    /// A config directory [default: the ftmo-swing preset on 100,000 USD]
    #[arg(long, value_name = "DIR")]
    pub(crate) config: Option<PathBuf>,
}

impl ConfigOption {
    pub(crate) fn load(&self) -> Outcome<Config> {
        let preset = || Config::parse(&Preset::DEFAULT.text());
        Ok(self.config.as_deref().map_or_else(preset, Config::load)?)
    }
}

#[derive(Args)]
pub(crate) struct LogOption {
    /// The log's directory
    #[arg(long, value_name = "DIR")]
    pub(crate) log: PathBuf,
}

impl LogOption {
    pub(crate) fn open(&self) -> Log {
        Log::on_disk(&self.log)
    }
}
