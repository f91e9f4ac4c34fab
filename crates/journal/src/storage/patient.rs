//! Changing files that another program has open for a moment.
//!
//! On Windows a virus scanner or an indexer opens each file that was just written. Until it lets go,
//! the file cannot be renamed, replaced or removed, nor can its folder.

use std::fs;
use std::io;
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;

/// For each call. A lack of rights looks the same, and takes this long to be reported.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE_MAX: Duration = Duration::from_millis(100);

const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;
const LOCK_VIOLATION: i32 = 33;
/// A removed file keeps its name until it is closed.
const DIRECTORY_NOT_EMPTY: i32 = 145;
const FILE_IS_MAPPED: i32 = 1224;

/// What a test stands in for.
trait System {
    /// The error's code, if it is one of Windows'.
    fn code(&self, error: &io::Error) -> Option<i32>;
    fn pause(&self, span: Duration);
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;
}

struct ThisSystem;

impl System for ThisSystem {
    fn code(&self, error: &io::Error) -> Option<i32> {
        error.raw_os_error().filter(|_| cfg!(windows))
    }

    fn pause(&self, span: Duration) {
        std::thread::sleep(span);
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::rename(from, to)
    }
}

/// Tries `change` again for as long as a file is held, up to five seconds.
pub fn retry<T>(change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry_on(&ThisSystem, change)
}

fn retry_on<T>(system: &impl System, mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let held =
        [ACCESS_DENIED, SHARING_VIOLATION, LOCK_VIOLATION, DIRECTORY_NOT_EMPTY, FILE_IS_MAPPED];
    let is_held = |error: &io::Error| system.code(error).is_some_and(|code| held.contains(&code));
    let mut waited = Duration::ZERO;
    loop {
        match change() {
            Err(error) if is_held(&error) && waited < PATIENCE => {
                let pause = waited.clamp(Duration::from_millis(1), PAUSE_MAX);
                system.pause(pause);
                waited += pause;
            }
            ended => return ended,
        }
    }
}

pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry(|| fs::rename(from, to))
}

pub fn remove_file(path: &Path) -> io::Result<()> {
    retry(|| fs::remove_file(path))
}

pub fn remove_dir_all(path: &Path) -> io::Result<()> {
    retry(|| fs::remove_dir_all(path))
}

/// Gives a draft its name, or removes it.
pub fn persist(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    let mut unnamed = Some(draft);
    retry(|| match unnamed.take().map(|draft| draft.persist(path)) {
        Some(Err(failed)) => {
            unnamed = Some(failed.file);
            Err(failed.error)
        }
        _ => Ok(()),
    })
}

#[derive(Debug, PartialEq)]
pub enum Replaced {
    InOneStep,
    OldMovedAside,
}

/// As [`rename`], over a file that may stay open for long, as a reader's segment or a running
/// program does. Windows lets that be moved and not replaced, so it goes to `aside` first.
pub fn replace(from: &Path, to: &Path, aside: &Path) -> io::Result<Replaced> {
    replace_on(&ThisSystem, from, to, aside)
}

fn replace_on(system: &impl System, from: &Path, to: &Path, aside: &Path) -> io::Result<Replaced> {
    let replaced = retry_on(system, || match system.rename(from, to) {
        Err(error) if system.code(&error) == Some(ACCESS_DENIED) && to.is_file() => {
            system.rename(to, aside).map(|()| Replaced::OldMovedAside)
        }
        renamed => renamed.map(|()| Replaced::InOneStep),
    })?;
    if replaced == Replaced::OldMovedAside
        && let Err(error) = retry_on(system, || system.rename(from, to))
    {
        // The old file is better than none.
        let _ = retry_on(system, || system.rename(aside, to));
        return Err(error);
    }
    Ok(replaced)
}

#[cfg(test)]
mod tests;
