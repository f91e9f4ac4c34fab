//! Following both hosts' streams as they grow, from any position.

use std::fmt;
use std::str::FromStr;

use crate::link::branches;
use rickbrain_events::{ParseError, Record, RecordId, Role, StreamId};
use rickbrain_journal::{Error, Log, RecordReader};

/// The last record of each stream that a consumer has had. A stream that is not named starts at 1.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Position(pub Vec<RecordId>);

impl Position {
    /// The end of each host's stream, as far as the disk shows.
    pub fn end_of(log: &Log) -> Result<Self, Error> {
        let mut ends = Self::unbounded(log)?;
        for end in &mut ends.0 {
            end.seq = log.head(&end.stream.into())?.seq;
        }
        Ok(ends)
    }

    /// Beyond any record of the hosts' streams. It reads no segment, so it is cheap to ask often.
    pub fn unbounded(log: &Log) -> Result<Self, Error> {
        let mut ends = Vec::new();
        for role in [Role::Muscle, Role::Brain] {
            let stream = branches::main_stream(log, role)?;
            ends.extend(stream.map(|stream| RecordId { stream, seq: u64::MAX }));
        }
        Ok(Self(ends))
    }

    fn seq(&self, stream: StreamId) -> u64 {
        self.0.iter().find(|place| place.stream == stream).map_or(0, |place| place.seq)
    }

    fn pass(&mut self, record: RecordId) {
        match self.0.iter_mut().find(|place| place.stream == record.stream) {
            Some(place) => *place = record,
            None => self.0.push(record),
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places: Vec<String> = self.0.iter().map(RecordId::to_string).collect();
        formatter.pad(&if places.is_empty() { "start".to_owned() } else { places.join(",") })
    }
}

impl FromStr for Position {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let place = |text: &str| {
            let (stream, seq) = text.trim().split_once(':')?;
            Some(RecordId { stream: stream.parse().ok()?, seq: seq.parse().ok()? })
        };
        let places =
            if text == "start" { Some(Vec::new()) } else { text.split(',').map(place).collect() };
        let expected =
            "`start`, or a position such as muscle-0123456789abcde:70,brain-0123456789abcde:9";
        places.map(Self).ok_or_else(|| ParseError::new(text, expected))
    }
}

/// It reads the disk at its own pace, so the writers never know of it.
pub struct Tail {
    log: Log,
    position: Position,
    lanes: Vec<Lane>,
}

struct Lane {
    stream: StreamId,
    reader: RecordReader,
    next: Option<Record>,
}

impl Tail {
    pub fn new(log: Log, after: Position) -> Self {
        Self { log, position: after, lanes: Vec::new() }
    }

    /// Where to resume so as to get the record after the last one returned.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The next record up to `end`, in order of time. One that answers the other stream waits for
    /// its cause, if that is here.
    pub fn next_record(&mut self, end: &Position) -> Result<Option<Record>, Error> {
        for &RecordId { stream, seq } in &end.0 {
            let passed = self.position.seq(stream);
            if passed >= seq {
                continue;
            }
            if self.lanes.iter().all(|lane| lane.stream != stream) {
                let reader = self.log.records(&stream.into(), passed + 1)?;
                self.lanes.push(Lane { stream, reader, next: None });
            }
            if let Some(lane) =
                self.lanes.iter_mut().find(|lane| lane.stream == stream && lane.next.is_none())
            {
                lane.next = lane.reader.next_record()?;
            }
        }
        let lanes = self.lanes.iter().enumerate();
        let heads = lanes.filter_map(|(index, lane)| Some((index, lane.next.as_ref()?)));
        let is_to_come = |cause: RecordId| {
            heads
                .clone()
                .any(|(_, head)| head.id.stream == cause.stream && head.id.seq <= cause.seq)
        };
        let first =
            heads.clone().min_by_key(|(_, head)| (head.cause.is_some_and(is_to_come), head.at));
        let record = first.map(|(index, _)| index).and_then(|index| self.lanes[index].next.take());
        Ok(record.inspect(|record| self.position.pass(record.id)))
    }
}
