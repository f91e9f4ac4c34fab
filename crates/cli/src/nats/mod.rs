//! The commands that speak to NATS JetStream.

pub(crate) mod follow;
pub(crate) mod relay;

use std::time::Duration;

use clap::Args;
use rickbrain_operations::nats::{Cluster, Error, Patience, Workers};
use rickbrain_research::Runner;

use crate::failure::{Failure, Outcome};
use crate::output::say;

/// From one look at a quiet log or stream to the next.
const PERIOD: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(crate) struct Server {
    /// The NATS servers, with commas between. A login comes from NATS_USER and NATS_PASSWORD
    #[arg(long, value_name = "URL")]
    nats: String,
}

impl Server {
    /// A service outlasts any outage. A command that someone waits for does not.
    fn connect(&self, is_service: bool) -> Outcome<Cluster> {
        let patience = if is_service { Patience::Endless } else { Patience::Brief };
        Ok(Cluster::connect(&self.nats, patience, say)?)
    }
}

/// `rickbrain lab worker`
pub(crate) fn work(server: &Server) -> Outcome {
    let version = crate::lab::version()?;
    let workers = Workers::of_build(&server.connect(true)?, &version)?;
    say(&format!("Taking the trials of build {version}"));
    match workers.work()? {}
}

pub(crate) fn workers(servers: &str, version: &str) -> Outcome<Box<dyn Runner>> {
    let cluster = Cluster::connect(servers, Patience::Brief, say)?;
    Ok(Box::new(Workers::of_build(&cluster, version)?))
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Input(_) => Self::input(error),
            Error::Log(error) => error.into(),
            Error::Archive(error) => error.into(),
            Error::Unavailable(_) | Error::Failed(_) => Self::run(error),
        }
    }
}
