//! From whatever names a trade or a bar to the records of its story.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rickbrain_events::{
    BarClosed, Event, Origin, Record, Role, Span, Symbol, Timeframe, Timestamp, TraceId,
};
use rickbrain_journal::{Log, StreamName};

use crate::{Gathering, Index, Story, Timeline, host_streams, moment};

/// Fewer digits than this are more likely a slip than a prefix.
const PREFIX_DIGITS_MIN: usize = 4;
/// How far past a copy the other host's answers to it are looked for.
const ANSWER_RECORDS_MAX: usize = 4_096;
/// How long after its start a bar's close is looked for.
const BAR_DELAY_MAX: Span = Span::minutes(30);

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error("the log has no trace, alias, ticket or position `{}`", .0.escape_debug())]
    NotFound(String),
    #[error("`{}` fits several traces; give one of: {}", .0.escape_debug(), .1.join(", "))]
    Ambiguous(String, Vec<String>),
    #[error("the log has no bar at {0}: the market was closed, or nothing was recorded")]
    NoBar(Timestamp),
    #[error("several symbols have a bar then; choose one with --symbol: {}", .0.join(", "))]
    SeveralBars(Vec<String>),
}

/// `id` is a trace id or the start of one, a caller's alias, or any ticket. The index is kept in
/// `index_directory`, if one is given.
pub fn trace(log: &Log, index_directory: Option<&Path>, id: &str) -> Result<Story, TraceError> {
    let log = &log.listed_once(&host_streams(log)?)?;
    Index::open(log, index_directory)?.trace(log, id)
}

/// As [`Index::explain`], with the index that is kept in `index_directory`.
pub fn explain(
    log: &Log,
    index_directory: &Path,
    id: &str,
    symbol: Option<Symbol>,
) -> Result<Story, TraceError> {
    let log = &log.listed_once(&host_streams(log)?)?;
    Index::open(log, Some(index_directory))?.explain(log, id, symbol)
}

