//! A log as tables, for notebooks and spreadsheets. `docs/forensics.md` lists the files.

mod catch_up;
mod formats;
mod rows;
mod table;

pub use catch_up::{Export, Filter, Written};
pub use formats::Format;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Log(#[from] rickbrain_journal::Error),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: std::path::PathBuf, cause: std::io::Error },
}
