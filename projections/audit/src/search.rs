//! From whatever names a trade or a time to the records of its story.

mod at_time;
mod attempts;
mod bars;
mod exits;
mod scene;
mod shelf;

use std::collections::BTreeSet;
use std::path::Path;

use rickbrain_events::{Origin, ParseError, Record, Symbol, Timestamp, TraceId};
use rickbrain_journal::Log;

use self::shelf::Shelf;
use crate::timeline::looks_like_a_time;
use crate::words::time_in_words;
use crate::{Gathering, Index, Story, host_streams, moment, printable};

/// Fewer digits than this are more likely a slip than a prefix.
const PREFIX_DIGITS_MIN: usize = 4;
/// How far past a copy the other host's answers to it are looked for.
const ANSWER_RECORDS_MAX: usize = 4_096;

#[derive(Debug, thiserror::Error)]
pub enum TraceError {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error("the log has no trace, alias, ticket or position `{}`", .0.escape_debug())]
    NotFound(String),
    #[error("`{}` fits several traces; give one of: {}", .0.escape_debug(), .1.join(", "))]
    Ambiguous(String, Vec<String>),
    #[error(transparent)]
    BadTime(ParseError),
    #[error("{}", no_bar(*time, *symbol, *extent))]
    NoBar {
        time: Timestamp,
        symbol: Option<Symbol>,
        /// The times of the log's first and last records.
        extent: Option<(Timestamp, Timestamp)>,
    },
}

impl TraceError {
    /// What a search takes.
    pub const HINT: &str = "Ask for a position, an order or deal ticket, a trace id or its first \
        four digits, a caller's own id, or a time such as 2025-03-04 10:05 or 2025.03.04 10:05:30. \
        Times are UTC: for one on MetaTrader's clock, add the server's offset, as in 12:05 +02:00.";
}

fn no_bar(
    time: Timestamp,
    symbol: Option<Symbol>,
    extent: Option<(Timestamp, Timestamp)>,
) -> String {
    let of = symbol.map(|symbol| format!(" of {symbol}")).unwrap_or_default();
    let why = match extent {
        None => "it holds no run".to_owned(),
        Some((first, last)) if time < first || last < time => {
            format!("it runs from {} to {}", time_in_words(first), time_in_words(last))
        }
        Some(_) => {
            "the market was closed, the bar has yet to close, or nothing was recorded".to_owned()
        }
    };
    printable(&format!("the log has no bar{of} at {} UTC: {why}", time_in_words(time)))
}

/// `id` is a trace id or the start of one, a caller's alias, or any ticket. The index is kept in
/// `index_directory`, if one is given.
pub fn trace(log: &Log, index_directory: Option<&Path>, id: &str) -> Result<Story, TraceError> {
    let log = &log.listed_once(&host_streams(log)?)?;
    Index::open(log, index_directory)?.trace(log, id, None)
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

/// What stood in the way at `time`, and what each strategy made of its bar in progress.
pub fn trace_bar(
    log: &Log,
    index_directory: Option<&Path>,
    time: Timestamp,
    symbol: Option<Symbol>,
) -> Result<Story, TraceError> {
    let log = &log.listed_once(&host_streams(log)?)?;
    at_time::story(&Index::open(log, index_directory)?, log, time, symbol)
}

impl Index {
    /// By an id or, failing that, by a time: a caller's own id may look like a time.
    pub fn explain(
        &self,
        log: &Log,
        id: &str,
        symbol: Option<Symbol>,
    ) -> Result<Story, TraceError> {
        match (self.trace(log, id, symbol), moment(id)) {
            (Err(TraceError::NotFound(_)), Ok(time)) => at_time::story(self, log, time, symbol),
            (Err(TraceError::NotFound(_)), Err(error)) if looks_like_a_time(id) => {
                Err(TraceError::BadTime(error))
            }
            (found, _) => found,
        }
    }

    fn trace(&self, log: &Log, id: &str, symbol: Option<Symbol>) -> Result<Story, TraceError> {
        let shelf = &mut Shelf::new(log);
        let story = gather(self, shelf, resolve(self, id)?)?.into_story(symbol);
        let mut story = story.ok_or_else(|| TraceError::NotFound(id.to_owned()))?;
        at_time::surround(self, shelf, &mut story)?;
        Ok(story)
    }
}

fn gather(index: &Index, shelf: &mut Shelf<'_>, trace: TraceId) -> Result<Gathering, TraceError> {
    let mut gathering = Gathering::new(trace);
    read_beginning(index, shelf, trace, &mut gathering)?;
    let traces = gathering.branches().iter().copied().chain([trace]);
    let parts: BTreeSet<_> = traces.flat_map(|trace| index.parts_of(trace)).collect();
    let places = parts.iter().flat_map(|&part| index.records_of(part));
    shelf.all(places)?.into_iter().for_each(|record| gathering.offer(record));
    exits::add_causes(index, shelf, &mut gathering)?;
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
    index: &Index,
    shelf: &mut Shelf<'_>,
    trace: TraceId,
    into: &mut Gathering,
) -> Result<(), TraceError> {
    let (log, root) = (shelf.log, trace.root());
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
            return read_reasons(shelf, record, into);
        }
        into.offer(record);
    }
    let Some(copy) = index.waypoint_before(root).or_else(|| index.waypoint_before(last)) else {
        return Ok(());
    };
    for record in log.records(&copy.stream.into(), copy.seq)?.take(ANSWER_RECORDS_MAX) {
        into.offer(record?);
    }
    Ok(())
}

/// A program's instruction begins a trace. Its answer, and the bars that it answered, came before.
fn read_reasons(
    shelf: &mut Shelf<'_>,
    mut record: Record,
    into: &mut Gathering,
) -> Result<(), TraceError> {
    for _ in 0..2 {
        let earlier = shelf.cause_of(&record)?.filter(|cause| cause.id.stream == record.id.stream);
        let Some(earlier) = earlier else { break };
        into.prepend(std::mem::replace(&mut record, earlier));
    }
    into.prepend(record);
    Ok(())
}
