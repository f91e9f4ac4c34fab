//! Pythons that have imported NumPy and wait to be copied, since that costs more than a short trial.

use std::fmt;
use std::sync::{Arc, Mutex};

use crate::Launch;
use crate::line::{Deadline, Line};
use crate::process::{GRACE, Process};

/// Its clones share them, and they end with the last. There are as many as have run at once.
#[derive(Clone, Default)]
pub struct Spares(Arc<Mutex<Vec<Process>>>);

impl Spares {
    /// One whose last copy has failed, or does not end, never dials again.
    fn take(&self) -> Option<(Process, Line)> {
        let mut process = self.0.lock().ok()?.pop()?;
        let line = process.answer(Deadline::after(GRACE)).ok()?;
        process.forget_output();
        Some((process, line))
    }
}

impl fmt::Debug for Spares {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Spares")
    }
}

/// They change no result.
impl PartialEq for Spares {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A process for one run of a program. Afterwards it ends, or becomes a spare.
pub(crate) struct Lease {
    /// None only while it is dropped.
    process: Option<Process>,
    home: Option<Spares>,
}

impl Lease {
    pub(crate) fn take(launch: &Launch, deadline: Deadline) -> Result<(Self, Line), String> {
        let home = launch.forks().then(|| launch.spares.clone());
        let spare = home.as_ref().and_then(Spares::take);
        let (process, line) = spare.map_or_else(|| Process::start(launch, deadline), Ok)?;
        Ok((Self { process: Some(process), home }, line))
    }

    pub(crate) fn check(&mut self) -> Result<(), String> {
        self.process.as_mut().map_or(Ok(()), Process::check)
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn pid(&self) -> Option<rustix::process::Pid> {
        self.process.as_ref().map(Process::pid)
    }

    /// It is to be ended with its run, since it may hang.
    pub(crate) fn give_up(&mut self) {
        self.home = None;
    }

    /// For one that has hung up.
    pub(crate) fn how_it_ended(&mut self) -> String {
        self.process.as_mut().map(Process::how_it_ended).unwrap_or_default()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(mut spares) = self.home.as_ref().and_then(|home| home.0.lock().ok()) {
            spares.extend(self.process.take());
        }
    }
}
