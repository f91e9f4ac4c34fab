//! Blocks: runs of whole commits behind a header.

use std::io;
use std::ops::Range;

use rickbrain_events::StreamId;
use zstd::bulk::{Compressor, Decompressor};

use super::{Fields, MAX_APPEND_BYTES, MAX_APPEND_COMMITS, MAX_COMMIT_BYTES, join};
use crate::{Commit, Damage, Hash, Head};

const BLOCK_TAG: u8 = b'B';

pub(crate) struct BlockHeader {
    pub(crate) first_seq: u64,
    /// The head after the block's last commit.
    pub(crate) head: Head,
    /// Less than `raw_bytes` if the body is compressed, and otherwise equal.
    pub(crate) stored_bytes: usize,
    raw_bytes: usize,
    body_checksum: u32,
}

impl BlockHeader {
    pub(crate) const BYTES: usize = 65;

    /// Ties a header to its place, so that recovery, searching past damage, does not take a copy
    /// of a header inside a payload for a block.
    fn salt(stream: StreamId, offset: u64) -> [u8; 16] {
        (u128::from(offset) << 64 | u128::from(stream.bits())).to_le_bytes()
    }

    fn encode(&self, stream: StreamId, offset: u64) -> [u8; Self::BYTES] {
        join(
            &Self::salt(stream, offset),
            &[
                &[BLOCK_TAG],
                &self.first_seq.to_le_bytes(),
                &(self.head.next_seq() - self.first_seq).to_le_bytes(),
                &(self.stored_bytes as u32).to_le_bytes(),
                &(self.raw_bytes as u32).to_le_bytes(),
                self.head.hash.as_bytes(),
                &self.body_checksum.to_le_bytes(),
            ],
        )
    }

    pub(crate) fn decode(bytes: &[u8], stream: StreamId, offset: u64) -> Option<Self> {
        if bytes.first() != Some(&BLOCK_TAG) {
            return None;
        }
        let mut fields = Fields::checked(&Self::salt(stream, offset), bytes)?;
        let [_tag] = fields.take()?;
        let (first_seq, records) = (fields.seq()?, fields.seq()?);
        let (stored_bytes, raw_bytes) = (fields.u32()? as usize, fields.u32()? as usize);
        let head = Head { seq: first_seq + records - 1, hash: Hash::from_bytes(fields.take()?) };
        let body_checksum = fields.u32()?;
        (stored_bytes <= raw_bytes && raw_bytes <= MAX_APPEND_BYTES).then_some(Self {
            first_seq,
            head,
            stored_bytes,
            raw_bytes,
            body_checksum,
        })
    }

    pub(crate) fn matches(&self, stored: &[u8]) -> bool {
        crc32fast::hash(stored) == self.body_checksum
    }
}

/// Gathers commits into a block. Its buffers are reused from block to block.
pub(crate) struct BlockBuilder {
    /// Room for the header, and then the commits, so that a plain block is written from here.
    plain: Vec<u8>,
    compressed: Vec<u8>,
    records: u64,
}

impl Default for BlockBuilder {
    fn default() -> Self {
        Self { plain: vec![0; BlockHeader::BYTES], compressed: Vec::new(), records: 0 }
    }
}

impl BlockBuilder {
    pub(crate) fn push(&mut self, commit: Commit<'_>) {
        put_varint(&mut self.plain, commit.records);
        put_varint(&mut self.plain, commit.payload.len() as u32);
        self.plain.extend_from_slice(commit.payload);
        self.records += u64::from(commit.records);
    }

    pub(crate) fn raw_bytes(&self) -> usize {
        self.plain.len() - BlockHeader::BYTES
    }

    pub(crate) fn clear(&mut self) {
        self.plain.truncate(BlockHeader::BYTES);
        self.records = 0;
    }

