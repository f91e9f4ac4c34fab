//! Copying runs to MLflow. The log is the record, so an outage only delays the copy.

use rickbrain_events::{Event, RunExported};
use rickbrain_lab::{Run, Standards};

use crate::mlflow::{self, Tracker};
use crate::{Error, Lab, Result, RunContents, RunSummary, Sheet, appraise};

/// Sends every finished run that this server does not have yet. `sent` hears of each.
pub fn export_runs(
    lab: &mut Lab,
    tracker: &Tracker,
    standards: &Standards,
    mut sent: impl FnMut(RunExported),
) -> Result<()> {
    let server = tracker.server();
    let is_due =
        |run: &&Run| run.report().is_ok() && run.exports.iter().all(|one| one.server != server);
    let due: Vec<Run> = lab.state().runs().iter().filter(is_due).cloned().collect();
    for run in due {
        let id = run.id().short();
        let failed = |cause| Error::Failed(format!("run {id} did not reach {server}: {cause}"));
        let remote_id = tracker.send(&describe(lab, &run, standards)?).map_err(failed)?;
        let exported = RunExported { run: run.id(), server: server.to_owned(), remote_id };
        lab.record(vec![Event::RunExported(exported.clone())])?;
        sent(exported);
    }
    Ok(())
}

fn describe(lab: &Lab, run: &Run, standards: &Standards) -> Result<mlflow::Run> {
    let appraisal = appraise(lab, run, &standards.evidence)?;
    let (ended, report) = run.finished.clone().unwrap_or_default();
    let page = Sheet::of_run(run, appraisal.as_ref())?.html();
    let files =
        [("report.html", page), ("report.json", report), ("study.json", run.started.study.clone())];
    let model = run.report()?.model().map(|text| ("model.json", text));
    Ok(mlflow::Run {
        id: run.id().to_string(),
        name: format!("{} {}", run.started.kind, run.id().short()),
        start_ms: run.started_at.millis(),
        end_ms: ended.millis(),
        parameters: run.parameters()?,
        metrics: run.figures(appraisal.as_ref())?,
        files: files.into_iter().chain(model).collect(),
    })
}
