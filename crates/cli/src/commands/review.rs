//! `rickbrain review`

mod text;

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use rickbrain_config::{Config, Preset};
use rickbrain_research::Change;

use crate::failure::{Failure, Outcome};
use crate::options::ConfigOption;
use crate::output::Output;
use crate::statement::{PriceOptions, StatementOptions};

#[derive(Args)]
pub(crate) struct Options {
    /// An MT5 history or tester report (HTML or XLSX), an MT4 statement, FTMO's journal, or --trades
    #[arg(value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    prices: PriceOptions,
    #[command(flatten)]
    statement: StatementOptions,
    /// The firm's rules [default: ftmo-swing]
    #[arg(long, value_name = "NAME", conflicts_with = "config")]
    #[arg(value_parser = PossibleValuesParser::new(Preset::ALL.map(|one| one.name)).try_map(|name| name.parse::<Preset>()))]
    preset: Option<Preset>,
    #[command(flatten)]
    config: ConfigOption,
    /// Change a key of the rules, as in phase=funded; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = rickbrain_research::change)]
    set: Vec<Change>,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let preset = options.preset.unwrap_or(Preset::DEFAULT);
    let (config, name) = match &options.config.config {
        Some(directory) => {
            (options.config.load()?, format!("the rules in {}", directory.display()))
        }
        None => (Config::parse(&preset.text())?, preset.name.to_owned()),
    };
    let config = config.with(&options.set).map_err(|error| Failure::Input(error.without_line()))?;
    let (statement, setting) = options.statement.load(&options.file, &options.prices, &config)?;
    let review = statement.review(&config, &setting)?;
    out.either(&review, text::of(&review, &name, &config.rules))
}
