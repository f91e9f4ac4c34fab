//! `rickbrain lab shadow`

use std::path::PathBuf;

use clap::Args;
use rickbrain_research::Sheet;

use crate::failure::Outcome;
use crate::options::PeriodOptions;
use crate::output::{Output, ResultFile};
use crate::site::Site;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    site: Site,
    #[command(flatten)]
    period: PeriodOptions,
    /// Write the result as one HTML page
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub(super) fn run(options: &Options, out: &mut Output) -> Outcome {
    let (ledger, (from, to)) = (options.site.ledger()?, options.period.bounds()?);
    let page = options.report.as_deref().map(ResultFile::claim).transpose()?;
    let report = rickbrain_research::shadow(ledger.log(), from..to)?;
    let sheet = Sheet::of_shadow(&report);
    if let Some(file) = page {
        file.write(|file| file.write_all(sheet.html().as_bytes()))?;
    }
    out.either(&report, sheet)
}
