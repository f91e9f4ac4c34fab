//! `deploy.toml`: what is installed where on this machine.

use std::path::{Path, PathBuf};

use rickbrain_auth::read_toml;
use rickbrain_config::ConfigError;
use rickbrain_node::link::HostKind;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    host: Kind,
    pub(crate) program: PathBuf,
    pub(crate) config: PathBuf,
    /// The deploy's own folder.
    pub(crate) state: PathBuf,
    /// Without one, the installed config stays.
    pub(crate) repository: Option<String>,
    pub(crate) branch: Option<String>,
    pub(crate) stop: Vec<String>,
    pub(crate) start: Vec<String>,
    /// A host ends by itself within 14 s of being told to.
    #[serde(default = "seconds::<30>")]
    pub(crate) stop_seconds: u64,
    #[serde(default = "seconds::<30>")]
    pub(crate) start_seconds: u64,
    #[serde(default = "seconds::<60>")]
    pub(crate) watch_seconds: u64,
}

/// The command that the service runs.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Muscle,
    Brain,
    Run,
    Mirror,
}

fn seconds<const COUNT: u64>() -> u64 {
    COUNT
}

impl Plan {
    /// Its paths count from the file's folder.
    pub fn load(file: &Path) -> Result<Self, ConfigError> {
        let mut plan: Self = read_toml(file)?;
        let refuse =
            |cause: &dyn ToString| ConfigError::new(file.display(), None, cause.to_string());
        if plan.stop.is_empty() || plan.start.is_empty() {
            return Err(refuse(&"`stop` and `start` are each a program and its arguments"));
        }
        for path in [&mut plan.program, &mut plan.config, &mut plan.state] {
            let whole = file.parent().unwrap_or(file).join(&path);
            *path = std::path::absolute(whole).map_err(|cause| refuse(&cause))?;
        }
        Ok(plan)
    }

    /// The host that serves the API.
    pub(crate) fn side(&self) -> HostKind {
        match self.host {
            Kind::Muscle | Kind::Run => HostKind::Muscle,
            Kind::Brain => HostKind::Brain,
            Kind::Mirror => HostKind::Mirror,
        }
    }

    pub(crate) fn needs_brain(&self) -> bool {
        matches!(self.host, Kind::Brain | Kind::Run)
    }
}
