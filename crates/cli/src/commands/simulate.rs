//! `rickbrain simulate`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::ProgressBar;
use rickbrain_auth::Secrets;
use rickbrain_config::Config;
use rickbrain_events::{Span, Symbol};
use rickbrain_fault_sim::{Failed, Findings, Honest, LongRun, campaign, simulate};
use rickbrain_journal::{Log, WriterOptions};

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
    /// For benchmarks: write a live muscle's log of this many records, with no faults
    #[arg(long, hide = true, value_name = "RECORDS", requires = "home")]
    long_run: Option<u64>,
    /// Its config directory, whose symbols S0, S1 and so on tick twice a second each
    #[arg(long, hide = true, value_name = "DIR", requires = "long_run")]
    home: Option<PathBuf>,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    if let Some((records, home)) = options.long_run.zip(options.home.as_deref()) {
        return write_long_run(options.seed, records, home, out);
    }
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

fn write_long_run(seed: u64, records: u64, home: &Path, out: &mut Output) -> Outcome {
    let (config, log) = (Config::load(home)?, Log::on_disk(home.join("log")));
    let names = (0..).map(|number| Symbol::literal(&format!("S{number}")));
    let symbols: Vec<_> = names.take_while(|&name| config.spec(name).is_some()).collect();
    if symbols.is_empty() || log.streams().is_ok_and(|streams| !streams.is_empty()) {
        return Err(Failure::input(format_args!(
            "{} needs a symbol S0, and no log",
            home.display()
        )));
    }
    let tick_gap = Span::from_millis((500 / symbols.len() as i64).max(1));
    let (key, segment_bytes) =
        (Secrets::of(home).host_key()?, WriterOptions::default().segment_bytes);
    let run =
        LongRun { seed, config, key, symbols, tick_gap, records, segment_bytes, is_rough: false };
    run.write(&log).map_err(Failure::run)?;
    out.either(&records, records)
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
