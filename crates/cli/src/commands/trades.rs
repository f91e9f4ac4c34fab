//! `rickbrain log trades`

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::{History, Timeline};
use rickbrain_events::counted;
use rickbrain_report::write_trades;
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::options::LogOption;
use crate::output::{Output, ResultFile};

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    /// The CSV to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let (file, mut history) = (ResultFile::claim(&options.out)?, History::default());
    for record in Timeline::of_hosts(&options.log.open())? {
        history.observe(&record?).map_err(Failure::run)?;
    }
    file.write(|file| write_trades(history.trades(), file))?;
    let (trades, path) = (history.trades().len(), options.out.display());
    out.either(
        &json!({ "trades": trades }),
        format_args!("Wrote {} to {path}.", counted(trades, "trade")),
    )
}
