//! `rickbrain log prune`

use std::path::PathBuf;

use clap::Args;
use rickbrain_events::{Span, counted};
use rickbrain_operations::prune::propose;
use serde_json::json;

use crate::approvals::{Lifetime, request};
use crate::failure::Outcome;
use crate::output::Output;
use crate::site::{Site, now};

#[derive(Args)]
pub(crate) struct Options {
    /// A backup of this log, as `log backup` made it. It is verified now, and again on approval
    #[arg(long, value_name = "DIR")]
    backup: PathBuf,
    /// Ticks this much older than the log's last record may go
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    #[arg(value_parser = clap::value_parser!(u32).range(7..))]
    keep_days: u32,
    #[command(flatten)]
    lifetime: Lifetime,
    #[command(flatten)]
    site: Site,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let Options { backup, keep_days, lifetime, site } = options;
    let Some((draft, segments)) = propose(&site.ledger()?, backup, Span::days(*keep_days), now())?
    else {
        let text = format!(
            "Nothing to prune: no closed segment is both over {} old and in that backup.",
            counted(keep_days, "day")
        );
        return out.either(&json!({ "segments": 0 }), text);
    };
    request(site, draft, lifetime, json!({ "segments": segments }), out)
}
