//! `rickbrain lab drift` and `lab scorecard`: live trading, judged by its log.

use clap::Args;
use rickbrain_audit::Timeline;
use rickbrain_config::Config;
use rickbrain_events::{ConfigHash, Event};
use rickbrain_research::{LabState, Observer, Sheet};

use crate::approvals::paper_scorecard;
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
    let notebook = LabState::read(&ledger)?;
    let (mut observer, mut live) = (Observer::new(true), None::<ConfigHash>);
    for record in Timeline::of_hosts(ledger.log())? {
        let record = record?;
        if let Event::ConfigLoaded(text) = &record.event {
            // What an earlier config did says nothing about this one.
            let hash = Config::recorded(text)?.hash();
            if live.replace(hash).is_some_and(|earlier| earlier != hash) {
                observer.forget_before(record.at);
            }
        }
        observer.observe(&record).map_err(Failure::run)?;
    }
    let live = live.ok_or_else(|| Failure::input("no host has traded in this log"))?;
    let unknown =
        || Failure::input(format_args!("no run promoted config {live}; name one from `lab runs`"));
    let run = match run {
        Some(id) => notebook.find(id)?,
        None => notebook.promoted_by(live).ok_or_else(unknown)?,
    };
    let found = rickbrain_research::drift(run, &observer.outcome())?;
    out.either(&found, Sheet::of_drift(run, &found))?;
    (!found.drifted).then_some(()).ok_or(Failure::run("live trading has drifted"))
}

pub(super) fn scorecard(site: &Site, out: &mut Output) -> Outcome {
    let card =
        paper_scorecard(site)?.ok_or_else(|| Failure::input("no host has traded in this log"))?;
    out.either(&card, &card)?;
    card.passed.then_some(()).ok_or(Failure::run("the scorecard is not passed"))
}
