//! Walks one segment file, as long as it was when opened. Readers, verification, recovery and
//! closing all judge bytes here, so they cannot disagree.

use crate::directory::{Directory, remnant_name, segment_name, successor_name};
use crate::format::block::{Block, BlockHeader};
use crate::format::header::{BadHeader, SegmentHeader};
use crate::format::seal::SEAL_TAG;
use crate::storage::ReadFile;
use crate::{Damage, Error, Head, MAX_APPEND_BYTES, Seal};

/// The blocks of an open segment are often tiny, and one read for each would be slow.
const READ_AHEAD_BYTES: usize = 64 << 10;

pub(crate) enum Step {
    Block,
    /// The end of a closed segment.
    Seal(Seal),
    /// The end of an open segment's whole blocks.
    End(Tail),
}

/// What follows the last whole block of an open segment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tail {
    Empty,
    /// The start of a block.
    Incomplete,
    /// A block that fails a checksum, with no sign of another after it.
    Garbled,
}

pub(crate) struct Segment {
    pub(crate) header: SegmentHeader,
    /// The head after the last block walked.
    pub(crate) head: Head,
    /// Where the next block starts.
    pub(crate) offset: u64,
    pub(crate) file: Window,
}

impl Segment {
    pub(crate) fn open(directory: &Directory, first_seq: u64) -> Result<Self, Error> {
        let mut file = Window::open(directory, first_seq)?;
        let corrupt = |file: &Window, damage| directory.corrupt(&file.name, 0, first_seq, damage);
        let header = match file.read(0, SegmentHeader::BYTES)?.map(SegmentHeader::decode) {
            Some(Ok(header)) => header,
            None => return Err(corrupt(&file, Damage::Truncated)),
            Some(Err(BadHeader::Damaged)) => return Err(corrupt(&file, Damage::SegmentHeader)),
            Some(Err(BadHeader::UnknownVersion(version))) => {
                let stream = directory.stream.clone();
                return Err(Error::UnknownVersion { stream, segment: file.name, version });
            }
        };
        if header.stream != directory.stream.id() || header.previous.next_seq() != first_seq {
            return Err(corrupt(&file, Damage::MisplacedSegment));
        }
        if first_seq == 1 && header.previous != Head::genesis(header.stream) {
            return Err(corrupt(&file, Damage::Chain));
        }
        file.read_ahead_bytes = if header.closed { 0 } else { READ_AHEAD_BYTES };
        Ok(Self { header, head: header.previous, offset: SegmentHeader::BYTES as u64, file })
    }

    /// Opens the segment that goes on from `previous`. Every closed segment has one.
    pub(crate) fn open_after(directory: &Directory, previous: Head) -> Result<Self, Error> {
        let segment = Self::open(directory, previous.next_seq())?;
        if segment.header.previous != previous {
            let name = &segment.file.name;
            return Err(directory.corrupt(name, 0, previous.next_seq(), Damage::Chain));
        }
        Ok(segment)
    }

    pub(crate) fn corrupt(&self, damage: Damage) -> Error {
        self.file.directory.corrupt(&self.file.name, self.offset, self.head.next_seq(), damage)
    }

    pub(crate) fn remaining_bytes(&self) -> u64 {
        self.file.size_bytes.saturating_sub(self.offset)
    }

    /// Loads the next block into `block`. A closed segment's block that ends before `from_seq` is
    /// passed by its header alone, and leaves `block` empty. Only a good block moves the walk on.
    pub(crate) fn step(&mut self, block: &mut Block, from_seq: u64) -> Result<Step, Error> {
        block.clear();
        let (closed, stream, offset) = (self.header.closed, self.header.stream, self.offset);
        let Some(bytes) = self.file.read(offset, BlockHeader::BYTES)? else {
            return self.cut_short();
        };
        if closed && bytes.first() == Some(&SEAL_TAG) {
            return self.seal().map(Step::Seal);
        }
        let Some(header) = BlockHeader::decode(bytes, stream, offset) else {
            let is_last = !closed && !self.later_append_began()?;
            return self.garbled(is_last, Damage::BlockHeader);
        };
        if header.first_seq != self.head.next_seq() {
            return Err(self.corrupt(Damage::Chain));
        }
        let body_offset = offset + BlockHeader::BYTES as u64;
        let end = body_offset + header.stored_bytes as u64;
        if end > self.file.size_bytes {
            return self.cut_short();
        }
        if !closed || header.head.seq >= from_seq {
            let body = self.file.read(body_offset, header.stored_bytes)?;
            let Some(body) = body.filter(|body| header.matches(body)) else {
                return self.garbled(!closed && end == self.file.size_bytes, Damage::BlockBody);
            };
            block.load(&header, body, self.head).map_err(|damage| self.corrupt(damage))?;
        }
        (self.head, self.offset) = (header.head, end);
        Ok(Step::Block)
    }

