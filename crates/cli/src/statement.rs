//! A trader's statement, as the command line names it.

use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_config::Config;
use rickbrain_events::{Money, Symbol, Zone};
use rickbrain_market_data::Source;
use rickbrain_market_data::files::{Stamped, read_calendar};
use rickbrain_statements::{Setting, Statement, known_as};

use crate::failure::{Failure, Outcome};
use crate::inputs;

/// No name here is one of a backtest's options, so a command may have both.
#[derive(Args)]
pub(crate) struct StatementOptions {
    /// The clock of the statement's times [default: the config's server_zone]
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    statement_tz: Option<Zone>,
    /// What the account held at the first trade, where the statement does not say, as in FTMO's journal
    #[arg(long, value_name = "AMOUNT", value_parser = positive)]
    balance: Option<Money>,
}

/// Price files and calendars, as a backtest takes them.
#[derive(Args, Default)]
pub(crate) struct PriceOptions {
    /// Bar or tick files of the symbols that were traded, to count floating loss
    #[arg(value_name = "PRICES")]
    pub(crate) files: Vec<PathBuf>,
    /// The price files' symbol; once, or for each file [default: the statement's, if it has one alone]
    #[arg(long, requires = "files")]
    pub(crate) symbol: Vec<Symbol>,
    /// What the price files' clock digits mean: an IANA zone, an offset or ny+7; once, or for each
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    pub(crate) tz: Vec<Zone>,
    /// Whether a bar's time is its `start` or its `end`; once, or for each file
    #[arg(long, value_name = "WHEN", requires = "files")]
    pub(crate) stamped: Vec<Stamped>,
    /// A calendar of ForexFactory's or FTMO's, where the firm bans trading the news; may be repeated
    #[arg(long, value_name = "FILE")]
    pub(crate) calendar: Vec<PathBuf>,
}

fn positive(text: &str) -> Result<Money, &'static str> {
    let amount = text.parse().ok().filter(|amount: &Money| *amount >= Money::new(1, 2));
    amount.ok_or("write an amount above zero, such as 50000")
}

impl StatementOptions {
    pub(crate) fn load(
        &self,
        file: &Path,
        prices: &PriceOptions,
        config: &Config,
    ) -> Outcome<(Statement, Setting)> {
        let statement = rickbrain_statements::read(file)?;
        let calendars = prices.calendar.iter().map(|file| read_calendar(file, &config.rules));
        let setting = Setting {
            zone: self.statement_tz,
            starting_balance: self.balance,
            prices: prices.read(&statement, config)?,
            calendars: calendars.collect::<Result<_, _>>()?,
        };
        Ok((statement, setting))
    }
}

impl PriceOptions {
    fn read(&self, statement: &Statement, config: &Config) -> Outcome<Vec<Source>> {
        if self.files.is_empty() {
            let misplaced = "--tz is the clock of price files; the statement's is --statement-tz";
            return if self.tz.is_empty() {
                Ok(Vec::new())
            } else {
                Err(Failure::input(misplaced))
            };
        }
        let mut symbols = self.symbol.clone();
        if symbols.is_empty() {
            symbols.extend(statement.symbols());
            if symbols.len() > 1 {
                let names: Vec<&str> = symbols.iter().map(Symbol::as_str).collect();
                return Err(Failure::input(format_args!(
                    "the statement trades {}; give --symbol for each price file",
                    names.join(", ")
                )));
            }
        }
        symbols
            .iter_mut()
            .for_each(|symbol| *symbol = known_as(config, *symbol).unwrap_or(*symbol));
        let read = inputs::read_all(&self.files, &symbols, &self.tz, &self.stamped, config)?;
        let covering = config.covering(symbols)?;
        read.iter()
            .try_for_each(|one| inputs::require_tradable(&one.source.about, false, &covering))?;
        Ok(read.into_iter().map(|one| one.source).collect())
    }
}
