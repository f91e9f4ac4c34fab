//! The commands.

use clap::{Parser, Subcommand};

use crate::commands::{self, features, import, init, log, trace};
use crate::hosts;
use crate::options::ConfigOption;
use crate::site::Site;

/// Swing-trades MetaTrader 5 prop-firm accounts from a log that replays bit for bit.
///
/// Exit code 0 is success, 1 a failed check or run, and 2 bad usage, config or input.
#[derive(Parser)]
#[command(name = "rickbrain", version = crate::VERSION)]
pub(crate) struct Cli {
    /// Print results as JSON
    #[arg(long, global = true)]
    pub(crate) json: bool,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Trade a synthetic market, then verify, replay and explain the log
    #[cfg(feature = "brain")]
    Demo(commands::demo::Options),
    /// Write a config directory from a firm's preset, and from a terminal
    Init(init::Options),
    /// Check a config directory, or print its hash or its symbols
    #[command(subcommand)]
    Config(ConfigCommand),
    /// Store market files in a log
    Import(import::Options),
    /// Print every indicator for each bar of a file, as CSV
    Features(features::Options),
    /// Trade history on the simulated broker
    #[cfg(feature = "brain")]
    Backtest(commands::backtest::Options),
    /// Judge your own trading history by a firm's rules: would it have passed?
    #[cfg(feature = "brain")]
    Review(commands::review::Options),
    /// Decide everything in a log again, and compare
    Replay(commands::replay::Options),
    /// Set a live log beside a backtest of its own prices, and explain each difference
    #[cfg(feature = "brain")]
    Compare(commands::compare::Options),
    /// Show what both hosts believed at a moment
    State(commands::state::Options),
    /// Tell the story of a trade, or of any bar
    Trace(trace::Options),
    /// Serve the web console over a log or a mirror
    #[cfg(feature = "console")]
    Console(commands::console::Options),
    /// Check, read, export or back up a log
    #[command(subcommand)]
    Log(LogCommand),
    /// Research on the live code: sweeps, walk-forwards, challenge odds, models and promotion
    #[command(subcommand)]
    #[cfg(feature = "brain")]
    Lab(Box<crate::lab::LabCommand>),
    /// Ask for a signed approval, list the requests, or spend a signature
    Approve(crate::approvals::Options),
    #[command(flatten)]
    Host(hosts::HostCommand),
    /// Run both hosts through seeded faults, and check what must always hold
    #[cfg(feature = "brain")]
    Simulate(commands::simulate::Options),
    /// Put a new build or config on this host, and go back if it fails
    Deploy(commands::deploy::Options),
    /// Check that the hosts answer, and mail when one does not
    Watchdog(commands::watchdog::Options),
    /// Publish a log's commits to NATS JetStream
    #[cfg(feature = "nats")]
    Relay(crate::nats::relay::Options),
    /// Keep a verified copy of relayed logs
    #[cfg(feature = "nats")]
    Follow(crate::nats::follow::Options),
    /// Print this build's commit, edition and log format
    Version,
}

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
    /// Validate the files, and show the limits in money
    Check(ConfigOption),
    /// Print the hash that both hosts must share
    Hash(ConfigOption),
    /// List the catalogue's symbols and your own, or print their specs
    Symbols(commands::symbols::Options),
}

#[derive(Subcommand)]
pub(crate) enum LogCommand {
    /// Check every byte, hash and signature
    Verify(log::VerifyOptions),
    /// Outline old ticks, as hosts do, so that the next start need not read them; the host may be running
    Outline(crate::options::LogOption),
    /// Set damaged streams aside, so that the host fetches them from its partner; stop it first
    Repair(Site),
    /// Print the latest records, and with --follow each new one
    Tail(hosts::tail::Options),
    /// Print records in order of time
    Show(commands::show::Options),
    /// Write prices, decisions and trades as Parquet, CSV or JSON Lines
    Export(commands::export::Options),
    /// Write the closed trades as CSV, as a backtest's --trades does
    Trades(commands::trades::Options),
    /// Write the evidence for a day or a trade, which anybody can check offline
    Pack(commands::pack::Options),
    /// Print the public key that this host's log and packs are checked against
    Key(log::KeyOptions),
    /// Bring a backup up to date; the host may be running
    Backup(commands::backup::BackupOptions),
    /// Rebuild a log from its backup
    Restore(commands::backup::RestoreOptions),
    /// Ask for the signature that removes old ticks which a backup holds
    Prune(commands::prune::Options),
}
