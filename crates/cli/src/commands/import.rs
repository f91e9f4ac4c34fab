//! `rickbrain import`

use std::path::PathBuf;

use clap::Args;
use rickbrain_config::Config;
use rickbrain_events::{Imported, counted};
use rickbrain_journal::Installed;
use serde_json::{Value, json};

use crate::commands::inbox;
use crate::failure::Outcome;
use crate::inputs::{self, Read, Reading};
use crate::options::{ConfigOption, LogOption};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// Bar or tick files of one symbol, or folders of them: CSV or Parquet, and zip, gzip or zstd
    #[arg(value_name = "FILE", required_unless_present = "inbox")]
    files: Vec<PathBuf>,
    /// Import each file in this folder, and move it to imported/ or, with the reason, quarantine/
    #[arg(long, value_name = "DIR", conflicts_with = "files")]
    inbox: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    log: LogOption,
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let config = options.config.load()?;
    if let Some(inbox) = &options.inbox {
        return inbox::empty(inbox, |file| import(&[file.to_owned()], options, &config), out);
    }
    let (value, text) = import(&options.files, options, &config)?;
    out.either(&value, text)
}

fn import(files: &[PathBuf], options: &Options, config: &Config) -> Outcome<(Value, String)> {
    let Read { source, last_price, zones, notes } = inputs::read(files, options.reading, config)?;
    let timeframe = inputs::timeframe_name(&source.about);
    let Imported { symbol, rows, first, last, .. } = source.about;
    let (stream, installed) = rickbrain_market_data::import(source, &options.log.open())?;
    let is_new = installed == Installed::New;
    let value = json!({
        "symbol": symbol, "rows": rows, "timeframe": timeframe, "first": first, "last": last,
        "last_price": last_price, "stream": stream, "new": is_new, "zones": zones, "notes": notes,
    });
    let verb = if is_new { "Imported" } else { "Nothing added: the log already has" };
    let rows = counted(rows, &format!("{timeframe} row"));
    Ok((
        value,
        format!(
            "{verb} {rows} of {symbol}, {first} to {last}, last price {last_price}, as {stream}"
        ),
    ))
}
