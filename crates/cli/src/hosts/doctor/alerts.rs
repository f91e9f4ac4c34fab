//! The doctor's steps for mail and webhooks.

use clap::Args;
use rickbrain_daemon::{Channel, Channels};

use super::{Check, Verdict};
use crate::hosts::operate::Target;

#[derive(Args)]
#[group(id = "alert_steps")]
pub(super) struct Options {
    /// Also send a test to each mail address and through each webhook
    #[arg(long)]
    alerts: bool,
    /// Also send a test mail
    #[arg(long)]
    mail: bool,
}

fn check(check: impl ToString, verdict: Verdict, detail: impl ToString) -> Check {
    Check { check: check.to_string(), verdict, detail: detail.to_string() }
}

pub(super) fn checks(options: &Options, target: &Target) -> Vec<Check> {
    let mut checks = match Channels::from_env() {
        Ok(channels) => of_this_shell(options, &channels),
        Err(error) => vec![check("mail", Verdict::Failed, error)],
    };
    // A service has an environment of its own, so only the host knows how its channels fare.
    for state in target.status().map(|status| status.channels).unwrap_or_default() {
        let is_well = state.problem.is_none() && state.refused == 0;
        let verdict = if is_well { Verdict::Ok } else { Verdict::Failed };
        checks.push(check(format!("host to {}", state.name), verdict, state));
    }
    checks
}

fn of_this_shell(options: &Options, channels: &Channels) -> Vec<Check> {
    let tested = channels.test(|channel| options.alerts || (options.mail && channel.is_mail()));
    let finding = |channel: &Channel| {
        let kinds = channel.kinds().iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
        match tested.iter().find(|(one, _)| one.name() == channel.name()) {
            None => (Verdict::Ok, format!("gets {kinds}; --alerts sends a test")),
            Some((_, Ok(()))) => (Verdict::Ok, format!("gets {kinds}; it took a test")),
            Some((_, Err(reason))) => (Verdict::Failed, format!("did not take a test: {reason}")),
        }
    };
    let (addresses, webhooks): (Vec<_>, Vec<_>) = channels.iter().partition(|one| one.is_mail());
    let mail = if addresses.is_empty() {
        let is_missed = options.mail || (options.alerts && channels.is_empty());
        let verdict = if is_missed { Verdict::Failed } else { Verdict::Note };
        check("mail", verdict, "SMTP_SERVER is not set here, so no alert is mailed")
    } else {
        let is_well = addresses.iter().all(|one| finding(one).0 == Verdict::Ok);
        let lines = addresses.iter().map(|one| format!("{} {}", one.name(), finding(one).1));
        let verdict = if is_well { Verdict::Ok } else { Verdict::Failed };
        check("mail", verdict, lines.collect::<Vec<_>>().join("\n"))
    };
    let webhook = |channel: &Channel| {
        let (verdict, detail) = finding(channel);
        check(channel.name(), verdict, detail)
    };
    [mail].into_iter().chain(webhooks.into_iter().map(webhook)).collect()
}
