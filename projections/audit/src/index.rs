//! Finds the records of a trade, or of a time, without reading the whole log.
//!
//! The index is a set of keys, kept on disk between queries. Whatever that lacks is read from the
//! log, so an index that is missing, stale, locked or unwritable costs time and nothing else.

mod times;
mod turns;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rickbrain_events::{Event, Origin, Part, Record, RecordId, Role, StreamId, Timestamp, TraceId};
use rickbrain_journal::{Error, Log, PartReader, StreamName};

use crate::host_streams;
use crate::stored_keys::{Heads, StoredKeys};

pub(crate) use times::Tenure;
pub(crate) use turns::{Turn, Turning};

/// One copy in this many records is indexed, as a place to start reading from.
const WAYPOINT_RECORDS: u64 = 1_024;
/// Reading this many new records costs each query a few milliseconds, and storing their keys costs
/// one query ten times that.
const UNSTORED_RECORDS_MAX: u64 = 50_000;

/// The default is empty and in memory, for a reader that shows it every record anyway.
#[derive(Default)]
pub struct Index {
    stored: StoredKeys,
    fresh: BTreeSet<String>,
    next_waypoints: BTreeMap<StreamId, u64>,
    /// Those that have a key and still hold, so that a repeat needs none.
    routine_turns: BTreeMap<StreamId, Vec<Turn>>,
}

impl Index {
    /// It is kept in `directory`, if one is given.
    pub fn open(log: &Log, directory: Option<&Path>) -> Result<Self, Error> {
        let streams = host_streams(log)?;
        let resumed = |stored: StoredKeys| Some((resume(&stored, log, &streams)?, stored));
        let extract = directory.and_then(StoredKeys::from_extract).and_then(resumed);
        let has_extract = extract.is_some();
        let found = extract.or_else(|| directory.and_then(StoredKeys::from_sled).and_then(resumed));
        let from_the_start = |name| log.parts(name, 1, Timestamp::NEVER);
        let (readers, stored) = match found {
            Some(found) => found,
            None => (
                streams.iter().map(from_the_start).collect::<Result<_, _>>()?,
                StoredKeys::default(),
            ),
        };

        let mut index = Self { stored, ..Self::default() };
        let (mut heads, mut unstored) = (Heads::new(), 0);
        for (name, mut parts) in streams.iter().zip(readers) {
            while let Some(part) = parts.next_part_past_ticks()? {
                if let Part::Record(record) = part {
                    index.observe(&record);
                }
            }
            let Some(head) = parts.head() else { continue };
            unstored += head.seq - index.stored.head_of(name).map_or(0, |stored| stored.seq);
            heads.insert(name.to_string(), head);
        }
        let is_due = !has_extract || unstored > UNSTORED_RECORDS_MAX;
        if let Some(directory) = directory.filter(|_| is_due) {
            index.stored.save_with(&index.fresh, &heads, directory);
        }
        Ok(index)
    }

    pub fn observe(&mut self, record: &Record) {
        let RecordId { stream, seq } = record.id;
        if let (Origin::Peer, Some(original)) = (record.origin, record.cause)
            && self.next_waypoints.get(&stream).is_none_or(|&next| seq >= next)
        {
            self.fresh
                .insert(format!("copy/{}/{:020}/{stream}/{seq}", original.stream, original.seq));
            self.next_waypoints.insert(stream, seq + WAYPOINT_RECORDS);
        }
        if concerns_a_trade(record) {
            self.add(record);
        }
        if stream.role() == Role::Muscle && record.event.quote().is_none() {
            self.add_times(record);
        }
    }

    fn add(&mut self, record: &Record) {
        let (trace, event) = (record.trace, &record.event);
        let story = event.opened_by().unwrap_or(trace);
        self.fresh.insert(format!("record/{trace}/{}/{}", record.id.stream, record.id.seq));
        self.fresh.insert(format!("part/{story}/{trace}"));
        let name = match event {
            Event::Signal(signal) => signal.alias.clone(),
            Event::Instruction(told) => told.alias.clone(),
            Event::PositionOpened(opened) => Some(opened.position.to_string()),
            Event::OrderResult(result) => result.order.map(|ticket| ticket.to_string()),
            Event::Deal(deal) => Some(deal.ticket.to_string()),
            Event::OrderRequested(order) => Some(order.intent.to_string()),
            _ => None,
        };
        self.fresh.extend(name.map(|name| format!("name/{name}\0{story}")));
        if story != trace {
            self.fresh.insert(format!("whole/{trace}/{story}"));
        }
    }

