//! An excerpt of the hosts' streams that anybody with their public keys can check.
//!
//! Each part is an unbroken run of commits that ends at a seal. Hashing the commits in turn must
//! arrive at the head that the seal signs, so no record can be changed, added or left out.

mod bytes;

use rickbrain_audit::{host_streams, seq_at};
use rickbrain_events::{Decoder, Record, Role, Span, StreamId, Timestamp, TraceId};
use rickbrain_journal::{Commit, Entry, Head, Log, PublicKey, Seal, StreamName};
use serde::{Deserialize, Serialize};

use crate::archive::Error;

/// Unpacked. A day of ticks on a busy symbol is about 20 MiB.
pub(crate) const BYTES_MAX: usize = 1 << 30;

/// What a pack was made to show. It only chooses a view of the records, and is not signed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// By its first instant in UTC.
    Day(Timestamp),
    Trace(TraceId),
}

#[derive(Debug, Clone, Copy)]
pub enum Trust<'a> {
    /// Every part must be signed by one of these.
    Keys(&'a [PublicKey]),
    /// The chain alone, which finds accidents and no forgery.
    ChainOnly,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pack {
    pub subject: Subject,
    parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq)]
struct Part {
    stream: StreamId,
    /// The head before the first commit.
    start: Head,
    commits: Vec<(u32, Vec<u8>)>,
    seal: Seal,
}

/// What a sound part vouches for: everything that its stream recorded between two records.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Extent {
    pub stream: StreamId,
    pub first_seq: u64,
    pub last_seq: u64,
    pub from: Timestamp,
    pub through: Timestamp,
    pub signer: Option<PublicKey>,
}

impl Pack {
    /// The records from `from` through `through`, and on to each stream's next seal.
    pub fn cut(
        log: &Log,
        subject: Subject,
        from: Timestamp,
        through: Timestamp,
    ) -> Result<Self, Error> {
        let (to, mut parts, mut room) = (through + Span::from_millis(1), Vec::new(), BYTES_MAX);
        for stream in host_streams(log)? {
            let (first_seq, end_seq) = (seq_at(log, &stream, from)?, seq_at(log, &stream, to)?);
            if first_seq < end_seq {
                // The record before the first shows that the period's start is not cut off.
                parts.push(Part::cut(
                    log,
                    &stream,
                    (first_seq - 1).max(1),
                    end_seq - 1,
                    &mut room,
                )?);
            }
        }
        if parts.is_empty() {
            return Err(Error::NothingToPack { from, to });
        }
        Ok(Self { subject, parts })
    }

    pub fn verify(&self, trust: Trust<'_>) -> Result<Vec<Extent>, Error> {
        let extents: Vec<Extent> =
            self.parts.iter().map(|part| part.verify(trust)).collect::<Result<_, _>>()?;
        // Without its first commits a part still hashes to its seal, so the start is checked apart.
        let is_cut = |extent: &&Extent| match self.subject {
            Subject::Day(day) => extent.first_seq > 1 && extent.from >= day,
            Subject::Trace(trace) => {
                extent.stream == trace.root().stream && extent.first_seq > trace.root().seq
            }
        };
        if let Some(Extent { stream, .. }) = extents.iter().find(is_cut) {
            return Err(Error::BadPack(format!("its first records of {stream} are cut off")));
        }
        if extents.iter().all(|extent| extent.stream.role() != Role::Muscle) {
            return Err(Error::BadPack("it has no records of the muscle's".to_owned()));
        }
        Ok(extents)
    }

    /// One stream after the other. Believe them only after [`Self::verify`].
    pub fn records(&self) -> impl Iterator<Item = Result<Record, Error>> {
        self.parts.iter().flat_map(Part::records)
    }
}

impl Part {
    fn cut(
        log: &Log,
        stream: &StreamName,
        first_seq: u64,
        last_seq: u64,
        room: &mut usize,
    ) -> Result<Self, Error> {
        let mut reader = log.reader(stream, first_seq)?;
        let (start, mut commits) = (reader.head(), Vec::new());
        loop {
            match reader.next_entry()?.ok_or_else(|| Error::NotSealed(stream.clone()))? {
                Entry::Commit { commit, .. } => {
                    let size = commit.payload.len() + bytes::COMMIT_OVERHEAD;
                    *room = room.checked_sub(size).ok_or(Error::PackTooLarge)?;
                    commits.push((commit.records, commit.payload.to_vec()));
                }
                Entry::Seal(seal) if seal.head().seq >= last_seq => {
                    // A seal that lands while the stream is read comes after later commits.
                    let mut seq = start.seq;
                    commits.retain(|&(records, _)| {
                        seq += u64::from(records);
                        seq <= seal.head().seq
                    });
                    return Ok(Self { stream: stream.id(), start, commits, seal });
                }
                Entry::Seal(_) => {}
            }
        }
    }

    fn verify(&self, trust: Trust<'_>) -> Result<Extent, Error> {
        let stream = StreamName::from(self.stream);
        let bad = |what: &str| Error::BadPack(format!("{what} in {stream}"));
        let commits =
            self.commits.iter().map(|(records, payload)| Commit { records: *records, payload });
        if commits.fold(self.start, Head::after) != self.seal.head() {
            return Err(bad("the records do not hash to their seal"));
        }
        if self.seal.is_forged(self.stream) {
            return Err(bad("the seal's signature is false"));
        }
        match (trust, self.seal.signer()) {
            (Trust::Keys(_), None) => return Err(Error::Unsigned(stream)),
            (Trust::Keys(keys), Some(signer)) if !keys.contains(&signer) => {
                return Err(Error::UnknownSigner { stream, signer });
            }
            _ => {}
        }
        let mut times = None;
        for record in self.records() {
            let at = record?.at;
            times = Some(times.map_or((at, at), |(from, _)| (from, at)));
        }
        let (from, through) = times.ok_or_else(|| bad("there are no records"))?;
        let (first_seq, last_seq) = (self.start.seq + 1, self.seal.head().seq);
        Ok(Extent {
            stream: self.stream,
            first_seq,
            last_seq,
            from,
            through,
            signer: self.seal.signer(),
        })
    }

    fn records(&self) -> impl Iterator<Item = Result<Record, Error>> {
        let (mut decoder, mut commits) = (Decoder::new(self.stream), self.commits.iter());
        let mut next_seq = self.start.seq.saturating_add(1);
        std::iter::from_fn(move || {
            while decoder.is_exhausted() {
                let (records, payload) = commits.next()?;
                decoder.load(next_seq, payload);
                next_seq = next_seq.saturating_add((*records).into());
            }
            let record = decoder.next_id();
            let unreadable = |cause| rickbrain_journal::Error::Undecodable { record, cause }.into();
            Some(decoder.next_record().map_err(unreadable))
        })
    }
}

#[cfg(test)]
mod tests;
