//! Sweeps and walk-forwards on a sheet.

use rickbrain_audit::metrics::Interval;
use rickbrain_events::counted;
use serde_json::Value;

use super::{Block, Sheet, gain, percent, ratio};
use crate::Change;
use crate::evaluation::Evaluation;
use crate::search::{Refused, SweepReport, WalkForwardReport};
use crate::statistics::{Score, Statistics};

const TRIALS_SHOWN: usize = 10;
pub(super) const SCORE_HEADS: [&str; 4] = ["Sharpe", "Return", "Drawdown", "Trades"];

pub(super) type Figure = fn(&Statistics) -> String;

pub(super) const FIGURES: [(&str, Figure); 17] = [
    ("Trades (winners)", |all| format!("{} ({})", all.score.trades, all.winners)),
    ("Return", |all| {
        gain(all.metrics.total_return) + &between(all.intervals.total_return, percent)
    }),
    ("Return a year", |all| gain(all.metrics.cagr)),
    ("Sharpe ratio", |all| ratio(all.metrics.sharpe) + &between(all.intervals.sharpe, ratio)),
    ("Sortino ratio", |all| ratio(all.metrics.sortino)),
    ("Calmar ratio", |all| ratio(all.metrics.calmar)),
    ("Volatility", |all| percent(all.metrics.volatility)),
    ("Worst drawdown", |all| percent(all.score.max_drawdown)),
    ("Drawdown by day", |all| {
        percent(all.metrics.max_drawdown) + &between(all.intervals.max_drawdown, percent)
    }),
    ("Longest drawdown", |all| counted(all.longest_drawdown_days, "day")),
    ("Value at risk, 95%, if normal", |all| gain(all.metrics.value_at_risk_95)),
    ("Mean of the worst 5% of days", |all| gain(all.expected_shortfall_95)),
    ("Skew, excess kurtosis", |all| {
        format!("{}, {}", ratio(all.metrics.skew), ratio(all.metrics.excess_kurtosis))
    }),
    ("Tail ratio", |all| ratio(all.metrics.tail_ratio)),
    ("Buy and hold: return", |all| gain(all.buy_and_hold.total_return)),
    ("Buy and hold: Sharpe", |all| ratio(all.buy_and_hold.sharpe)),
    ("Information ratio", |all| ratio(all.information_ratio)),
];

pub(super) fn between(interval: Option<Interval>, show: fn(f64) -> String) -> String {
    interval.map(|ends| format!(" ({} to {})", show(ends.low), show(ends.high))).unwrap_or_default()
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(super) fn listed(changes: &[Change]) -> String {
    let each: Vec<_> =
        changes.iter().map(|(key, value)| format!("{key}={}", plain(value))).collect();
    each.join(", ")
}

/// A key's last part, unless another key ends alike.
fn key_heads(changes: &[Change]) -> Vec<&str> {
    let last = |key: &'_ String| key.rfind('.').map_or(0, |dot| dot + 1);
    let heads = changes.iter().map(|(key, _)| {
        let alike = changes.iter().filter(|(other, _)| other[last(other)..] == key[last(key)..]);
        if alike.count() == 1 { &key[last(key)..] } else { key.as_str() }
    });
    heads.collect()
}

fn values(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|(_, value)| plain(value)).collect()
}

pub(super) fn cells(score: &Score) -> Vec<String> {
    let mark = if score.breaches > 0 {
        " breach"
    } else if score.overall_halts > 0 {
        " halt"
    } else {
        ""
    };
    let drawdown = percent(score.max_drawdown.abs()) + mark;
    vec![ratio(score.sharpe), gain(score.total_return), drawdown, score.trades.to_string()]
}

impl Sheet {
    pub(super) fn sweep(&mut self, report: &SweepReport) {
        self.warn(&report.warnings);
        let (all, shown) = (report.trials.len(), report.trials.len().min(TRIALS_SHOWN));
        self.heading(format!(
            "The best {shown} of {}, in sample, {}",
            counted(all, "trial"),
            report.searched
        ));
        let keys = report.trials.first().map(|best| key_heads(&best.changes)).unwrap_or_default();
        let rows = report.trials[..shown]
            .iter()
            .map(|one| [cells(&one.score), values(&one.changes)].concat());
        self.table(&[&SCORE_HEADS[..], &keys].concat(), rows);
        self.search_remarks(&report.refused, report.overfitting_probability);
        let (tested, later) = (report.evaluation.as_ref(), self.test_days_capitalised());
        let columns = [("In sample", &report.in_sample)].into_iter();
        let columns: Vec<_> =
            columns.chain(tested.map(|one| (later.as_str(), &one.out_of_sample))).collect();
        self.heading("The best trial, with 95% intervals");
        self.statistics(&columns);
        match tested {
            Some(evaluation) => self.evaluation(evaluation),
            None => self
                .warn(&["Nothing was held out, so these figures are the luckiest of the search."
                    .to_owned()]),
        }
    }

