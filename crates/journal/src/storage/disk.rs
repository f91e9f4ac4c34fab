//! The real file system.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::{Listed, Lock, ReadFile, Storage, WriteFile, patient, private, replace};
use crate::StreamName;

/// What is kept beside a log's streams, but for the index, whose name has a version.
const BESIDE_STREAMS: [&str; 14] = [
    ".lab.lock",
    ".nats-cursor",
    "brain.pub",
    "brain.vitals",
    "lab-data",
    "mirror.pub",
    "mirror.vitals",
    "muscle.pub",
    "muscle.vitals",
    "outlines",
    "requests",
    "snapshots",
    "witness.json",
    "witness.tmp",
];

/// A log in a directory. Reading creates nothing and needs no right to write.
pub struct Disk {
    root: PathBuf,
}

impl Disk {
    pub fn new(root: impl AsRef<Path>) -> Self {
        Self { root: root.as_ref().to_owned() }
    }

    /// Closes a log that an earlier release left open to all. The directory may be one that has
    /// other uses, so other files stay as they are, and then so does the directory. It goes on after
    /// a failure, and gives the first.
    pub fn make_private(&self) -> io::Result<()> {
        let is_ours = |name: &String| {
            let hidden = |ending| stream_of_hidden(name, ending).is_some();
            name.parse::<StreamName>().is_ok()
                || [".lock", ".staging"].into_iter().any(hidden)
                || BESIDE_STREAMS.contains(&name.as_str())
                || name.strip_prefix("index-").is_some_and(|version| version.parse::<u32>().is_ok())
        };
        let (ours, others): (Vec<_>, Vec<_>) = self.names().partition(is_ours);
        let root = if others.is_empty() { private::close(&self.root) } else { Ok(()) };
        ours.iter().map(|name| private::close_all(&self.locate(name))).fold(root, Result::and)
    }

    /// Those that some process is writing. It creates and removes nothing.
    pub fn locked_streams(&self) -> Vec<StreamName> {
        let is_locked = |name: &String| {
            let tried = File::open(self.locate(name)).map(|file| file.try_lock_shared());
            matches!(tried, Ok(Err(TryLockError::WouldBlock)))
        };
        let locked = |name: String| stream_of_hidden(&name, ".lock").filter(|_| is_locked(&name));
        self.names().filter_map(locked).collect()
    }

    fn names(&self) -> impl Iterator<Item = String> {
        self.list("").unwrap_or_default().into_iter().map(|entry| entry.name)
    }

    fn locate(&self, path: &str) -> PathBuf {
        let mut located = self.root.clone();
        located.extend(path.split_terminator('/'));
        located
    }
}

fn stream_of_hidden(name: &str, ending: &str) -> Option<StreamName> {
    name.strip_prefix('.')?.strip_suffix(ending)?.parse().ok()
}

impl Storage for Disk {
    fn describe(&self, path: &str) -> String {
        self.locate(path).display().to_string()
    }

    fn list(&self, directory: &str) -> io::Result<Vec<Listed>> {
        let mut listed = BTreeMap::new();
        for entry in fs::read_dir(self.locate(directory))? {
            let entry = entry?;
            let is_directory =
                !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir();
            let name = replace::listed_name(&entry.file_name().to_string_lossy()).to_owned();
            listed.insert(name, is_directory);
        }
        Ok(listed.into_iter().map(|(name, is_directory)| Listed { name, is_directory }).collect())
    }

    fn create_directory(&self, path: &str) -> io::Result<()> {
        let (is_inside, path) = (!path.is_empty(), std::path::absolute(self.locate(path))?);
        let missing = path.ancestors().take_while(|ancestor| !ancestor.exists()).count();
        if is_inside && missing > 1 {
            private::create_directory(&self.root)?;
        }
        private::create_directory(&path)?;
        if is_inside && missing > 0 {
            private::join_group_of_folder(&path);
        }
        path.ancestors().skip(1).take(missing).try_for_each(sync_directory)
    }

    fn sync_directory(&self, path: &str) -> io::Result<()> {
        sync_directory(&self.locate(path))
    }

    fn open(&self, path: &str) -> io::Result<Box<dyn ReadFile>> {
        Ok(Box::new(DiskFile(replace::open(&self.locate(path))?)))
    }

    fn create(&self, path: &str) -> io::Result<Box<dyn WriteFile>> {
        let path = self.locate(path);
        let file = patient::retry(|| private::create(&path))?;
        private::join_group_of_folder(&path);
        Ok(Box::new(DiskFile(file)))
    }

    fn rename(&self, from: &str, to: &str) -> io::Result<()> {
        replace::rename(&self.locate(from), &self.locate(to))
    }

    fn remove(&self, path: &str) -> io::Result<()> {
        let path = self.locate(path);
        if path.is_dir() { patient::remove_dir_all(&path) } else { replace::remove(&path) }
    }

    fn try_lock(&self, path: &str) -> io::Result<Option<Box<dyn Lock>>> {
        let path = self.locate(path);
        let mut options = private::options();
        options.create(true).truncate(false);
        // Share reading and writing but not deletion, so that the file outlives every handle.
        #[cfg(windows)]
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0b11);
        let file = patient::retry(|| options.open(&path))?;
        match file.try_lock() {
            Ok(()) if is_at(&file, &path) => {
                Ok(Some(Box::new(DiskLock { file: Some(file), path })))
            }
            // A file that is no longer at the path had a holder, who removed it, during this call.
            Ok(()) | Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }
}

/// Windows cannot sync a directory. NTFS journals names in order, and flushes them with a file.
fn sync_directory(path: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { File::open(path)?.sync_all() }
}

struct DiskFile(File);

impl ReadFile for DiskFile {
    fn size_bytes(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn read_exact_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        self.0.seek(SeekFrom::Start(offset))?;
        self.0.read_exact(buffer)
    }
}

impl WriteFile for DiskFile {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn sync(&mut self) -> io::Result<()> {
        self.0.sync_data()
    }
}

/// Removes its file when dropped, so that a refused import leaves the log as it was.
struct DiskLock {
    file: Option<File>,
    path: PathBuf,
}

impl Lock for DiskLock {
    fn is_held(&self) -> bool {
        self.file.as_ref().is_some_and(|file| is_at(file, &self.path))
    }
}

impl Drop for DiskLock {
    fn drop(&mut self) {
        if self.is_held() {
            // Unix must remove the file while it is locked. Windows can only once it is closed,
            // and refuses if the next holder has opened it.
            if cfg!(windows) {
                self.file = None;
            }
            // A lock file that stays behind locks nothing.
            let _ = fs::remove_file(&self.path);
        }
    }
}

#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    matches!((file.metadata(), fs::metadata(path)), (Ok(held), Ok(named)) if held.ino() == named.ino())
}

#[cfg(not(unix))]
fn is_at(_file: &File, _path: &Path) -> bool {
    true
}
