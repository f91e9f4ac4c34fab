//! One trace as a tree of causes, from the price that began it to the last fill.

mod exits;
mod finding;
mod printed;

use std::collections::BTreeMap;

use rickbrain_events::{
    Event, Origin, Outcome, Record, RecordId, RecordView, Symbol, Timeframe, Timestamp, TraceId,
};
use serde::{Serialize, Serializer};

use self::exits::can_cause_an_exit;
use crate::why_not::why_not;
use crate::{concerns_a_trade, describe};

pub(crate) use finding::{Finding, strategy_of};

#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Story {
    /// For a time, that of its weightiest happening, or else of its bar.
    #[serde(rename = "trace_id")]
    pub trace: TraceId,
    /// In reading order: each record after its cause.
    #[serde(rename = "records")]
    pub lines: Vec<Line>,
    /// For each symbol that was not bought, the condition that failed.
    pub why_not: Vec<String>,
    /// The time, if one was asked about.
    pub asked_at: Option<Timestamp>,
    /// What would have stopped an entry then, the weightiest first.
    pub obstacles: Vec<Finding>,
    /// Every strategy's entries, exits and refusals then.
    pub happened: Vec<Finding>,
    /// Why each strategy did not enter each symbol.
    pub reasons: Vec<Finding>,
    /// The positions and waiting entries from before.
    pub open: Vec<Finding>,
    /// Those that the answer about a time covers.
    pub symbols: Vec<Symbol>,
    /// The signal, instruction, command or halt behind each exit among the records.
    pub exit_causes: Vec<Finding>,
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
    /// The latest record of another trace, which belongs here if it makes the position leave.
    outside: Option<Record>,
    /// For a plan to leave, what led to it, oldest first.
    causes: BTreeMap<RecordId, Vec<Record>>,
}

impl Gathering {
    pub fn new(trace: TraceId) -> Self {
        let (branches, records, outside, causes) = Default::default();
        Self { trace, branches, records, outside, causes }
    }

    pub fn offer(&mut self, record: Record) {
        let follows = |cause| concerns_a_trade(&record) && self.records.contains_key(&cause);
        let is_ours = |trace| trace == self.trace || self.branches.contains(&trace);
        let is_later_action = match record.event.opened_by() {
            Some(opening) => is_ours(opening),
            None => record.cause.is_some_and(follows),
        };
        if !is_ours(record.trace) && !is_later_action {
            self.outside = can_cause_an_exit(&record.event).then_some(record);
            return;
        }
        if record.origin == Origin::Decided
            && record.id == record.trace.root()
            && !is_ours(record.trace)
        {
            self.branches.push(record.trace);
        }
        if let Some(cause) = self.outside.take().filter(|cause| Some(cause.id) == record.cause)
            && matches!(record.event, Event::ExitPlanned(_))
        {
            self.causes.insert(record.id, vec![cause]);
        }
        self.records.insert(record.id, record);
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
        let own = arrange(&self.records);
        let why_not = why_not(own.iter().map(|line| &line.record));
        let (exit_causes, lines) = (self.exit_causes(), self.with_causes(own));
        let (asked_at, obstacles, happened, reasons, open, symbols) = Default::default();
        (!lines.is_empty()).then_some(Story {
            trace: self.trace,
            lines,
            why_not,
            asked_at,
            obstacles,
            happened,
            reasons,
            open,
            symbols,
            exit_causes,
        })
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
        let position = match &record.event {
            Event::ExitPlanned(plan) => Some(plan.position),
            Event::PositionClosed(closed) => Some(closed.position),
            _ => None,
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
