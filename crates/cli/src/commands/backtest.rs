//! `rickbrain backtest`

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use rickbrain_audit::charts::Charts;
use rickbrain_audit::{History, Summary, Warning, WarningCode};
use rickbrain_events::{Role, Span, Timestamp};
use rickbrain_journal::Log;
use rickbrain_replay::Backtest;
use rickbrain_report::{charts_for_a_report, html, summary_text, write_equity, write_trades};
use rickbrain_research::{Period, training_flags};

use crate::VERSION;
use crate::failure::{Failure, Outcome};
use crate::options::ConfigOption;
use crate::output::{Output, ResultFile};
use crate::run_data::{DataOptions, period};
use crate::variation::Variation;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    data: DataOptions,
    /// Record the run in this directory, for replay and trace
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Record nothing, as without --log
    #[arg(long, conflicts_with = "log")]
    no_record: bool,
    /// Stress: fill stops and the kill switch at the bar's worst price
    #[arg(long)]
    stops_at_low: bool,
    /// Write a CSV with a row for each position
    #[arg(long, value_name = "FILE")]
    trades: Option<PathBuf>,
    /// Write a CSV of balance and equity: daily, after deals, and hourly while exposed
    #[arg(long, value_name = "FILE")]
    equity: Option<PathBuf>,
    /// Write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    variation: Variation,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    // Everything is read and checked before the log is touched.
    let (backtest, left_out) = prepare(options)?;
    options.log.as_deref().map_or(Ok(()), require_no_run)?;
    let trades = options.trades.as_deref().map(ResultFile::claim).transpose()?;
    let equity = options.equity.as_deref().map(ResultFile::claim).transpose()?;
    let report = options.report.as_deref().map(ResultFile::claim).transpose()?;
    let mut charts = charts_for_a_report(backtest.config.rules.server_zone);
    let (history, mut summary) =
        execute(backtest, options.log.as_deref(), report.is_some().then_some(&mut charts))?;
    for message in training_flags(&history.config, Period { from: summary.from, to: summary.to }) {
        eprintln!("warning: {message}");
        summary.warnings.push(Warning { code: WarningCode::TrainedOnTheseDays, message });
    }
    summary.warnings.extend(left_out);
    summary.warnings.sort_by_key(|warning| warning.code);
    if let Some(file) = trades {
        file.write(|file| write_trades(history.trades(), file))?;
    }
    if let Some(file) = equity {
        file.write(|file| write_equity(&history, file))?;
    }
    if let Some(file) = report {
        file.write(|file| file.write_all(html(&history, &summary, &charts).as_bytes()))?;
    }
    if out.json {
        return out.json_line(&summary);
    }
    out.line(summary_text(&history, &summary).trim_end())?;
    match (&options.log, history.trades().last()) {
        (Some(log), Some(last)) => out.line(format_args!(
            "The last trade's story: rickbrain trace {} --log {}",
            last.position,
            log.display()
        )),
        (None, _) if !options.no_record => {
            out.line("Not recorded; add --log DIR to replay it and trace its trades.")
        }
        _ => Ok(()),
    }
}

fn prepare(options: &Options) -> Outcome<(Backtest, Vec<Warning>)> {
    let config = options.variation.apply(&options.config.load()?)?;
    let (mut backtest, left_out) =
        options.data.read(config, &options.config, &options.variation)?;
    backtest.stops_at_low = options.stops_at_low;
    for (applies, remark) in [
        (backtest.signals.is_some(), ", on signals from a file"),
        (backtest.orders.is_some(), ", on orders from a file"),
        (options.stops_at_low, ", with stops filled at the bar's low"),
    ] {
        backtest.label += if applies { remark } else { "" };
    }
    Ok((backtest, left_out))
}

/// One log tells one account's story. Imports may share it.
pub(crate) fn require_no_run(directory: &Path) -> Outcome {
    let streams = if directory.exists() {
        Log::on_disk(directory).streams().map_err(Failure::input)?
    } else {
        Vec::new()
    };
    if streams.iter().any(|name| matches!(name.id().role(), Role::Muscle | Role::Brain)) {
        let log = directory.display();
        return Err(Failure::input(format_args!(
            "{log} already holds a run, and takes no second writer; choose another --log"
        )));
    }
    Ok(())
}

pub(crate) fn execute(
    mut backtest: Backtest,
    log: Option<&Path>,
    mut charts: Option<&mut Charts>,
) -> Outcome<(History, Summary)> {
    backtest.version = VERSION.to_owned();
    let (first, last) = period(&backtest);
    let elapsed_ms = |time: Timestamp| (time - first).millis().max(0) as u64;
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta}");
    let progress = ProgressBar::new(elapsed_ms(last)).with_style(style.map_err(Failure::run)?);

    let mut next_day = Timestamp::EPOCH;
    let outcome = backtest.examine(log.map(Log::on_disk), &mut |step| {
        if let Some(charts) = &mut charts {
            step.iter().for_each(|record| charts.observe(record));
        }
        if let Some(time) = step.first().map(|input| input.at).filter(|&time| time >= next_day) {
            next_day = time + Span::days(1);
            progress.set_message(time.max(first).to_utc().date_naive().to_string());
            progress.set_position(elapsed_ms(time));
        }
    });
    progress.finish_and_clear();
    Ok(outcome?)
}
