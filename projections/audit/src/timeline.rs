//! A log's streams read as one, in order of time.

mod typed;

use rickbrain_events::{Origin, Part, Record, RecordId, Role, Timestamp};
use rickbrain_journal::{Error, Log, PartReader, RecordReader, StreamName};

pub(crate) use typed::looks_like_a_time;
pub use typed::moment;

/// The hosts' streams that tell the account's story: no imports, and no branch that a fork left.
pub fn host_streams(log: &Log) -> Result<Vec<StreamName>, Error> {
    let mut streams = log.streams()?;
    streams.retain(|name| {
        name.branch().is_none() && matches!(name.id().role(), Role::Muscle | Role::Brain)
    });
    Ok(streams)
}

/// The first record at or after `time`, or the one to be written next. A stream's clock never runs
/// backwards, so this is a bisection and reads a few blocks.
pub fn seq_at(log: &Log, stream: &StreamName, time: Timestamp) -> Result<u64, Error> {
    let is_early = |seq| -> Result<bool, Error> {
        Ok(log.records(stream, seq)?.next_record()?.is_some_and(|record| record.at < time))
    };
    if !is_early(1)? {
        return Ok(1);
    }
    let (mut early, mut late) = (1, log.head(stream)?.seq + 1);
    while late - early > 1 {
        let middle = early + (late - early) / 2;
        *(if is_early(middle)? { &mut early } else { &mut late }) = middle;
    }
    Ok(late)
}

/// If a stream has been pruned, the time from which it still has every tick.
pub fn pruned_until(log: &Log, stream: &StreamName) -> Result<Option<Timestamp>, Error> {
    Ok(match log.pruned_through(stream)? {
        0 => None,
        last => log.records(stream, last + 1)?.next_record()?.map(|first| first.at),
    })
}

/// One stream's records, or its parts.
pub trait Source {
    type Item;

    fn read(&mut self) -> Result<Option<Self::Item>, Error>;

    fn place_of(item: &Self::Item) -> Place;
}

/// What decides an item's turn.
#[derive(Clone, Copy)]
pub struct Place {
    id: RecordId,
    at: Timestamp,
    origin: Origin,
    cause: Option<RecordId>,
}

impl Source for RecordReader {
    type Item = Record;

    fn read(&mut self) -> Result<Option<Record>, Error> {
        self.next_record()
    }

    fn place_of(&Record { id, at, origin, cause, .. }: &Record) -> Place {
        Place { id, at, origin, cause }
    }
}

impl Source for PartReader {
    type Item = Part;

    fn read(&mut self) -> Result<Option<Part>, Error> {
        self.next_part()
    }

    fn place_of(part: &Part) -> Place {
        match part {
            Part::Record(record) => RecordReader::place_of(record),
            Part::Stretch(one) => {
                Place { id: one.first, at: one.from, origin: Origin::Input, cause: None }
            }
        }
    }
}

struct Lane<S: Source> {
    reader: S,
    next: Option<S::Item>,
}

/// Records from `from` up to, but not including, `to`. None comes before its cause.
pub struct Timeline<S: Source = RecordReader> {
    lanes: Vec<Lane<S>>,
    to: Timestamp,
}

impl Timeline<PartReader> {
    /// All that the streams hold, with old ticks in stretches.
    pub fn in_outline(log: &Log, streams: &[StreamName]) -> Result<Self, Error> {
        let lane = |name| {
            let mut reader = log.parts(name, 1, Timestamp::NEVER)?;
            Ok(Lane { next: reader.next_part()?, reader })
        };
        let lanes = streams.iter().map(lane).collect::<Result<_, Error>>()?;
        Ok(Self { lanes, to: Timestamp::NEVER })
    }

    /// [`Self::next_record`], compiled here, where it is optimised for speed.
    #[inline(never)]
    pub fn next_part(&mut self) -> Result<Option<Part>, Error> {
        self.next_record()
    }
}

impl Timeline {
    pub fn open(
        log: &Log,
        streams: &[StreamName],
        from: Timestamp,
        to: Timestamp,
    ) -> Result<Self, Error> {
        Self::starting_at(log, streams, |name| seq_at(log, name, from), to)
    }

    /// Each stream from the record that `first_seq` gives.
    pub fn starting_at(
        log: &Log,
        streams: &[StreamName],
        first_seq: impl Fn(&StreamName) -> Result<u64, Error>,
        to: Timestamp,
    ) -> Result<Self, Error> {
        let lane = |name| {
            let mut reader = log.records(name, first_seq(name)?)?;
            Ok(Lane { next: reader.next_record()?, reader })
        };
        Ok(Self { lanes: streams.iter().map(lane).collect::<Result<_, Error>>()?, to })
    }

    /// Both hosts, from the beginning.
    pub fn of_hosts(log: &Log) -> Result<Self, Error> {
        Self::open(log, &host_streams(log)?, Timestamp::EPOCH, Timestamp::NEVER)
    }
}

impl<S: Source> Timeline<S> {
    /// After the end, goes on with whatever has been written since.
    pub fn look_again(&mut self) -> Result<(), Error> {
        for lane in self.lanes.iter_mut().filter(|lane| lane.next.is_none()) {
            lane.next = lane.reader.read()?;
        }
        Ok(())
    }

    pub fn next_record(&mut self) -> Result<Option<S::Item>, Error> {
        let Some(index) = self.earliest() else { return Ok(None) };
        let lane = &mut self.lanes[index];
        Ok(std::mem::replace(&mut lane.next, lane.reader.read()?))
    }

    /// Causes decide before clocks do, since two hosts' clocks never quite agree.
    fn earliest(&self) -> Option<usize> {
        let heads = || {
            let heads = self.lanes.iter().enumerate();
            heads.filter_map(|(index, lane)| Some((index, S::place_of(lane.next.as_ref()?))))
        };
        let heads = || heads().filter(|(_, record)| record.at < self.to);
        let waits = |record: &Place| {
            let cause = record.cause.filter(|cause| cause.stream != record.id.stream);
            cause.is_some_and(|cause| {
                heads().any(|(_, head)| head.id.stream == cause.stream && head.id.seq <= cause.seq)
            })
        };
        let order = |record: &Place| (waits(record), record.at, record.origin == Origin::Input);
        heads().min_by_key(|(_, record)| order(record)).map(|(index, _)| index)
    }
}

impl<S: Source> Iterator for Timeline<S> {
    type Item = Result<S::Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_record().transpose()
    }
}
