//! Many seeds, on every core.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use strum::VariantArray;

use crate::{Circumstance, Fault, Honest, Tally, Violation, simulate};

#[derive(Default, Serialize)]
pub struct Findings {
    pub runs: u64,
    pub violations: usize,
    #[serde(flatten)]
    pub tally: Tally,
    /// By seed.
    pub failures: Vec<Failed>,
    /// Of the first run that failed.
    pub story: Vec<String>,
}

#[derive(Serialize)]
pub struct Failed {
    pub seed: u64,
    #[serde(flatten)]
    pub violation: Violation,
}

/// Runs the seeds from `first_seed` on, and calls `progress` after each.
pub fn campaign(first_seed: u64, runs: u64, progress: &(dyn Fn() + Sync)) -> Findings {
    let mut findings = Findings { runs, ..Findings::default() };
    findings.tally.faults = Fault::VARIANTS.iter().map(|&fault| (fault, 0)).collect();
    findings.tally.circumstances = Circumstance::VARIANTS.iter().map(|&kind| (kind, 0)).collect();
    let (findings, taken) = (Mutex::new(findings), AtomicU64::new(0));
    let work = || {
        let indices = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
        for seed in
            indices.take_while(|&index| index < runs).map(|index| first_seed.wrapping_add(index))
        {
            let run = simulate(seed, &mut Honest);
            let mut findings = findings.lock().unwrap_or_else(PoisonError::into_inner);
            findings.tally.add(&run.tally);
            findings.failures.extend(run.violation.map(|violation| Failed { seed, violation }));
            progress();
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));

    let mut findings = findings.into_inner().unwrap_or_else(PoisonError::into_inner);
    findings.failures.sort_by_key(|failed| failed.seed);
    findings.violations = findings.failures.len();
    if let Some(failed) = findings.failures.first() {
        findings.story = simulate(failed.seed, &mut Honest).story;
    }
    findings
}
