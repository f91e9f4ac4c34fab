//! A host's copies of the other host's records, held against the originals.

use rickbrain_events::{Origin, Record, RecordId};
use rickbrain_journal::{Log, RecordReader, StreamName};

use super::Difference;
use crate::Error;

/// Finds the other host's record behind each copy, where the log holds it.
pub(super) struct Originals<'a> {
    log: &'a Log,
    streams: Vec<StreamName>,
    /// And the record that it will return next.
    reader: Option<(RecordReader, RecordId)>,
}

impl<'a> Originals<'a> {
    pub(super) fn of(log: &'a Log) -> Result<Self, Error> {
        Ok(Self { log, streams: log.streams()?, reader: None })
    }

    pub(super) fn check(&mut self, copy: &Record) -> Result<Option<Difference>, Error> {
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
