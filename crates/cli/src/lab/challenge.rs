//! `rickbrain lab challenge`

use std::path::{Path, PathBuf};

use clap::Args;
use rickbrain_events::{Factor, Money};
use rickbrain_research::{Challenge, Payouts, Plan, Sheet};
use serde_json::json;

use super::research::{Common, conduct};
use crate::failure::Outcome;
use crate::output::{Output, ResultFile};
use crate::statement::StatementOptions;

/// A statement is no run of a strategy, and is not recorded.
const NOT_FOR_A_STATEMENT: [&str; 13] = [
    "risk", "every", "from_log", "from", "to", "vix", "signals", "orders", "strategy", "param",
    "model", "log", "mlflow",
];

#[derive(Args)]
#[command(mut_arg("files", |files| files.required_unless_present("statement")))]
#[command(mut_group("StatementOptions", |options| options.requires("statement")))]
pub(crate) struct Options {
    /// What the challenge costs, in the account's currency
    #[arg(long, value_name = "AMOUNT", default_value = "0", allow_hyphen_values = true)]
    fee: Money,
    /// Your share of a funded account's profit, as a fraction
    #[arg(long, value_name = "FRACTION", default_value_t = Payouts::default().split)]
    split: Factor,
    /// Days from one payout to the next
    #[arg(long, value_name = "DAYS", default_value_t = Payouts::default().every_days)]
    payout_days: u32,
    /// Risks per trade to try beside the config's, as fractions; or target volatilities, if it has
    /// one [default: half and twice it]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    risk: Vec<f64>,
    /// How long each phase may take, and how long the funded account is followed [default: 365, or
    /// half the data]
    #[arg(long, value_name = "DAYS")]
    days: Option<u32>,
    /// Days from one start date to the next [default: as makes 50 starts]
    #[arg(long, value_name = "DAYS")]
    every: Option<u32>,
    /// How many times history's days are resampled
    #[arg(long, value_name = "N", default_value_t = 2_000)]
    paths: u32,
    /// Take the days from your own trades, in any file that `review` reads. Prices are then optional
    #[arg(long, value_name = "FILE", conflicts_with_all = NOT_FOR_A_STATEMENT)]
    statement: Option<PathBuf>,
    #[command(flatten)]
    reading: StatementOptions,
    #[command(flatten)]
    common: Common,
}

pub(super) fn run(options: &Options, out: &mut Output) -> Outcome {
    let Options { fee, split, payout_days, days, every, paths, .. } = *options;
    let payouts = Payouts { fee, split, every_days: payout_days };
    let challenge =
        Challenge { risks: options.risk.clone(), days, every_days: every, paths, payouts };
    match &options.statement {
        Some(file) => of_statement(&challenge, file, options, out),
        None => conduct(&options.common, |_| Ok(Plan::Challenge(challenge)), |_| Ok(()), out),
    }
}

fn of_statement(
    challenge: &Challenge,
    file: &Path,
    options: &Options,
    out: &mut Output,
) -> Outcome {
    let Options { reading, common, .. } = options;
    let config = common.variation.apply(&common.config.load()?)?;
    let page = common.report.as_deref().map(ResultFile::claim).transpose()?;
    let (statement, setting) = reading.load(file, &common.data.prices(), &config)?;
    let report = challenge.of_trader(&statement, &setting, &config, common.seed)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let sheet = Sheet::of_trader(&name, &report);
    if let Some(page) = page {
        page.write(|page| page.write_all(sheet.html().as_bytes()))?;
    }
    let mut whole = json!(report);
    (whole["kind"], whole["verdict"]) = (json!("challenge"), json!(sheet.verdict()));
    out.either(&whole, sheet)
}
