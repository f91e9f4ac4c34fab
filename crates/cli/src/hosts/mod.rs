//! The commands that run a host, and those that operate one.

pub(crate) mod certificate;
mod doctor;
mod feed;
mod operate;
mod pair;
mod reload;
pub(crate) mod repair;
mod start;
pub(crate) mod tail;
mod token;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use rickbrain_auth::Peers;
use rickbrain_daemon::Settings;
use rickbrain_events::Command;
use rickbrain_node::link::HostKind;

use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Subcommand)]
pub(crate) enum HostCommand {
    /// Run the host that holds the account: data, risk and orders
    Muscle(start::Trading),
    /// Run the strategy's host, which dials the muscle
    #[cfg(feature = "brain")]
    Brain(start::Dialling),
    /// Run both hosts in one process
    #[cfg(feature = "brain")]
    Run(start::Trading),
    /// Keep a read-only copy of both hosts' streams
    Mirror(start::Dialling),
    /// Join a brain or a mirror to a muscle, without copying a secret
    Pair(pair::Options),
    /// Show a running host on one screen
    Status(operate::Target),
    /// Stop entries, or one strategy's; open positions keep being managed
    Halt(operate::Pause),
    /// Lift the operator's halt
    Resume(operate::Pause),
    /// Close one position, and halt nothing
    Close(operate::Close),
    /// Close our positions, and halt
    Flatten(operate::Flatten),
    /// Check the edited config and strategies, and put them in force without a restart
    Reload(operate::Order),
    /// Change the account that is traded
    #[command(subcommand)]
    Account(operate::AccountCommand),
    /// Create, list or revoke tokens for the HTTP API
    #[command(subcommand)]
    Token(token::TokenCommand),
    /// Print the certificate of the API and the console, for callers to pin
    Certificate(certificate::Options),
    /// Check a host's set-up step by step
    Doctor(doctor::Options),
}

#[derive(Args)]
pub(crate) struct Home {
    /// The host's config directory, as `init` wrote it
    #[arg(long, value_name = "DIR", default_value = ".")]
    config: PathBuf,
}

pub(crate) fn run(command: HostCommand, out: &mut Output) -> Outcome {
    match command {
        HostCommand::Muscle(options) => start::trading(&options, rickbrain_daemon::run_muscle),
        #[cfg(feature = "brain")]
        HostCommand::Run(options) => start::trading(&options, rickbrain_daemon::run_both),
        #[cfg(feature = "brain")]
        HostCommand::Brain(options) => start::dialling(&options, rickbrain_daemon::run_brain),
        HostCommand::Mirror(options) => start::dialling(&options, rickbrain_daemon::run_mirror),
        HostCommand::Pair(options) => pair::run(&options, out),
        HostCommand::Status(target) => operate::status(&target, out),
        HostCommand::Halt(operate::Pause { order, strategy }) => {
            operate::command(strategy.map_or(Command::Halt, Command::HaltStrategy), &order, out)
        }
        HostCommand::Resume(operate::Pause { order, strategy }) => {
            operate::command(strategy.map_or(Command::Resume, Command::ResumeStrategy), &order, out)
        }
        HostCommand::Close(options) => operate::close(&options, out),
        HostCommand::Flatten(operate::Flatten { order, force }) => operate::command(
            if force { Command::FlattenNow } else { Command::Flatten },
            &order,
            out,
        ),
        HostCommand::Account(operate::AccountCommand::Switch(order)) => {
            operate::command(Command::SwitchAccount, &order, out)
        }
        HostCommand::Reload(order) => reload::run(&order, out),
        HostCommand::Token(command) => token::run(command, out),
        HostCommand::Certificate(options) => certificate::run(&options, out),
        HostCommand::Doctor(options) => doctor::run(&options, out),
    }
}

const SIDES: [HostKind; 3] = [HostKind::Muscle, HostKind::Brain, HostKind::Mirror];

/// Those that have run from this directory, the muscle first. An installed host cannot leave a note
/// there, and is known by its pairing.
fn sides_that_run(settings: &Settings) -> Vec<HostKind> {
    let noted: Vec<_> =
        SIDES.into_iter().filter(|&side| settings.noted_address(side).is_some()).collect();
    let dials = Peers::load(settings.directory()).is_ok_and(|it| it.is_paired(HostKind::Brain));
    match noted.is_empty() {
        true if dials => vec![HostKind::Brain],
        true => vec![HostKind::Muscle],
        false => noted,
    }
}

fn side_that_runs(settings: &Settings) -> HostKind {
    sides_that_run(settings).first().copied().unwrap_or(HostKind::Muscle)
}

impl From<rickbrain_daemon::Error> for Failure {
    fn from(error: rickbrain_daemon::Error) -> Self {
        match error {
            rickbrain_daemon::Error::Config(error) => error.into(),
            rickbrain_daemon::Error::Host(error) => error.into(),
            _ => Self::run(error),
        }
    }
}

impl From<rickbrain_daemon::ClientError> for Failure {
    fn from(error: rickbrain_daemon::ClientError) -> Self {
        match error {
            rickbrain_daemon::ClientError::Config(error) => error.into(),
            rickbrain_daemon::ClientError::Address(_) => Self::input(error),
            _ => Self::run(error),
        }
    }
}
