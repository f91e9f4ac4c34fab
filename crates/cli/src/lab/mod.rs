//! `rickbrain lab`

mod challenge;
mod live;
mod progress;
mod promote;
mod recipes;
mod research;
mod runs;
mod shadow;
mod tracking;

use clap::Subcommand;
use rickbrain_auth::approvals::Ledger;
use rickbrain_node::snapshot::Build;
use rickbrain_research::{Error, Lab};

use crate::VERSION;
use crate::failure::{Failure, Outcome};
use crate::output::Output;
use crate::site::{Site, now};

#[derive(Subcommand)]
pub(crate) enum LabCommand {
    /// Search parameters or config keys on all cores, then test the best on days that were held out
    Sweep(research::SweepOptions),
    /// Choose on rolling windows, and test each choice on the days that follow
    WalkForward(research::WalkForwardOptions),
    /// Whether to pay for the challenge: the odds of being funded and paid, beside luck's
    Challenge(challenge::Options),
    /// What each agent, gate and exit rule earns, by leaving it out
    Ablate(research::Common),
    /// Fit a model: the regime, the agents' weights, the learned gate or the learned allocator
    Train(research::TrainOptions),
    /// List, show, compare, reproduce or export recorded runs
    Runs(runs::Options),
    /// Stage a run's config and ask for the signature that puts it into production
    Promote(promote::Options),
    /// Check whether live trading has left the range seen in testing
    Drift(live::DriftOptions),
    /// Judge paper trading
    Scorecard(Site),
    /// What the LLM's recorded answers would have changed, or did
    Shadow(shadow::Options),
    /// Run the trials of other machines' runs, from a NATS work queue
    #[cfg(feature = "nats")]
    Worker(crate::nats::Server),
}

pub(crate) fn run(command: &LabCommand, out: &mut Output) -> Outcome {
    match command {
        LabCommand::Sweep(options) => research::sweep(options, out),
        LabCommand::WalkForward(options) => research::walk_forward(options, out),
        LabCommand::Challenge(options) => challenge::run(options, out),
        LabCommand::Ablate(common) => research::ablate(common, out),
        LabCommand::Train(options) => research::train(options, out),
        LabCommand::Runs(options) => runs::run(options, out),
        LabCommand::Promote(options) => promote::run(options, out),
        LabCommand::Drift(options) => live::drift(options, out),
        LabCommand::Scorecard(site) => live::scorecard(site, out),
        LabCommand::Shadow(options) => shadow::run(options, out),
        #[cfg(feature = "nats")]
        LabCommand::Worker(server) => crate::nats::work(server),
    }
}

/// It names the very binary, since any change of code may change a result.
pub(crate) fn version() -> Outcome<String> {
    let Build(build) = Build::of_this_program().map_err(Failure::run)?;
    Ok(format!("{VERSION}.{:08x}", build >> 32))
}

fn open(ledger: Option<Ledger>) -> Outcome<Lab> {
    let mut lab = Lab::open(ledger, version()?, now)?;
    lab.progress = Box::new(progress::Meter::default());
    Ok(lab)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(_) => Self::input(error),
            Error::Config(error) => Self::Input(error.to_string()),
            Error::Log(error) => error.into(),
            Error::Ledger(error) => error.into(),
            Error::Backtest(error) => error.into(),
            Error::Statement(error) => error.into(),
            Error::Failed(_) | Error::Unreadable(_) | Error::Record(_) | Error::Training(_) => {
                Self::run(error)
            }
        }
    }
}
