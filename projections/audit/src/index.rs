//! Finds the records of a trade without reading the whole log.
//!
//! The index is a set of keys, kept in sled between queries. Whatever sled lacks is read from the
//! log, so an index that is missing, stale, locked or unwritable costs time and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rickbrain_events::{
    Event, Origin, Part, Record, RecordId, StreamId, Timestamp, TraceId, binary,
};
use rickbrain_journal::{Error, Head, Log, PartReader, StreamName};

use crate::host_streams;

/// One copy in this many records is indexed, as a place to start reading from.
const WAYPOINT_RECORDS: u64 = 1_024;
/// Part of the directory's name, so that a change of keys starts a new index.
const VERSION: u32 = 2;
/// Opening sled clears buffers of this size, and reads as much again.
const SLED_SEGMENT_BYTES: usize = 32 << 10;

/// The default is empty and in memory, for a reader that shows it every record anyway.
#[derive(Default)]
pub struct Index {
    stored: Option<sled::Db>,
    fresh: BTreeSet<String>,
    next_waypoints: BTreeMap<StreamId, u64>,
}

impl Index {
    /// It is kept in `directory`, if one is given.
    pub fn open(log: &Log, directory: Option<&Path>) -> Result<Self, Error> {
        let streams = host_streams(log)?;
        let stored = directory.and_then(|directory| {
            let config = sled::Config::new().path(directory.join(format!("index-{VERSION}")));
            config.segment_size(SLED_SEGMENT_BYTES).flush_every_ms(None).open().ok()
        });
        let resumed = stored.as_ref().and_then(|db| resume(db, log, &streams));
        let stored = stored.filter(|db| resumed.is_some() || db.clear().is_ok());
        let from_the_start = || streams.iter().map(|name| log.parts(name, 1, Timestamp::NEVER));
        let readers = resumed.map_or_else(|| from_the_start().collect(), Ok)?;

        let mut index = Self { stored, ..Self::default() };
        let mut heads = Vec::new();
        for (name, mut parts) in streams.iter().zip(readers) {
            let before = parts.head();
            while let Some(part) = parts.next_part_past_ticks()? {
                if let Part::Record(record) = part {
                    index.observe(&record);
                }
            }
            heads
                .extend(parts.head().filter(|&head| Some(head) != before).map(|head| (name, head)));
        }
        index.store(&heads);
        Ok(index)
    }

    /// A failure leaves the next query the same reading to do.
    fn store(&self, heads: &[(&StreamName, Head)]) {
        let Some(db) = self.stored.as_ref().filter(|_| !heads.is_empty()) else { return };
        let mut batch = sled::Batch::default();
        for (name, head) in heads {
            let mut bytes = Vec::new();
            binary::append(head, &mut bytes);
            batch.insert(format!("head/{name}").as_str(), bytes);
        }
        self.fresh.iter().for_each(|key| batch.insert(key.as_str(), &[]));
        let _ = db.apply_batch(batch).and_then(|()| db.flush());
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
        let stored =
            self.stored.iter().flat_map(|db| db.scan_prefix(prefix).keys().map_while(Result::ok));
        let stored = stored.filter_map(|key| String::from_utf8(key.to_vec()).ok());
        let fresh = self.fresh.range(prefix.to_owned()..).take_while(|key| key.starts_with(prefix));
        stored
            .chain(fresh.cloned())
            .filter_map(|key| Some(key.get(prefix.len()..)?.to_owned()))
            .collect()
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

    pub(crate) fn records_of(
        &self,
        trace: TraceId,
    ) -> impl Iterator<Item = (StreamName, u64)> + use<> {
        self.scan(&format!("record/{trace}/")).into_iter().filter_map(|rest| place(&rest))
    }

    /// Where to start reading in order to come upon the copy of `original`.
    pub(crate) fn waypoint_before(&self, original: RecordId) -> Option<(StreamName, u64)> {
        let prefix = format!("copy/{}/", original.stream);
        let range = prefix.clone()..format!("{prefix}{:020}0", original.seq);
        let stored =
            self.stored.as_ref().and_then(|db| db.range(range.clone()).keys().next_back()?.ok());
        let stored = stored.and_then(|key| String::from_utf8(key.to_vec()).ok());
        let key = stored.max(self.fresh.range(range).next_back().cloned())?;
        place(key.get(prefix.len()..)?.split_once('/')?.1)
    }
}

fn place(text: &str) -> Option<(StreamName, u64)> {
    let (name, seq) = text.split_once('/')?;
    name.parse().ok().zip(seq.parse().ok())
}

/// A reader of what is new in each stream, if they all still hold the history that was indexed.
fn resume(db: &sled::Db, log: &Log, streams: &[StreamName]) -> Option<Vec<PartReader>> {
    let mut heads = BTreeMap::new();
    for entry in db.scan_prefix("head/") {
        let (key, value) = entry.ok()?;
        let name: StreamName = str::from_utf8(&key).ok()?.strip_prefix("head/")?.parse().ok()?;
        heads.insert(name, binary::decode::<Head>(&value).ok()?);
    }
    let reader = |name| {
        let head = heads.remove(name);
        let parts = log.parts(name, head.map_or(1, |head| head.seq + 1), Timestamp::NEVER).ok()?;
        (head.is_none() || parts.head() == head).then_some(parts)
    };
    let readers: Option<Vec<_>> = streams.iter().map(reader).collect();
    readers.filter(|_| heads.is_empty())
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
