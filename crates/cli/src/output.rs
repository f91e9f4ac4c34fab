//! Results: to standard output as text or JSON, and to files.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::{Path, PathBuf};

use rickbrain_audit::is_unprintable;
use rickbrain_journal::storage::{patient, private};
use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use tempfile::NamedTempFile;

use crate::failure::{Failure, Outcome};

pub(crate) struct Output {
    pub(crate) json: bool,
    stdout: BufWriter<Stdout>,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        Self { json, stdout: BufWriter::new(io::stdout()) }
    }

    /// One line of JSON, or the text.
    pub(crate) fn either(&mut self, value: &impl Serialize, text: impl Display) -> Outcome {
        if self.json { self.json_line(value) } else { self.line(text) }
    }

    pub(crate) fn json_line(&mut self, value: &impl Serialize) -> Outcome {
        let mut serializer = Serializer::with_formatter(&mut self.stdout, TerminalSafe);
        value.serialize(&mut serializer).map_err(io::Error::from)?;
        self.line("")
    }

    pub(crate) fn line(&mut self, text: impl Display) -> Outcome {
        Ok(writeln!(self.stdout, "{text}")?)
    }

    pub(crate) fn flush(&mut self) -> Outcome {
        Ok(self.stdout.flush()?)
    }
}

/// JSON lets through characters that a terminal obeys. Escaped, they read back the same.
struct TerminalSafe;

impl Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        to: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (index, found) in text.char_indices().filter(|&(_, one)| is_unprintable(one)) {
            write!(to, "{}\\u{:04x}", &text[written..index], u32::from(found))?;
            written = index + found.len_utf8();
        }
        to.write_all(&text.as_bytes()[written..])
    }
}

/// A file that is claimed before a run starts and appears only when it is whole.
pub(crate) struct ResultFile {
    path: PathBuf,
    draft: NamedTempFile,
}

impl ResultFile {
    pub(crate) fn claim(path: &Path) -> Outcome<Self> {
        // Unlike a temporary file, a result gets the permissions of any other new file.
        Self::claim_by(path, |draft| File::create_new(draft))
    }

    /// For records of the log, which only the file's owner and group may read.
    pub(crate) fn claim_private(path: &Path) -> Outcome<Self> {
        Self::claim_by(path, |draft| private::options().create_new(true).open(draft))
    }

    fn claim_by(path: &Path, create: fn(&Path) -> io::Result<File>) -> Outcome<Self> {
        let refuse = |cause: &dyn Display| {
            Failure::input(format_args!("cannot write {}: {cause}", path.display()))
        };
        if path.exists() && !path.is_file() {
            return Err(refuse(&"it is not a regular file"));
        }
        let directory =
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let draft = std::fs::create_dir_all(directory)
            .and_then(|()| tempfile::Builder::new().make_in(directory, create));
        Ok(Self { path: path.to_owned(), draft: draft.map_err(|error| refuse(&error))? })
    }

    pub(crate) fn write(mut self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Outcome {
        let written = fill(&mut self.draft).and_then(|()| patient::persist(self.draft, &self.path));
        written.map_err(|error| {
            Failure::run(format_args!("cannot write {}: {error}", self.path.display()))
        })
    }
}

/// Progress, on standard error. Work goes on if nobody is left to read it.
pub(crate) fn say(text: &str) {
    let _ = writeln!(io::stderr(), "{}", rickbrain_audit::printable(text));
}
