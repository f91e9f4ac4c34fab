//! The doctor's steps for MetaTrader 5.

use clap::Args;
use rickbrain_api::Status;
use rickbrain_auth::{Peers, random};
use rickbrain_config::Config;
use rickbrain_daemon::{Settings, Terminal};
use rickbrain_mt5::{Grade, Trial};

use super::{Check, Verdict};
use crate::failure::{Failure, Outcome};
use crate::hosts::operate::Target;

#[derive(Args)]
#[group(id = "terminal_steps")]
pub(super) struct Options {
    /// Wait for the Expert Advisor, and fail without it
    #[arg(long)]
    terminal: bool,
    /// Buy and close the smallest lot on this demo login. Firms' accounts often say "demo" too
    #[arg(long, value_name = "LOGIN")]
    round_trip: Option<u64>,
}

impl Options {
    fn insists(&self) -> bool {
        self.terminal || self.round_trip.is_some()
    }
}

fn only(verdict: Verdict, detail: impl ToString) -> Vec<Check> {
    vec![Check { check: "terminal".to_owned(), verdict, detail: detail.to_string() }]
}

pub(super) fn checks(options: &Options, target: &Target) -> Vec<Check> {
    let checked = match target.status() {
        Ok(status) => through_host(options, status),
        Err(_) => directly(options, target),
    };
    checked.unwrap_or_else(|failure| only(Verdict::Failed, failure.message()))
}

/// A running muscle has the Expert Advisor to itself.
fn through_host(options: &Options, status: Status) -> Outcome<Vec<Check>> {
    match status.terminal {
        _ if options.round_trip.is_some() => Err(Failure::run("stop the host for a round trip")),
        Some(terminal) => Ok(only(Verdict::Ok, terminal + "; stop the muscle to check each step")),
        None if options.terminal => Err(Failure::run("the host has none on line; see the chart")),
        None => Ok(Vec::new()),
    }
}

fn directly(options: &Options, target: &Target) -> Outcome<Vec<Check>> {
    let directory = &target.home.config;
    // The other checks name what is wrong with these.
    let (Ok(config), Ok(settings), Ok(peers)) =
        (Config::load(directory), Settings::load(directory), Peers::load(directory))
    else {
        return Ok(Vec::new());
    };
    if peers.muscle_address().is_some() && !options.insists() {
        return Ok(Vec::new());
    }
    let (terminal, nonce) = (Terminal::new(&settings, None)?, u64::from_le_bytes(random()?));
    let trial = options.round_trip.map(|login| Trial { login, nonce });
    let is_expected = options.insists() || terminal.is_active();
    let findings = match terminal.examine(config, trial, is_expected) {
        Ok(Some(findings)) => findings,
        Ok(None) => return Ok(only(Verdict::Note, "none has dialled; --terminal waits for one")),
        Err(error) if is_expected => return Err(error.into()),
        Err(error) => return Ok(only(Verdict::Note, error)),
    };
    let checks = findings.into_iter().map(|finding| Check {
        check: finding.step,
        verdict: match finding.grade {
            Grade::Pass => Verdict::Ok,
            Grade::Warn => Verdict::Note,
            Grade::Fail => Verdict::Failed,
        },
        detail: finding.detail,
    });
    Ok(checks.collect())
}
