//! `rickbrain lab drift` and `lab scorecard`: live trading, judged by its log.

use clap::Args;

use rickbrain_operations::account::paper_scorecard;
use rickbrain_research::read_lab;
use rickbrain_research::{Observer, Sheet};

use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::site::Site;

#[derive(Args)]
pub(crate) struct DriftOptions {
    /// The sweep or walk-forward to compare with [default: the one that promoted the live config]
    run: Option<String>,
    #[command(flatten)]
    site: Site,
}

pub(super) fn drift(DriftOptions { run, site }: &DriftOptions, out: &mut Output) -> Outcome {
    let ledger = site.ledger()?;
    let lab = read_lab(&ledger)?;
    let (live, outcome) = Observer::of_latest_config(ledger.log())?;
    let unknown =
        || Failure::input(format_args!("no run promoted config {live}; name one from `lab runs`"));
    let run = match run {
        Some(id) => lab.find(id)?,
        None => lab.promoted_by(live).ok_or_else(unknown)?,
    };
    let found = rickbrain_research::drift(run, &outcome)?;
    out.either(&found, Sheet::of_drift(run, &found))?;
    (!found.drifted).then_some(()).ok_or(Failure::run("live trading has drifted"))
}

pub(super) fn scorecard(site: &Site, out: &mut Output) -> Outcome {
    let card = paper_scorecard(site.config(), site.ledger()?.log())?
        .ok_or_else(|| Failure::input("no host has traded in this log"))?;
    out.either(&card, &card)?;
    card.passed.then_some(()).ok_or(Failure::run("the scorecard is not passed"))
}