/// The story of the bar during which `time` fell: a program's, or else the M5 bar.
pub fn trace_bar(
    log: &Log,
    index_directory: Option<&Path>,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Story, TraceError> {
    let log = &log.listed_once(&host_streams(log)?)?;
    Index::open(log, index_directory)?.trace_bar(log, time, symbol)
}

impl Index {
    /// By an id or, failing that, by a bar's time: a caller's own id may look like a time.
    pub fn explain(
        &self,
        log: &Log,
        id: &str,
        symbol: Option<Symbol>,
    ) -> Result<Story, TraceError> {
        match (self.trace(log, id), moment(id)) {
            (Err(TraceError::NotFound(_)), Ok(time)) => self.trace_bar(log, time, symbol),
            (found, _) => found,
        }
    }

    fn trace(&self, log: &Log, id: &str) -> Result<Story, TraceError> {
        let story = gather(log, self, resolve(self, id)?)?.into_story(None);
        story.ok_or_else(|| TraceError::NotFound(id.to_owned()))
    }

    fn trace_bar(
        &self,
        log: &Log,
        time: Timestamp,
        symbol: Option<Symbol>,
    ) -> Result<Story, TraceError> {
        let (symbol, trace) = match find_question(log, time, symbol)? {
            Some(found) => found,
            None => find_bar(log, time, symbol)?,
        };
        gather(log, self, trace)?.into_story(Some(symbol)).ok_or(TraceError::NoBar(time))
    }
}

/// The shortest bar that holds `time` and was put to a program.
fn find_question(
    log: &Log,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Option<(Symbol, TraceId)>, TraceError> {
    let mut brains = host_streams(log)?;
    brains.retain(|name| name.id().role() == Role::Brain);
    let mut found = BTreeMap::new();
    for record in Timeline::open(log, &brains, time, time + Timeframe::D1.span() + Span::hours(2))?
    {
        let record = record?;
        let Event::Consulted(asked) = &record.event else { continue };
        let holding = asked.bars.iter().filter(|bar| (bar.time..asked.time).contains(&time));
        for bar in holding.filter(|bar| symbol.is_none_or(|wanted| wanted == bar.symbol)) {
            found.entry(bar.symbol).or_insert(record.trace);
        }
    }
    the_only(found)
}

fn the_only(mut bars: BTreeMap<Symbol, TraceId>) -> Result<Option<(Symbol, TraceId)>, TraceError> {
    if bars.len() > 1 {
        return Err(TraceError::SeveralBars(bars.keys().map(Symbol::to_string).collect()));
    }
    Ok(bars.pop_first())
}

fn find_bar(
    log: &Log,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<(Symbol, TraceId), TraceError> {
    let start = time.floor_to(Timeframe::M5.span());
    let mut muscles = host_streams(log)?;
    muscles.retain(|name| name.id().role() == Role::Muscle);
    let mut bars = BTreeMap::new();
    for record in Timeline::open(log, &muscles, start, start + BAR_DELAY_MAX)? {
        let record = record?;
        if let Event::BarClosed(BarClosed { bar, .. }) = record.event
            && (bar.timeframe, bar.time) == (Timeframe::M5, start)
            && symbol.is_none_or(|wanted| wanted == bar.symbol)
        {
            bars.insert(bar.symbol, record.trace);
        }
    }
    the_only(bars)?.ok_or(TraceError::NoBar(time))
}

fn gather(log: &Log, index: &Index, trace: TraceId) -> Result<Gathering, TraceError> {
    let mut gathering = Gathering::new(trace);
    read_beginning(log, index, trace, &mut gathering)?;
    let traces = gathering.branches().iter().copied().chain([trace]);
    let parts: BTreeSet<_> = traces.flat_map(|trace| index.parts_of(trace)).collect();
    let places: BTreeSet<_> = parts.iter().flat_map(|&part| index.records_of(part)).collect();
    fetch(log, places)?.into_iter().for_each(|record| gathering.offer(record));
    Ok(gathering)
}

fn resolve(index: &Index, id: &str) -> Result<TraceId, TraceError> {
    let id = id.trim();
    let mut found = index.named(id);
    // A later action on a position is told as part of that position's story.
    if let Some(&part) = found.first().filter(|_| found.len() == 1) {
        let wholes = index.wholes_of(part);
        found = if wholes.len() == 1 { wholes } else { found };
    } else if found.len() > 1 {
        found.retain(|&part| index.wholes_of(part).is_empty());
    }
    if found.is_empty() {
        found.extend(id.parse::<TraceId>());
    }
    if found.is_empty() && id.len() >= PREFIX_DIGITS_MIN {
        found = index.starting_with(&id.to_ascii_lowercase());
    }
    match (found.first(), found.len()) {
        (Some(&trace), 1) => Ok(trace),
        (None, _) => Err(TraceError::NotFound(id.to_owned())),
        _ => Err(TraceError::Ambiguous(
            id.to_owned(),
            found.iter().take(8).map(TraceId::to_string).collect(),
        )),
    }
}

/// The root's own step, and the other host's deliberation on it.
fn read_beginning(
    log: &Log,
    index: &Index,
    trace: TraceId,
    into: &mut Gathering,
) -> Result<(), TraceError> {
    let root = trace.root();
    if !log.streams()?.contains(&root.stream.into()) {
        return Ok(());
    }
    let mut last = root;
    for record in log.records(&root.stream.into(), root.seq)? {
        let record = record?;
        if record.id != root && record.origin != Origin::Decided {
            break;
        }
        last = record.id;
        if record.id == root && record.origin == Origin::Decided {
            return read_reasons(log, record, into);
        }
        into.offer(record);
    }
    let Some((name, seq)) = index.waypoint_before(root).or_else(|| index.waypoint_before(last))
    else {
        return Ok(());
    };
    for record in log.records(&name, seq)?.take(ANSWER_RECORDS_MAX) {
        into.offer(record?);
    }
    Ok(())
}

/// A program's instruction begins a trace. Its answer, and the bars that it answered, came before.
fn read_reasons(log: &Log, mut record: Record, into: &mut Gathering) -> Result<(), TraceError> {
    for _ in 0..2 {
        let Some(cause) = record.cause.filter(|cause| cause.stream == record.id.stream) else {
            break;
        };
        let Some(earlier) = fetch(log, [(cause.stream.into(), cause.seq)].into())?.pop() else {
            break;
        };
        into.prepend(std::mem::replace(&mut record, earlier));
    }
    into.prepend(record);
    Ok(())
}

fn fetch(log: &Log, places: BTreeSet<(StreamName, u64)>) -> Result<Vec<Record>, TraceError> {
    let mut by_stream = BTreeMap::<StreamName, BTreeSet<u64>>::new();
    for (name, seq) in places {
        by_stream.entry(name).or_default().insert(seq);
    }
    let mut found = Vec::new();
    for (name, seqs) in &by_stream {
        found.extend(log.fetch(name, seqs)?);
    }
    Ok(found)
}
