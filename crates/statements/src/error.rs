//! Why a statement cannot be read or judged.

use std::fmt::Display;
use std::path::Path;

use rickbrain_audit::printable;

const SHOWN_CHARACTERS_MAX: usize = 60;

/// Always a fault of the input. The message names the cause, and what to do.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(printable(&cause.to_string()))
    }
}

/// An error that has yet to learn its file's name.
#[derive(Debug)]
pub(crate) struct Fault {
    row: Option<u32>,
    cause: String,
}

impl Fault {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self { row: None, cause: cause.to_string() }
    }

    pub(crate) fn at(row: u32, cause: impl Display) -> Self {
        Self { row: Some(row), ..Self::new(cause) }
    }

    pub(crate) fn in_file(self, path: &Path) -> Error {
        let row = self.row.map(|number| format!(", row {number}")).unwrap_or_default();
        Error::new(format_args!("{}{row}: {}", path.display(), self.cause))
    }
}

pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", text.chars().take(SHOWN_CHARACTERS_MAX).collect::<String>())
}
