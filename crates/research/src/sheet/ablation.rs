//! What each part earns, on a sheet.

use super::searches::{SCORE_HEADS, between, cells};
use super::{Sheet, gain};
use crate::ablation::{AblationReport, Worth};

impl Sheet {
    pub(super) fn ablation(&mut self, report: &AblationReport) {
        self.warn(&report.warnings);
        self.heading("What each part earns a year, with 95% intervals, and the result without it");
        let whole =
            [vec!["all parts".to_owned(), String::new(), String::new()], cells(&report.whole)];
        let row = |part: &Worth| {
            let earns = match part.changed_a_decision {
                true => gain(part.earns) + &between(part.interval, gain),
                false => "changed no decision".to_owned(),
            };
            [vec![part.name.clone(), part.kind.to_string(), earns], cells(&part.without)].concat()
        };
        let rows = [whole.concat()].into_iter().chain(report.parts.iter().map(row));
        self.table(&[&["<Part", "<Kind", "Earns"][..], &SCORE_HEADS].concat(), rows);
        self.text("No overall floor ends these runs, so that each covers every day.");
        self.text(
            "One part in twenty clears its interval by luck, and each row counts as a trial.",
        );
    }
}
