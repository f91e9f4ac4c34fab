//! `rickbrain demo`

use std::path::PathBuf;

use clap::Args;
use rickbrain_audit::trace;
use rickbrain_events::{Price, Span, Symbol};
use rickbrain_journal::Log;
use rickbrain_market_data::{BACKFILL, Synthetic};
use rickbrain_operations::verification::Verification;
use rickbrain_replay::{Backtest, replay};
use rickbrain_report::{charts_for_a_report, html, summary_text};
use serde_json::json;

use crate::commands::{self, backtest};
use crate::failure::{Failure, Outcome};
use crate::options::ConfigOption;
use crate::output::{Output, ResultFile};

const SYMBOL: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");

#[derive(Args)]
pub(crate) struct Options {
    /// Chooses the market
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How long to trade
    #[arg(long, default_value_t = 180, value_parser = clap::value_parser!(u32).range(1..=3_650))]
    days: u32,
    /// Where to record [default: a new temporary directory]
    #[arg(long, value_name = "DIR")]
    log: Option<PathBuf>,
    /// Where to write the HTML report [default: report.html in the log]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    config: ConfigOption,
}

pub(crate) fn run(options: Options, out: &mut Output) -> Outcome {
    let config = options.config.load()?;
    config.require_valuation(SYMBOL, &[])?;
    let directory = match options.log {
        Some(directory) => directory,
        None => tempfile::Builder::new()
            .prefix("rickbrain-demo-")
            .tempdir()
            .map_err(Failure::run)?
            .keep(),
    };
    backtest::require_no_run(&directory)?;
    let report_path = options.report.unwrap_or_else(|| directory.join("report.html"));
    let report = ResultFile::claim(&report_path)?;

    let market =
        Synthetic::new(SYMBOL, options.seed, Synthetic::START - BACKFILL, Price::new(60_000, 0));
    let mut run =
        Backtest::new(config, vec![market.until(Synthetic::START + Span::days(options.days))]);
    run.from = Some(Synthetic::START);
    run.label = format!(
        "{} (seed {}), which proves nothing about real ones",
        crate::SYNTHETIC_MARKET,
        options.seed
    );
    let mut charts = charts_for_a_report(run.config.rules.server_zone);
    let (history, summary) = backtest::execute(run, Some(&directory), Some(&mut charts))?;
    report.write(|file| file.write_all(html(&history, &summary, &charts).as_bytes()))?;

    let log = Log::on_disk(&directory);
    let verified = Verification::of(&log)?;
    let replayed = replay(&log)?;
    // The median trade, since the best would flatter.
    let mut trades = history.trades().to_vec();
    trades.sort_by_key(|trade| trade.net_profit);
    let tell =
        |trade: &rickbrain_audit::Trade| trace(&log, Some(&directory), &trade.trace_id.to_string());
    let story = trades.get(trades.len() / 2).map(tell).transpose()?;

    if out.json {
        let mut value = json!(summary);
        value["synthetic"] = json!(true);
        value["log"] = json!(directory.to_string_lossy());
        value["report"] = json!(report_path.to_string_lossy());
        value["verify"] = json!(verified);
        value["replay"] = commands::replay::as_json(&replayed);
        value["trace"] = json!(story);
        out.json_line(&value)?;
    } else {
        out.line(summary_text(&history, &summary))?;
        out.line(&verified)?;
        out.line(commands::replay::as_text(&replayed))?;
        story.map_or(Ok(()), |story| {
            out.line(format_args!("\nOne trade, explained from the log. {story}"))
        })?;
        out.line(format_args!(
            "Log:    {}\nReport: {}",
            directory.display(),
            report_path.display()
        ))?;
    }
    verified.outcome()?;
    commands::replay::outcome(&replayed)
}
