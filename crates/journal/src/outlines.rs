//! A closed segment's outline, and the files that keep it.
//!
//! They are a cache that every build shares. One that is missing, damaged or of another history is
//! made again from its segment, so they are never synced.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rickbrain_events::{OUTLINE_VERSION, Outline, Outliner, RecordId};

use crate::directory::{Directory, io_error};
use crate::format::block::Block;
use crate::segment::{Segment, Step};
use crate::{Damage, Error, Head, Log, StreamName};

const DIRECTORY: &str = "outlines";
/// Far more than the outline of the largest segment.
const BYTES_MAX: u64 = 1 << 30;
const ZSTD_LEVEL: i32 = 1;

/// Its first record, and that of the segment after it.
#[derive(Clone, Copy)]
pub(crate) struct Closed {
    pub(crate) first_seq: u64,
    pub(crate) next_seq: u64,
}

/// Windows renames no folder while a file in it is open, and outlines are made on a thread of their own.
pub(crate) fn pause_outlining() -> MutexGuard<'static, ()> {
    static OUTLINING: Mutex<()> = Mutex::new(());
    OUTLINING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Log {
    /// Saves the outline of each closed segment that lacks one, and removes those of segments that
    /// are gone. Given what it returned last time, it looks at newer segments only.
    pub fn keep_outlines(
        &self,
        stream: &StreamName,
        done: Option<Head>,
        goes_on: impl Fn() -> bool,
    ) -> Result<Head, Error> {
        let directory = self.directory(stream);
        let still_holds =
            |head: &Head| head_before(&directory, head.next_seq()).ok() == Some(*head);
        let mut done = done.filter(still_holds).unwrap_or(Head::genesis(stream.id()));
        let segments = directory.closed_segments()?;
        let newer = &segments[segments.partition_point(|one| one.first_seq <= done.seq)..];
        for &segment in newer.iter().take_while(|_| goes_on()) {
            let _reading = pause_outlining();
            let head = head_before(&directory, segment.next_seq)?;
            if load(&directory, segment, head).is_none() {
                save(&directory, segment, head, &make(&directory, segment, head)?)?;
            }
            done = head;
        }
        // Those of pruned segments, and of another version.
        let oldest = file_name(segments.first().map_or(0, |segment| segment.first_seq));
        let files = self.storage().list(&folder(stream)).unwrap_or_default();
        let version = format!(".v{OUTLINE_VERSION}");
        for file in files.iter().filter(|file| file.name < oldest || !file.name.ends_with(&version))
        {
            let _ = self.storage().remove(&format!("{}/{}", folder(stream), file.name));
        }
        Ok(done)
    }

    /// Removes the outlines of streams that are gone.
    pub fn drop_stray_outlines(&self) -> Result<(), Error> {
        let streams = self.streams()?;
        for entry in self.storage().list(DIRECTORY).unwrap_or_default() {
            if entry.name.parse().is_ok_and(|name| !streams.contains(&name)) {
                let _ = self.storage().remove(&format!("{DIRECTORY}/{}", entry.name));
            }
        }
        Ok(())
    }
}

impl Directory {
    pub(crate) fn closed_segments(&self) -> Result<Vec<Closed>, Error> {
        let closed = |pair: &[u64]| Closed { first_seq: pair[0], next_seq: pair[1] };
        Ok(self.segments()?.windows(2).map(closed).collect())
    }
}

pub(crate) fn outline(directory: &Directory, segment: Closed) -> Result<Outline, Error> {
    let head = head_before(directory, segment.next_seq)?;
    let kept = load(directory, segment, head).and_then(|packed| zstd::decode_all(&*packed).ok());
    let bytes = kept.map_or_else(|| make(directory, segment, head), Ok)?;
    Ok(Outline::new(RecordId { stream: directory.stream.id(), seq: segment.first_seq }, bytes))
}

fn head_before(directory: &Directory, first_seq: u64) -> Result<Head, Error> {
    Ok(Segment::open(directory, first_seq)?.header.previous)
}

/// Checks all that a reader does. `head` is what the next segment goes on from.
fn make(
    directory: &Directory,
    Closed { first_seq, .. }: Closed,
    head: Head,
) -> Result<Vec<u8>, Error> {
    let stream = directory.stream.id();
    let (mut segment, mut block) = (Segment::open(directory, first_seq)?, Block::default());
    let mut outliner = Outliner::new(RecordId { stream, seq: first_seq });
    loop {
        match segment.step(&mut block, 0)? {
            Step::Seal(seal) if seal.head() == head => return Ok(outliner.finish()),
            Step::Seal(_) => return Err(segment.corrupt(Damage::Chain)),
            Step::End(_) => return Err(segment.corrupt(Damage::NotClosed)),
            Step::Block => {}
        }
        for span in block.spans() {
            let taken = outliner.take_commit(block.commit(span).payload);
            taken.map_err(|cause| Error::Undecodable { record: outliner.next_id(), cause })?;
            if outliner.next_id().seq != span.head.next_seq() {
                return Err(segment.corrupt(Damage::BlockBody));
            }
        }
    }
}

fn folder(stream: &StreamName) -> String {
    format!("{DIRECTORY}/{stream}")
}

fn file_name(first_seq: u64) -> String {
    format!("{first_seq:020}.v{OUTLINE_VERSION}")
}

fn path(directory: &Directory, segment: Closed) -> String {
    format!("{}/{}", folder(&directory.stream), file_name(segment.first_seq))
}

/// It ties the bytes to one segment of one history.
fn checksum(segment: Closed, head: Head, packed: &[u8]) -> blake3::Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(head.hash.as_bytes()).update(&segment.first_seq.to_le_bytes());
    hasher.update(packed).finalize()
}

fn load(directory: &Directory, segment: Closed, head: Head) -> Option<Vec<u8>> {
    let mut file = directory.storage.open(&path(directory, segment)).ok()?;
    let mut bytes = vec![0; file.size_bytes().ok().filter(|&size| size <= BYTES_MAX)? as usize];
    file.read_exact_at(0, &mut bytes).ok()?;
    let stated = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
    (checksum(segment, head, &bytes) == *stated).then_some(bytes)
}

fn save(directory: &Directory, segment: Closed, head: Head, outline: &[u8]) -> Result<(), Error> {
    let (storage, path) = (&*directory.storage, path(directory, segment));
    let write = || {
        let mut bytes = zstd::bulk::compress(outline, ZSTD_LEVEL)?;
        bytes.extend(checksum(segment, head, &bytes).as_bytes());
        storage.create_directory(DIRECTORY)?;
        storage.create_directory(&folder(&directory.stream))?;
        storage.create(&path)?.append(&bytes)
    };
    write().map_err(|cause| io_error(storage, "write", &path, cause))
}
