//! `rickbrain simulate`

use std::fmt::Write;
use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use clap::Args;
use indicatif::ProgressBar;
use rickbrain_fault_sim::{Fault, Honest, Tally, Violation, simulate};
use serde::Serialize;
use strum::VariantArray;

use crate::failure::{Failure, Outcome};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Options {
    /// The first run's seed; each further run takes the next
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many runs
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u64).range(1..=100_000_000))]
    runs: u64,
    /// Print the first run's story, even if nothing is violated
    #[arg(long)]
    story: bool,
}

#[derive(Default, Serialize)]
struct Findings {
    runs: u64,
    violations: usize,
    #[serde(flatten)]
    tally: Tally,
    failures: Vec<Failed>,
    /// Of the first run that failed.
    story: Vec<String>,
}

#[derive(Serialize)]
struct Failed {
    seed: u64,
    #[serde(flatten)]
    violation: Violation,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let mut findings = run_on_every_core(options)?;
    findings.failures.sort_by_key(|failed| failed.seed);
    findings.violations = findings.failures.len();
    let told = findings.failures.first().map(|failed| failed.seed);
    if let Some(seed) = told.or(options.story.then_some(options.seed)) {
        findings.story = simulate(seed, &mut Honest).story;
    }
    out.either(&findings, in_words(&findings).map_err(Failure::run)?)?;
    told.map_or(Ok(()), |seed| {
        Err(Failure::run(format_args!("see `rickbrain simulate --seed {seed}`")))
    })
}

fn run_on_every_core(options: &Options) -> Outcome<Findings> {
    let mut findings = Findings { runs: options.runs, ..Findings::default() };
    findings.tally.faults = Fault::VARIANTS.iter().map(|&fault| (fault, 0)).collect();
    let (findings, taken, bar) =
        (Mutex::new(findings), AtomicU64::new(0), ProgressBar::new(options.runs));
    let work = || {
        let indices = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
        for seed in indices
            .take_while(|&index| index < options.runs)
            .map(|index| options.seed.wrapping_add(index))
        {
            let run = simulate(seed, &mut Honest);
            let Ok(mut findings) = findings.lock() else { return };
            findings.tally.add(&run.tally);
            findings.failures.extend(run.violation.map(|violation| Failed { seed, violation }));
            bar.inc(1);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
    bar.finish_and_clear();
    findings.into_inner().map_err(Failure::run)
}

fn in_words(findings: &Findings) -> Result<String, std::fmt::Error> {
    let Findings { runs, violations, tally, failures, story } = findings;
    let mut text: String = story.iter().map(|line| format!("{line}\n")).collect();
    for Failed { seed, violation } in failures {
        writeln!(text, "Seed {seed}: {violation}")?;
    }
    writeln!(text, "Runs: {runs}; violations: {violations}")?;
    let rows = [
        ("simulated hours", tally.simulated_seconds / 3_600),
        ("records replayed", tally.records),
        ("orders", tally.orders),
        ("trades", tally.trades),
        ("  of them the brain's", tally.trades_of_the_brain),
        ("halts at a loss limit", tally.risk_halts),
        ("histories set aside", tally.forks),
        ("faults", tally.faults.values().sum()),
        ("  with an order in flight", tally.faults_with_an_order_in_flight),
    ];
    let kinds = tally.faults.iter().map(|(fault, &count)| (format!("  {fault}"), count));
    for (name, count) in rows.map(|(name, count)| (name.to_owned(), count)).into_iter().chain(kinds)
    {
        write!(text, "\n  {name:<28}{count:>10}")?;
    }
    Ok(text)
}