    /// The block to write at `offset`, given the head after its last commit.
    pub(crate) fn finish(
        &mut self,
        stream: StreamId,
        offset: u64,
        head: Head,
        compressor: Option<&mut Compressor<'_>>,
    ) -> io::Result<&[u8]> {
        let (raw_bytes, first_seq) = (self.raw_bytes(), head.next_seq() - self.records);
        let shrinks = compressor.map_or(Ok(false), |zstd| self.compress(zstd))?;
        let block = if shrinks { &mut self.compressed } else { &mut self.plain };
        let (room, stored) = block.split_at_mut(BlockHeader::BYTES);
        let (stored_bytes, body_checksum) = (stored.len(), crc32fast::hash(stored));
        let header = BlockHeader { first_seq, head, stored_bytes, raw_bytes, body_checksum };
        room.copy_from_slice(&header.encode(stream, offset));
        Ok(block)
    }

    /// Says whether that made it smaller.
    fn compress(&mut self, zstd: &mut Compressor<'_>) -> io::Result<bool> {
        let raw = &self.plain[BlockHeader::BYTES..];
        self.compressed.resize(BlockHeader::BYTES, 0);
        self.compressed.reserve(zstd::zstd_safe::compress_bound(raw.len()));
        let mut after_header = io::Cursor::new(&mut self.compressed);
        after_header.set_position(BlockHeader::BYTES as u64);
        Ok(zstd.compress_to_buffer(raw, &mut after_header)? < raw.len())
    }
}

/// Where a commit lies in a [`Block`].
#[derive(Clone)]
pub(crate) struct Span {
    records: u32,
    payload: Range<usize>,
    /// The head after the commit.
    pub(crate) head: Head,
}

/// The commits of one block, all checked before any is handed out. Its buffers are reused.
#[derive(Default)]
pub(crate) struct Block {
    raw: Vec<u8>,
    spans: Vec<Span>,
    decompressor: Decompressor<'static>,
}

impl Block {
    pub(crate) fn spans(&self) -> &[Span] {
        &self.spans
    }

    pub(crate) fn commit(&self, span: &Span) -> Commit<'_> {
        Commit { records: span.records, payload: &self.raw[span.payload.clone()] }
    }

    pub(crate) fn clear(&mut self) {
        self.raw.clear();
        self.spans.clear();
    }

    /// Leaves the block empty on failure.
    pub(crate) fn load(
        &mut self,
        header: &BlockHeader,
        stored: &[u8],
        previous: Head,
    ) -> Result<(), Damage> {
        self.clear();
        let damage = match self.unpack(header, stored).and_then(|()| self.split(previous)) {
            Some(head) if head == header.head => return Ok(()),
            Some(_) => Damage::Chain,
            None => Damage::BlockBody,
        };
        self.clear();
        Err(damage)
    }

    fn unpack(&mut self, header: &BlockHeader, stored: &[u8]) -> Option<()> {
        if header.stored_bytes == header.raw_bytes {
            self.raw.extend_from_slice(stored);
        } else {
            self.raw.reserve(header.raw_bytes);
            self.decompressor.decompress_to_buffer(stored, &mut self.raw).ok()?;
        }
        (self.raw.len() == header.raw_bytes).then_some(())
    }

    fn split(&mut self, mut head: Head) -> Option<Head> {
        let mut rest = self.raw.as_slice();
        while !rest.is_empty() {
            let (records, bytes) = (take_varint(&mut rest)?, take_varint(&mut rest)? as usize);
            if records == 0 || bytes > MAX_COMMIT_BYTES || self.spans.len() == MAX_APPEND_COMMITS {
                return None;
            }
            let start = self.raw.len() - rest.len();
            head = head.after(Commit { records, payload: rest.split_off(..bytes)? });
            self.spans.push(Span { records, payload: start..start + bytes, head });
        }
        Some(head)
    }
}

fn put_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn take_varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut value = 0_u64;
    for shift in [0, 7, 14, 21, 28] {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return value.try_into().ok();
        }
    }
    None
}
