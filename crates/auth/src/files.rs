//! Small files that only their owner may read, and that appear whole or not at all.

use std::io::{self, Write};
use std::path::Path;

use rickbrain_config::{ConfigError, read_text};
use rickbrain_journal::storage::patient;
use serde::de::DeserializeOwned;
use tempfile::NamedTempFile;

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, ConfigError> {
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.map(|before| before.matches('\n').count() + 1);
        // The message alone: the line itself may hold a secret that was put there by mistake.
        ConfigError::new(path.display(), line, error.message())
    })
}

pub(crate) fn write_private(path: &Path, text: &str) -> Result<(), ConfigError> {
    let write = || -> io::Result<()> {
        let directory = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        std::fs::create_dir_all(directory)?;
        let mut draft = NamedTempFile::new_in(directory)?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        patient::persist(draft, path)
    };
    write().map_err(|error| ConfigError::new(path.display(), None, error))
}
