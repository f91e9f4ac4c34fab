//! What can go wrong, and where.

use std::io;

use rickbrain_events::{DecodeError, RecordId};

use crate::{MAX_APPEND_BYTES, MAX_APPEND_COMMITS, MAX_COMMIT_BYTES, StreamName};

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("there is no log at {path}: the directory does not exist")]
    NoLog { path: String },
    #[error("the log has no stream {0}")]
    NoStream(StreamName),
    #[error("the log already has a stream {0}")]
    StreamExists(StreamName),
    #[error(
        "{0:?} is not a stream's name, such as muscle-0123456789abcde or the same with .fork-1"
    )]
    BadName(String),
    #[error("{from} cannot become {to}: a stream keeps its id")]
    OtherStream { from: StreamName, to: StreamName },
    #[error("stream {0} already has a writer: stop that process first")]
    Locked(StreamName),
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: String, cause: io::Error },
    #[error("an earlier write to stream {0} failed: open it again to recover")]
    WriterFailed(StreamName),
    #[error("{path} was deleted or cut while it was being written")]
    Vanished { path: String },
    #[error("stream {0} is not staged, so there is nothing to install")]
    NotStaged(StreamName),
    #[error("record {record} cannot be read: {cause}")]
    Undecodable { record: RecordId, cause: DecodeError },
    /// Raised by those who fold records, so that reading a log has one kind of error.
    #[error(transparent)]
    Config(#[from] rickbrain_events::UnreadableConfig),
    #[error(
        "stream {stream} is pruned through record {through_seq}; the backup that was named then \
         has all of it"
    )]
    Pruned { stream: StreamName, through_seq: u64 },
    #[error("a commit must hold at least one record")]
    EmptyCommit,
    #[error("a commit of {bytes} bytes is over the limit of {MAX_COMMIT_BYTES}")]
    CommitTooLarge { bytes: usize },
    #[error("one append takes at most {MAX_APPEND_COMMITS} commits and {MAX_APPEND_BYTES} bytes")]
    AppendTooLarge,
    #[error("the seal at record {seq} does not match the commits of stream {stream}")]
    SealMismatch { stream: StreamName, seq: u64 },
    #[error("the seal at record {seq} of stream {stream} has a false signature")]
    SealForged { stream: StreamName, seq: u64 },
    #[error(
        "stream {stream}, segment {segment} has format version {version}, which this build cannot \
         read: use a newer one"
    )]
    UnknownVersion { stream: StreamName, segment: String, version: u16 },
    /// `offset` is where the damaged header, block or seal starts, and `seq` is the first record
    /// that cannot be vouched for.
    #[error(
        "stream {stream} is corrupt in segment {segment} at byte {offset}, record {seq}: {damage}"
    )]
    Corrupt { stream: StreamName, segment: String, offset: u64, seq: u64, damage: Damage },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    #[error("the segment is missing")]
    MissingSegment,
    #[error("the segment does not belong here")]
    MisplacedSegment,
    #[error("the segment's header is damaged")]
    SegmentHeader,
    #[error("the segment is cut short")]
    Truncated,
    #[error("the segment is open, but is not the last")]
    NotClosed,
    #[error("a block's header is damaged")]
    BlockHeader,
    #[error("a block's body is damaged")]
    BlockBody,
    #[error(
        "the last block is damaged, as a power loss can leave it; the next writer will set it aside"
    )]
    LastBlock,
    #[error("the hash chain is broken")]
    Chain,
    #[error("the seal is damaged")]
    Seal,
    #[error("the seal's signature is false")]
    Signature,
    #[error("there are bytes after the seal")]
    AfterSeal,
    #[error("what was kept of a pruned segment is damaged")]
    Remnant,
}
