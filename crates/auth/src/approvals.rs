//! One-shot approvals, signed with an SSH key.
//!
//! A request is *armed* in the lab's stream. A signature *claims* it, and once its effect is done
//! it is *consumed*; or it is invalidated, or expires. Nothing here knows of tokens.

mod claim;
mod install;
mod key;
mod ledger;
mod manifest;
mod register;
mod request;
mod signers;

use std::path::PathBuf;

pub use claim::{Claim, EffectFailure, claim};
pub use install::{STAGING, install_staged, write_atomically};
pub use ledger::{Ledger, Locked};
pub use manifest::manifest;
pub use register::{Approval, Register, Stage};
pub use request::{Draft, LIFETIME_DEFAULT, LIFETIME_MAX, arm};
use rickbrain_events::Timestamp;
pub use signers::{NAMESPACE, SIGNERS_FILE, Signers};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error(transparent)]
    Config(#[from] rickbrain_config::ConfigError),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("no request starts with `{0}`; `rickbrain approve --log DIR` lists them")]
    Unknown(String),
    #[error("several requests start with `{0}`; give more of the id")]
    Ambiguous(String),
    #[error("a request lasts from 1 minute to {LIFETIME_MAX}")]
    Lifetime,
    #[error("refused: {0}")]
    Refused(#[from] Refusal),
    #[error("{0}. The approval stays claimed: approve it again, without a signature, to finish")]
    Unfinished(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("this approval has been used, and works only once")]
    Consumed,
    #[error("the request expired at {0}; make a new one")]
    Expired(Timestamp),
    #[error("the request is void, because {0}; make a new one")]
    Invalidated(String),
    #[error("the request was made for {theirs}, and this is {ours}")]
    OtherHost { theirs: String, ours: String },
    #[error("the request needs a signature, from `ssh-keygen -Y sign -n {NAMESPACE}`")]
    Unsigned,
    #[error("that is not a signature from `ssh-keygen -Y sign`; nothing else can approve")]
    NotASignature,
    #[error("the signature was made with `-n {0}`; sign with `-n {NAMESPACE}`")]
    OtherNamespace(String),
    #[error("key {0} is not in {SIGNERS_FILE}, or may not sign this now")]
    UnknownKey(String),
    #[error(
        "the signature is not of this request's text: it is for another request, or the text \
         changed on its way, as line ends can"
    )]
    OtherText,
}

fn file_error(path: impl Into<PathBuf>, cause: impl ToString) -> Error {
    Error::File { path: path.into(), cause: cause.to_string() }
}
