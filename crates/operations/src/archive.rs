//! Copies of a log: whole ones that a host can start from, and excerpts that prove a day or a trade.

mod backup;
mod ends;
mod pack;
#[cfg(test)]
mod samples;

use rickbrain_events::Timestamp;
use rickbrain_journal::{PublicKey, StreamName};

pub use backup::{Copied, backed_up_through, backup, copy_stream, restore};
pub use pack::{Extent, Pack, Subject, Trust};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error("there are no streams to copy")]
    NoStreams,
    #[error("the target holds {0}, which is of another log; choose an empty directory")]
    OtherLog(StreamName),
    #[error(
        "the target's {0} has records that the backup lacks, and a restore overwrites nothing; \
         choose an empty directory"
    )]
    WouldOverwrite(StreamName),
    #[error("the log has no records from {from} to {to}")]
    NothingToPack { from: Timestamp, to: Timestamp },
    #[error(
        "{0} is not sealed that far yet. A host seals its stream at midnight UTC and when it \
         stops; make the pack after that"
    )]
    NotSealed(StreamName),
    #[error("the pack would be over {} MiB; pack single days instead", pack::BYTES_MAX >> 20)]
    PackTooLarge,
    #[error("the pack is not sound: {0}")]
    BadPack(String),
    #[error("the pack is UNSIGNED: anyone could have written its {0}")]
    Unsigned(StreamName),
    #[error("{stream} is signed by {signer}, which is not among the keys given")]
    UnknownSigner { stream: StreamName, signer: PublicKey },
}
