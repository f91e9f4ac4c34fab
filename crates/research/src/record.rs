//! Reading the study and the report that a run's records hold as JSON.

use std::collections::BTreeSet;

use rickbrain_auth::approvals::Ledger;
use rickbrain_events::engine::Projection;
use rickbrain_lab::{Appraisal, Evidence, EvidenceLimits, LabState, Run};
use serde_json::Value;

use crate::{Error, Lab, Report, Result, Study};

pub fn read_lab(ledger: &Ledger) -> Result<LabState> {
    let mut state = LabState::default();
    ledger.read(|record| state.evolve(&record))?;
    Ok(state)
}

pub trait RunContents {
    fn study(&self) -> Result<Study>;
    fn report(&self) -> Result<Report>;
}

impl RunContents for Run {
    fn study(&self) -> Result<Study> {
        Ok(serde_json::from_str(&self.started.study)?)
    }

    fn report(&self) -> Result<Report> {
        let id = self.id().short();
        let cut_off = format!("run {id} is unfinished; `rickbrain lab runs resume {id}` goes on");
        Ok(serde_json::from_str(&self.finished.as_ref().ok_or(Error::Input(cut_off))?.1)?)
    }
}

/// By the last part of their keys. A figure that the first build did not give is none of them.
pub(crate) fn differing_figures(first: &str, again: &str) -> Result<BTreeSet<String>> {
    let (first, again): (Value, Value) =
        (serde_json::from_str(first)?, serde_json::from_str(again)?);
    let (mut names, mut pending) = (BTreeSet::new(), vec![("report", &first, &again)]);
    while let Some((name, one, other)) = pending.pop() {
        match (one, other) {
            (Value::Object(one), Value::Object(_)) => {
                pending.extend(one.iter().map(|(key, value)| (key.as_str(), value, &other[key])));
            }
            (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
                pending.extend(one.iter().zip(other).map(|(one, other)| (name, one, other)));
            }
            _ => names.extend((one != other).then(|| name.to_owned())),
        }
    }
    Ok(names)
}

/// How the run stands with the evidence gate. None if it tested nothing out of sample.
pub fn appraise(lab: &Lab, run: &Run, limits: &EvidenceLimits) -> Result<Option<Appraisal>> {
    let (report, study) = (run.report()?, run.study()?);
    let Some(found) = report.evaluation() else { return Ok(None) };
    let (score, candidate) = (&found.out_of_sample.score, &found.candidate.score);
    let stressed = [found.unstressed, found.doubled_costs, found.injected_gaps];
    let rivals = found.rivals.iter().map(|(_, rival)| rival.sharpe_or_zero());
    let evidence = Evidence {
        test_days: study.test_days(),
        symbols: study.symbols,
        period: study.period.from..study.period.to,
        sharpe: score.sharpe,
        in_sample_sharpe: found.in_sample_sharpe - found.in_sample_luck,
        production_sharpe: found.in_production.map(|theirs| theirs.sharpe_or_zero()),
        best_rival_sharpe: rivals.reduce(f64::max),
        moments: found.moments,
        sharpe_variance: found.sharpe_variance,
        drawdown: score.max_drawdown.min(candidate.max_drawdown).abs(),
        candidate_trades: candidate.trades,
        breaches_under_stress: stressed.iter().map(|score| score.breaches).sum(),
        signal_overlap: found.signal_overlap,
        saw_its_test_days: found.saw_its_test_days,
    };
    Ok(Some(rickbrain_lab::appraise(lab.state(), run, &evidence, limits, lab.version())))
}
