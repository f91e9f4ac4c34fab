//! The lab's runs, each with the report that `lab runs show` prints.

use axum::http::StatusCode;
use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_lab::Run;
use rickbrain_report::figures::short_time;
use rickbrain_report::quoted;
use rickbrain_research::RunSummary;
use rickbrain_research::Sheet;
use serde::Deserialize;

use super::{Page, Scene};

const TITLE: &str = "Lab";

#[derive(Deserialize)]
pub(crate) struct Asked {
    /// A run's id, or its first digits.
    run: Option<String>,
}

pub(crate) fn lab(scene: &Scene<'_>, asked: Asked) -> Page {
    let lab = &scene.model.lab;
    let Some(id) = asked.run else { return Page::live(TITLE, list(lab.runs())) };
    match lab
        .find(&id)
        .map_err(Into::<rickbrain_research::Error>::into)
        .and_then(|run| Ok((run.id(), Sheet::of_run(run, None)?)))
    {
        Err(error) => Page::failed(TITLE, StatusCode::NOT_FOUND, error),
        Ok((id, sheet)) => {
            let body = html! {
                section #report { (sheet.markup()) }
                p.muted {
                    code { "rickbrain lab runs show " (id.short()) " --log " (printable(&quoted(scene.directory))) }
                    " also says how it stands with the evidence gate today."
                }
            };
            Page::still(TITLE, body)
        }
    }
}

fn list(runs: &[Run]) -> Markup {
    html! { section #runs {
        h1 { "Lab runs" }
        @if runs.is_empty() {
            p.muted { "None in this log. " code { "rickbrain lab" } " records its runs in the log that it is given." }
        } @else {
            table {
                thead { tr {
                    th { "Run" } th { "Kind" } th.minor { "Started, UTC" } th.minor { "Config" } th { "Result" }
                } }
                tbody { @for run in runs.iter().rev() { tr {
                    td { a href={ "/lab?run=" (run.id()) } { code { (run.id().short()) } } }
                    td { (printable(&run.started.kind)) }
                    td.minor { (short_time(run.started_at)) }
                    td.minor { code { (run.started.config_hash) } }
                    td {
                        (printable(&run.headline()))
                        @if run.reproductions.iter().any(|again| !again.identical) {
                            b.loss { " Made again, it gave another result." }
                        }
                    }
                } } }
            }
        }
    } }
}
