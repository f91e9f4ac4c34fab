//! `rickbrain log export`

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use rickbrain_audit::printable;
use rickbrain_events::Symbol;
use rickbrain_report::export::{Error, Export, Filter, Format, Written};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::options::{LogOption, PeriodOptions};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    /// The directory to write the files in
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[arg(long, value_enum, default_value_t = Kind::Parquet)]
    format: Kind,
    /// Only this symbol's prices, decisions and trades
    #[arg(long)]
    symbol: Option<Symbol>,
    #[command(flatten)]
    period: PeriodOptions,
    /// Go on running, and keep the files current as the log grows
    #[arg(long)]
    follow: bool,
    /// How often --follow looks at the log
    #[arg(long, value_name = "SECONDS", default_value_t = 60, requires = "follow")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    every: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Parquet,
    Csv,
    Jsonl,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let format = match options.format {
        Kind::Parquet => Format::Parquet,
        Kind::Csv => Format::Csv,
        Kind::Jsonl => Format::JsonLines,
    };
    let (log, (from, to)) = (options.log.open(), options.period.bounds()?);
    let filter = Filter { symbol: options.symbol, from, to };
    let begin = || Export::new(&log, &options.out, format, filter);
    let mut export = begin()?;
    let written = export.catch_up()?;
    if written == Written::default() && !options.follow {
        return Err(Failure::input("the log has nothing to export; check --symbol and the period"));
    }
    report(written, options, out)?;
    if !options.follow {
        return Ok(());
    }
    loop {
        std::thread::sleep(Duration::from_secs(options.every));
        let written =
            match export.fits(&log).and_then(|fits| fits.then(|| export.catch_up()).transpose()) {
                Ok(Some(written)) => written,
                // A stream is new, or was replaced after a fork. Real damage fails again, and ends it.
                Ok(None) | Err(Error::Log(_)) => {
                    export = begin()?;
                    export.catch_up()?
                }
                Err(error) => return Err(error.into()),
            };
        if written.changed > 0 {
            report(written, options, out)?;
        }
    }
}

fn report(Written { changed, unchanged }: Written, options: &Options, out: &mut Output) -> Outcome {
    let folder = options.out.to_string_lossy();
    out.either(
        &json!({ "out": folder, "written": changed, "unchanged": unchanged }),
        format_args!(
            "Files in {}: {changed} written, {unchanged} already current.",
            printable(&folder)
        ),
    )?;
    out.flush()
}
