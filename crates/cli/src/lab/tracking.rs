//! Copying runs to MLflow. The log is the record, so an outage only delays the copy.

use std::path::Path;

use clap::Args;
use rickbrain_daemon::Settings;
use rickbrain_events::{Event, RunExported};
use rickbrain_lab::Standards;
use rickbrain_research::mlflow::Tracker;
use rickbrain_research::{Lab, Run, Sheet, appraise};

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
    let (server, mut sent) = (tracker.server(), Vec::new());
    let is_due =
        |run: &&Run| run.report().is_ok() && run.exports.iter().all(|one| one.server != server);
    let due: Vec<Run> = lab.notebook().runs().iter().filter(is_due).cloned().collect();
    for run in due {
        let id = run.id().short();
        let failed = |cause| Failure::run(format_args!("run {id} did not reach {server}: {cause}"));
        let remote_id = tracker.send(&describe(lab, &run, standards)?).map_err(failed)?;
        let exported = RunExported { run: run.id(), server: server.to_owned(), remote_id };
        lab.record(vec![Event::RunExported(exported.clone())])?;
        eprintln!("Run {id} is at {server}");
        sent.push(exported);
    }
    Ok(sent)
}

fn describe(
    lab: &Lab,
    run: &Run,
    standards: &Standards,
) -> Outcome<rickbrain_research::mlflow::Run> {
    let appraisal = appraise(lab, run, &standards.evidence)?;
    let (ended, report) = run.finished.clone().unwrap_or_default();
    let page = Sheet::of_run(run, appraisal.as_ref())?.html();
    let files =
        [("report.html", page), ("report.json", report), ("study.json", run.started.study.clone())];
    let model = run.report()?.model().map(|text| ("model.json", text));
    Ok(rickbrain_research::mlflow::Run {
        id: run.id().to_string(),
        name: format!("{} {}", run.started.kind, run.id().short()),
        start_ms: run.started_at.millis(),
        end_ms: ended.millis(),
        parameters: run.parameters()?,
        metrics: run.figures(appraisal.as_ref())?,
        files: files.into_iter().chain(model).collect(),
    })
}
