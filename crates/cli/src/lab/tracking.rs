//! The option that names an MLflow server.

use std::path::Path;

use clap::Args;
use rickbrain_daemon::Settings;
use rickbrain_events::RunExported;
use rickbrain_lab::Standards;
use rickbrain_research::mlflow::Tracker;
use rickbrain_research::{Lab, export_runs};

use crate::failure::{Failure, Outcome};

#[derive(Args)]
pub(super) struct Tracking {
    /// Also send runs to this MLflow server [default: mlflow_url in host.toml, or else
    /// MLFLOW_TRACKING_URI]
    #[arg(long, value_name = "URL")]
    mlflow: Option<String>,
}

impl Tracking {
    pub(super) fn tracker(&self, config: Option<&Path>) -> Outcome<Option<Tracker>> {
        let configured = config.map(Settings::load).transpose()?.and_then(|host| host.mlflow_url);
        // Python's client also takes a folder or a database there, which is not meant for us.
        let ambient =
            || std::env::var("MLFLOW_TRACKING_URI").ok().filter(|uri| uri.starts_with("http"));
        let address = self.mlflow.clone().or(configured).or_else(ambient);
        address.as_deref().map(Tracker::new).transpose().map_err(Failure::input)
    }
}

/// Sends every finished run that this server does not have yet, and says which.
pub(super) fn export(
    lab: &mut Lab,
    tracker: &Tracker,
    standards: &Standards,
) -> Outcome<Vec<RunExported>> {
    let mut sent = Vec::new();
    export_runs(lab, tracker, standards, |one, has_files| {
        let lack = ", without its files: the server takes those only with --serve-artifacts, and \
                    into an experiment that was made with it";
        let lack = if has_files { "" } else { lack };
        eprintln!("Run {} is at {}{lack}", one.run.short(), one.server);
        sent.push(one);
    })?;
    Ok(sent)
}
