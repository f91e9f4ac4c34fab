//! Running another program, which may hang or be no program at all.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use crate::deploy::{Error, Result};

const POLL_PERIOD: Duration = Duration::from_millis(20);
const PRINTED_BYTES_MAX: u64 = 1 << 20;

pub(crate) const BRIEFLY: Duration = Duration::from_secs(120);
/// A new build has no snapshot, and reads the whole log.
pub(crate) const AT_LENGTH: Duration = Duration::from_secs(30 * 60);

pub(crate) struct Ran {
    pub(crate) out: String,
    /// None if it exited with 0.
    pub(crate) complaint: Option<String>,
}

impl Ran {
    pub(crate) fn or_fail(self, what: &str) -> Result<String> {
        self.complaint.map_or(Ok(self.out), |why| Err(Error::Failed(format!("{what}: {why}"))))
    }
}

/// It gets neither the deploy's alert credentials nor its token.
pub(crate) fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for secret in ["SMTP_SERVER", "SMTP_USER", "SMTP_PASS", "RICKBRAIN_TOKEN"] {
        command.env_remove(secret);
    }
    for (name, _) in std::env::vars_os() {
        if rickbrain_daemon::is_alert_secret(&name.to_string_lossy()) {
            command.env_remove(name);
        }
    }
    command
}

pub(crate) fn run(command: &mut Command, limit: Duration) -> Ran {
    let (out, complaint) = match wait_for(command, limit) {
        Ok((status, out, _)) if status.success() => (out, None),
        Ok((status, out, err)) if err.trim().is_empty() => (out, Some(status.to_string())),
        Ok((_, out, err)) => (out, Some(err.trim().trim_start_matches("error: ").to_owned())),
        Err(cause) => {
            (String::new(), Some(format!("{}: {cause}", command.get_program().display())))
        }
    };
    Ran { out, complaint }
}

/// Its output goes to files, since a service that it starts would hold a pipe open.
fn wait_for(command: &mut Command, limit: Duration) -> io::Result<(ExitStatus, String, String)> {
    let (out, err) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(out.try_clone()?).stderr(err.try_clone()?);
    let (mut child, began) = (command.spawn()?, tokio::time::Instant::now());
    while began.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok((status, printed(out)?, printed(err)?));
        }
        std::thread::sleep(POLL_PERIOD);
    }
    child.kill()?;
    child.wait()?;
    Err(io::Error::other(format!("it did not end within {} s", limit.as_secs())))
}

fn printed(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(PRINTED_BYTES_MAX).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
