//! `rickbrain lab runs`

use std::path::PathBuf;

use clap::{Args, Subcommand};
use rickbrain_lab::Run;
use rickbrain_lab::Standards;
use rickbrain_research::RunContents;
use rickbrain_research::RunSummary;
use rickbrain_research::{Lab, Sheet, appraise};
use serde_json::{Map, Value, json};

use super::tracking::{Tracking, export};
use crate::failure::{Failure, Outcome};
use crate::output::{Output, ResultFile};
use crate::site::Site;

#[derive(Args)]
pub(crate) struct Options {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    site: Site,
}

#[derive(Subcommand)]
enum Action {
    /// Every run, the oldest first; the default
    List,
    /// A run's report, and how it stands with the evidence gate today
    Show {
        /// The run's id, or its first digits
        run: String,
        /// Write a self-contained HTML report
        #[arg(long, value_name = "FILE")]
        report: Option<PathBuf>,
    },
    /// Runs side by side
    Compare {
        #[arg(value_name = "RUN", num_args = 2.., required = true)]
        runs: Vec<String>,
    },
    /// Make a run again from its record alone, and compare every figure
    Reproduce { run: String },
    /// Go on with a run that was cut off
    Resume { run: String },
    /// Send MLflow the runs that it lacks
    Export(Tracking),
}

pub(super) fn run(Options { action, site }: &Options, out: &mut Output) -> Outcome {
    let (mut lab, standards) = (super::open(Some(site.ledger()?))?, site.standards()?);
    let find = |id: &String| lab.state().find(id).cloned();
    match action.as_ref().unwrap_or(&Action::List) {
        Action::List => {
            let runs = lab.state().runs();
            out.either(
                &json!({ "runs": runs.iter().map(identity).collect::<Vec<_>>() }),
                Sheet::of_runs(runs),
            )
        }
        Action::Show { run, report } => show(
            &lab,
            &find(run)?,
            &standards,
            report.as_deref().map(ResultFile::claim).transpose()?,
            out,
        ),
        Action::Compare { runs } => {
            compare(&lab, runs.iter().map(find).collect::<Result<_, _>>()?, &standards, out)
        }
        Action::Reproduce { run } => {
            let run = find(run)?;
            let (id, differing) = (run.id().short(), Vec::from_iter(lab.reproduce(&run)?));
            let identical = differing.is_empty();
            let verdict = match identical {
                true => "identical".to_owned(),
                false => format!("DIFFERENT, in {}", differing.join(", ")),
            };
            out.either(
                &json!({ "run": run.id(), "identical": identical, "differing": differing }),
                format_args!("Run {id} again: {verdict}"),
            )?;
            let (theirs, ours) = (&run.started.version, lab.version());
            let differs =
                || Failure::run(format_args!("build {ours} does not find what build {theirs} did"));
            identical.then_some(()).ok_or_else(differs)
        }
        Action::Resume { run } => {
            let run = find(run)?;
            let run = lab.resume(&run)?;
            show(&lab, &run, &standards, None, out)
        }
        Action::Export(tracking) => {
            let unnamed = || Failure::input("give --mlflow URL, or set mlflow_url in host.toml");
            let tracker = tracking.tracker(Some(site.config()))?.ok_or_else(unnamed)?;
            let sent = export(&mut lab, &tracker, &standards)?;
            let text =
                format!("{} has every finished run; {} were new", tracker.server(), sent.len());
            out.either(&json!({ "exported": sent }), text)
        }
    }
}

fn identity(run: &Run) -> Value {
    let started = &run.started;
    json!({
        "run": run.id(),
        "kind": started.kind,
        "started_at": run.started_at,
        "finished": run.finished.is_some(),
        "data_digest": started.data,
        "config_hash": started.config_hash,
        "version": started.version,
        "seed": started.seed,
    })
}

pub(super) fn show(
    lab: &Lab,
    run: &Run,
    standards: &Standards,
    page: Option<ResultFile>,
    out: &mut Output,
) -> Outcome {
    let appraisal = appraise(lab, run, &standards.evidence)?;
    let sheet = Sheet::of_run(run, appraisal.as_ref())?;
    if let Some(file) = page {
        file.write(|file| file.write_all(sheet.html().as_bytes()))?;
    }
    let judged = json!({ "gate": appraisal, "verdict": sheet.verdict() });
    let parts = [identity(run), json!(run.report()?), judged];
    let whole: Map<_, _> = parts.iter().filter_map(Value::as_object).flat_map(Map::clone).collect();
    out.either(&whole, sheet)
}

fn compare(lab: &Lab, runs: Vec<Run>, standards: &Standards, out: &mut Output) -> Outcome {
    let (mut appraised, mut rows) = (Vec::new(), Vec::new());
    for run in runs {
        let appraisal = appraise(lab, &run, &standards.evidence)?;
        let parameters: Value = run.parameters()?.into_iter().collect();
        let figures: Value = run.figures(appraisal.as_ref())?.into_iter().collect();
        rows.push(json!({ "run": run.id(), "parameters": parameters, "figures": figures }));
        appraised.push((run, appraisal));
    }
    out.either(&json!({ "runs": rows }), Sheet::of_comparison(&appraised)?)
}
