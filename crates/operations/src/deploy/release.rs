//! A program with a config: what a deploy puts in place, or puts back.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rickbrain_config::{
    COMPLIANCE_FILE, MODELS_FOLDER, STRATEGIES_FILE, THRESHOLDS_FILE, is_python, read_strategies,
};
use rickbrain_journal::storage::patient;
use serde::{Deserialize, Serialize};

use crate::deploy::files::{self, READABLE, RUNNABLE};
use crate::deploy::process::{self, AT_LENGTH, BRIEFLY};
use crate::deploy::{Error, Result, at};

/// A config's hashed files but for its models, with the programs before the list that names them.
/// Of a list that cannot be read there is only the list, and `check` says why.
pub(crate) fn hashed_files(config: &Path) -> Vec<String> {
    let programs = read_strategies(config).ok().flatten().into_iter().flat_map(|text| text.files);
    let listing =
        config.join(STRATEGIES_FILE).symlink_metadata().is_ok().then_some(STRATEGIES_FILE);
    let others = listing.into_iter().chain([COMPLIANCE_FILE, THRESHOLDS_FILE]).map(str::to_owned);
    programs.map(|file| file.path).chain(others).collect()
}

/// What `rickbrain version` prints. Older builds read it, so fields are only ever added.
#[derive(Serialize, Deserialize)]
pub struct About {
    pub version: String,
    pub edition: Edition,
    pub platform: String,
    /// It writes this one, and reads every earlier one.
    pub log_format: u32,
    /// It refuses an Expert Advisor that speaks any other.
    #[serde(default = "first_protocol")]
    pub terminal_protocol: String,
}

fn first_protocol() -> String {
    "1".to_owned()
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Edition {
    Full,
    Muscle,
}

#[derive(Clone)]
pub(crate) struct Release {
    pub(crate) program: PathBuf,
    pub(crate) config: PathBuf,
}

impl Release {
    pub(crate) fn in_folder(folder: &Path) -> Self {
        Self { program: folder.join(format!("rickbrain{EXE_SUFFIX}")), config: folder.to_owned() }
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = process::command(&self.program);
        command.args(arguments);
        command
    }

    pub(crate) fn about(&self) -> Result<About> {
        let what = "the build does not say what it is";
        let printed = process::run(&mut self.command(&["version", "--json"]), BRIEFLY);
        serde_json::from_str(&printed.or_fail(what)?)
            .map_err(|cause| Error::Failed(format!("{what}: {cause}")))
    }

    /// The config's hash, if this program accepts it.
    pub(crate) fn check(&self) -> Result<String> {
        let what = "the build refuses the config";
        let mut check = self.command(&["config", "check", "--json", "--config", "."]);
        // From inside, so that an error names the file as the repository does.
        let printed = process::run(check.current_dir(&self.config), BRIEFLY).or_fail(what)?;
        let answer: serde_json::Value = serde_json::from_str(&printed).unwrap_or_default();
        let hash = answer["config_hash"].as_str().map(str::to_owned);
        hash.ok_or_else(|| Error::Failed(format!("{what}: it gives no hash")))
    }

    /// Whether this program can fold both hosts' streams, as a host does when it starts.
    pub(crate) fn reads(&self, log: &Path) -> Result<()> {
        let mut read = self.command(&["state", "--log"]);
        process::run(read.arg(log), AT_LENGTH).or_fail("that build cannot read the log").map(drop)
    }

    /// Models are named by their content, so none is ever removed, and they go first.
    pub(crate) fn copy_to(&self, target: &Self) -> Result<()> {
        let (folder, mut names) = (self.config.join(MODELS_FOLDER), Vec::new());
        if folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            for entry in fs::read_dir(&folder).map_err(at(&folder))? {
                names.push(Path::new(MODELS_FOLDER).join(entry.map_err(at(&folder))?.file_name()));
            }
        }
        names.retain(|name| name.extension().is_some_and(|ending| ending == "json"));
        let (hashed, former) = (hashed_files(&self.config), hashed_files(&target.config));
        for name in names.into_iter().chain(hashed.iter().map(PathBuf::from)) {
            // A link in a repository could have any file of this machine published.
            let mut parts = name.ancestors().filter(|part| !part.as_os_str().is_empty());
            if parts.any(|part| self.config.join(part).is_symlink()) {
                return Err(Error::Input(format!("{} must be a file, not a link", name.display())));
            }
            let is_text = is_python(&name.to_string_lossy())
                || name.extension().is_some_and(|ending| ending == "json" || ending == "yaml");
            let (bytes, mode) =
                (files::read(&self.config.join(&name))?, if is_text { READABLE } else { RUNNABLE });
            files::replace(&target.config.join(name), &bytes, mode)?;
        }
        // A module that was left behind in a package would go into the hash.
        let is_left_behind = |name: &&String| {
            !hashed.contains(name) && (*name == STRATEGIES_FILE || !self.config.join(name).exists())
        };
        for path in former.iter().filter(is_left_behind).map(|name| target.config.join(name)) {
            patient::remove_file(&path).map_err(at(&path))?;
        }
        files::replace(&target.program, &files::read(&self.program)?, RUNNABLE)
    }
}
