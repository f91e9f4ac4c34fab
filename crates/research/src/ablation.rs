//! What each part of a strategy earns: all of history is run with it, and without.

mod parts;

use std::slice;

use rickbrain_audit::metrics::{DailyReturns, Interval, Intervals};
use serde::{Deserialize, Serialize};

use crate::controls::without_overall_floor;
use crate::lab::Session;
use crate::statistics::{Score, returns};
use crate::trial::Purpose;
use crate::{Result, Trial};
pub(crate) use parts::Kind;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ablation {
    /// The keys of the programs' parameters that are true.
    pub switches: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AblationReport {
    pub(crate) whole: Score,
    pub(crate) days: usize,
    pub(crate) parts: Vec<Worth>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Worth {
    pub(crate) name: String,
    pub(crate) kind: Kind,
    pub(crate) without: Score,
    /// The return a year of the daily difference, with it against without it.
    pub(crate) earns: f64,
    pub(crate) interval: Option<Interval>,
    pub(crate) changed_a_decision: bool,
}

impl Ablation {
    pub(crate) fn conduct(&self, session: &mut Session<'_>) -> Result<AblationReport> {
        let study = session.study;
        let whole = parts::listed(study, &without_overall_floor(&study.subject()?)?)?;
        let parts = parts::of(study, session.prices, &whole, &self.switches)?;
        // Whoever reads the result will keep the best of them, so each counts as a trial.
        let trial = |config| session.trial(config, study.period, Purpose::Candidate);
        let each =
            parts.iter().map(|part| Trial { withheld: part.withheld, ..trial(&part.without) });
        let trials: Vec<Trial> = [trial(&whole)].into_iter().chain(each).collect();
        let outcomes = session.run("Leaving each part out", &trials)?;
        let (with, ours) = (&outcomes[0], returns(&outcomes[..1]));
        let days = ours.0.len();
        let yearly =
            |total: f64| libm::pow((1.0 + total).max(0.0), 365.0 / days.max(1) as f64) - 1.0;
        let worth = parts.into_iter().zip(&outcomes[1..]).map(|(part, outcome)| {
            let theirs = returns(slice::from_ref(outcome));
            let gaps = DailyReturns(
                ours.0.iter().zip(theirs.0).map(|(ours, theirs)| ours - theirs).collect(),
            );
            let interval = Intervals::bootstrap(&gaps, study.seed).total_return;
            Worth {
                name: part.name,
                kind: part.kind,
                without: Score::of(slice::from_ref(outcome)),
                earns: yearly(gaps.metrics().total_return.unwrap_or_default()),
                interval: interval
                    .map(|ends| Interval { low: yearly(ends.low), high: yearly(ends.high) }),
                changed_a_decision: outcome.decisions_hash != with.decisions_hash,
            }
        });
        Ok(AblationReport {
            whole: Score::of(&outcomes[..1]),
            days,
            parts: worth.collect(),
            warnings: study.flags(&whole),
        })
    }
}

impl Worth {
    /// Above 0 if it earns beyond doubt, and below if it costs.
    pub(crate) fn sign(&self) -> i8 {
        self.interval.map_or(0, |ends| i8::from(ends.low > 0.0) - i8::from(ends.high < 0.0))
    }
}