    pub(super) fn walk_forward(&mut self, report: &WalkForwardReport) {
        let (windows, evaluation) = (&report.windows, &report.evaluation);
        self.warn(&report.warnings);
        self.heading(match report.configs {
            1 => "Test windows, each with what was settled before it".to_owned(),
            configs => format!("Test windows, each with the best of {configs} configs before it"),
        });
        let keys = windows.first().map(|first| key_heads(&first.changes)).unwrap_or_default();
        let rows = windows.iter().map(|one| {
            let lead = vec![one.test.to_string(), ratio(one.in_sample.sharpe)];
            [lead, cells(&one.out_of_sample), values(&one.changes)].concat()
        });
        self.table(&[&["<Test", "In-sample"][..], &SCORE_HEADS, &keys].concat(), rows);
        self.search_remarks(&report.refused, report.overfitting_probability);
        self.heading("The windows end to end, with 95% intervals");
        self.statistics(&[(&self.test_days_capitalised(), &evaluation.out_of_sample)]);
        self.evaluation(evaluation);
    }

    fn search_remarks(&mut self, refused: &Refused, overfitting: Option<f64>) {
        if let Some(cause) = &refused.first_cause {
            self.warn(&[format!(
                "{} gave no valid config, and did not run: {cause}",
                counted(refused.count, "combination")
            )]);
        }
        if let Some(chance) = overfitting {
            self.text(format!(
                "Probability of backtest overfitting: {} (choosing blind gives 50%)",
                percent(chance)
            ));
        }
    }

    fn statistics(&mut self, columns: &[(&str, &Statistics)]) {
        let heads: Vec<&str> =
            ["<"].into_iter().chain(columns.iter().map(|(head, _)| *head)).collect();
        let row = |(name, figure): (&str, Figure)| {
            [name.to_owned()]
                .into_iter()
                .chain(columns.iter().map(|(_, all)| figure(all)))
                .collect::<Vec<_>>()
        };
        self.table(&heads, FIGURES.map(row));
    }

    fn scores(&mut self, rows: &[(&str, Score)]) {
        let row = |(name, score): &(&str, Score)| [vec![name.to_string()], cells(score)].concat();
        self.table(&[&["<"][..], &SCORE_HEADS].concat(), rows.iter().map(row));
    }

    fn evaluation(&mut self, found: &Evaluation) {
        let score = found.out_of_sample.score;
        self.heading(format!(
            "{} against controls, {}",
            self.test_days_capitalised(),
            found.tested
        ));
        self.blocks.push(Block::Curve(found.curve.clone()));
        let mut rows = vec![("The strategy", score)];
        rows.extend(found.in_production.map(|theirs| ("The config in production", theirs)));
        rows.extend(found.without_entropy_gate.map(|plain| ("Without the entropy gate", plain)));
        let rivals: Vec<_> = found.rivals.iter().map(|(one, of)| (one.to_string(), *of)).collect();
        rows.extend(rivals.iter().map(|(name, score)| (name.as_str(), *score)));
        rows.extend(
            found.random_entries.iter().map(|random| ("Random entries, median run", random.median)),
        );
        self.scores(&rows);
        self.text(format!(
            "Its Sharpe ratio is {} {}, against {} in sample, of which choosing the best adds {} by luck.",
            ratio(score.sharpe),
            self.test_days,
            ratio(found.in_sample_sharpe),
            ratio(found.in_sample_luck)
        ));
        if let Some(random) = &found.random_entries {
            let [low, high] = random.sharpe_range.map(ratio);
            self.text(format!(
                "{} of {} of random entries did as well; nine in ten lay from {low} to {high}.",
                random.as_good,
                counted(random.runs, "run")
            ));
        }
        if let Some(foresight) = &found.foresight {
            self.heading(format!("What the learned gate foresaw, {}", self.test_days));
            self.foresight(foresight);
        }
        self.heading("Stress, on those days and on the candidate's own");
        let gaps = format!("{}, and stops at the low", counted(found.gaps, "gap"));
        self.scores(&[
            ("As it was", found.unstressed),
            ("Doubled costs", found.doubled_costs),
            (&gaps, found.injected_gaps),
        ]);
        let candidate = &found.candidate;
        self.heading(format!(
            "Candidate: config {}, chosen on {}",
            candidate.config_hash, candidate.chosen_on
        ));
        self.scores(&[("On those days, which flatter it", candidate.score)]);
        if candidate.changes.is_empty() {
            self.text("Models aside, it changes no key.");
        } else {
            let change = |(key, value): &(String, _)| [key.clone(), plain(value)];
            self.table(&["<", "<"], candidate.changes.iter().map(change));
        }
    }
}
