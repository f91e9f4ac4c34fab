//! Writing a host's config directory.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rickbrain_auth::{Credential, Secrets};
use rickbrain_config::{COMPLIANCE_FILE, Preset, THRESHOLDS_FILE};
use rickbrain_daemon::{HOST_FILE, HOST_TEMPLATE};
use rickbrain_mt5::PROGRAMS;

use crate::{Error, Result};

/// The hashed files are shared through Git. These belong to one machine.
const GIT_IGNORE: &str =
    "/host.toml\n/peers.toml\n/secrets/\n/tokens/\n/log/\n/staging/\n/MQL5/\n/.*-address\n";

const EXAMPLE_FILE: &str = "strategies/breakout.py";

pub struct Written {
    pub paths: Vec<PathBuf>,
    /// None where the rules were there already.
    pub preset: Option<Preset>,
}

/// Writes what is missing, so it also completes a directory that holds only the two hashed files.
pub fn init(directory: &Path, preset: Option<Preset>) -> Result<Written> {
    let rules = directory.join(COMPLIANCE_FILE);
    let exists =
        || Error::input(format_args!("{} exists, and init never overwrites", rules.display()));
    let preset = match (rules.exists(), preset) {
        (true, Some(_)) => return Err(exists()),
        (true, None) => None,
        (false, preset) => Some(preset.unwrap_or(Preset::DEFAULT)),
    };
    let text = preset.unwrap_or(Preset::DEFAULT).text();
    let files = [
        (COMPLIANCE_FILE, text.compliance.as_str()),
        (THRESHOLDS_FILE, &text.thresholds),
        (HOST_FILE, HOST_TEMPLATE),
        (".gitignore", GIT_IGNORE),
        (EXAMPLE_FILE, include_str!("../../../examples/breakout.py")),
    ];
    let mut written = Vec::new();
    for (path, text) in files.map(|(name, text)| (directory.join(name), text)) {
        if !path.exists() {
            write_new(&path, text)?;
            written.push(path);
        }
    }
    written.extend(Secrets::of(directory).create_missing()?);
    written.extend(write_expert(directory)?);
    if written.is_empty() {
        return Err(exists());
    }
    Ok(Written { paths: written, preset })
}

/// Laid out as a terminal's data folder is. Half of one release and half of another would not
/// compile, so a program's sources are written all together or not at all.
fn write_expert(directory: &Path) -> Result<Vec<PathBuf>> {
    let secret = directory.join("MQL5").join("Files").join("RickBrain").join("secret.txt");
    let mut written = Vec::new();
    for program in PROGRAMS {
        let sources = directory.join("MQL5").join(program.kind).join("RickBrain");
        if !sources.exists() {
            program.files().try_for_each(|(name, text)| write_new(&sources.join(name), text))?;
            written.push(sources);
        }
    }
    if !secret.exists() {
        Secrets::of(directory).copy(Credential::TerminalSecret, &secret)?;
        written.push(secret);
    }
    Ok(written)
}

fn write_new(path: &Path, text: &str) -> Result<()> {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    write().map_err(|error| Error::input(format_args!("cannot write {}: {error}", path.display())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mql5_program_is_written_where_a_terminal_looks_and_again_once_it_is_deleted() {
        let directory = tempfile::TempDir::new().unwrap();
        let mql5 = directory.path().join("MQL5");
        init(directory.path(), None).unwrap();
        for (kind, main) in [("Experts", "RickBrain.mq5"), ("Services", "RickBrainFeed.mq5")] {
            let folder = mql5.join(kind).join("RickBrain");
            fs::remove_dir_all(mql5.join(kind)).unwrap();
            assert_eq!(init(directory.path(), None).unwrap().paths, std::slice::from_ref(&folder));
            assert!(folder.join(main).exists() && folder.join("Mailbox.mqh").exists());
        }
    }
}
