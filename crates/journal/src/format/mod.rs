//! The bytes of a segment, without I/O. Numbers are little-endian.

pub(crate) mod block;
pub(crate) mod header;
pub(crate) mod seal;

/// The largest payload of one commit.
pub const MAX_COMMIT_BYTES: usize = 16 << 20;
/// The most that one append takes, counting up to 9 bytes of framing for each commit.
pub(crate) const MAX_APPEND_BYTES: usize = 64 << 20;
/// The most commits that one append takes.
pub const MAX_APPEND_COMMITS: usize = 1 << 20;

/// Sequence numbers read from a file stay below this, so that sums of them cannot overflow.
const SEQ_LIMIT: u64 = 1 << 62;
const CHECKSUM_BYTES: usize = 4;

/// Joins `fields`, which must fill all but the last four bytes, and ends them with a checksum.
fn join<const BYTES: usize>(salt: &[u8], fields: &[&[u8]]) -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    let mut end = 0;
    for field in fields {
        bytes[end..end + field.len()].copy_from_slice(field);
        end += field.len();
    }
    let checksum = checksum(salt, &bytes[..end]);
    bytes[end..].copy_from_slice(&checksum);
    bytes
}

fn checksum(salt: &[u8], bytes: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(salt);
    hasher.update(bytes);
    hasher.finalize().to_le_bytes()
}

/// Takes apart what [`join`] made.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn checked(salt: &[u8], bytes: &'a [u8]) -> Option<Self> {
        let (fields, stored) = bytes.split_last_chunk()?;
        (checksum(salt, fields) == *stored).then_some(Self(fields))
    }

    fn take<const BYTES: usize>(&mut self) -> Option<[u8; BYTES]> {
        let (field, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*field)
    }

    fn u32(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    /// A sequence number or a count of records.
    fn seq(&mut self) -> Option<u64> {
        self.take().map(u64::from_le_bytes).filter(|seq| (1..SEQ_LIMIT).contains(seq))
    }
}
