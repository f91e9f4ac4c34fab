//! What both hosts do around their engine: restore, commit, snapshot, and trade records with the
//! partner. Time and frames are arguments and storage is a trait, so the fault simulator runs this
//! very code.

mod intake;
mod latest_decisions;
pub mod link;
mod marks;
mod node;
mod restore;
mod sequencer;
mod skimmer;
pub mod snapshot;
mod tail;

use crate::link::HostKind;
use rickbrain_config::Config;
use rickbrain_events::UnreadableConfig;
use rickbrain_events::engine::{Engine, Projection, StepError};
use rickbrain_events::{Record, Role, Skim, StreamId, Timestamp};
use rickbrain_journal::{Log, SigningKey};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use latest_decisions::LatestDecisions;
pub use node::{Node, mend, repair};
pub use restore::{CaughtUp, catch_up, fold};
pub use skimmer::{FoldError, Skimmer};
pub use tail::{Position, Tail};

use crate::snapshot::Build;

/// The projections that one host runs.
pub trait Host: Projection + Skim + Clone + Default + Serialize + Send + 'static {
    const SIDE: HostKind;
    const ROLE: Role;
    type Bookkeeping: Bookkeeping;

    /// Whether this record of the partner's is an input here.
    fn subscribes_to(record: &Record) -> bool;

    /// From a snapshot. Each host writes this out, so that its large decoder is compiled only once.
    fn decode(snapshot: &[u8]) -> Option<Engine<Self>>;

    /// Whether an answer from outside is awaited.
    fn is_asking(&self) -> bool {
        false
    }
}

/// What a live host must remember of its stream, beyond what decisions depend on.
pub trait Bookkeeping:
    Skim + Clone + Default + Serialize + DeserializeOwned + Send + 'static
{
    fn note(&mut self, record: &Record) -> Result<(), UnreadableConfig>;
}

impl Bookkeeping for () {
    fn note(&mut self, _: &Record) -> Result<(), UnreadableConfig> {
        Ok(())
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Now {
    /// What records are stamped with: the world's time, or a feed's.
    pub at: Timestamp,
    /// Real time from any origin, which never jumps. Silence is measured by it.
    pub wall: Timestamp,
}

#[derive(Clone)]
pub struct Setup {
    pub log: Log,
    pub key: SigningKey,
    pub config: Config,
    pub version: String,
    pub build: Build,
    /// Drawn afresh for each opening.
    pub nonce: u64,
    /// Both hosts run in one process and write into one log.
    pub shares_log: bool,
    /// Another machine holds a copy of this host's stream.
    pub is_paired: bool,
    pub segment_bytes: u64,
}

/// Each of these stops the host.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error(transparent)]
    Step(#[from] StepError),
    #[error(transparent)]
    Config(#[from] UnreadableConfig),
    #[error("stream {0} is a backtest's; a live host needs a log of its own")]
    Backtest(StreamId),
}

impl From<FoldError> for Error {
    fn from(error: FoldError) -> Self {
        match error {
            FoldError::Log(cause) => cause.into(),
            FoldError::Config(cause) => cause.into(),
        }
    }
}

impl Error {
    /// Whether files went from under a running host. It can be opened again on what is left.
    pub fn is_loss_of_files(&self) -> bool {
        use rickbrain_journal::Error::{Io, NoLog, NoStream, Vanished};
        match self {
            Self::Log(Vanished { .. } | NoLog { .. } | NoStream(_)) => true,
            Self::Log(Io { cause, .. }) => cause.kind() == std::io::ErrorKind::NotFound,
            _ => false,
        }
    }
}
