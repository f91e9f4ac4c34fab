//! Replacing old closed segments by remnants.
//!
//! A remnant has its segment's place in the chain, its seal, and every record but the quotes. So a
//! host can still start from the first record, with any build, and trades can still be traced. The
//! chain no longer vouches for those records: whoever prunes must note each remnant's digest.

use std::collections::VecDeque;

use rickbrain_events::{Decoder, Encoder, Record, Timestamp, binary};
use serde::{Deserialize, Serialize};

use crate::directory::{Directory, remnant_name, segment_name};
use crate::format::block::Block;
use crate::segment::{Segment, Step};
use crate::{Damage, Error, Head, Log, Seal, StreamName};

const DRAFT: &str = "pruning.tmp";
const BYTES_MAX: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
pub(crate) struct Remnant {
    previous: Head,
    seal: Vec<u8>,
    /// Each record's number, and its bytes as a commit of its own.
    pub(crate) records: VecDeque<(u64, Vec<u8>)>,
}

/// What pruning one segment comes to. Paths are from the log's directory.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pruning {
    pub segment: String,
    pub segment_bytes: u64,
    pub remnant: String,
    pub remnant_content: Vec<u8>,
    pub head: Head,
    pub last_at: Timestamp,
}

impl Log {
    /// Where each segment starts that could go, the oldest first. A writer reads the last closed
    /// one when it opens, so that stays.
    pub fn prunable(&self, stream: &StreamName) -> Result<Vec<u64>, Error> {
        let mut segments = self.directory(stream).segments()?;
        segments.truncate(segments.len().saturating_sub(2));
        Ok(segments)
    }

    /// Changes nothing. Within one format, the same segment always gives the same remnant.
    pub fn plan_pruning(&self, stream: &StreamName, first_seq: u64) -> Result<Pruning, Error> {
        let directory = self.directory(stream);
        let (mut segment, mut block) = (Segment::open(&directory, first_seq)?, Block::default());
        let (mut decoder, mut encoder) = (Decoder::new(stream.id()), Encoder::default());
        let (mut records, mut next_seq, mut last_at) =
            (VecDeque::new(), first_seq, Timestamp::EPOCH);
        let seal = loop {
            match segment.step(&mut block, 0)? {
                Step::Seal(seal) => break seal,
                Step::End(_) => return Err(segment.corrupt(Damage::NotClosed)),
                Step::Block => {}
            }
            for span in block.spans() {
                decoder.load(next_seq, block.commit(span).payload);
                next_seq = span.head.next_seq();
                while !decoder.is_exhausted() {
                    let record = decode(&mut decoder)?;
                    last_at = record.at;
                    if record.event.quote().is_none() {
                        encoder.clear();
                        encoder.push(&record);
                        records.push_back((record.id.seq, encoder.payload().to_vec()));
                    }
                }
            }
        };
        let remnant =
            Remnant { previous: segment.header.previous, seal: seal.to_bytes().into(), records };
        let mut remnant_content = Vec::new();
        binary::append(&remnant, &mut remnant_content);
        remnant_content.extend(blake3::hash(&remnant_content).as_bytes());
        Ok(Pruning {
            segment: format!("{stream}/{}", segment_name(first_seq)),
            segment_bytes: segment.file.size_bytes,
            remnant: format!("{stream}/{}", remnant_name(first_seq)),
            remnant_content,
            head: seal.head(),
            last_at,
        })
    }

    /// Prunes the oldest segment, if it ends by `through_seq` and `is_agreed`, and says whether it
    /// did. It may run beside the writer, and be cut off anywhere; but only one may run at a time.
    pub fn prune_oldest(
        &self,
        stream: &StreamName,
        through_seq: u64,
        is_agreed: impl FnOnce(&Pruning) -> bool,
    ) -> Result<bool, Error> {
        let Some(&first_seq) = self.prunable(stream)?.first() else { return Ok(false) };
        let (directory, plan) = (self.directory(stream), self.plan_pruning(stream, first_seq)?);
        if plan.head.seq > through_seq || !is_agreed(&plan) {
            return Ok(false);
        }
        let mut draft = directory.create(DRAFT)?;
        draft.append(&plan.remnant_content)?;
        draft.sync()?;
        draft.rename(remnant_name(first_seq))?;
        directory.remove(&segment_name(first_seq))?;
        directory.sync().map(|()| true)
    }

