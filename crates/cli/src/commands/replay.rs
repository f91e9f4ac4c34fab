//! `rickbrain replay`

use clap::Args;
use rickbrain_audit::describe;
use rickbrain_events::{Record, counted};
use rickbrain_node::snapshot::Build;
use rickbrain_replay::{Difference, Replayed, replay_period};
use serde_json::{Value, json};

use crate::VERSION;
use crate::args::{LogOption, PeriodOptions};
use crate::failure::{Failure, Outcome};
use crate::output::Output;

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
    if replayed.records == 0 && replayed.first_difference.is_none() {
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
    let difference =
        replayed.first_difference.as_ref().map(|Difference { place, recorded, replayed }| {
            json!({
                "stream": place.stream,
                "seq": place.seq,
                "recorded": recorded.as_ref().map(Record::view),
                "replayed": replayed.as_ref().map(Record::view),
            })
        });
    json!({
        "identical": difference.is_none(),
        "records": replayed.records,
        "first_difference": difference,
        "recorded_by": replayed.versions,
        "snapshots_used": replayed.snapshots,
        "earlier_records_read": replayed.folded,
    })
}

pub(crate) fn as_text(replayed: &Replayed) -> String {
    let side = |record: &Option<Record>| {
        record.as_ref().map_or("nothing".to_owned(), |record| {
            format!("{} {}", record.at, describe(&record.event))
        })
    };
    let mut text = match &replayed.first_difference {
        None => format!(
            "Replay is identical: {}, with every decision made again.",
            counted(replayed.records, "record")
        ),
        Some(Difference { place, recorded, replayed }) => {
            format!(
                "Replay first differs at record {place}.\n  recorded: {}\n  replayed: {}",
                side(recorded),
                side(replayed)
            )
        }
    };
    if replayed.versions.iter().any(|version| version != VERSION) {
        text += &format!(
            "\nThe log was recorded by version {}; this is {VERSION}.",
            replayed.versions.join(" and ").escape_debug()
        );
    }
    text
}
