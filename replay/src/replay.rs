//! Feeding a stream's inputs to fresh projections, and comparing all that they decide.

use std::iter::Peekable;
use std::ops::Range;

use rickbrain_audit::pruned_until;
#[cfg(feature = "brain")]
use rickbrain_brain::Brain;
use rickbrain_events::engine::{Engine, Projection};
use rickbrain_events::{Cause, Event, Origin, Record, RecordId, Role, Span, Timestamp};
use rickbrain_journal::{Log, RecordReader, StreamName};
use rickbrain_muscle::Muscle;
use rickbrain_node::link::branches;
use rickbrain_node::snapshot::{self, Build};
use serde::de::DeserializeOwned;

use crate::Error;

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Replayed {
    /// How many records were found equal.
    pub records: u64,
    pub streams: usize,
    /// How many records before the period had to be read.
    pub folded: u64,
    /// How many streams began from a snapshot.
    pub snapshots: usize,
    /// The versions that made the recording.
    pub versions: Vec<String>,
    pub first_difference: Option<Difference>,
}

/// One side is missing where the other decided something more.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub place: RecordId,
    pub recorded: Option<Record>,
    pub replayed: Option<Record>,
}

impl Difference {
    fn either(&self) -> Option<&Record> {
        self.recorded.as_ref().or(self.replayed.as_ref())
    }
}

/// Replays every host's stream in the log, and checks what each took from the other.
pub fn replay(log: &Log) -> Result<Replayed, Error> {
    replay_period(log, Timestamp::EPOCH..Timestamp::NEVER, None)
}

/// Earlier records are only folded in, from the nearest snapshot of `build` if there is one. So the
/// period is decided with the config and the state that its hosts had.
pub fn replay_period(
    log: &Log,
    period: Range<Timestamp>,
    build: Option<Build>,
) -> Result<Replayed, Error> {
    let mut all = Replayed::default();
    for name in log.streams()? {
        let one = match name.id().role() {
            _ if branches::is_damaged(&name) || branches::is_in_transit(&name) => continue,
            Role::Muscle => resume::<Muscle>(log, &name, &period, build)?,
            #[cfg(feature = "brain")]
            Role::Brain => resume::<Brain>(log, &name, &period, build)?,
            #[cfg(not(feature = "brain"))]
            Role::Brain => continue,
            Role::Import | Role::Lab => continue,
        };
        all.records += one.records;
        all.streams += 1;
        all.folded += one.folded;
        all.snapshots += one.snapshots;
        all.versions.extend(one.versions);
        let differences = all.first_difference.into_iter().chain(one.first_difference);
        all.first_difference =
            differences.min_by_key(|found| found.either().map(|record| record.at));
    }
    all.versions.sort();
    all.versions.dedup();
    Ok(all)
}

pub fn replay_stream<P: Projection>(
    log: &Log,
    name: &StreamName,
    state: P,
) -> Result<Replayed, Error> {
    decide_again(log, name, Engine::new(name.id(), state), &(Timestamp::EPOCH..Timestamp::NEVER))
}

fn resume<P: Projection + Default + DeserializeOwned>(
    log: &Log,
    name: &StreamName,
    period: &Range<Timestamp>,
    build: Option<Build>,
) -> Result<Replayed, Error> {
    let period = &(period.start.max(whole_from(log, name)?)..period.end);
    let loaded = build.and_then(|build| snapshot::load(log, name, build, period.start));
    let snapshots = usize::from(loaded.is_some());
    let engine = loaded.unwrap_or_else(|| Engine::new(name.id(), P::default()));
    Ok(Replayed { snapshots, ..decide_again(log, name, engine, period)? })
}

/// Without its ticks a pruned part cannot be decided again. A day of them mends the bars' state.
pub(crate) fn whole_from(log: &Log, name: &StreamName) -> Result<Timestamp, Error> {
    Ok(pruned_until(log, name)?.map_or(Timestamp::EPOCH, |cut| cut + Span::days(1)))
}

