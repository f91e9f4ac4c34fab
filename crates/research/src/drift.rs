//! Whether live trading has left the range that testing saw.

use std::collections::BTreeMap;
use std::slice;

use crate::RunContents;
use rickbrain_events::{Span, TrialOutcome};
use rickbrain_lab::Run;
use serde::{Deserialize, Serialize};

use crate::statistics::{Score, mean, times};
use crate::{Error, Period, Result};

const FEATURE_DAYS: usize = 7;
const RESULT_DAYS: usize = 30;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Range {
    pub(crate) name: String,
    pub(crate) low: f64,
    pub(crate) high: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Drift {
    pub drifted: bool,
    pub(crate) days_live: usize,
    pub(crate) days_tested: usize,
    pub(crate) readings: Vec<Reading>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub(crate) struct Reading {
    pub(crate) tested: Range,
    /// None while there are too few days.
    pub(crate) live: Option<f64>,
    pub(crate) drifted: bool,
}

/// Each measure over every window of its length, the latest last. Test and live are measured alike.
fn measures(outcomes: &[TrialOutcome]) -> BTreeMap<String, Vec<f64>> {
    let mut features = BTreeMap::<String, Vec<f64>>::new();
    for feature in outcomes.iter().flat_map(|outcome| &outcome.features) {
        let name = format!("{} {}, {FEATURE_DAYS}-day mean", feature.symbol, feature.name);
        features.entry(name).or_default().extend(&feature.means);
    }
    features.values_mut().for_each(|days| *days = days.windows(FEATURE_DAYS).map(mean).collect());

    let growth: Vec<f64> = crate::statistics::returns(outcomes).growth().collect();
    let returns = growth.windows(RESULT_DAYS + 1).map(|span| span[RESULT_DAYS] / span[0] - 1.0);
    let days: Vec<_> = outcomes.iter().flat_map(|one| times(one).into_iter().skip(1)).collect();
    let entries = days.iter().skip(RESULT_DAYS - 1).map(|&to| {
        let month = Period { from: to - Span::days(RESULT_DAYS as u32), to };
        let spells = outcomes.iter().flat_map(|outcome| &outcome.spells);
        spells.filter(|spell| month.contains(spell.from)).count() as f64
    });
    features.extend([
        (format!("Return in {RESULT_DAYS} days"), returns.collect()),
        (format!("Entries in {RESULT_DAYS} days"), entries.collect()),
        ("Worst drawdown".to_owned(), vec![0.0, Score::of(outcomes).max_drawdown]),
    ]);
    features
}

/// Of the test windows, and of the days on which the candidate was chosen.
pub(crate) fn ranges(tests: &[TrialOutcome], latest: &TrialOutcome) -> Vec<Range> {
    let mut seen = measures(tests);
    for (name, values) in measures(slice::from_ref(latest)) {
        seen.entry(name).or_default().extend(values);
    }
    let range = |(name, values): (String, Vec<f64>)| {
        let ends = |pick: fn(f64, f64) -> f64| values.iter().copied().reduce(pick);
        Some(Range { name, low: ends(f64::min)?, high: ends(f64::max)? })
    };
    seen.into_iter().filter_map(range).collect()
}

pub fn drift(run: &Run, live: &TrialOutcome) -> Result<Drift> {
    let (report, latest) = (run.report()?, measures(slice::from_ref(live)));
    let untested =
        || Error::Input(format!("run {} tested nothing out of sample", run.id().short()));
    let reading = |tested: &Range| {
        let live = latest.get(&tested.name).and_then(|values| values.last().copied());
        let drifted = live.is_some_and(|live| live < tested.low || tested.high < live);
        Reading { tested: tested.clone(), live, drifted }
    };
    let tested = report.evaluation().ok_or_else(untested)?;
    let readings: Vec<_> = tested.ranges.iter().map(reading).collect();
    Ok(Drift {
        drifted: readings.iter().any(|one| one.drifted),
        days_live: live.equity.len().saturating_sub(1),
        days_tested: tested.out_of_sample.days,
        readings,
    })
}
