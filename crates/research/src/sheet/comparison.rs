//! Several runs on one sheet, and a run as flat lists for other tools.

use std::collections::BTreeMap;

use crate::RunContents;
use rickbrain_lab::{Appraisal, Run};
use rickbrain_report::figures::short_time;
use serde_json::{Value, json};

use super::{Sheet, percent, ratio};
use crate::{Report, Result};

/// Rows by the thousand and whole files, which belong in the report.
const BULKY: [&str; 9] =
    ["trials", "windows", "curve", "ranges", "config", "model", "models", "recorded", "warnings"];

/// A run in the flat form that lists, comparisons and MLflow take.
pub trait RunSummary {
    /// What it was asked to do, by dotted name.
    fn parameters(&self) -> Result<Vec<(String, String)>>;
    /// What it found, by dotted name.
    fn figures(&self, appraisal: Option<&Appraisal>) -> Result<Vec<(String, f64)>>;
    fn headline(&self) -> String;
}

impl RunSummary for Run {
    fn parameters(&self) -> Result<Vec<(String, String)>> {
        let (study, started) = (self.study()?, &self.started);
        let named = json!({
            "kind": started.kind,
            "symbols": study.symbols,
            "from": study.period.from,
            "to": study.period.to,
            "data_digest": started.data,
            "config_hash": started.config_hash,
            "code_version": started.version,
            "seed": started.seed,
        });
        let mut found = Vec::new();
        flatten("", &named, &mut found);
        flatten("", &json!(study.plan)[&started.kind], &mut found);
        let report = self.finished.as_ref().map(|_| self.report()).transpose()?;
        let chosen = report.as_ref().and_then(Report::evaluation).map(|one| &one.candidate.changes);
        let changes = chosen.unwrap_or(&study.changes).iter();
        found.extend(changes.map(|(key, value)| (format!("config.{key}"), value.clone())));
        let text = |value: Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let given = found.into_iter().filter(|(_, value)| !value.is_null());
        Ok(given.map(|(name, value)| (name, text(value))).collect())
    }

    fn figures(&self, appraisal: Option<&Appraisal>) -> Result<Vec<(String, f64)>> {
        let (mut report, mut found) = (json!(self.report()?), Vec::new());
        let evaluation = report.as_object_mut().and_then(|keys| keys.remove("evaluation"));
        for part in [json!(evaluation), report, json!(appraisal)] {
            flatten("", &part, &mut found);
        }
        Ok(found.into_iter().filter_map(|(name, value)| Some((name, value.as_f64()?))).collect())
    }

    fn headline(&self) -> String {
        let sharpe = |whose: &str, sharpe: Option<f64>| format!("Sharpe {} {whose}", ratio(sharpe));
        match self.report() {
            Err(_) if self.finished.is_none() => "unfinished".to_owned(),
            Err(_) => "unreadable by this build".to_owned(),
            Ok(Report::Challenge(odds)) => {
                let funded =
                    odds.prospects.map(|one| format!(", {} funded", percent(one.funded_rate)));
                format!("{} pass{}", percent(odds.pass_rate), funded.unwrap_or_default())
            }
            Ok(Report::Ablate(found)) => {
                let earning = found.parts.iter().filter(|part| part.sign() > 0).count();
                let verb = if earning == 1 { "earns" } else { "earn" };
                format!(
                    "{earning} of {} {verb}",
                    rickbrain_events::counted(found.parts.len(), "part")
                )
            }
            Ok(Report::Train(trained)) => {
                format!("{} model {}", trained.model.kind(), trained.digest.short())
            }
            Ok(Report::Sweep(sweep)) if sweep.evaluation.is_none() => {
                sharpe("in sample", sweep.in_sample.score.sharpe)
            }
            Ok(tested) => sharpe(
                self.study().map_or("on its test days", |study| study.test_days()),
                tested.evaluation().and_then(|one| one.out_of_sample.score.sharpe),
            ),
        }
    }
}

/// A list stays whole, unless it is the odds at each risk or firm, or a strategy's parts.
fn flatten(name: &str, value: &Value, into: &mut Vec<(String, Value)>) {
    let under = |part: &str| format!("{name}.{part}").trim_start_matches('.').to_owned();
    match value {
        Value::Object(keys) => {
            let wanted = keys.iter().filter(|(key, _)| !BULKY.contains(&key.as_str()));
            wanted.for_each(|(key, value)| flatten(&under(key), value, into));
        }
        Value::Array(all) if all.first().and_then(label).is_some() => {
            all.iter().for_each(|row| flatten(&under(&label(row).unwrap_or_default()), row, into));
        }
        _ => into.push((name.to_owned(), value.clone())),
    }
}

