//! Why a file or a row cannot be used, in words that are safe to print.

use std::fmt::{self, Write};
use std::path::Path;

use crate::spill::SpillError;

const SHOWN_CHARACTERS_MAX: usize = 60;

/// Where a row is: text has lines, Parquet and JSON have rows, a JSON calendar has events. All
/// count from one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Line(u32),
    Row(u32),
    Event(u32),
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(number) => write!(formatter, "line {number}"),
            Self::Row(number) => write!(formatter, "row {number}"),
            Self::Event(number) => write!(formatter, "event {number}"),
        }
    }
}

/// What is wrong with one row.
#[derive(Debug, Clone)]
pub(crate) struct Fault {
    pub(crate) field: Option<String>,
    pub(crate) cause: String,
    /// It casts doubt on the other rows too, so skipping this one would not do.
    pub(crate) spoils_file: bool,
}

impl Fault {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { field: None, cause: cause.into(), spoils_file: false }
    }

    /// A value, then what is wrong with it.
    pub(crate) fn of(value: &str, complaint: impl fmt::Display) -> Self {
        match value {
            "" => Self::new("the cell is empty"),
            _ => Self::new(format!("{} {complaint}", quoted(value))),
        }
    }

    pub(crate) fn in_field(self, field: &str) -> Self {
        Self { field: Some(field.to_owned()).filter(|name| !name.is_empty()), ..self }
    }

    pub(crate) fn spoiling_file(self) -> Self {
        Self { spoils_file: true, ..self }
    }
}

/// A refused file. The message names the file, line and field, the cause, and what to do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileError {
    message: String,
    blames_file: bool,
}

impl FileError {
    /// False where the machine failed, as with a full disk.
    pub fn blames_file(&self) -> bool {
        self.blames_file
    }

    fn saying(message: &str) -> Self {
        Self { message: printable(message), blames_file: true }
    }

    pub(crate) fn new(path: &Path, cause: impl fmt::Display) -> Self {
        Self::saying(&format!("{}: {cause}", path.display()))
    }

    pub(crate) fn at(path: &Path, place: Place, fault: &Fault) -> Self {
        let field = fault.field.as_ref().map(|name| format!(", field {}", quoted(name)));
        let (path, field) = (path.display(), field.unwrap_or_default());
        Self::saying(&format!("{path}, {place}{field}: {}", fault.cause))
    }

    pub(crate) fn no_files() -> Self {
        Self::saying("no market file was given; name at least one")
    }
}

impl From<SpillError> for FileError {
    fn from(error: SpillError) -> Self {
        let message = rickbrain_journal::Error::from(error).to_string();
        Self { blames_file: false, ..Self::saying(&message) }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for FileError {}

/// A value from a file, cut short and in backticks.
pub(crate) fn quoted(value: &str) -> String {
    format!("`{}`", shortened(value, SHOWN_CHARACTERS_MAX))
}

pub(crate) fn shortened(text: &str, characters_max: usize) -> String {
    let mut characters = text.chars();
    let shown: String = characters.by_ref().take(characters_max).collect();
    printable(&shown) + characters.next().map_or("", |_| "…")
}

/// Escapes what would steer a terminal or reorder its text.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            let _ = write!(shown, "{}", character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}
