//! One run as a sheet, and the check for drift.

use crate::RunContents;
use rickbrain_events::counted;
use rickbrain_lab::{Appraisal, Run};
use rickbrain_lab::{Check, Mark};

use super::{DRIFTED, FAILED, Sheet, UNDEFINED, percent};
use crate::challenge::{ChallengeReport, Rate};
use crate::{Drift, Odds, Report, Result};

impl Sheet {
    pub fn of_run(run: &Run, appraisal: Option<&Appraisal>) -> Result<Self> {
        let (study, started) = (run.study()?, &run.started);
        let symbols: Vec<&str> = study.symbols.iter().map(|symbol| symbol.as_str()).collect();
        let (id, symbols) = (run.id().short(), symbols.join(", "));
        let mut sheet =
            Self::new(format!("Run {id}: {} on {symbols}, {}", started.kind, study.period));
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
        match run.report()? {
            Report::Sweep(sweep) => sheet.sweep(&sweep),
            Report::WalkForward(walk) => sheet.walk_forward(&walk),
            Report::Challenge(odds) => sheet.challenge(&odds),
            Report::Train(trained) => sheet.training(&trained),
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

    fn challenge(&mut self, report: &ChallengeReport) {
        self.warn(&report.warnings);
        self.heading(format!(
            "At a risk of {} a trade, {} of attempts made {} within {}",
            risk(report.risk_per_trade),
            percent(report.pass_rate),
            percent(report.profit_target),
            counted(report.days_allowed, "day")
        ));
        self.text(
            "A halt is our overall loss guard ending the attempt; a breach is the firm's floor.",
        );
        self.text("In brackets are 95% intervals, and for days the 10th to the 90th percentile.");
        if let Some(first) = report.history.first() {
            self.heading(format!("From {} start dates in history", first.attempts));
            self.odds(&report.history);
            self.text("Attempts that overlap share their luck, so the intervals count only the independent ones.");
        }
        if let Some(first) = report.bootstrapped.first() {
            self.heading(format!(
                "In {} made of four-week blocks of that history",
                counted(first.attempts, "market")
            ));
            self.odds(&report.bootstrapped);
            self.text("These intervals take that history to be typical of the future.");
        }
    }

    fn odds(&mut self, all: &[Odds]) {
        let rate = |Rate { rate, interval }: Rate| {
            format!("{} ({:.0}–{:.0})", percent(rate), 100.0 * interval.low, 100.0 * interval.high)
        };
        let row = |odds: &Odds| {
            let days = match odds.days_to_pass {
                [Some(quick), Some(median), Some(slow)] => {
                    format!("{median:.0} ({quick:.0}–{slow:.0})")
                }
                _ => UNDEFINED.to_owned(),
            };
            let (open, independent) =
                (percent(odds.undecided.rate), format!("{:.0}", odds.independent_attempts));
            [
                risk(odds.risk_per_trade),
                rate(odds.pass),
                rate(odds.halt),
                rate(odds.breach),
                open,
                days,
                independent,
            ]
        };
        let heads = ["Risk", "Pass", "Halt", "Breach", "Undecided", "Days to pass", "Independent"];
        self.table(&heads, all.iter().map(row));
    }

    pub fn of_drift(run: &Run, drift: &Drift) -> Self {
        let verdict = if drift.drifted { "has left" } else { "is within" };
        let mut sheet = Self::new(format!(
            "Live trading {verdict} the range that run {} tested",
            run.id().short()
        ));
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

fn risk(fraction: f64) -> String {
    format!("{:.2}%", 100.0 * fraction)
}
