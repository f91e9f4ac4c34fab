//! The `rickbrain` command: one binary for every host and every tool.

mod approvals;
mod args;
mod commands;
mod failure;
mod hosts;
mod inputs;
#[cfg(feature = "brain")]
mod lab;
#[cfg(feature = "nats")]
mod nats;
mod options;
mod output;
#[cfg(feature = "brain")]
mod run_data;
#[cfg(feature = "brain")]
mod scripts;
mod site;
#[cfg(feature = "brain")]
mod statement;
#[cfg(feature = "brain")]
mod strategies;
#[cfg(feature = "brain")]
mod variation;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command, ConfigCommand, LogCommand};
use crate::commands::{config, features, import, init, log, replay, trace};
use crate::failure::Outcome;
use crate::output::Output;

const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("RICKBRAIN_COMMIT"));

/// How a run's start names made-up prices, so that whatever reads them again can tell.
const SYNTHETIC_MARKET: &str = "a synthetic market";

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut out = Output::new(cli.json);
    let outcome = run(cli.command, &mut out);
    // A failed check still has its findings to print.
    let flushed = out.flush();
    outcome.and(flushed).map_or_else(|failure| failure.report(), |()| ExitCode::SUCCESS)
}

fn run(command: Command, out: &mut Output) -> Outcome {
    match command {
        #[cfg(feature = "brain")]
        Command::Demo(args) => commands::demo::run(args, out),
        Command::Init(args) => init::run(&args, out),
        Command::Config(ConfigCommand::Check(args)) => config::check(&args, out),
        Command::Config(ConfigCommand::Hash(args)) => config::hash(&args, out),
        Command::Config(ConfigCommand::Symbols(args)) => commands::symbols::run(&args, out),
        Command::Import(args) => import::run(&args, out),
        Command::Features(args) => features::run(&args, out),
        #[cfg(feature = "brain")]
        Command::Backtest(args) => commands::backtest::run(&args, out),
        #[cfg(feature = "brain")]
        Command::Review(args) => commands::review::run(&args, out),
        Command::Replay(args) => replay::run(&args, out),
        #[cfg(feature = "brain")]
        Command::Compare(args) => commands::compare::run(&args, out),
        Command::State(args) => commands::state::run(&args, out),
        Command::Trace(args) => trace::run(&args, out),
        #[cfg(feature = "brain")]
        Command::Lab(command) => lab::run(&command, out),
        Command::Approve(args) => approvals::run(&args, out),
        #[cfg(feature = "brain")]
        Command::Simulate(args) => commands::simulate::run(&args, out),
        Command::Deploy(args) => commands::deploy::run(&args, out),
        Command::Watchdog(args) => commands::watchdog::run(&args, out),
        Command::Version => commands::version::run(out),
        #[cfg(feature = "nats")]
        Command::Relay(args) => nats::relay::run(&args, out),
        #[cfg(feature = "nats")]
        Command::Follow(args) => nats::follow::run(&args, out),
        Command::Log(LogCommand::Repair(args)) => hosts::repair::run(&args, out),
        Command::Host(command) => hosts::run(command, out),
        Command::Log(LogCommand::Tail(args)) => hosts::tail::run(&args, out),
        #[cfg(feature = "console")]
        Command::Console(args) => commands::console::run(&args, out),
        Command::Log(LogCommand::Verify(args)) => log::verify(&args, out),
        Command::Log(LogCommand::Outline(args)) => log::outline(&args, out),
        Command::Log(LogCommand::Show(args)) => commands::show::run(&args, out),
        Command::Log(LogCommand::Export(args)) => commands::export::run(&args, out),
        Command::Log(LogCommand::Trades(args)) => commands::trades::run(&args, out),
        Command::Log(LogCommand::Pack(args)) => commands::pack::make(&args, out),
        Command::Log(LogCommand::Prune(args)) => commands::prune::run(&args, out),
        Command::Log(LogCommand::Key(args)) => log::key(&args, out),
        Command::Log(LogCommand::Backup(args)) => commands::backup::backup(&args, out),
        Command::Log(LogCommand::Restore(args)) => commands::backup::restore(&args, out),
    }
}
