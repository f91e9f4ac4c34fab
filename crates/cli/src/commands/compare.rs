//! `rickbrain compare`

use clap::Args;
use rickbrain_audit::printable;
use rickbrain_events::{RulesRevision, counted};
use rickbrain_replay::{Blame, Comparison, Rerun};
use rickbrain_report::figures::{short_time, signed_money};
use serde_json::json;

use crate::failure::Outcome;
use crate::options::{LogOption, PeriodOptions};
use crate::output::Output;

const CAUSES: [(Blame, &str, &str); 4] = [
    (Blame::Signal, "signal", "the two decided differently"),
    (Blame::Fill, "fill", "the same decision at other prices or sizes"),
    (Blame::Cost, "cost", "commission and swap"),
    (Blame::Outage, "outage", "a host, the link or the broker was away"),
];

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    #[command(flatten)]
    period: PeriodOptions,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let (log, (from, to)) = (options.log.open(), options.period.bounds()?);
    let rerun = Rerun::survey(&log, from..to)?;
    note_other_rules(&rerun);
    let found = Comparison::of(&rerun.recorded, &rerun.simulate(None)?, from);
    let difference = found.live_profit - found.backtest_profit;
    if out.json {
        let mut value = json!(found);
        value["difference"] = json!(difference);
        value["by_cause"] =
            CAUSES.iter().map(|&(cause, name, _)| (name, json!(found.total(cause)))).collect();
        return out.json_line(&value);
    }
    out.line("The recording against a backtest of its own prices, in closed trades")?;
    for (label, amount, remark) in [
        ("Live", found.live_profit, counted(found.live_trades, "trade")),
        ("Backtest", found.backtest_profit, counted(found.backtest_trades, "trade")),
        ("Difference", difference, format!("{} in both", counted(found.matched_trades, "trade"))),
    ] {
        out.line(format_args!("  {label:<12}{:>12}  {remark}", signed_money(amount)))?;
    }
    for (cause, name, meaning) in CAUSES {
        out.line(format_args!(
            "    {name:<10}{:>12}  {meaning}",
            signed_money(found.total(cause))
        ))?;
    }
    if found.still_open > 0 {
        out.line(format_args!("Left out, as one side still holds them: {}", found.still_open))?;
    }
    for (index, gap) in found.differences.iter().enumerate() {
        let name = CAUSES.iter().find(|one| one.0 == gap.cause).map_or("", |one| one.1);
        let (opened, amount) = (short_time(gap.opened_at), signed_money(gap.amount));
        let line =
            printable(&format!("{opened} {} {name:<6} {amount:>10}  {}", gap.symbol, gap.detail));
        out.line(format_args!("{}{line}", if index == 0 { "\n" } else { "" }))?;
    }
    Ok(())
}

/// A simulation has only this build's rules, so some of what differs may come from those.
pub(super) fn note_other_rules(rerun: &Rerun<'_>) {
    let recorded = rerun.recorded.history.started.as_ref().map(|start| start.rules_revision);
    if let Some(theirs) = recorded.filter(|&theirs| theirs != RulesRevision::CURRENT) {
        eprintln!(
            "The log was recorded under revision {theirs} of the rules, and is simulated under \
             revision {}. `rickbrain replay` lists what they decide otherwise.",
            RulesRevision::CURRENT
        );
    }
}
