//! The answer about a time: the obstacles first, then what each strategy did, or why it did nothing.

use rickbrain_events::{Event, Record, Role, Span, Symbol, Timeframe, Timestamp, TraceId};
use rickbrain_journal::{Error, Log};

use super::attempts::Attempts;
use super::scene::Scene;
use super::shelf::Shelf;
use super::{TraceError, bars, gather};
use crate::story::Finding;
use crate::why_not::{confine_to_its_trace, no_entry, progress};
use crate::{Index, Story, host_streams};

pub(super) fn story(
    index: &Index,
    log: &Log,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Story, TraceError> {
    let extent = extent(log)?;
    let nothing = || TraceError::NoBar { time, symbol, extent };
    // A halt or a position that the log ends with says nothing of later times.
    if extent.is_none_or(|(_, last)| last < time.floor_to(Timeframe::M5.span())) {
        return Err(nothing());
    }
    let shelf = &mut Shelf::new(log);
    let mut scene = Scene::at(index, shelf, time, symbol)?;
    let thoughts = bars::thoughts(log, &scene.config, time, symbol)?;
    let wishes =
        thoughts.iter().filter(|one| matches!(one.event, Event::Signal(_) | Event::Instruction(_)));
    let wishes: Vec<_> = wishes.filter_map(|one| Some((one.trace, one.event.symbol()?))).collect();
    scene.follow(index, shelf, &wishes)?;

    let (obstacles, happened, open) =
        (scene.obstacles(shelf)?, scene.happenings(), scene.holdings());
    let others = happened.iter().chain(&open).chain(&obstacles);
    let leads = weightiest(&happened, time).map(|one| (one.trace, one.symbol)).into_iter();
    let mut leads = leads.chain(bar_of(&thoughts)).chain(others.map(|one| (one.trace, one.symbol)));
    let (trace, of) = leads.next().ok_or_else(nothing)?;
    let story = gather(index, shelf, trace)?.into_story(of).ok_or_else(nothing)?;

    let attempts = Attempts::of(&scene, &thoughts);
    let closed = thoughts.iter().filter_map(|one| one.event.symbol());
    let mut symbols: Vec<_> = closed.chain(attempts.symbols()).collect();
    symbols.sort_by(|one, other| one.as_str().cmp(other.as_str()));
    symbols.dedup();
    let entered = |of| happened.iter().any(|one| one.is_an_entry() && one.symbol == Some(of));
    let unentered = symbols.iter().filter(|&&of| !entered(of));
    let why_not = unentered.filter_map(|&of| Some(no_entry(of, &attempts.chief_reason(of)?)));
    Ok(Story {
        asked_at: Some(time),
        why_not: why_not.collect(),
        reasons: symbols.iter().flat_map(|&of| attempts.reasons(of)).collect(),
        obstacles,
        happened,
        open,
        symbols,
        ..story
    })
}

/// A trace that led to no entry knows nothing of halts, nor of what other strategies did then.
pub(super) fn surround(
    index: &Index,
    shelf: &mut Shelf<'_>,
    story: &mut Story,
) -> Result<(), Error> {
    let records = || story.lines.iter().map(|line| &line.record);
    let last_word = records()
        .rfind(|one| matches!(one.event, Event::Consulted(_)) || progress(&one.event).is_some());
    let Some(last_word) = last_word.filter(|_| !story.why_not.is_empty()) else { return Ok(()) };
    let scene = Scene::at(index, shelf, last_word.at, None)?;
    let mut obstacles = scene.obstacles(shelf)?;
    obstacles.retain(|one| one.at <= last_word.at);
    let mut entries = scene.happenings();
    entries.retain(|one| {
        let is_of_its_symbol = records().any(|record| record.event.symbol() == one.symbol);
        one.is_an_entry() && is_of_its_symbol && records().all(|record| record.trace != one.trace)
    });
    for of in entries.iter().filter_map(|entry| entry.symbol) {
        confine_to_its_trace(&mut story.why_not, of);
    }
    (story.obstacles, story.happened) = (obstacles, entries);
    Ok(())
}

/// The times of the hosts' first and last records.
fn extent(log: &Log) -> Result<Option<(Timestamp, Timestamp)>, Error> {
    let mut times = Vec::new();
    for stream in host_streams(log)?.iter().filter(|name| name.id().role() == Role::Muscle) {
        for seq in [1, log.head(stream)?.seq.max(1)] {
            times.extend(log.records(stream, seq)?.next_record()?.map(|record| record.at));
        }
    }
    Ok(times.iter().copied().min().zip(times.iter().copied().max()))
}

/// Whose story is told in full: a trade of the very minute, before any other, before a refusal.
fn weightiest(happened: &[Finding], time: Timestamp) -> Option<&Finding> {
    const RANKS: [&str; 7] = [
        "position_opened",
        "position_closed",
        "signal_refused",
        "instruction_refused",
        "entry_dropped",
        "entry_waiting",
        "exit_planned",
    ];
    let minute = time.floor_to(Span::minutes(1));
    let ranked = happened.iter().filter_map(|one| {
        let rank = RANKS.iter().position(|&kind| kind == one.kind)?;
        Some(((!one.at.is_within(minute, Span::minutes(1)), rank), one))
    });
    ranked.min_by_key(|&(rank, _)| rank).map(|(_, one)| one)
}

/// The shortest bar that was put to a program, or else the M5 bar.
fn bar_of(thoughts: &[Record]) -> Option<(TraceId, Option<Symbol>)> {
    let first = thoughts.first()?;
    let symbol = match &first.event {
        Event::Consulted(asked) => asked.bars.first().map(|bar| bar.symbol),
        event => event.symbol(),
    };
    Some((first.trace, symbol))
}
