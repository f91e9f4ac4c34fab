//! What the strategies made of the bars that were in progress at a time.

use std::collections::{BTreeMap, BTreeSet};

use rickbrain_config::Config;
use rickbrain_events::{
    Event, Origin, Record, RecordId, Role, Span, Strategy, Symbol, Timeframe, Timestamp,
};
use rickbrain_journal::{Error, Log, StreamName};

use crate::{Timeline, host_streams, seq_at};

/// How long after its start a bar's close is looked for.
const BAR_DELAY_MAX: Span = Span::minutes(30);
/// How long after a day's bar its question is looked for.
const QUESTION_DELAY_MAX: Span = Span::hours(2);
/// A program has no longer than this to answer.
const ANSWER_DELAY_MAX: Span = Span::minutes(5);

/// Each host's stream, and its first record in the M5 bar in progress.
type Starts = BTreeMap<StreamName, u64>;

/// The programs' records first, those of the shortest bar leading, and then the scientist's.
pub(super) fn thoughts(
    log: &Log,
    config: &Config,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Vec<Record>, Error> {
    let mut starts = Starts::new();
    for stream in host_streams(log)? {
        let seq = seq_at(log, &stream, time.floor_to(Timeframe::M5.span()))?;
        starts.insert(stream, seq);
    }
    let scientists = scientists(log, &starts, time, symbol)?;
    starts.retain(|stream, _| stream.id().role() == Role::Brain);
    Ok([programs(log, &starts, config, time, symbol)?, scientists].concat())
}

fn timeline(log: &Log, starts: &Starts, to: Timestamp) -> Result<Timeline, Error> {
    let streams: Vec<_> = starts.keys().cloned().collect();
    Timeline::starting_at(log, &streams, |stream| Ok(starts.get(stream).copied().unwrap_or(1)), to)
}

/// The close of each M5 bar that holds `time`, and the scientist's steps on it.
fn scientists(
    log: &Log,
    starts: &Starts,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Vec<Record>, Error> {
    let start = time.floor_to(Timeframe::M5.span());
    let (mut traces, mut found) = (BTreeMap::new(), Vec::new());
    for record in timeline(log, starts, start + BAR_DELAY_MAX)? {
        let record = record?;
        let Some(of) = record.event.symbol().filter(|_| record.origin == Origin::Decided) else {
            continue;
        };
        match &record.event {
            Event::BarClosed(closed) if closed.bar.timeframe == Timeframe::M5 => {
                // Late history comes symbol by symbol, so only a live bar shows that all have closed.
                if closed.bar.time > start + Timeframe::M5.span() && !closed.backfill {
                    break;
                }
                if closed.bar.time == start && symbol.is_none_or(|wanted| wanted == of) {
                    traces.insert(of, record.trace);
                    found.push(record);
                }
            }
            _ if record.id.stream.role() == Role::Brain
                && traces.get(&of) == Some(&record.trace) =>
            {
                found.push(record);
            }
            _ => {}
        }
    }
    Ok(found)
}

/// The question to each program about its bar that holds `time`, narrowed to such bars, and then
/// its instructions on them.
fn programs(
    log: &Log,
    brains: &Starts,
    config: &Config,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Vec<Record>, Error> {
    let is_wanted = |of: Symbol| symbol.is_none_or(|wanted| wanted == of);
    let mut awaited: BTreeSet<(Strategy, Symbol)> = BTreeSet::new();
    for listed in config.chart_readers() {
        awaited.extend(
            listed.symbols.iter().filter(|&&of| is_wanted(of)).map(|&of| (listed.name, of)),
        );
    }
    if awaited.is_empty() {
        return Ok(Vec::new());
    }
    // For each question, and then its answer, the symbols that matter.
    let mut followed = BTreeMap::<RecordId, Vec<Symbol>>::new();
    let (mut found, mut last_asked) = (Vec::new(), time);
    let horizon = time + Timeframe::D1.span() + QUESTION_DELAY_MAX;
    for record in timeline(log, brains, horizon)? {
        let mut record = record?;
        if awaited.is_empty() && record.at > last_asked + ANSWER_DELAY_MAX {
            break;
        }
        let symbols = record.cause.and_then(|cause| followed.get(&cause));
        match &mut record.event {
            Event::Consulted(asked) if asked.time > time => {
                let strategy = asked.strategy;
                if asked.bars.iter().all(|bar| bar.time > time) {
                    awaited.retain(|&(other, _)| other != strategy);
                }
                asked
                    .bars
                    .retain(|bar| awaited.remove(&(strategy, bar.symbol)) && bar.time <= time);
                if !asked.bars.is_empty() {
                    followed.insert(record.id, asked.bars.iter().map(|bar| bar.symbol).collect());
                    last_asked = record.at;
                    found.push(record);
                }
            }
            Event::Answered(answered) => {
                if let Some(symbols) = followed.remove(&answered.consulted) {
                    followed.insert(record.id, symbols);
                }
            }
            Event::Instruction(told) if symbols.is_some_and(|all| all.contains(&told.symbol)) => {
                found.push(record);
            }
            _ => {}
        }
    }
    Ok(found)
}
