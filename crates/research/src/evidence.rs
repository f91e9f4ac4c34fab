//! The evidence gate. It is worked out afresh each time, since later trials count against a run.

use rickbrain_events::counted;
use rickbrain_lab::{Check, EvidenceLimits};
use serde::Serialize;

use crate::{Lab, Result, Run};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Appraisal {
    pub passed: bool,
    /// In this log, on any of the run's symbols and days.
    pub trials_counted: usize,
    pub deflated_sharpe: Option<f64>,
    pub checks: Vec<Check>,
}

/// None for a run that tested nothing out of sample.
pub fn appraise(lab: &Lab, run: &Run, limits: &EvidenceLimits) -> Result<Option<Appraisal>> {
    let report = run.report()?;
    let Some(found) = report.evaluation() else { return Ok(None) };
    let trials_counted = lab.notebook().candidates_tried(&run.study()?);
    let deflated_sharpe = found
        .moments
        .and_then(|series| series.deflated_sharpe(trials_counted, found.sharpe_variance));
    let score = &found.out_of_sample.score;
    let drawdown = score.max_drawdown.min(found.candidate.score.max_drawdown).abs();
    let stressed = [found.unstressed, found.doubled_costs, found.injected_gaps];
    let breaches: u32 = stressed.iter().map(|score| score.breaches).sum();
    let (share, own_trades) = (limits.out_of_sample_ratio_min, found.candidate.score.trades);

    let mut by_this_build =
        run.reproductions.iter().filter(|one| one.version == lab.version()).peekable();
    let is_untried = by_this_build.peek().is_none();
    let (is_alike, is_unseen) = (by_this_build.all(|one| one.identical), !found.saw_its_test_days);
    let word = |holds: bool| if holds { "yes" } else { "no" };
    let reproduced = if is_untried { "not yet" } else { word(is_alike) };

    let mut checks = vec![
        Check::new("Reproduced by this build", is_alike, reproduced, "yes")
            .too_early_if(is_untried),
        Check::new("Test days unseen in training", is_unseen, word(is_unseen), "yes"),
        Check::at_least("Sharpe ratio, out of sample", score.sharpe, limits.sharpe_min),
        Check::share_at_most("Drawdown", Some(drawdown), limits.drawdown_max),
        Check::at_least(
            &format!("Sharpe against {share} × in-sample"),
            score.sharpe,
            share * found.in_sample_sharpe,
        ),
        Check::at_least(
            &format!("Deflated Sharpe, {}", counted(trials_counted, "trial")),
            deflated_sharpe,
            limits.deflated_sharpe_min,
        ),
        // One that sits still passes every other check on the strength of earlier windows' choices.
        Check::new("Trades of the candidate itself", own_trades > 0, own_trades, "at least 1"),
        Check::count_at_most("Breaches under stress", breaches as usize, 0),
        Check::at_least(
            "Sharpe against production's",
            score.sharpe,
            found.in_production.sharpe_or_zero(),
        ),
        Check::at_least(
            "Overlap with its signals",
            Some(found.signal_overlap),
            limits.signal_overlap_min,
        ),
    ];
    let best_rival = found.rivals.iter().map(|(_, rival)| rival.sharpe_or_zero()).reduce(f64::max);
    let name = "Sharpe against the best simple rule's";
    checks.extend(best_rival.map(|theirs| Check::at_least(name, score.sharpe, theirs)));
    let passed = checks.iter().all(Check::passes);
    Ok(Some(Appraisal { passed, trials_counted, deflated_sharpe, checks }))
}
