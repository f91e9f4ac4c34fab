//! The report on an LLM's recorded answers.

use rickbrain_events::{AgentName, Fusion, Objection, Span, counted};
use rickbrain_report::figures::{count, money, short_time, signed_money};

use super::{Sheet, UNDEFINED, Verdict, percent};
use crate::ShadowReport;
use crate::shadow::{Calls, ChangedBar, Fate};

/// The JSON has all.
const BARS_SHOWN: usize = 20;
/// With fewer, one lucky trade decides the comparison.
const TRADES_TO_JUDGE: usize = 30;

impl Sheet {
    pub fn of_shadow(report: &ShadowReport) -> Self {
        let ShadowReport { answers, changes, without, with, .. } = report;
        let mut sheet = Self::new("What the LLM's recorded answers would have changed");
        sheet.verdict = Some(verdict(report));
        sheet.heading("Recorded calls");
        let heads = ["<For", "<Backend", "Valid", "Late", "Tokens", "Median time", "<Failed"];
        sheet.table(&heads, report.calls.iter().map(calls));

        sheet.heading("With the LLM active");
        sheet.text(format_args!(
            "Of {}, {} had a recorded reply to the same prompt. On the other {} the LLM \
             abstained.",
            counted(count(answers.reused + answers.missing), "question"),
            count(answers.reused),
            count(answers.missing),
        ));
        sheet.text(format_args!(
            "Of {} judged from the same state, {} had another score, and {} another wish.",
            counted(count(report.bars_compared), "bar"),
            count(report.scores_changed),
            count(changes.len() as u64),
        ));
        if !changes.is_empty() {
            let heads =
                ["<Bar, UTC", "<Symbol", "Score without", "Score with", "<Would have wanted"];
            sheet.table(&heads, changes.iter().take(BARS_SHOWN).map(changed_bar));
        }
        if changes.len() > BARS_SHOWN {
            sheet
                .text(format_args!("and {} more; --json has them all", changes.len() - BARS_SHOWN));
        }

        sheet.heading("Both, on the simulated broker");
        sheet.text(match report.first_different_decision {
            Some(at) => format!("The first different signal or order is at {}.", short_time(at)),
            None => "Every signal and order is the same.".to_owned(),
        });
        let rows = column(without).into_iter().zip(column(with));
        let rows = rows.map(|((label, without), (_, with))| [label.to_owned(), without, with]);
        sheet.table(&["<", "Without", "With"], rows);
        if report.first_different_decision.is_some() && with.trades < TRADES_TO_JUDGE {
            sheet.warn(&[format!("under {TRADES_TO_JUDGE} trades, so the difference may be luck")]);
        }
        sheet
    }
}

fn verdict(ShadowReport { without, with, first_different_decision, .. }: &ShadowReport) -> Verdict {
    let gain = with.final_equity - without.final_equity;
    let words = match first_different_decision {
        None => "The LLM would have changed no signal and no order.".to_owned(),
        Some(_) => format!("The LLM would have changed the result by {}.", signed_money(gain)),
    };
    let history = format!("Behind that stand {} with it.", counted(with.trades, "trade"));
    Verdict { is_favourable: gain.is_positive() && with.trades >= TRADES_TO_JUDGE, words, history }
}

fn calls(calls: &Calls) -> [String; 7] {
    let failed: Vec<_> =
        calls.failed.iter().map(|(code, times)| format!("{code} {times}")).collect();
    [
        if calls.agent == AgentName::FUSION {
            "level 2".to_owned()
        } else {
            calls.agent.to_string()
        },
        calls.service.to_string(),
        calls.valid.to_string(),
        calls.late.to_string(),
        count(calls.tokens),
        calls
            .median_latency_ms
            .map_or(UNDEFINED.to_owned(), |ms| Span::from_millis(ms).to_string()),
        failed.join(", "),
    ]
}

fn changed_bar(ChangedBar { at, without, with }: &ChangedBar) -> [String; 5] {
    let by = match with {
        Fusion { objection: Some(Objection::Unanswered(error)), .. } => format!("for {error}"),
        Fusion { first_score: Some(_), .. } => "by level 2".to_owned(),
        _ => "by sentiment".to_owned(),
    };
    [
        short_time(*at),
        with.symbol.to_string(),
        format!("{:.3}", without.score),
        format!("{:.3}", with.score),
        format!("state {}, {by}", with.wanted.digit()),
    ]
}

fn column(fate: &Fate) -> [(&'static str, String); 6] {
    [
        ("Entry signals", fate.entry_signals.to_string()),
        ("Exit signals", fate.exit_signals.to_string()),
        ("Closed trades", fate.trades.to_string()),
        ("Closed profit", signed_money(fate.closed_profit)),
        ("Equity at the end", money(fate.final_equity)),
        ("Worst drawdown", percent(fate.worst_drawdown.abs())),
    ]
}