fn decide_again<P: Projection>(
    log: &Log,
    name: &StreamName,
    mut engine: Engine<P>,
    period: &Range<Timestamp>,
) -> Result<Replayed, Error> {
    let mut recorded = log.records(name, engine.last().seq + 1)?.peekable();
    let mut originals = Originals { log, streams: log.streams()?, reader: None };
    let mut result = Replayed { streams: 1, ..Replayed::default() };
    while let Some(input) = recorded.next().transpose()? {
        if input.at >= period.end {
            break;
        }
        if let Event::Started(started) = &input.event {
            // Of the starts before the period, only the last wrote any of it.
            result.versions.retain(|_| input.at >= period.start);
            result.versions.push(started.version.clone());
        }
        if input.at < period.start {
            engine.restore(&input);
            result.folded += 1;
            continue;
        }
        let before = engine.last().seq;
        let mut difference = originals.check(&input)?;
        if difference.is_none() {
            difference = replay_step(&mut engine, input, &mut recorded)?;
        }
        result.records +=
            difference.as_ref().map_or(engine.last().seq, |at| at.place.seq - 1) - before;
        if difference.is_some() {
            return Ok(Replayed { first_difference: difference, ..result });
        }
    }
    Ok(result)
}

fn replay_step<P: Projection>(
    engine: &mut Engine<P>,
    input: Record,
    recorded: &mut Peekable<RecordReader>,
) -> Result<Option<Difference>, Error> {
    // A host that was down records no timers for the time that it missed.
    let is_start = matches!(
        input.event,
        Event::ConfigLoaded(_)
            | Event::ExecutionChosen(_)
            | Event::ServicesChosen(_)
            | Event::Started(_)
    );
    let event = input.event.clone();
    let step = match (input.origin, input.cause, engine.due(input.at).filter(|_| !is_start)) {
        (Origin::Decided, ..) => {
            return Ok(Some(Difference { place: input.id, recorded: Some(input), replayed: None }));
        }
        (_, _, Some(deadline)) => engine.input(deadline, Event::TIMER)?,
        (Origin::Peer, Some(record), None) => {
            engine.receive(input.at, Cause { record, trace: input.trace }, event)?
        }
        (_, _, None) => engine.input(input.at, event)?,
    };
    let mut expected = Some(input);
    for replayed in step {
        if expected.is_none() {
            let is_input = |next: &Result<Record, _>| {
                next.as_ref().is_ok_and(|one| one.origin != Origin::Decided)
            };
            expected = recorded.next_if(|next| !is_input(next)).transpose()?;
        }
        let recorded = expected.take();
        if recorded.as_ref() != Some(replayed) {
            return Ok(Some(Difference {
                place: replayed.id,
                recorded,
                replayed: Some(replayed.clone()),
            }));
        }
    }
    Ok(None)
}

/// Finds the other host's record behind each copy, where the log holds it.
struct Originals<'a> {
    log: &'a Log,
    streams: Vec<StreamName>,
    /// And the record that it will return next.
    reader: Option<(RecordReader, RecordId)>,
}

impl Originals<'_> {
    fn check(&mut self, copy: &Record) -> Result<Option<Difference>, Error> {
        let (Origin::Peer, Some(place)) = (copy.origin, copy.cause) else { return Ok(None) };
        let mut branches = self.streams.iter().filter(|name| name.id() == place.stream);
        // Of a forked stream, either branch may be the one that was read.
        let (Some(name), None) = (branches.next(), branches.next()) else { return Ok(None) };
        let usable = self
            .reader
            .take()
            .filter(|(_, next)| next.stream == place.stream && next.seq <= place.seq);
        let mut reader =
            usable.map_or_else(|| self.log.records(name, place.seq), |(reader, _)| Ok(reader))?;
        let found = reader.find(|record| !record.as_ref().is_ok_and(|one| one.id.seq < place.seq));
        self.reader = Some((reader, RecordId { seq: place.seq + 1, ..place }));
        let differs =
            |original: &Record| (&original.event, original.trace) != (&copy.event, copy.trace);
        Ok(found.transpose()?.filter(differs).map(|original| Difference {
            place: copy.id,
            recorded: Some(copy.clone()),
            replayed: Some(original),
        }))
    }
}