    /// The path of each remnant, from the log's directory.
    pub fn remnants(&self, stream: &StreamName) -> Result<Vec<String>, Error> {
        let (remnants, _) = self.directory(stream).remnants()?;
        Ok(remnants.into_iter().map(|seq| format!("{stream}/{}", remnant_name(seq))).collect())
    }

    /// The last record whose segment has been pruned, or 0.
    pub fn pruned_through(&self, stream: &StreamName) -> Result<u64, Error> {
        Ok(self.directory(stream).remnants()?.1)
    }
}

pub(crate) fn decode(decoder: &mut Decoder) -> Result<Record, Error> {
    let record = decoder.next_id();
    decoder.next_record().map_err(|cause| Error::Undecodable { record, cause })
}

impl Remnant {
    /// With its seal and its size. `previous` is the head that it must go on from, if that is known.
    pub(crate) fn read(
        directory: &Directory,
        first_seq: u64,
        previous: Option<Head>,
    ) -> Result<(Self, Seal, u64), Error> {
        let name = remnant_name(first_seq);
        let corrupt = |damage| directory.corrupt(&name, 0, first_seq, damage);
        let unreadable = |cause| directory.failed("read", &name, cause);
        let mut file = directory.open(&name)?.ok_or_else(|| corrupt(Damage::MissingSegment))?;
        let size_bytes = file.size_bytes().map_err(unreadable)?;
        let mut bytes = vec![0; size_bytes.min(BYTES_MAX) as usize];
        file.read_exact_at(0, &mut bytes).map_err(unreadable)?;
        let checked = bytes.split_last_chunk().filter(|(body, hash)| blake3::hash(body) == **hash);
        let remnant: Option<Self> = checked.and_then(|(body, _)| binary::decode(body).ok());
        let remnant = remnant.ok_or_else(|| corrupt(Damage::Remnant))?;
        let seal = Seal::from_bytes(&remnant.seal).ok_or_else(|| corrupt(Damage::Seal))?;
        let follows_on = remnant.previous.next_seq() == first_seq && first_seq <= seal.head().seq;
        if !follows_on || previous.is_some_and(|head| head != remnant.previous) {
            return Err(corrupt(Damage::Chain));
        }
        if seal.is_forged(directory.stream.id()) {
            return Err(corrupt(Damage::Signature));
        }
        Ok((remnant, seal, size_bytes))
    }
}

/// The records of a stream's remnants, one file at a time.
pub(crate) struct Remains {
    directory: Directory,
    /// Where the next remnant starts.
    next_seq: u64,
    through_seq: u64,
    records: VecDeque<(u64, Vec<u8>)>,
}

impl Remains {
    /// None unless `from_seq` lies in a pruned segment.
    pub(crate) fn open(directory: Directory, from_seq: u64) -> Result<Option<Self>, Error> {
        let (remnants, through_seq) = directory.remnants()?;
        let next_seq = remnants.into_iter().rfind(|&first_seq| first_seq <= from_seq).unwrap_or(1);
        let remains = Self { directory, next_seq, through_seq, records: VecDeque::new() };
        Ok((from_seq <= through_seq).then_some(remains))
    }

    pub(crate) fn through_seq(&self) -> u64 {
        self.through_seq
    }

    pub(crate) fn next_commit(&mut self) -> Result<Option<(u64, Vec<u8>)>, Error> {
        while self.records.is_empty() && self.next_seq <= self.through_seq {
            let (remnant, seal, _) = Remnant::read(&self.directory, self.next_seq, None)?;
            (self.records, self.next_seq) = (remnant.records, seal.head().next_seq());
        }
        Ok(self.records.pop_front())
    }
}