/// What tells a row from the others of its list.
fn label(row: &Value) -> Option<String> {
    let named = |key: &str| Some(row.get(key)?.as_str()?.replace(' ', "_"));
    let numbered = |word: &str, key: &str| Some(format!("{word}_{}", row.get(key)?.as_f64()?));
    let part = || Some(format!("{}_{}", named("kind")?, named("name")?));
    (named("preset").or_else(part))
        .or_else(|| numbered("risk", "risk_per_trade"))
        .or_else(|| numbered("size", "size"))
}

impl Sheet {
    pub fn of_runs(runs: &[Run]) -> Self {
        let mut sheet = Self::new(format!("Runs in this log: {}", runs.len()));
        let row = |run: &Run| {
            let (started, id) = (&run.started, run.id().short());
            let (data, config) = (started.data.short(), started.config_hash.to_string());
            [id, short_time(run.started_at), started.kind.clone(), data, config, run.headline()]
        };
        if !runs.is_empty() {
            sheet.table(
                &["<Run", "<Started", "<Kind", "<Data", "<Config", "<Result"],
                runs.iter().map(row),
            );
        }
        sheet
    }

    /// Side by side: the parameters that differ, and the main figures.
    pub fn of_comparison(runs: &[(Run, Option<Appraisal>)]) -> Result<Self> {
        let ids: Vec<String> = runs.iter().map(|(run, _)| run.id().short()).collect();
        let heads: Vec<&str> = ["<"].into_iter().chain(ids.iter().map(String::as_str)).collect();
        let (mut parameters, mut figures) = (Vec::new(), Vec::new());
        for (run, appraisal) in runs {
            parameters.push(run.parameters()?);
            figures.push(main_figures(run, appraisal.as_ref())?);
        }
        let mut sheet = Self::new(format!("Runs {}", ids.join(", ")));
        sheet.heading("Where they were asked otherwise");
        let differs = |row: &Vec<String>| row[2..].iter().any(|cell| *cell != row[1]);
        sheet.table(&heads, side_by_side(&parameters).into_iter().filter(differs));
        sheet.heading("What they found; statistics are of the test days");
        sheet.table(&heads, side_by_side(&figures));
        Ok(sheet)
    }
}

fn main_figures(run: &Run, appraisal: Option<&Appraisal>) -> Result<Vec<(String, String)>> {
    let (report, mut rows) = (run.report()?, vec![("Result", run.headline())]);
    if let Report::Challenge(odds) = &report {
        rows.extend([
            ("Halt rate", percent(odds.halt_rate)),
            ("Breach rate", percent(odds.breach_rate)),
        ]);
    }
    if let Some(found) = report.evaluation() {
        rows.extend(
            super::searches::FIGURES.map(|(name, figure)| (name, figure(&found.out_of_sample))),
        );
    }
    if let Some(appraisal) = appraisal {
        let open = appraisal.checks.iter().filter(|check| !check.passes()).count();
        rows.extend([
            ("Deflated Sharpe", ratio(appraisal.deflated_sharpe)),
            ("Checks not passed", open.to_string()),
        ]);
    }
    Ok(rows.into_iter().map(|(name, figure)| (name.to_owned(), figure)).collect())
}

/// A row for each name, in order of first appearance, with a column for each list.
fn side_by_side(lists: &[Vec<(String, String)>]) -> Vec<Vec<String>> {
    const CELL_MAX: usize = 40;
    let (mut rows, mut places) = (Vec::<Vec<String>>::new(), BTreeMap::new());
    for (column, list) in lists.iter().enumerate() {
        for (name, value) in list {
            let place = *places.entry(name).or_insert_with(|| {
                rows.push([vec![name.clone()], vec!["-".to_owned(); lists.len()]].concat());
                rows.len() - 1
            });
            let is_long = value.chars().count() > CELL_MAX;
            let told_apart = || format!("(digest {})", rickbrain_events::Digest::of(value).short());
            rows[place][column + 1] = if is_long { told_apart() } else { value.clone() };
        }
    }
    rows
}
