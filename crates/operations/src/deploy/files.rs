//! Files that change whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use rickbrain_journal::storage::patient;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::deploy::{Result, at};

/// Whatever the umask, the host's own user must be able to read what a deploy puts in place.
pub(crate) const READABLE: u32 = 0o644;
pub(crate) const RUNNABLE: u32 = 0o755;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(at(path))
}

pub(crate) fn replace(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    if fs::read(path).is_ok_and(|held| held == bytes) {
        return Ok(());
    }
    let (draft, aside) = (path.with_extension("draft"), path.with_extension("replaced"));
    let write = || {
        if let Some(folder) = path.parent().filter(|one| one.file_name().is_some() && !one.exists())
        {
            fs::create_dir_all(folder)?;
            set_mode(folder, RUNNABLE)?;
        }
        // What an earlier try left. A program that is still running stays, and does no harm.
        let _ = (patient::remove_file(&draft), fs::remove_file(&aside));
        let mut file = File::create_new(&draft)?;
        file.write_all(bytes)?;
        set_mode(&draft, mode)?;
        file.sync_all()?;
        drop(file);
        patient::replace(&draft, path, &aside).map(drop)
    };
    write().map_err(at(path))
}

#[cfg(unix)]
fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

pub(crate) fn remove_folder(path: &Path) -> Result<()> {
    match patient::remove_dir_all(path) {
        Err(cause) if cause.kind() != ErrorKind::NotFound => Err(at(path)(cause)),
        _ => Ok(()),
    }
}

pub(crate) fn move_folder(from: &Path, to: &Path) -> Result<()> {
    remove_folder(to)?;
    patient::rename(from, to).map_err(at(to))
}

/// Notes between runs. Losing them costs a repeated mail at worst, so it stops nothing.
pub(crate) fn recall<T: DeserializeOwned + Default>(path: &Path) -> T {
    fs::read(path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

pub(crate) fn remember(path: &Path, notes: &impl Serialize) -> Result<()> {
    let text = serde_json::to_vec_pretty(notes).map_err(|cause| at(path)(cause.into()))?;
    replace(path, &text, READABLE)
}
