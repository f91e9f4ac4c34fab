//! What a run comes to in plain words, and how much history that rests on.

use rickbrain_audit::metrics::Interval;
use rickbrain_events::counted;
use rickbrain_lab::{Appraisal, Mark};
use serde::Serialize;

use super::challenge::chance;
use super::searches::between;
use super::{percent, ratio};
use crate::ablation::AblationReport;
use crate::evaluation::Evaluation;
use crate::{ChallengeReport, Report, Study};

/// Under this, a Sharpe ratio would take longer than a career to show.
const SHARPE_WORTH_TIMING: f64 = 0.2;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Verdict {
    pub is_favourable: bool,
    pub words: String,
    pub history: String,
}

fn span(days: f64) -> String {
    if days < 365.0 { counted(days.round(), "day") } else { format!("{:.1} years", days / 365.0) }
}

/// The standard error of a Sharpe ratio is about one over the root of its years.
fn sharpe_and_its_proof(sharpe: Option<f64>, interval: Option<Interval>) -> String {
    let Some(sharpe) = sharpe else { return String::new() };
    let proof = match sharpe >= SHARPE_WORTH_TIMING {
        true => format!(
            "; a true one of that size takes {} to tell from luck",
            span(365.0 * 4.0 / (sharpe * sharpe))
        ),
        false => String::new(),
    };
    format!(" Its Sharpe ratio there is {}{}{proof}.", ratio(sharpe), between(interval, ratio))
}

fn is_above_luck(interval: Option<Interval>) -> bool {
    interval.is_some_and(|ends| ends.low > 0.0)
}

impl Verdict {
    fn against(words: impl ToString, history: String) -> Self {
        Self { is_favourable: false, words: words.to_string(), history }
    }

    pub(super) fn of(study: &Study, report: &Report, gate: Option<&Appraisal>) -> Self {
        let none_unseen = || {
            format!(
                "None of its {} was kept from it, so no independent history stands behind it.",
                span(study.period.days())
            )
        };
        match (report, report.evaluation()) {
            (_, Some(found)) => Self::of_test(study, found, gate),
            (Report::Challenge(odds), _) => Self::of_challenge(odds),
            (Report::Ablate(found), _) => Self::of_ablation(found),
            (Report::Train(_), _) => Self::against(
                "Untested: a fit shows no edge. Try the model on later days, with --model.",
                none_unseen(),
            ),
            _ => Self::against(
                "Untested: the best of a search flatters itself. Hold some days out.",
                none_unseen(),
            ),
        }
    }

    fn of_test(study: &Study, found: &Evaluation, gate: Option<&Appraisal>) -> Self {
        let (tested, score) = (&found.out_of_sample, found.out_of_sample.score);
        let history = format!(
            "Behind that stand {} {}, with {}.{}",
            span(tested.days as f64),
            study.test_days(),
            counted(score.trades, "trade"),
            sharpe_and_its_proof(score.sharpe, tested.intervals.sharpe)
        );
        let checks = gate.iter().flat_map(|gate| &gate.checks);
        let failed: Vec<&str> =
            checks.filter(|one| one.mark == Mark::Fail).map(|one| one.name.as_str()).collect();
        let words = if score.trades == 0 {
            "No edge shown: it made no trade on its test days.".to_owned()
        } else if found.saw_its_test_days {
            "Do not trust this result: its test days were seen beforehand, as the warning says."
                .to_owned()
        } else if score.total_return <= 0.0 {
            format!("No edge shown: it lost {} on its test days.", percent(-score.total_return))
        } else if gate.is_some() && failed.is_empty() {
            let words = "It shows an edge, and passes the evidence gate.".to_owned();
            return Self { is_favourable: true, words, history };
        } else if !is_above_luck(tested.intervals.sharpe) {
            format!(
                "No edge shown: it made {} on its test days, which luck can explain.",
                percent(score.total_return)
            )
        } else if gate.is_none() {
            "It did better than luck on its test days, before the search is counted against it."
                .to_owned()
        } else {
            format!("Promising, but it fails the evidence gate: {}.", failed.join("; "))
        };
        Self::against(words, history)
    }

