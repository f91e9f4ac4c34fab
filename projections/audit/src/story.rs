//! One trace as a tree of causes, from the price that began it to the last fill.

use std::collections::BTreeMap;
use std::fmt;

use rickbrain_events::{
    Event, Origin, Outcome, Record, RecordId, RecordView, Span, Symbol, Timeframe, TraceId,
};
use serde::{Serialize, Serializer};

use crate::why_not::why_not;
use crate::{concerns_a_trade, describe};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Story {
    #[serde(rename = "trace_id")]
    pub trace: TraceId,
    /// In reading order: each record after its cause.
    #[serde(rename = "records")]
    pub lines: Vec<Line>,
    /// For each symbol that was not bought, the condition that failed.
    pub why_not: Vec<String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Line {
    pub depth: usize,
    pub record: Record,
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Told<'a> {
            #[serde(flatten)]
            record: RecordView<'a>,
            depth: usize,
            text: String,
        }
        let text = describe(&self.record.event);
        Told { record: self.record.view(), depth: self.depth, text }.serialize(serializer)
    }
}

type Records = BTreeMap<RecordId, Record>;

/// Picks one story's records from those offered, which must come in each stream's order.
pub struct Gathering {
    trace: TraceId,
    /// Those of the instructions that a bar led to, each of which began its own.
    branches: Vec<TraceId>,
    records: Records,
    /// The latest instruction of another trace, which belongs here if it acts on the position.
    outside: Option<Record>,
}

impl Gathering {
    pub fn new(trace: TraceId) -> Self {
        Self { trace, branches: Vec::new(), records: Records::new(), outside: None }
    }

    pub fn offer(&mut self, record: Record) {
        let follows = |cause| concerns_a_trade(&record) && self.records.contains_key(&cause);
        let is_ours = |trace| trace == self.trace || self.branches.contains(&trace);
        let is_later_action = match record.event.opened_by() {
            Some(opening) => is_ours(opening),
            None => record.cause.is_some_and(follows),
        };
        if !is_ours(record.trace) && !is_later_action {
            self.outside = matches!(record.event, Event::Instruction(_)).then_some(record);
            return;
        }
        if record.origin == Origin::Decided
            && record.id == record.trace.root()
            && !is_ours(record.trace)
        {
            self.branches.push(record.trace);
        }
        let reason = self.outside.take().filter(|told| Some(told.id) == record.cause);
        self.records.extend(reason.into_iter().chain([record]).map(|one| (one.id, one)));
    }

    /// A record of another trace that led to this one.
    pub(crate) fn prepend(&mut self, record: Record) {
        self.records.insert(record.id, record);
    }

    pub(crate) fn branches(&self) -> &[TraceId] {
        &self.branches
    }

    /// One timer can close the bars of several symbols; `symbol` leaves the others out.
    pub fn into_story(mut self, symbol: Option<Symbol>) -> Option<Story> {
        let told = self
            .records
            .get(&self.trace.root())
            .filter(|root| matches!(root.event, Event::Instruction(_)));
        if let Some(symbol) = symbol.or(told.and_then(|told| told.event.symbol())) {
            self.records.retain(|_, one| narrow(&mut one.event, symbol));
        }
        let lines = arrange(&self.records);
        let why_not = why_not(lines.iter().map(|line| &line.record));
        (!lines.is_empty()).then_some(Story { trace: self.trace, lines, why_not })
    }
}

/// Leaves out what concerns other symbols, and says whether anything is left.
fn narrow(event: &mut Event, symbol: Symbol) -> bool {
    match event {
        Event::Consulted(asked) => asked.bars.retain(|bar| bar.symbol == symbol),
        Event::Answered(answered) => {
            answered.notes.retain(|&(of, _)| of == symbol);
            answered.instructions.retain(|&(of, _)| of == symbol);
        }
        _ => {}
    }
    event.symbol().is_none_or(|its| its == symbol)
}

/// Copies, bookkeeping and longer bars are links in the chain, but not part of the story.
fn is_told(record: &Record, records: &Records) -> bool {
    match &record.event {
        Event::Instruction(_) => record.cause.is_none_or(|original| {
            record.origin != Origin::Peer || !records.contains_key(&original)
        }),
        Event::Consulted(_) | Event::Answered(_) | Event::ProgramFailed(_) => true,
        _ if record.id == record.trace.root() => true,
        _ if record.origin == Origin::Peer => false,
        Event::BarClosed(closed) => closed.bar.timeframe == Timeframe::M5,
        Event::OrderResult(result) => result.retcode.outcome() != Outcome::Placed,
        Event::GateEvaluated(_) | Event::Forecast(_) | Event::Verdict(_) | Event::Fusion(_) => true,
        Event::Asked(_) | Event::Replied(_) => true,
        _ => concerns_a_trade(record),
    }
}

fn arrange(records: &Records) -> Vec<Line> {
    let told: Vec<&Record> = records.values().filter(|record| is_told(record, records)).collect();
    let mut children: BTreeMap<Option<RecordId>, Vec<&Record>> = BTreeMap::new();
    for &record in &told {
        let acted_on = |one: &Record| match &one.event {
            Event::ExitPlanned(plan) => Some(plan.position),
            Event::PositionClosed(closed) => Some(closed.position),
            _ => None,
        };
        let position = match record.event {
            Event::Instruction(_) => told
                .iter()
                .filter(|one| one.trace == record.trace && one.cause == Some(record.id))
                .find_map(|one| acted_on(one)),
            _ => acted_on(record),
        };
        let opening = told.iter().find(|one| matches!(&one.event, Event::PositionOpened(opened) if Some(opened.position) == position));
        let causes = std::iter::successors(Some(record), |one| records.get(&one.cause?));
        let parent = opening
            .copied()
            .or_else(|| causes.skip(1).take(records.len()).find(|one| is_told(one, records)));
        children.entry(parent.map(|parent| parent.id)).or_default().push(record);
    }
    let mut lines = Vec::new();
    let mut stack = vec![(0, None::<&Record>)];
    while let Some((depth, record)) = stack.pop() {
        let mut below = children.remove(&record.map(|record| record.id)).unwrap_or_default();
        below.sort_by_key(|record| (record.at, record.id));
        // A lone answer carries the thread on; only a branching goes a level deeper.
        let deeper = depth + usize::from(below.len() > 1 && record.is_some());
        stack.extend(below.into_iter().rev().map(|record| (deeper, Some(record))));
        lines.extend(record.map(|record| Line { depth, record: record.clone() }));
    }
    lines
}

impl fmt::Display for Story {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Trace {}", self.trace)?;
        let mut shown = None;
        for Line { depth, record } in &self.lines {
            let time = record.at.floor_to(Span::seconds(1));
            let stamp =
                if shown.replace(time) == Some(time) { String::new() } else { time.to_string() };
            writeln!(out, "{stamp:20}  {}{}", "│ ".repeat(*depth), describe(&record.event))?;
        }
        self.why_not.iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
    }
}
