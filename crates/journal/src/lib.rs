//! Hash-chained, append-only streams of commits.
//!
//! A [`Log`] is a directory of streams. Each stream has one [`Writer`] and any number of
//! [`Reader`]s, in any process. Payloads are opaque. `schemas/segments.md` gives the byte format.

mod chain;
mod chores;
mod close;
mod directory;
mod error;
mod fetch;
mod format;
mod log;
mod name;
mod outlines;
mod parts;
mod prune;
mod reader;
mod records;
mod recovery;
mod segment;
pub mod storage;
mod unfolder;
mod verify;
mod writer;

pub use chain::{Commit, Hash, Head};
pub use chores::{Backlog, Chore, Chores, Errand};
pub use ed25519_dalek::SigningKey;
pub use error::{Damage, Error};
use format::MAX_APPEND_BYTES;
pub use format::seal::{PublicKey, Seal};
pub use format::{MAX_APPEND_COMMITS, MAX_COMMIT_BYTES};
pub use log::Log;
pub use name::StreamName;
pub use parts::PartReader;
pub use prune::Pruning;
pub use reader::{Entry, Reader};
pub use records::{RecordReader, RecordWriter};
pub use recovery::{DroppedTail, Recovery};
pub use storage::{Disk, MemoryStorage, Storage};
pub use unfolder::Unfolder;
pub use verify::Verified;
pub use writer::{Installed, Writer, WriterOptions};
