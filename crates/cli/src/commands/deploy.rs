//! `rickbrain deploy`

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_operations::deploy::{Deployment, Ending, Error, Plan, Request};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::{Output, say};
use crate::site::now;

#[derive(Args)]
pub(crate) struct Options {
    /// What is installed where, and how the host is stopped and started
    #[arg(long, value_name = "FILE", default_value = "deploy.toml")]
    plan: PathBuf,
    /// The new build [default: the installed one stays]
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// The branch or tag to take the config from [default: the plan's]
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,
    /// Deploy the build and the config that the last deploy replaced
    #[arg(long, conflicts_with_all = ["binary", "branch"])]
    back: bool,
    /// Only check, and show what would change
    #[arg(long)]
    check: bool,
    /// Go on although the new build decides the last day otherwise
    #[arg(long)]
    accept_changes: bool,
    /// Go on although the two builds differ in their log, their link or their Expert Advisor
    #[arg(long)]
    one_way: bool,
    /// Go on soon after a rollback, with a release that has failed, or over edits made here
    #[arg(long)]
    force: bool,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let Options { back, accept_changes, one_way, force, .. } = *options;
    let (binary, branch) = (options.binary.clone(), options.branch.clone());
    let request = Request { binary, branch, back, accept_changes, one_way, force };
    let deployment = Deployment::open(Plan::load(&options.plan)?, now, say)?;
    if deployment.was_cut_short() {
        if options.check {
            return Err(Failure::run("a deploy was cut short; run it without --check to go back"));
        }
        return end(&deployment.recover()?, &[], out);
    }
    let proposal = deployment.propose(request)?;
    if !out.json {
        let mut lines = proposal.changes.iter().flat_map(|change| change.lines());
        lines.try_for_each(|line| out.line(printable(line)))?;
        out.flush()?;
    }
    let ending = match proposal.objection() {
        Some(ending) => ending,
        None if options.check => Ending::Checked,
        None => deployment.carry_out(&proposal)?,
    };
    end(&ending, &proposal.changes, out)
}

fn end(ending: &Ending, changes: &[String], out: &mut Output) -> Outcome {
    if out.json {
        let mut value = json!(ending);
        value["changes"] = json!(changes);
        out.json_line(&value)?;
    }
    match ending {
        _ if !ending.is_success() => Err(Failure::run(ending)),
        _ if out.json => Ok(()),
        _ => out.line(ending),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Config(_) | Error::Input(_) => Self::input(error),
            Error::Log(error) => error.into(),
            Error::File { .. } | Error::Failed(_) => Self::run(error),
        }
    }
}
