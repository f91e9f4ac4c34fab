//! Copying runs to MLflow. The log is the record, so an outage only delays the copy.

use std::fmt::Display;

use rickbrain_events::{Event, RunExported};
use rickbrain_lab::{Run, Standards};

use crate::mlflow::{self, Sent, Tracker, Unsent};
use crate::{Error, Lab, Result, RunContents, RunSummary, Sheet, appraise};

const FAILURES_TOLD_MAX: usize = 3;

/// Sends every finished run that this server does not have yet. One that fails holds up no other.
/// `sent` hears of each, and whether its files went too.
pub fn export_runs(
    lab: &mut Lab,
    tracker: &Tracker,
    standards: &Standards,
    mut sent: impl FnMut(RunExported, bool),
) -> Result<()> {
    let server = tracker.server();
    let is_due =
        |run: &&Run| run.report().is_ok() && run.exports.iter().all(|one| one.server != server);
    let due: Vec<Run> = lab.state().runs().iter().filter(is_due).cloned().collect();
    let mut failures = Vec::new();
    for run in due {
        let id = run.id().short();
        let mut fail = |why: &dyn Display| {
            failures.push(format!("run {id} did not reach {server}: {why}"));
        };
        match describe(lab, &run, standards).map(|described| tracker.send(&described)) {
            Ok(Ok(Sent { remote_id, has_files })) => {
                let exported = RunExported { run: run.id(), server: server.to_owned(), remote_id };
                lab.record(vec![Event::RunExported(exported.clone())])?;
                sent(exported, has_files);
            }
            Err(cause) => fail(&cause),
            Ok(Err(Unsent::This(cause))) => fail(&cause),
            Ok(Err(Unsent::Any(cause))) => {
                fail(&cause);
                break;
            }
        }
    }
    let untold = failures.len().saturating_sub(FAILURES_TOLD_MAX);
    failures.truncate(FAILURES_TOLD_MAX);
    failures.extend((untold > 0).then(|| format!("nor did {untold} more")));
    if failures.is_empty() { Ok(()) } else { Err(Error::Failed(failures.join("; "))) }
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
