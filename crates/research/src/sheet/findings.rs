//! One run as a sheet, and the check for drift.

use crate::RunContents;
use rickbrain_events::counted;
use rickbrain_lab::{Appraisal, Run};
use rickbrain_lab::{Check, Mark};

use super::{DRIFTED, FAILED, Sheet, UNDEFINED, Verdict};
use crate::{Drift, Report, Result};

impl Sheet {
    pub fn of_run(run: &Run, appraisal: Option<&Appraisal>) -> Result<Self> {
        let (study, started) = (run.study()?, &run.started);
        let symbols: Vec<&str> = study.symbols.iter().map(|symbol| symbol.as_str()).collect();
        let (id, symbols) = (run.id().short(), symbols.join(", "));
        let named = study.strategies.iter().flat_map(|(entries, _)| entries);
        let named: Vec<&str> = named.filter_map(|entry| entry["name"].as_str()).collect();
        let of = if named.is_empty() { String::new() } else { format!(" of {}", named.join(", ")) };
        let title = format!("Run {id}: {}{of} on {symbols}, {}", started.kind, study.period);
        let mut sheet = Self::new(rickbrain_audit::printable(&title));
        sheet.test_days = study.test_days();
        let (data, config) = (started.data.short(), started.config_hash);
        sheet.text(format!(
            "Data {data}, config {config}, build {}, seed {}",
            started.version, started.seed
        ));
        if !study.changes.is_empty() {
            sheet.text(format!("With {}", super::searches::listed(&study.changes)));
        }
        if study.signals_file.is_some() {
            sheet.text(
                "The signals come from a file, whose maker may have seen every one of these days.",
            );
        }
        let report = run.report()?;
        sheet.verdict = Some(Verdict::of(&study, &report, appraisal));
        match report {
            Report::Sweep(sweep) => sheet.sweep(&sweep),
            Report::WalkForward(walk) => sheet.walk_forward(&walk),
            Report::Challenge(odds) => sheet.challenge(&odds),
            Report::Train(trained) => sheet.training(&trained),
            Report::Ablate(found) => sheet.ablation(&found),
        }
        appraisal.into_iter().for_each(|appraisal| sheet.gate(appraisal));
        Ok(sheet)
    }

    pub fn of_gate(run: &Run, appraisal: &Appraisal) -> Self {
        let mut sheet = Self::new(format!("Run {}", run.id().short()));
        sheet.gate(appraisal);
        sheet
    }

    fn gate(&mut self, appraisal: &Appraisal) {
        let failures = appraisal.checks.iter().filter(|check| check.mark == Mark::Fail).count();
        self.heading(match failures {
            0 if appraisal.passed => "Evidence gate: passed".to_owned(),
            0 => "Evidence gate: passed if it reproduces, which `lab promote` tries".to_owned(),
            _ => {
                format!("Evidence gate: failed, on {failures} of {} checks", appraisal.checks.len())
            }
        });
        let row = |Check { name, mark, found, required }: &Check| {
            let mark = match mark {
                Mark::Pass => "pass",
                Mark::Fail => FAILED,
                Mark::TooEarly => "open",
            };
            [mark, name, found, required].map(str::to_owned)
        };
        self.table(&["<", "<Check", "Found", "<Required"], appraisal.checks.iter().map(row));
    }

    pub fn of_drift(run: &Run, drift: &Drift) -> Self {
        let mut sheet = Self::new(format!("Drift from run {}", run.id().short()));
        let stands = if drift.drifted { "has left" } else { "is within" };
        sheet.verdict = Some(Verdict {
            is_favourable: !drift.drifted,
            words: format!("Live trading {stands} the range that was tested."),
            history: format!(
                "Behind that stand {} live, and {} of tests.",
                counted(drift.days_live, "day"),
                counted(drift.days_tested, "day")
            ),
        });
        let figure = |value: f64| {
            if value.fract() == 0.0 { value.to_string() } else { format!("{value:.4}") }
        };
        let rows = drift.readings.iter().map(|one| {
            let mark = if one.drifted { DRIFTED } else { one.live.map_or("early", |_| "ok") };
            let live = one.live.map_or(UNDEFINED.to_owned(), figure);
            [
                mark.to_owned(),
                one.tested.name.clone(),
                live,
                figure(one.tested.low),
                figure(one.tested.high),
            ]
        });
        sheet.table(&["<", "<Measure", "Live", "Tested from", "to"], rows);
        sheet
    }
}
