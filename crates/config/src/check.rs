//! Finding what is wrong in a config file, and the line that it is on.

use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::ops::RangeInclusive;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use rickbrain_events::{Currency, Factor};

use crate::locate::line_of;

/// Several times what the terminal's terms of 500 symbols take.
const FILE_BYTES_MAX: u64 = 1 << 20;

/// serde speaks of Rust's types, which mean nothing to whoever edits the file.
const PLAIN_WORDS: [(&str, &str); 11] = [
    ("invalid type:", "found"),
    ("invalid value:", "found"),
    ("unknown variant", "found"),
    ("missing field", "needs the key"),
    ("found null", "found no value"),
    ("expected string or map", "expected a word"),
    ("floating point", "the number"),
    ("expected f64", "expected a plain number such as 0.05 or 100000, with no quotes, % or comma"),
    ("expected u32", "expected a whole number from 0 up, such as 3"),
    ("expected u64", "expected a whole number from 0 up, such as 3"),
    ("expected usize", "expected a whole number from 0 up, such as 3"),
];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    pub(crate) file: String,
    pub(crate) line: Option<usize>,
    pub(crate) key: String,
    pub(crate) cause: String,
}

impl ConfigError {
    pub fn new(file: impl Display, line: Option<usize>, cause: impl Display) -> Self {
        Self { file: file.to_string(), line, key: String::new(), cause: cause.to_string() }
    }

    pub(crate) fn at_key(file: &str, key: impl Display, cause: impl Display) -> Self {
        Self { key: key.to_string(), ..Self::new(file, None, cause) }
    }

    /// For a text that was generated, whose lines nobody can look up.
    pub fn without_line(self) -> String {
        Self { line: None, ..self }.to_string()
    }

    /// Quotes the line with its invisible characters spelt out, since one of them may be the fault.
    pub(crate) fn syntax(file: &str, text: &str, line: Option<usize>, error: impl Display) -> Self {
        let error = error.to_string();
        let cause = error.split(" at line ").next().unwrap_or_default();
        let cause = match line.and_then(|line| text.lines().nth(line.checked_sub(1)?)) {
            Some(spelt) => {
                let start: String = spelt.trim_matches(' ').chars().take(80).collect();
                let shown = start.escape_debug().to_string().replace("\\\"", "\"");
                format!("cannot be read ({cause}) at or just before `{shown}`")
            }
            None => format!("cannot be read ({cause})"),
        };
        Self::new(file, line, cause)
    }
}

impl Display for ConfigError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.file)?;
        if let Some(line) = self.line {
            write!(out, ", line {line}")?;
        }
        if !self.key.is_empty() {
            write!(out, ", `{}`", self.key)?;
        }
        write!(out, ": {}", self.cause)
    }
}

/// A config file's text, without a byte-order mark and with CRLF as LF: Git on Windows rewrites
/// line ends, and both hosts must arrive at one hash.
pub fn read_text(path: &Path) -> Result<String, ConfigError> {
    let refuse = |cause: &dyn Display| ConfigError::new(path.display(), None, cause);
    let file = File::open(path)
        .map_err(|error| refuse(&format!("{error}; `rickbrain init` writes a config directory")))?;
    let mut bytes = Vec::new();
    let mut decoded = DecodeReaderBytes::new(file).take(FILE_BYTES_MAX + 1);
    decoded.read_to_end(&mut bytes).map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > FILE_BYTES_MAX {
        return Err(refuse(&"a config file may be 1 MiB at most"));
    }
    let text = str::from_utf8(&bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        ConfigError::new(path.display(), Some(line), "this is not UTF-8; save the file as UTF-8")
    })?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A fault at a dotted key, not yet placed in a file.
#[derive(Debug)]
pub(crate) struct Fault {
    pub(crate) key: String,
    pub(crate) cause: String,
}

pub(crate) type Checked = Result<(), Fault>;

impl Fault {
    pub(crate) fn new(key: impl Display, cause: impl Display) -> Self {
        Self { key: key.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn of_serde(error: &serde_path_to_error::Error<serde_json::Error>) -> Self {
        let key = error.path().to_string();
        let cause = error.inner().to_string();
        // serde lists every known key after an unknown one, which buries the point.
        let cause = if cause.starts_with("unknown field") {
            "no such key; check its spelling against docs/config.md"
        } else {
            cause.split(" at line ").next().unwrap_or_default()
        };
        let cause = PLAIN_WORDS
            .iter()
            .fold(cause.to_owned(), |cause, (rust, plain)| cause.replace(rust, plain));
        Self::new(key.trim_matches(['.', '?']), cause)
    }

    pub(crate) fn under(self, parent: impl Display) -> Self {
        Self { key: format!("{parent}.{}", self.key).trim_end_matches('.').to_owned(), ..self }
    }

    pub(crate) fn place(self, file: &str, text: &str) -> ConfigError {
        let line = line_of(&self.key, text);
        ConfigError { file: file.to_owned(), line, key: self.key, cause: self.cause }
    }
}

pub(crate) fn require(holds: bool, key: &str, cause: impl Display) -> Checked {
    if holds { Ok(()) } else { Err(Fault::new(key, cause)) }
}

pub(crate) fn within<T: PartialOrd + Display>(
    key: &str,
    value: T,
    range: RangeInclusive<T>,
) -> Checked {
    let (least, most) = (range.start(), range.end());
    require(range.contains(&value), key, format_args!("{value} is not from {least} to {most}"))
}

/// Above zero and at most one, where one is a share that makes sense.
pub(crate) fn share(key: &str, value: impl Into<Option<Factor>>) -> Checked {
    let Some(value) = value.into() else { return Ok(()) };
    let cause = format_args!("{value} is not a fraction above 0 and up to 1; write 0.05 for 5%");
    require(value.is_positive() && value <= Factor::ONE, key, cause)
}

/// Above zero and below one. A 1 here is far likelier to mean 1% than the whole account.
pub(crate) fn fraction(key: &str, value: impl Into<Option<Factor>>) -> Checked {
    let Some(value) = value.into() else { return Ok(()) };
    let cause = format_args!("{value} is not a fraction between 0 and 1; write 0.05 for 5%");
    require(value.is_positive() && value < Factor::ONE, key, cause)
}

/// Codes are compared as they stand, so `usd` would match no rate and no news.
pub(crate) fn currency(key: &str, code: impl Into<Option<Currency>>) -> Checked {
    let Some(code) = code.into() else { return Ok(()) };
    let cause = format_args!("{code} is not a code in capitals, such as USD");
    require(code.as_str().bytes().all(|letter| letter.is_ascii_uppercase()), key, cause)
}
