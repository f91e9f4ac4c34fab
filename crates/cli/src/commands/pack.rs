//! `rickbrain log pack`, and the checking of a pack.

use std::fs::File;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use rickbrain_audit::{Gathering, concerns_a_trade, describe, printable, trace};
use rickbrain_events::{Event, Origin, Record, Span, Timestamp};
use rickbrain_journal::PublicKey;
use rickbrain_operations::archive::{Extent, Pack, Subject, Trust};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::options::{LogOption, day};
use crate::output::{Output, ResultFile};

#[derive(Args)]
#[command(group(ArgGroup::new("subject").required(true)))]
pub(crate) struct Options {
    #[command(flatten)]
    log: LogOption,
    /// Everything that both hosts recorded on this day, in UTC
    #[arg(long, value_name = "DATE", value_parser = day, group = "subject")]
    day: Option<Timestamp>,
    /// Everything recorded while this trade lasted: a trace id, alias, ticket or position
    #[arg(long, value_name = "ID", group = "subject")]
    trade: Option<String>,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

pub(crate) fn make(options: &Options, out: &mut Output) -> Outcome {
    let log = options.log.open();
    let (subject, from, through) = match (options.day, options.trade.as_deref()) {
        (Some(day), _) => (Subject::Day(day), day, day + Span::days(1) - Span::from_millis(1)),
        (None, id) => {
            let story = trace(&log, Some(&options.log.log), id.unwrap_or_default())?;
            let times = || story.lines.iter().map(|line| line.record.at);
            let (from, through) = times().min().zip(times().max()).unwrap_or_default();
            (Subject::Trace(story.trace), from, through)
        }
    };
    let pack = Pack::cut(&log, subject, from, through)?;
    let extents = pack.verify(Trust::ChainOnly)?;
    ResultFile::claim_private(&options.out)?.write(|file| file.write_all(&pack.to_bytes()?))?;

    let mut signers: Option<Vec<_>> = extents.iter().map(|extent| extent.signer).collect();
    signers.iter_mut().for_each(Vec::dedup);
    let file = printable(&options.out.to_string_lossy());
    let (verdict, trust) = match &signers {
        Some(keys) => ("signed", keys.iter().map(|key| format!(" --key {key}")).collect()),
        None => ("UNSIGNED, so it proves nothing to anybody else", " --chain-only".to_owned()),
    };
    out.either(
        &json!({ "out": file, "subject": subject, "signed": signers.is_some(), "streams": extents }),
        format_args!(
            "Wrote {file}, {verdict}.{}\nTo check it: rickbrain log verify --log {file}{trust}",
            listed(&extents)
        ),
    )
}

fn listed(extents: &[Extent]) -> String {
    let line = |Extent { stream, first_seq, last_seq, from, through, signer, .. }: &Extent| {
        let signer = signer.map_or("unsigned".to_owned(), |key| format!("signed by {key}"));
        format!(
            "\n  {stream}: all records {first_seq} to {last_seq}, {from} to {through}, {signer}"
        )
    };
    extents.iter().map(line).collect()
}

pub(crate) fn read(path: &Path) -> Outcome<Pack> {
    let unreadable =
        |cause| Failure::input(format_args!("cannot read {}: {cause}", path.display()));
    Ok(Pack::read(File::open(path).map_err(unreadable)?)?)
}

pub(crate) fn verify(
    path: &Path,
    keys: &[PublicKey],
    chain_only: bool,
    out: &mut Output,
) -> Outcome {
    let trust = if chain_only { Trust::ChainOnly } else { Trust::Keys(keys) };
    let checked = read(path).and_then(|pack| Ok((pack.verify(trust)?, pack)));
    let (extents, pack) = match checked {
        Err(Failure::Run(mut error)) => {
            if keys.is_empty() && !chain_only {
                error += "\nGive each host's public key with --key, or check for accidents alone \
                          with --chain-only.";
            }
            if out.json {
                out.json_line(&json!({ "ok": false, "signed": false, "error": error }))?;
            }
            return Err(Failure::Run(error));
        }
        checked => checked?,
    };
    let verdict = if chain_only {
        "The pack's chain is whole. NO SIGNATURE WAS CHECKED: anyone could have written it."
    } else {
        "The pack is verified: it is signed by the keys given."
    };
    let (shown, mut told) = shown(&pack)?;
    if let Subject::Day(day) = pack.subject
        && let Some(end) = extents.iter().map(|extent| extent.through).min()
        && end < day + Span::days(1)
    {
        told += &format!("The pack does not vouch for the rest of the day, after {end}.");
    }
    let value = json!({
        "ok": true, "signed": !chain_only, "subject": pack.subject, "streams": extents, "shows": shown,
    });
    out.either(&value, format_args!("{verdict}{}\n\n{}", listed(&extents), told.trim_end()))
}

/// The pack's subject, told from its own records.
fn shown(pack: &Pack) -> Outcome<(Value, String)> {
    let day = match pack.subject {
        Subject::Day(day) => day..day + Span::days(1),
        Subject::Trace(trace) => {
            let mut gathering = Gathering::new(trace);
            pack.records().try_for_each(|record| record.map(|record| gathering.offer(record)))?;
            let story = gathering.into_story(None);
            let story =
                story.ok_or_else(|| Failure::run("the pack lacks the trade that it names"))?;
            return Ok((json!(story), story.to_string()));
        }
    };
    let is_notable = |record: &Record| {
        let of_the_account =
            matches!(record.event, Event::Standing(_) | Event::Alert(_) | Event::Commanded(_));
        (concerns_a_trade(record) || of_the_account)
            && record.origin != Origin::Peer
            && day.contains(&record.at)
    };
    let notable = pack.records().filter(|record| record.as_ref().map_or(true, is_notable));
    let mut notable = notable.collect::<Result<Vec<_>, _>>()?;
    notable.sort_by_key(|record| (record.at, std::cmp::Reverse(record.id.stream)));
    let lines =
        notable.iter().map(|record| format!("{:<24} {}\n", record.at, describe(&record.event)));
    Ok((json!(notable.iter().map(Record::view).collect::<Vec<_>>()), lines.collect()))
}
