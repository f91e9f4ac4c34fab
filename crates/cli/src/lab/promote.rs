//! `rickbrain lab promote`

use clap::Args;
use rickbrain_auth::approvals::Signers;
use rickbrain_operations::account::current_account;
use rickbrain_research::{Sheet, appraise, stage, stage_way_back};
use serde_json::json;

use crate::approvals::{Lifetime, request};
use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::site::Site;

#[derive(Args)]
pub(crate) struct Options {
    /// A sweep or a walk-forward: its id, or the first digits
    #[arg(required_unless_present = "back")]
    run: Option<String>,
    /// Go back to the config that the present one replaced
    #[arg(long, conflicts_with_all = ["run", "check", "over_failed_gate"])]
    back: bool,
    /// Only reproduce the run and try the gate
    #[arg(long)]
    check: bool,
    /// Ask even though checks failed; the request lists them, and the log keeps them
    #[arg(long, conflicts_with = "check")]
    over_failed_gate: bool,
    #[command(flatten)]
    lifetime: Lifetime,
    #[command(flatten)]
    site: Site,
}

pub(super) fn run(options: &Options, out: &mut Output) -> Outcome {
    let Options { site, lifetime, .. } = options;
    let (ledger, limits) = (site.ledger()?, site.standards()?.evidence);
    let mut lab = super::open(Some(ledger.clone()))?;
    let (mut draft, gate) = match &options.run {
        None => {
            Signers::of_config(site.config())?;
            (stage_way_back(&mut lab, site.config())?, None)
        }
        Some(id) => {
            let run = lab.state().find(id)?.clone();
            let untested = || {
                Failure::input(
                    "this run tested nothing out of sample; promote a walk-forward, or a sweep \
                     with a holdout, and give it a model with --model",
                )
            };
            appraise(&lab, &run, &limits)?.ok_or_else(untested)?;
            if run.reproductions.iter().all(|one| one.version != lab.version()) {
                lab.reproduce(&run)?;
            }
            let run = lab.state().find(id)?.clone();
            let gate = appraise(&lab, &run, &limits)?.ok_or_else(untested)?;
            let (sheet, may_ask) =
                (Sheet::of_gate(&run, &gate), gate.passed || options.over_failed_gate);
            if options.check || !may_ask {
                out.either(&json!({ "run": run.id(), "gate": gate }), sheet)?;
                let cause = "the evidence gate is not passed; --over-failed-gate asks for a signature even so";
                return gate.passed.then_some(()).ok_or(Failure::run(cause));
            }
            Signers::of_config(site.config())?;
            (stage(&mut lab, &run, &gate, site.config())?, Some(gate))
        }
    };
    draft.account = current_account(ledger.log())?;
    request(site, draft, lifetime, json!({ "gate": gate }), out)
}