    fn cut_short(&self) -> Result<Step, Error> {
        if self.header.closed || self.offset > self.file.size_bytes {
            return Err(self.corrupt(Damage::Truncated));
        }
        Ok(Step::End(if self.remaining_bytes() == 0 { Tail::Empty } else { Tail::Incomplete }))
    }

    fn garbled(&self, is_last: bool, damage: Damage) -> Result<Step, Error> {
        if is_last { Ok(Step::End(Tail::Garbled)) } else { Err(self.corrupt(damage)) }
    }

    /// An append begins only once the one before it is synced. So any trace of a later one proves
    /// that the damage here is not a torn write.
    fn later_append_began(&mut self) -> Result<bool, Error> {
        let remaining_bytes = self.remaining_bytes();
        if remaining_bytes > (BlockHeader::BYTES + MAX_APPEND_BYTES) as u64 {
            return Ok(true);
        }
        let rest = self.file.read(self.offset, remaining_bytes as usize)?.unwrap_or_default();
        Ok(rest.windows(BlockHeader::BYTES).zip(self.offset..).any(|(bytes, offset)| {
            BlockHeader::decode(bytes, self.header.stream, offset)
                .is_some_and(|header| header.first_seq > self.head.next_seq())
        }))
    }

    fn seal(&mut self) -> Result<Seal, Error> {
        let damage = match self.file.read(self.offset, Seal::BYTES)?.map(Seal::from_bytes) {
            None => Damage::Truncated,
            Some(None) => Damage::Seal,
            Some(Some(seal)) if seal.head() != self.head => Damage::Chain,
            // An empty closed segment would be its own successor.
            Some(Some(_)) if self.head == self.header.previous => Damage::Seal,
            Some(Some(seal)) if seal.is_forged(self.header.stream) => Damage::Signature,
            Some(Some(_)) if self.remaining_bytes() > Seal::BYTES as u64 => Damage::AfterSeal,
            Some(Some(seal)) => return Ok(seal),
        };
        Err(self.corrupt(damage))
    }
}

/// A buffered view of a segment's file.
pub(crate) struct Window {
    directory: Directory,
    name: String,
    file: Box<dyn ReadFile>,
    pub(crate) size_bytes: u64,
    read_ahead_bytes: usize,
    buffer: Vec<u8>,
    buffer_offset: u64,
}

impl Window {
    fn open(directory: &Directory, first_seq: u64) -> Result<Self, Error> {
        // The successor may be renamed between the first two tries.
        for name in [segment_name, successor_name, segment_name].map(|name| name(first_seq)) {
            let Some(file) = directory.open(&name)? else { continue };
            let size = file.size_bytes().map_err(|cause| directory.failed("read", &name, cause));
            return Ok(Self {
                directory: directory.clone(),
                name,
                file,
                size_bytes: size?,
                read_ahead_bytes: 0,
                buffer: Vec::new(),
                buffer_offset: 0,
            });
        }
        // Pruning since the stream was listed is no damage, and must not get the stream set aside.
        if directory.open(&remnant_name(first_seq))?.is_some() {
            return Err(Error::Pruned { stream: directory.stream.clone(), through_seq: first_seq });
        }
        Err(directory.corrupt(&segment_name(first_seq), 0, first_seq, Damage::MissingSegment))
    }

    /// `None` if the file is too short, so no length can make this allocate more than the file has.
    pub(crate) fn read(&mut self, offset: u64, bytes: usize) -> Result<Option<&[u8]>, Error> {
        let (end, available) = (offset + bytes as u64, self.size_bytes.saturating_sub(offset));
        if end > self.size_bytes {
            return Ok(None);
        }
        if offset < self.buffer_offset || end > self.buffer_offset + self.buffer.len() as u64 {
            self.buffer.resize(available.min(bytes.max(self.read_ahead_bytes) as u64) as usize, 0);
            self.buffer_offset = offset;
            if let Err(cause) = self.file.read_exact_at(offset, &mut self.buffer) {
                self.buffer.clear();
                return Err(self.directory.failed("read", &self.name, cause));
            }
        }
        let start = (offset - self.buffer_offset) as usize;
        Ok(self.buffer.get(start..start + bytes))
    }
}
