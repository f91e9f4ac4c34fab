//! `rickbrain replay --with-config`

use std::ops::Range;

use rickbrain_audit::{Trade, describe, printable};
use rickbrain_config::Config;
use rickbrain_events::{LlmMode, Record, Timestamp, counted};
use rickbrain_journal::Log;
use rickbrain_replay::{Figures, Rerun, Reuse};
use rickbrain_report::figures::{money, percent, short_time, signed_money};

use serde_json::json;

use crate::failure::Outcome;
use crate::output::Output;

/// The text lists this many trades a side; the JSON has all.
const TRADES_SHOWN: usize = 20;

pub(crate) fn run(
    log: &Log,
    period: Range<Timestamp>,
    config: &Config,
    out: &mut Output,
) -> Outcome {
    let rerun = Rerun::survey(log, period.clone())?;
    super::compare::note_other_rules(&rerun);
    // Real fills differ from simulated ones, so the config's effect shows against a simulation.
    let (as_it_was, what_if) = (rerun.simulate(None)?, rerun.simulate(Some(config))?);
    let shared = as_it_was.decisions_shared_with(&what_if);
    let sides = [&as_it_was, &what_if].map(|run| run.decisions.get(shared));
    let parted = sides.iter().flatten().map(|record| record.at).min();
    // The later of the two is no answer to the earlier.
    let [before, after] = sides.map(|side| side.filter(|record| Some(record.at) == parted));
    let since = parted.unwrap_or(period.start);
    let [recorded, simulated, changed] =
        [&rerun.recorded, &as_it_was, &what_if].map(|one| Figures::of(one, since));
    if out.json {
        let difference = parted.map(|at| {
            json!({ "at": at, "recorded": before.map(Record::view), "replayed": after.map(Record::view) })
        });
        return out.json_line(&json!({
            "identical": parted.is_none(), "records": shared, "first_difference": difference,
            "config_hash": config.hash(), "taken_over_at": rerun.takeover,
            "recorded": recorded, "simulated": simulated, "what_if": changed,
            "answers": what_if.answers,
        }));
    }

    out.line(format_args!("What if config {} had traded the recorded prices?", config.hash()))?;
    if let Some(at) = rerun.takeover {
        out.line(format_args!(
            "The simulated broker takes over the account at {}.",
            short_time(at)
        ))?;
    }
    let Reuse { reused, missing, .. } = what_if.answers;
    let thresholds = &config.thresholds;
    if reused + missing > 0 {
        out.line(format_args!(
            "Of {} to outside services, {reused} had a recorded reply. On the other \
             {missing} the agent abstained.",
            counted(reused + missing, "question")
        ))?;
    } else if thresholds.llm.mode != LlmMode::Off || !thresholds.agents.own.is_empty() {
        out.line("No outside service was asked: none was due, or the recorded brain had none.")?;
    }
    let said =
        |side: Option<&Record>| side.map_or("nothing".to_owned(), |record| describe(&record.event));
    match parted {
        None => out.line("\nEvery decision is the same.")?,
        Some(at) => out.line(format_args!(
            "\nThe first different decision is at {at}.\n  as it was: {}\n  what if:   {}",
            said(before),
            said(after)
        ))?,
    }
    let mut columns =
        vec![("Recorded", &recorded), ("Simulated", &simulated), ("What if", &changed)];
    let is_faithful = column(&recorded) == column(&simulated);
    columns.retain(|&(name, _)| name != "Simulated" || !is_faithful);
    let heading: String = columns.iter().map(|(name, _)| format!("{name:>14}")).collect();
    out.line(format_args!(
        "\n{:<20}{heading}",
        if parted.is_some() { "From then on" } else { "" }
    ))?;
    for (index, (label, _)) in column(&recorded).iter().enumerate() {
        let cells: String = columns
            .iter()
            .map(|(_, figures)| format!("{:>14}", column(figures)[index].1))
            .collect();
        out.line(format_args!("  {label:<18}{cells}"))?;
    }
    if !is_faithful {
        out.line("Simulated is the recorded config on the simulated broker: the fair comparison.")?;
    }
    parted.map_or(Ok(()), |_| list_trades(&recorded.trades, &changed.trades, out))
}

/// A row for each entry of either side.
fn list_trades(recorded: &[&Trade], changed: &[&Trade], out: &mut Output) -> Outcome {
    let entry = |trade: &&Trade| (short_time(trade.opened_at), trade.symbol);
    let entries: std::collections::BTreeSet<_> =
        recorded.iter().chain(changed).map(entry).collect();
    if !entries.is_empty() {
        out.line(format_args!(
            "\n{:<30}{:>26}{:>26}",
            "Trades, by entry in UTC", "Recorded", "What if"
        ))?;
    }
    for key in entries.iter().take(TRADES_SHOWN) {
        let [ours, theirs] =
            [recorded, changed].map(|trades| match trades.iter().find(|one| entry(one) == *key) {
                Some(trade) => {
                    format!("{} lots {:>10}", trade.volume, signed_money(trade.net_profit))
                }
                None => "-".to_owned(),
            });
        out.line(printable(&format!("  {} {:<11}{ours:>26}{theirs:>26}", key.0, key.1.as_str())))?;
    }
    match entries.len().saturating_sub(TRADES_SHOWN) {
        0 => Ok(()),
        more => out.line(format_args!("  and {more} more; --json has them all")),
    }
}

fn column(run: &Figures<'_>) -> [(&'static str, String); 8] {
    [
        ("Equity at the end", money(run.final_equity)),
        ("Closed profit", signed_money(run.closed_profit)),
        ("Trades", run.trades.len().to_string()),
        ("Costs", money(run.costs)),
        ("Worst drawdown", percent(run.worst_drawdown.abs())),
        ("Halts", run.halts.to_string()),
        ("Breaches", run.breaches.to_string()),
        ("Still open", run.open_positions.to_string()),
    ]
}
