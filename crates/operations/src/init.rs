//! Writing a host's config directory.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rickbrain_auth::{Credential, Secrets};
use rickbrain_config::{COMPLIANCE_FILE, Config, Preset, STRATEGIES_FILE, THRESHOLDS_FILE};
use rickbrain_daemon::{GUARD_HOST_TEMPLATE, HOST_FILE, HOST_TEMPLATE};
use rickbrain_mt5::PROGRAMS;

use crate::{Error, Result};

/// The hashed files are shared through Git. These belong to one machine.
const GIT_IGNORE: &str =
    "/host.toml\n/peers.toml\n/secrets/\n/tokens/\n/log/\n/staging/\n/MQL5/\n/.*-address\n";

const EXAMPLE_FILE: &str = "strategies/breakout.py";

const NO_STRATEGIES: &str =
    "# No strategy runs, so nothing is ever opened: the account is only guarded.\n[]\n";

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Trading,
    /// For somebody who trades by hand, or with another Expert Advisor.
    Guarding,
}

impl Purpose {
    /// A directory that only guards is completed as such, whether or not that is said again.
    pub fn of(directory: &Path, is_guard_asked: bool) -> Result<Self> {
        let only_guards = Config::load(directory).is_ok_and(|config| config.only_guards());
        let is_in_use =
            [STRATEGIES_FILE, HOST_FILE].iter().any(|name| directory.join(name).exists());
        if is_guard_asked && is_in_use && !only_guards {
            return Err(Error::input(format_args!(
                "{} is set up already, and init never overwrites. Use another directory, or put [] \
                 in its {STRATEGIES_FILE} and mode = \"active\" in its {HOST_FILE}",
                directory.display()
            )));
        }
        Ok(if is_guard_asked || only_guards { Self::Guarding } else { Self::Trading })
    }

    pub(crate) fn host_template(self) -> &'static str {
        match self {
            Self::Trading => HOST_TEMPLATE,
            Self::Guarding => GUARD_HOST_TEMPLATE,
        }
    }

    fn strategy_file(self) -> (&'static str, &'static str) {
        match self {
            Self::Trading => (EXAMPLE_FILE, include_str!("../../../examples/breakout.py")),
            Self::Guarding => (STRATEGIES_FILE, NO_STRATEGIES),
        }
    }
}

pub struct Written {
    pub paths: Vec<PathBuf>,
    /// None where the rules were there already.
    pub preset: Option<Preset>,
}

/// Writes what is missing, so it also completes a directory that holds only the two hashed files.
pub fn init(directory: &Path, preset: Option<Preset>, purpose: Purpose) -> Result<Written> {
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
        // Before `host.toml`, which may say active: without this list the scientist would trade.
        purpose.strategy_file(),
        (HOST_FILE, purpose.host_template()),
        (".gitignore", GIT_IGNORE),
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
    fn a_guards_directory_stays_one_and_a_traders_never_becomes_one() {
        let [guards, traders] = [(); 2].map(|()| tempfile::TempDir::new().unwrap());
        let (guards, traders) = (guards.path(), traders.path());
        init(guards, None, Purpose::of(guards, true).unwrap()).unwrap();
        assert!(Config::load(guards).unwrap().only_guards());
        assert!(rickbrain_daemon::Settings::load(guards).unwrap().is_active());
        fs::remove_file(guards.join(HOST_FILE)).unwrap();
        init(guards, None, Purpose::of(guards, false).unwrap()).unwrap();
        assert_eq!(fs::read_to_string(guards.join(HOST_FILE)).unwrap(), GUARD_HOST_TEMPLATE);

        init(traders, None, Purpose::of(traders, false).unwrap()).unwrap();
        assert!(Purpose::of(traders, true).is_err());
    }

    #[test]
    fn each_mql5_program_is_written_where_a_terminal_looks_and_again_once_it_is_deleted() {
        let directory = tempfile::TempDir::new().unwrap();
        let mql5 = directory.path().join("MQL5");
        init(directory.path(), None, Purpose::Trading).unwrap();
        for (kind, main) in [("Experts", "RickBrain.mq5"), ("Services", "RickBrainFeed.mq5")] {
            let folder = mql5.join(kind).join("RickBrain");
            fs::remove_dir_all(mql5.join(kind)).unwrap();
            assert_eq!(
                init(directory.path(), None, Purpose::Trading).unwrap().paths,
                std::slice::from_ref(&folder)
            );
            assert!(folder.join(main).exists() && folder.join("Mailbox.mqh").exists());
        }
    }
}
