//! Turns the open segment into a closed one and its successor.

use zstd::bulk::Compressor;

use crate::directory::{Directory, Output, TEMPORARY, segment_name, successor_name};
use crate::format::block::{Block, BlockBuilder};
use crate::format::header::SegmentHeader;
use crate::recovery::OpenSegment;
use crate::segment::{Segment, Step};
use crate::{Commit, Damage, Error, Head, Seal};

/// Large enough to compress well, and small enough to unpack for a single record.
const BLOCK_BYTES: usize = 128 << 10;
/// Recorded backtests spend much of their time here.
const ZSTD_LEVEL: i32 = 1;

/// A closed segment under its temporary name. Until it is put in place, nothing has changed.
pub(crate) struct Packed {
    file: Output,
    seal: Seal,
    /// The head and the offset before the open segment's first block with a commit past the seal.
    rest: (Head, u64),
}

/// The slow half of a close. It only reads the open segment, and no further than `seal`, so the
/// writer may go on appending. The seal must be at the head after one of the segment's commits.
pub(crate) fn pack(directory: &Directory, previous: Head, seal: Seal) -> Result<Packed, Error> {
    let last_seq = seal.head().seq;
    let mut source = Segment::open_after(directory, previous)?;
    let mut closed = Packer::create(directory, TEMPORARY, previous, true)?;
    let (mut block, mut rest) = (Block::default(), (source.head, source.offset));
    while source.head.seq < last_seq && matches!(source.step(&mut block, 0)?, Step::Block) {
        for span in block.spans().iter().filter(|span| span.head.seq <= last_seq) {
            closed.push(block.commit(span), span.head)?;
        }
        if source.head.seq <= last_seq {
            rest = (source.head, source.offset);
        }
    }
    if closed.head != seal.head() {
        return Err(source.corrupt(Damage::Truncated));
    }
    Ok(Packed { file: closed.finish(Some(seal))?, seal, rest })
}

/// The quick half. Commits after the seal move to the successor.
pub(crate) fn put_in_place(
    directory: &Directory,
    open: &OpenSegment,
    Packed { file: mut closed, seal, rest }: Packed,
) -> Result<OpenSegment, Error> {
    let successor_seq = seal.head().next_seq();
    let mut source = Segment::open_after(directory, open.previous)?;
    (source.head, source.offset) = rest;
    let mut next = Packer::create(directory, &successor_name(successor_seq), seal.head(), false)?;
    let mut block = Block::default();
    while let Step::Block = source.step(&mut block, 0)? {
        for span in block.spans().iter().filter(|span| span.head.seq >= successor_seq) {
            next.push(block.commit(span), span.head)?;
        }
    }
    if next.head != open.head {
        return Err(source.corrupt(Damage::Truncated));
    }
    let mut next = next.finish(None)?;
    // It has waited for a while, and is about to replace the only other copy of its commits.
    closed.check_in_place()?;

    // The successor is durable before the closed segment appears. So a late seal loses no commit,
    // and a closed segment without a successor is always a loss, never a crash.
    directory.sync()?;
    closed.rename(segment_name(open.previous.next_seq()))?;
    next.rename(segment_name(successor_seq))?;
    Ok(OpenSegment { file: next, previous: seal.head(), head: open.head })
}

/// Writes the only segment of an empty stream, in a directory that is not yet visible.
pub(crate) fn create_first(directory: &Directory) -> Result<OpenSegment, Error> {
    let genesis = Head::genesis(directory.stream.id());
    let file = Packer::create(directory, &segment_name(1), genesis, false)?.finish(None)?;
    directory.sync()?;
    Ok(OpenSegment { file, previous: genesis, head: genesis })
}

/// Writes a new segment file.
struct Packer {
    header: SegmentHeader,
    file: Output,
    builder: BlockBuilder,
    compressor: Option<Compressor<'static>>,
    head: Head,
}

impl Packer {
    fn create(
        directory: &Directory,
        name: &str,
        previous: Head,
        closed: bool,
    ) -> Result<Self, Error> {
        let header = SegmentHeader { stream: directory.stream.id(), previous, closed };
        let mut file = directory.create(name)?;
        file.append(&header.encode())?;
        let compressor = closed.then(|| Compressor::new(ZSTD_LEVEL)).transpose();
        let compressor = compressor.map_err(|cause| file.failed("compress", cause))?;
        Ok(Self { header, file, builder: BlockBuilder::default(), compressor, head: previous })
    }

    fn push(&mut self, commit: Commit<'_>, head: Head) -> Result<(), Error> {
        self.builder.push(commit);
        self.head = head;
        if self.builder.raw_bytes() >= BLOCK_BYTES { self.write_block() } else { Ok(()) }
    }

    fn write_block(&mut self) -> Result<(), Error> {
        let (stream, offset) = (self.header.stream, self.file.size_bytes());
        let block = self.builder.finish(stream, offset, self.head, self.compressor.as_mut());
        let block = block.map_err(|cause| self.file.failed("compress", cause))?;
        self.file.append(block)?;
        self.builder.clear();
        Ok(())
    }

    fn finish(mut self, seal: Option<Seal>) -> Result<Output, Error> {
        if self.builder.raw_bytes() > 0 {
            self.write_block()?;
        }
        if let Some(seal) = seal {
            self.file.append(&seal.to_bytes())?;
        }
        self.file.sync()?;
        Ok(self.file)
    }
}
