//! Reads a stream in outline: every record, but the muscle's old ticks in stretches.

use std::collections::VecDeque;
use std::thread::JoinHandle;

use rickbrain_events::{Event, Mode, Outline, Part, Record, Role, Timestamp};

use crate::outlines::{Closed, outline};
use crate::{Error, Head, Log, RecordReader, StreamName};

/// How many runs and records are read ahead in search of a standing. An account with a position has
/// one each hour, which takes a third as many with 500 symbols.
const AHEAD_MAX: usize = 100_000;
const THREADS_MAX: usize = 8;
/// A stream's start and its first price are among these.
const OPENING_RECORDS: usize = 1_000;

/// After the end, it goes on with whatever has been written since.
///
/// Where an outline cannot be had, the records themselves follow, and any error is theirs.
pub struct PartReader {
    log: Log,
    stream: StreamName,
    before: Timestamp,
    source: Source,
    outlines: Outlines,
    ahead: VecDeque<Part>,
}

enum Source {
    /// The records up to the first segment that has an outline.
    Start {
        records: RecordReader,
        end_seq: u64,
    },
    Outline(Outline),
    /// All that is left, from this record on. It is opened when it is reached.
    Rest(u64, Option<RecordReader>),
}

impl Log {
    /// Records from `before` on are in no stretch, and settle none.
    pub fn parts(
        &self,
        stream: &StreamName,
        from_seq: u64,
        before: Timestamp,
    ) -> Result<PartReader, Error> {
        let (log, from_seq) = (self.listed_once(std::slice::from_ref(stream))?, from_seq.max(1));
        let mut waiting = VecDeque::from(log.directory(stream).closed_segments()?);
        waiting.retain(|one| one.first_seq >= from_seq && stream.id().role() == Role::Muscle);
        if !waiting.is_empty() && log.is_backtest_of_bars(stream) {
            waiting.clear();
        }
        let records = log.records(stream, from_seq)?;
        let source = match waiting.front() {
            Some(first) => Source::Start { records, end_seq: first.first_seq },
            None => Source::Rest(from_seq, Some(records)),
        };
        let outlines = Outlines { waiting, coming: VecDeque::new(), threads: 0 };
        let (stream, ahead) = (stream.clone(), VecDeque::new());
        Ok(PartReader { log, stream, before, source, outlines, ahead })
    }

    /// Its outlines would hold all of its records, and take longer to make than those to read.
    fn is_backtest_of_bars(&self, stream: &StreamName) -> bool {
        let records = self.records(stream, 1).into_iter().flatten().map_while(Result::ok);
        let verdict = |record: Record| match record.event {
            Event::Started(started) if started.mode == Mode::Live => Some(false),
            Event::Tick(_) => Some(false),
            Event::Bar(_) | Event::PathQuote(_) => Some(true),
            _ => None,
        };
        records.take(OPENING_RECORDS).find_map(verdict) == Some(true)
    }
}

impl PartReader {
    /// For a reader that something waits for. The parts are the same.
    #[must_use]
    pub fn on_all_cores(mut self) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.outlines.threads = (cores + 1).min(THREADS_MAX);
        self
    }

    /// As [`RecordReader::head`], before the first part and once the end has been reached.
    pub fn head(&self) -> Option<Head> {
        match &self.source {
            Source::Start { records, .. } | Source::Rest(_, Some(records)) => Some(records.head()),
            _ => None,
        }
    }

    /// For whoever has no use for ticks: [`Self::next_part`], without most of them.
    pub fn next_part_past_ticks(&mut self) -> Result<Option<Part>, Error> {
        if let Source::Start { records, .. } | Source::Rest(_, Some(records)) = &mut self.source {
            records.take_ticks(usize::MAX, drop)?;
        }
        self.next_part()
    }

    pub fn next_part(&mut self) -> Result<Option<Part>, Error> {
        loop {
            if let Some(part) = self.ahead.pop_front() {
                return Ok(Some(part));
            }
            match &mut self.source {
                Source::Start { records, end_seq } => match records.next_record()? {
                    Some(record) if record.id.seq < *end_seq => {
                        return Ok(Some(Part::Record(record)));
                    }
                    _ => {
                        let next_seq = *end_seq;
                        self.open_outline(next_seq);
                    }
                },
                Source::Outline(_) => self.read_ahead(),
                Source::Rest(_, Some(records)) => {
                    return Ok(records.next_record()?.map(Part::Record));
                }
                Source::Rest(seq, records) => {
                    *records = Some(self.log.records(&self.stream, *seq)?)
                }
            }
        }
    }

    fn open_outline(&mut self, next_seq: u64) {
        let next = self.outlines.next(&self.log, &self.stream);
        self.source = next.map_or(Source::Rest(next_seq, None), Source::Outline);
    }

    /// Up to the next standing, or to where none can be counted on.
    fn read_ahead(&mut self) {
        let mut weight = 0;
        while weight < AHEAD_MAX
            && let Some(part) = self.next_outlined()
        {
            let (is_standing, is_switch) = match &part {
                Part::Record(Record { event, .. }) => (
                    matches!(event, Event::Standing(_)),
                    matches!(event, Event::ExecutionChosen(_)),
                ),
                Part::Stretch(stretch) => {
                    weight += stretch.runs.len() + stretch.closes.len();
                    (false, false)
                }
            };
            weight += 1;
            self.ahead.push_back(part);
            if is_standing {
                for part in &mut self.ahead {
                    if let Part::Stretch(stretch) = part {
                        stretch.is_settled = true;
                    }
                }
            }
            if is_standing || is_switch {
                return;
            }
        }
    }

    fn next_outlined(&mut self) -> Option<Part> {
        while let Source::Outline(outline) = &mut self.source {
            let next_seq = outline.next_seq();
            match outline.next_part() {
                Ok(Some(part)) if part.until() < self.before => return Some(part),
                Ok(None) => self.open_outline(next_seq),
                Ok(Some(_)) | Err(_) => self.source = Source::Rest(next_seq, None),
            }
        }
        None
    }
}

/// Closed segments' outlines in order, some of them made ahead on other threads.
struct Outlines {
    waiting: VecDeque<Closed>,
    coming: VecDeque<JoinHandle<Option<Outline>>>,
    threads: usize,
}

impl Outlines {
    fn next(&mut self, log: &Log, stream: &StreamName) -> Option<Outline> {
        while self.coming.len() < self.threads
            && let Some(&segment) = self.waiting.front()
        {
            let directory = log.directory(stream);
            let make = move || outline(&directory, segment).ok();
            let Ok(thread) = std::thread::Builder::new().spawn(make) else { break };
            self.coming.push_back(thread);
            self.waiting.pop_front();
        }
        match self.coming.pop_front() {
            Some(thread) => thread.join().ok()?,
            None => outline(&log.directory(stream), self.waiting.pop_front()?).ok(),
        }
    }
}

/// No file stays open behind the reader's back: Windows could not move its stream aside.
impl Drop for Outlines {
    fn drop(&mut self) {
        self.coming.drain(..).for_each(|thread| drop(thread.join()));
    }
}
