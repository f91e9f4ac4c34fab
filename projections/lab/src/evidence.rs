//! The evidence gate. It is worked out afresh each time, since later trials count against a run.

use std::ops::Range;

use rickbrain_audit::metrics::Moments;
use rickbrain_events::{Symbol, Timestamp, counted};
use serde::Serialize;

use crate::{Check, EvidenceLimits, LabState, Run};

/// What a run found on days that its choices had not seen.
pub struct Evidence {
    /// What those days may be called.
    pub test_days: &'static str,
    pub symbols: Vec<Symbol>,
    pub period: Range<Timestamp>,
    pub sharpe: Option<f64>,
    /// Less what choosing the best adds to it by luck.
    pub in_sample_sharpe: f64,
    /// Of what it would replace, if anything.
    pub production_sharpe: Option<f64>,
    /// Of the simple rules in place of a learned model, if the run tested one.
    pub best_rival_sharpe: Option<f64>,
    /// Of the series whose Sharpe ratio is deflated.
    pub moments: Option<Moments>,
    /// Of the Sharpe ratios that it was chosen among.
    pub sharpe_variance: f64,
    /// A positive fraction: the deeper of the test's and the candidate's own.
    pub drawdown: f64,
    pub candidate_trades: u32,
    pub breaches_under_stress: u32,
    /// With production's version of the same strategy, if there is one.
    pub signal_overlap: Option<f64>,
    pub saw_its_test_days: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Appraisal {
    pub passed: bool,
    /// In this log, on any of the run's symbols and days.
    pub trials_counted: usize,
    pub deflated_sharpe: Option<f64>,
    pub checks: Vec<Check>,
}

/// Only a reproduction by `build` counts.
pub fn appraise(
    lab: &LabState,
    run: &Run,
    found: &Evidence,
    limits: &EvidenceLimits,
    build: &str,
) -> Appraisal {
    let trials_counted = lab.candidates_tried(&found.symbols, &found.period);
    let deflated_sharpe = found
        .moments
        .and_then(|series| series.deflated_sharpe(trials_counted, found.sharpe_variance));
    let (share, own_trades) = (limits.out_of_sample_ratio_min, found.candidate_trades);
    let mut by_this_build = run.reproductions.iter().filter(|one| one.version == build).peekable();
    let is_untried = by_this_build.peek().is_none();
    let (is_alike, is_unseen) = (by_this_build.all(|one| one.identical), !found.saw_its_test_days);
    let word = |holds: bool| if holds { "yes" } else { "no" };
    let reproduced = if is_untried { "not yet" } else { word(is_alike) };

    let mut checks = vec![
        Check::new("Reproduced by this build", is_alike, reproduced, "yes")
            .too_early_if(is_untried),
        Check::new("Test days unseen in training", is_unseen, word(is_unseen), "yes"),
        Check::at_least(
            &format!("Sharpe ratio, {}", found.test_days),
            found.sharpe,
            limits.sharpe_min,
        ),
        Check::share_at_most("Drawdown", Some(found.drawdown), limits.drawdown_max),
        Check::at_least(
            &format!("Sharpe against {share} × in-sample"),
            found.sharpe,
            share * found.in_sample_sharpe,
        ),
        Check::at_least(
            &format!("Deflated Sharpe, {}", counted(trials_counted, "trial")),
            deflated_sharpe,
            limits.deflated_sharpe_min,
        ),
        // One that sits still passes every other check on the strength of earlier windows' choices.
        Check::new("Trades of the candidate itself", own_trades > 0, own_trades, "at least 1"),
        Check::count_at_most("Breaches under stress", found.breaches_under_stress as usize, 0),
    ];
    let against = |name, theirs: Option<f64>| Some(Check::at_least(name, found.sharpe, theirs?));
    let overlap =
        |share| Check::at_least("Overlap with its signals", Some(share), limits.signal_overlap_min);
    checks.extend(against("Sharpe against production's", found.production_sharpe));
    checks.extend(found.signal_overlap.map(overlap));
    checks.extend(against("Sharpe against the best simple rule's", found.best_rival_sharpe));
    let passed = checks.iter().all(Check::passes);
    Appraisal { passed, trials_counted, deflated_sharpe, checks }
}
