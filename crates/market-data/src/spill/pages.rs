//! Pages of one size: the first in memory, the rest in a temporary file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rickbrain_journal::Error;

/// How much is held in memory. No result depends on it.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// Each series that is being read or written holds one page more.
    pub memory_pages: usize,
    pub page_bytes: usize,
    /// Rows that are sorted at a time.
    pub run_rows: usize,
    /// Sorted runs that are merged at a time.
    pub merge_ways: usize,
}

impl Default for Budget {
    /// A year of M5 bars needs no file.
    fn default() -> Self {
        Self { memory_pages: 512, page_bytes: 8 << 10, run_rows: 1 << 16, merge_ways: 128 }
    }
}

/// Where rows are kept. Clones share one budget and one file, which goes with the last of them.
#[derive(Clone)]
pub struct Spill {
    pub(super) budget: Budget,
    store: Arc<Mutex<Store>>,
}

#[derive(Clone, Copy)]
pub(super) struct PageId(usize);

#[derive(Default)]
struct Store {
    /// The first pages, one after another, so that a page costs no allocation.
    memory: Vec<u8>,
    /// Unless given, it is chosen when the file is made.
    folder: Option<PathBuf>,
    file: Option<File>,
    pages_made: usize,
    free: Vec<PageId>,
}

/// The machine's fault, and never the input's.
#[derive(Debug)]
pub(crate) struct SpillError(Box<Error>);

impl From<SpillError> for Error {
    fn from(error: SpillError) -> Self {
        *error.0
    }
}

impl Default for Spill {
    fn default() -> Self {
        Self::new(Budget::default(), None)
    }
}

impl Spill {
    /// A budget too small to work with is raised.
    pub fn new(budget: Budget, folder: Option<PathBuf>) -> Self {
        let budget = Budget {
            page_bytes: budget.page_bytes.max(super::spool::PAGE_BYTES_MIN),
            merge_ways: budget.merge_ways.max(2),
            ..budget
        };
        Self { budget, store: Arc::new(Mutex::new(Store { folder, ..Store::default() })) }
    }

    pub(super) fn write(&self, page: &[u8]) -> Result<PageId, SpillError> {
        let mut store = self.store();
        let id = store.free.pop().unwrap_or(PageId(store.pages_made));
        match self.file_offset(id) {
            Some(offset) => store.in_file(offset, |file| file.write_all(page))?,
            None if id.0 == store.pages_made => store.memory.extend_from_slice(page),
            None => store.memory[id.0 * page.len()..][..page.len()].copy_from_slice(page),
        }
        store.pages_made = store.pages_made.max(id.0 + 1);
        Ok(id)
    }

    pub(super) fn read(&self, id: PageId, page: &mut [u8]) -> Result<(), SpillError> {
        let mut store = self.store();
        match self.file_offset(id) {
            Some(offset) => store.in_file(offset, |file| file.read_exact(page))?,
            None => page.copy_from_slice(&store.memory[id.0 * page.len()..][..page.len()]),
        }
        Ok(())
    }

    pub(super) fn free(&self, ids: &[PageId]) {
        self.store().free.extend(ids);
    }

    fn file_offset(&self, id: PageId) -> Option<u64> {
        let index = id.0.checked_sub(self.budget.memory_pages)?;
        Some(index as u64 * self.budget.page_bytes as u64)
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    fn in_file(
        &mut self,
        offset: u64,
        act: impl FnOnce(&mut File) -> io::Result<()>,
    ) -> Result<(), SpillError> {
        let folder = &*self.folder.get_or_insert_with(usual_folder);
        let file = self.file.take().map_or_else(|| tempfile::tempfile_in(folder), Ok);
        let outcome = file.and_then(|file| {
            let file = self.file.insert(file);
            file.seek(SeekFrom::Start(offset))?;
            act(file)
        });
        outcome.map_err(|cause| {
            let variable = if cfg!(windows) { "TMP" } else { "TMPDIR" };
            let advice = format!("{cause}; make room there, or name another folder in {variable}");
            SpillError(Box::new(Error::Io {
                action: "keep rows in a temporary file in",
                path: folder.display().to_string(),
                cause: io::Error::new(cause.kind(), advice),
            }))
        })
    }
}

/// `/tmp` is often memory, and `/var/tmp` is meant to be a disk.
fn usual_folder() -> PathBuf {
    let disk = PathBuf::from("/var/tmp");
    let is_ours_to_choose = cfg!(unix) && std::env::var_os("TMPDIR").is_none();
    match is_ours_to_choose && tempfile::tempfile_in(&disk).is_ok() {
        true => disk,
        false => std::env::temp_dir(),
    }
}