    /// What follows `prefix` in each key that has it.
    fn scan(&self, prefix: &str) -> BTreeSet<String> {
        let stored = self.stored.keys_from(prefix).map_while(|key| key.strip_prefix(prefix));
        let fresh = self.fresh.range(prefix.to_owned()..).map_while(|key| key.strip_prefix(prefix));
        stored.chain(fresh).map(str::to_owned).collect()
    }

    fn traces(&self, prefix: &str) -> BTreeSet<TraceId> {
        self.scan(prefix).iter().filter_map(|rest| rest.parse().ok()).collect()
    }

    /// By alias, ticket, position or magic number.
    pub(crate) fn named(&self, name: &str) -> BTreeSet<TraceId> {
        self.traces(&format!("name/{name}\0"))
    }

    pub(crate) fn starting_with(&self, prefix: &str) -> BTreeSet<TraceId> {
        let rests = self.scan(&format!("part/{prefix}"));
        rests
            .iter()
            .filter_map(|rest| format!("{prefix}{}", rest.split('/').next()?).parse().ok())
            .collect()
    }

    /// The traces that acted on the position which `opening` opened.
    pub(crate) fn parts_of(&self, opening: TraceId) -> BTreeSet<TraceId> {
        self.traces(&format!("part/{opening}/"))
    }

    /// The traces that opened the positions on which `part` acted.
    pub(crate) fn wholes_of(&self, part: TraceId) -> BTreeSet<TraceId> {
        self.traces(&format!("whole/{part}/"))
    }

    pub(crate) fn records_of(&self, trace: TraceId) -> impl Iterator<Item = RecordId> + use<> {
        self.scan(&format!("record/{trace}/")).into_iter().filter_map(|rest| place(&rest))
    }

    /// Where to start reading in order to come upon the copy of `original`.
    pub(crate) fn waypoint_before(&self, original: RecordId) -> Option<RecordId> {
        let prefix = format!("copy/{}/", original.stream);
        let range = prefix.clone()..format!("{prefix}{:020}0", original.seq);
        let stored = self.stored.key_before(&range.end).filter(|key| key.starts_with(&prefix));
        let key = stored.max(self.fresh.range(range).next_back().map(String::as_str))?;
        place(key.get(prefix.len()..)?.split_once('/')?.1)
    }
}

fn place(text: &str) -> Option<RecordId> {
    let (stream, seq) = text.split_once('/')?;
    Some(RecordId { stream: stream.parse().ok()?, seq: seq.parse().ok()? })
}

/// A reader of what is new in each stream, if they all still hold the history that was indexed.
fn resume(stored: &StoredKeys, log: &Log, streams: &[StreamName]) -> Option<Vec<PartReader>> {
    let reader = |name| {
        let head = stored.head_of(name);
        let parts = log.parts(name, head.map_or(1, |head| head.seq + 1), Timestamp::NEVER).ok()?;
        (head.is_none() || parts.head() == head).then_some(parts)
    };
    let indexed = streams.iter().filter_map(|name| stored.head_of(name)).count();
    (indexed == stored.streams()).then(|| streams.iter().map(reader).collect())?
}

/// Bars, gates and verdicts are far more numerous, and a trace id itself says where they stand.
pub fn concerns_a_trade(record: &Record) -> bool {
    match record.event {
        Event::Signal(_) | Event::Instruction(_) => true,
        Event::InstructionRefused(_)
        | Event::InstructionIgnored(_)
        | Event::EntryWaiting(_)
        | Event::EntryDropped(_)
        | Event::SignalRefused(_)
        | Event::SignalIgnored(_)
        | Event::Allocated(_)
        | Event::RiskApproved(_)
        | Event::OrderRequested(_)
        | Event::OrderResult(_)
        | Event::OutcomeUnknown(_)
        | Event::IntentVoided(_)
        | Event::Deal(_)
        | Event::PositionOpened(_)
        | Event::ExitPlanned(_)
        | Event::PositionClosed(_)
        | Event::Halted(_)
        | Event::Breached(_) => record.origin != Origin::Peer,
        _ => false,
    }
}
