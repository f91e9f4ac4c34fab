//! Replacing a file that somebody has open, where the file system will not do it in one step.
//!
//! Windows refuses that on volumes without POSIX renames, and so does Wine. There the old file is
//! moved aside first. Until the new one has its name, even after a crash, the old one is listed and
//! opened in its place. So to the journal the two steps are one.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::patient::{self, Replaced};

const ASIDE: &str = ".replaced";
/// A removed file keeps its name for as long as a reader has it open.
const DISCARDED_MAX: u32 = 16;

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

pub(super) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let aside = suffixed(to, ASIDE);
    if patient::replace(from, to, &aside)? == Replaced::OldMovedAside {
        let mut names = (0..DISCARDED_MAX).map(|index| suffixed(to, &format!(".{index}.gone")));
        if let Some(discarded) = names.find(|name| fs::rename(&aside, name).is_ok()) {
            // One that stays behind is never read.
            let _ = fs::remove_file(discarded);
        }
    }
    Ok(())
}

pub(super) fn open(path: &Path) -> io::Result<File> {
    match File::open(path) {
        // The second step may come between these tries.
        Err(error) if error.kind() == ErrorKind::NotFound => {
            File::open(suffixed(path, ASIDE)).or_else(|_| File::open(path))
        }
        opened => opened,
    }
}

/// With any old copy that a crash left aside, which would otherwise take its place.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    let aside = patient::remove_file(&suffixed(path, ASIDE));
    match patient::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => aside,
        removed => removed,
    }
}

/// The name under which a directory's entry is listed.
pub(super) fn listed_name(name: &str) -> &str {
    name.strip_suffix(ASIDE).unwrap_or(name)
}
