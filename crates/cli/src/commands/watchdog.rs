//! `rickbrain watchdog`

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_events::Span;
use rickbrain_operations::deploy::{Finding, Watchdog, Watched};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::site::now;

#[derive(Args)]
pub(crate) struct Options {
    /// The hosts, such as muscle=100.64.0.1:8080
    #[arg(value_name = "NAME=HOST:PORT", required = true)]
    hosts: Vec<Watched>,
    /// Where it remembers, between runs, what is down and what was mailed
    #[arg(long, value_name = "FILE")]
    state: PathBuf,
    /// A file that each backup touches, which must be under 15 minutes old
    #[arg(long, value_name = "FILE")]
    backup_stamp: Option<PathBuf>,
    /// How long something may be down before the mail, so that a restart sends none
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    grace: u32,
    /// What `rickbrain certificate` printed on a host off loopback; repeat it for each
    #[arg(long, value_name = "FILE")]
    certificate: Vec<PathBuf>,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let watchdog = Watchdog::new(options.state.clone(), Span::seconds(options.grace))?;
    let mut hosts = options.hosts.clone();
    if let Some(pin) = crate::hosts::certificate::pinned(&options.certificate)? {
        hosts.iter_mut().try_for_each(|host| host.pin(&pin))?;
    }
    let mut findings = Watchdog::examine(&hosts)?;
    findings.extend(options.backup_stamp.iter().map(|stamp| Finding::of_backup(stamp, now())));
    let down = findings.iter().filter(|one| one.problem.is_some()).count();
    let lines: Vec<_> = findings.iter().map(|one| printable(&one.to_string())).collect();
    // The mail goes first, since nobody may be reading the output.
    let mailed = watchdog.report(&findings, now());
    out.either(&json!({ "ok": down == 0, "checks": findings }), lines.join("\n"))?;
    mailed?;
    if down == 0 { Ok(()) } else { Err(Failure::run(format_args!("failed checks: {down}"))) }
}
