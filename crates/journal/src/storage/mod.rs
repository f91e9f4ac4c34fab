//! All of the journal's I/O, behind a trait so that a simulator can stand in for the disk.
//!
//! Files are only ever created, appended to, renamed and removed. No byte is changed in place, so
//! readers need no lock. Paths are relative to the log, with `/` between names; the log's own
//! directory is `""`.

mod disk;
mod memory;
pub mod patient;
pub mod private;
mod replace;
mod volume;

use std::io;

pub use disk::Disk;
pub use memory::MemoryStorage;

pub trait Storage: Send + Sync {
    /// The path as a person would look for it.
    fn describe(&self, path: &str) -> String;
    /// In any order.
    fn list(&self, directory: &str) -> io::Result<Vec<Listed>>;
    /// Succeeds if the directory exists. The log's own directory is durable on return.
    fn create_directory(&self, path: &str) -> io::Result<()>;
    /// Makes the directory's creations, renames and removals durable.
    fn sync_directory(&self, path: &str) -> io::Result<()>;
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadFile>>;
    /// An empty file, in place of any that has this name.
    fn create(&self, path: &str) -> io::Result<Box<dyn WriteFile>>;
    /// Atomic, within one directory. It replaces a file; open handles keep the file they had.
    fn rename(&self, from: &str, to: &str) -> io::Result<()>;
    /// Removes a file, or a directory with all that is in it.
    fn remove(&self, path: &str) -> io::Result<()>;
    /// `None` if someone else holds the lock.
    fn try_lock(&self, path: &str) -> io::Result<Option<Box<dyn Lock>>>;
}

pub struct Listed {
    pub name: String,
    pub is_directory: bool,
}

pub trait ReadFile: Send {
    fn size_bytes(&self) -> io::Result<u64>;
    fn read_exact_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<()>;
}

pub trait WriteFile: Send {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()>;
    /// Makes the content durable, but not the name.
    fn sync(&mut self) -> io::Result<()>;
}

/// Held until it is dropped or its process dies.
pub trait Lock: Send {
    fn is_held(&self) -> bool;
}
