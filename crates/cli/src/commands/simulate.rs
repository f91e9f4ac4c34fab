//! `rickbrain simulate`

use std::fmt::Write;

use clap::Args;
use indicatif::ProgressBar;
use rickbrain_fault_sim::{Failed, Findings, Honest, campaign, simulate};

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

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let bar = ProgressBar::new(options.runs);
    let mut findings = campaign(options.seed, options.runs, &|| bar.inc(1));
    bar.finish_and_clear();
    let told = findings.failures.first().map(|failed| failed.seed);
    if options.story && told.is_none() {
        findings.story = simulate(options.seed, &mut Honest).story;
    }
    out.either(&findings, in_words(&findings).map_err(Failure::run)?)?;
    told.map_or(Ok(()), |seed| {
        Err(Failure::run(format_args!("see `rickbrain simulate --seed {seed}`")))
    })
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
    let presets =
        tally.presets.iter().map(|(preset, &count)| (format!("runs under {preset}"), count));
    let circumstances = tally.circumstances.iter().map(|(kind, &count)| (kind.to_string(), count));
    let rows = rows.map(|(name, count)| (name.to_owned(), count)).into_iter().chain(kinds);
    for (name, count) in rows.chain(presets).chain(circumstances) {
        write!(text, "\n  {name:<34}{count:>10}")?;
    }
    Ok(text)
}
