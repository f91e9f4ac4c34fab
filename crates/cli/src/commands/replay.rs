//! `rickbrain replay`

use clap::Args;
use rickbrain_audit::describe;
use rickbrain_events::{Record, RulesRevision, counted};
use rickbrain_node::snapshot::Build;
use rickbrain_replay::{Difference, Differences, OtherRules, Replayed, replay_period};
use serde_json::{Value, json};

use crate::VERSION;
use crate::failure::{Failure, Outcome};
use crate::options::{LogOption, PeriodOptions};
use crate::output::Output;

/// For each type of record. The JSON lists more.
const DIFFERENCES_SHOWN: usize = 3;

#[derive(Args)]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    #[command(flatten)]
    period: PeriodOptions,
    /// What if? Trade the recorded prices with this config, from the recorded account
    #[arg(long, value_name = "DIR")]
    #[cfg(feature = "brain")]
    with_config: Option<std::path::PathBuf>,
}

pub(crate) fn run(options: &Options, out: &mut Output) -> Outcome {
    let (log, (from, to)) = (options.log.open(), options.period.bounds()?);
    #[cfg(feature = "brain")]
    if let Some(directory) = &options.with_config {
        let config = rickbrain_config::Config::load(directory)?;
        return super::what_if::run(&log, from..to, &config, out);
    }
    let mut replayed = replay_period(&log, from..to, Build::of_this_program().ok())?;
    // Only the build that was recording then can have left a snapshot that this one accepts.
    if replayed.snapshots > 0 && replayed.versions.is_empty() {
        replayed.versions.push(VERSION.to_owned());
    }
    if replayed.records == 0 && replayed.is_identical() {
        let lack = match replayed.streams {
            0 => "no run to replay; `backtest --log` records one",
            _ => "no records in that period",
        };
        return Err(Failure::input(format_args!("{} holds {lack}", options.log.log.display())));
    }
    out.either(&as_json(&replayed), as_text(&replayed))?;
    outcome(&replayed)
}

pub(crate) fn outcome(replayed: &Replayed) -> Outcome {
    let differs = |found: &Difference| {
        Err(Failure::run(format_args!("the replay differs at record {}", found.place)))
    };
    replayed.first_difference.as_ref().map_or(Ok(()), differs)
}

pub(crate) fn as_json(replayed: &Replayed) -> Value {
    let difference = |Difference { place, recorded, replayed }: &Difference| {
        json!({
            "stream": place.stream,
            "seq": place.seq,
            "recorded": recorded.as_ref().map(Record::view),
            "replayed": replayed.as_ref().map(Record::view),
        })
    };
    let of_a_type = |(&kind, Differences { count, listed, .. }): (&&'static str, &Differences)| {
        (
            kind,
            json!({ "count": count, "listed": listed.iter().map(difference).collect::<Value>() }),
        )
    };
    json!({
        "identical": replayed.is_identical(),
        "records": replayed.records,
        "first_difference": replayed.first_difference.as_ref().map(difference),
        "recorded_by": replayed.versions,
        "snapshots_used": replayed.snapshots,
        "earlier_records_read": replayed.folded,
        "rules_revision": RulesRevision::CURRENT,
        "other_revisions": replayed.other_rules.revisions,
        "decided_otherwise": replayed.other_rules.differences.iter().map(of_a_type).collect::<Value>(),
    })
}

pub(crate) fn as_text(replayed: &Replayed) -> String {
    let records = counted(replayed.records, "record");
    let mut text = match &replayed.first_difference {
        Some(found) => {
            format!("Replay first differs at record {}.{}", found.place, sides(found, "  "))
        }
        None if replayed.is_identical() => {
            format!("Replay is identical: {records}, with every decision made again.")
        }
        None => format!("Replay reached the end, and found {records} equal."),
    };
    if replayed.versions.iter().any(|version| version != VERSION) {
        text += &format!(
            "\nThe log was recorded by version {}; this is {VERSION}.",
            replayed.versions.join(" and ").escape_debug()
        );
    }
    text + &under_other_rules(&replayed.other_rules)
}

fn sides(found: &Difference, indent: &str) -> String {
    let side = |record: &Option<Record>| {
        let told = |record: &Record| format!("{} {}", record.at, describe(&record.event));
        record.as_ref().map_or("nothing".to_owned(), told)
    };
    format!(
        "\n{indent}recorded: {}\n{indent}replayed: {}",
        side(&found.recorded),
        side(&found.replayed)
    )
}

fn under_other_rules(OtherRules { revisions, differences, .. }: &OtherRules) -> String {
    if revisions.is_empty() {
        return String::new();
    }
    let revisions: Vec<String> = revisions.iter().map(RulesRevision::to_string).collect();
    let mut text = format!(
        "\nThe log holds decisions by revision {} of the rules; this build has revision {}.\n{}",
        revisions.join(" and "),
        RulesRevision::CURRENT,
        match differences.values().map(|found| found.count).sum() {
            0_u64 => "It would have decided them alike.".to_owned(),
            count => format!(
                "From the recorded state at each step, it would have decided {} otherwise:",
                counted(count, "record")
            ),
        }
    );
    for (kind, Differences { count, listed, .. }) in differences {
        text += &format!("\n\n{kind}: {count}");
        for found in listed.iter().take(DIFFERENCES_SHOWN) {
            text += &format!("\n  at {}{}", found.place, sides(found, "    "));
        }
        if *count > DIFFERENCES_SHOWN as u64 {
            text += &format!(
                "\n  and {} more; --json lists {}",
                count - DIFFERENCES_SHOWN as u64,
                listed.len()
            );
        }
    }
    text
}