    pub(super) fn of_challenge(report: &ChallengeReport) -> Self {
        let own = report.history.iter().find(|odds| {
            odds.risk_per_trade == report.risk_per_trade && odds.size.is_none_or(|size| size == 1.0)
        });
        let attempts =
            own.map(|odds| counted(odds.independent_attempts.round(), "independent attempt"));
        let Some((ahead, found)) = report.prospects.zip(report.comparison.as_ref()) else {
            let words = format!(
                "{} of attempts passed one phase; run it again for the whole road.",
                percent(report.pass_rate)
            );
            return Self::against(words, format!("Behind that: {}.", attempts.unwrap_or_default()));
        };
        let history = format!(
            "Behind that stand {} and {}{}.{}",
            span(found.days_of_history as f64),
            counted(found.trades, "trade"),
            attempts.map(|attempts| format!(", which hold about {attempts}")).unwrap_or_default(),
            sharpe_and_its_proof(found.sharpe, found.sharpe_interval)
        );
        let funded =
            |odds: &crate::challenge::Odds| odds.prospects.map_or(0.0, |one| one.funded_rate);
        let (luck, held) = (funded(&found.no_skill), found.buy_and_hold.as_ref().map(funded));
        let least = ahead.funded_rate.min(funded(&found.resampled));
        let (is_favourable, advice) = if found.trades == 0 {
            return Self::against("Do not pay: it made no trade.", history);
        } else if found.sharpe.is_none_or(|sharpe| sharpe <= 0.0) {
            (false, "Do not pay on this evidence: it lost money.")
        } else if !is_above_luck(found.sharpe_interval) {
            (false, "Do not pay on this evidence: luck can explain what it earned.")
        } else if found.is_flattered {
            (false, "Do not pay on this evidence: these days flatter it, as the warning says.")
        } else if least <= luck.max(found.luck_given_time) {
            (
                false,
                "Do not pay yet: it earns, but at this size and in this time it is funded no more often than patient luck.",
            )
        } else if held.is_some_and(|held| held > ahead.funded_rate.max(funded(&found.resampled))) {
            (false, "Do not pay for the strategy's sake: it earns, but just holding did better.")
        } else if ahead.mean_net.min(found.resampled.prospects.map_or(0.0, |one| one.mean_net))
            <= 0.0
        {
            (false, "Do not pay this fee: it earns, but its payouts come to less.")
        } else {
            (true, "Worth the fee, unless it was chosen or tuned on these same days.")
        };
        let held = held.map(|held| format!(", and buy and hold {:.0}%", 100.0 * held));
        let drawn = 100.0 * funded(&found.resampled);
        let drawn = own.map(|_| format!(" from real dates, and {drawn:.0}% resampled"));
        let words = format!(
            "{advice} It gets funded {} of the time{}; luck alone gives {:.0}%{}. With no limit of time, luck gives {:.0}%.",
            chance(ahead.funded_rate, ahead.funded_interval),
            drawn.unwrap_or_default(),
            100.0 * luck,
            held.unwrap_or_default(),
            100.0 * found.luck_given_time
        );
        Self { is_favourable, words, history }
    }

    fn of_ablation(report: &AblationReport) -> Self {
        let named = |sign: i8| {
            let parts = report.parts.iter().filter(|part| part.sign() == sign);
            parts
                .map(|part| format!("{} ({})", part.name, part.kind))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let (earning, costing, all) = (named(1), named(-1), counted(report.parts.len(), "part"));
        let mut words = match earning.is_empty() {
            true => format!("Of {all}, none is shown to earn anything."),
            false => format!("Of {all}, these earn more than luck explains: {earning}."),
        };
        if !costing.is_empty() {
            words += &format!(" It does better without: {costing}.");
        }
        let (days, trades) = (span(report.days as f64), counted(report.whole.trades, "trade"));
        let history = format!("Behind that stand {days} and {trades}, none of them held out.");
        Self {
            is_favourable: !earning.is_empty() && report.warnings.is_empty(),
            words: rickbrain_audit::printable(&words),
            history,
        }
    }
}
