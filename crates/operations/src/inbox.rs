//! A folder into which market files are dropped.

use std::path::{Path, PathBuf};
use std::{fs, io};

use rickbrain_journal::storage::patient;

pub const IMPORTED: &str = "imported";

pub const QUARANTINE: &str = "quarantine";

/// How programs name a file that they are still writing.
const UNFINISHED: [&str; 4] = [".part", ".partial", ".crdownload", ".tmp"];

/// In the order of their names.
pub fn waiting(inbox: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(inbox)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_unfinished =
            name.starts_with('.') || UNFINISHED.iter().any(|end| name.ends_with(end));
        files.extend((!is_unfinished && entry.path().is_file()).then(|| entry.path()));
    }
    files.sort();
    Ok(files)
}

/// An earlier file of the same name is never overwritten.
pub fn file_away(file: &Path, folder: &Path, reason: Option<&str>) -> io::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let (mut target, mut copies) = (folder.join(&*name), 1);
    while target.try_exists()? {
        copies += 1;
        target = folder.join(format!("{copies}-{name}"));
    }
    if let Some(reason) = reason {
        let mut note = target.clone().into_os_string();
        note.push(".reason.txt");
        fs::write(note, format!("{reason}\n"))?;
    }
    patient::rename(file, &target).map(|()| target)
}
