//! Pages of one size: the first in memory, the rest in a temporary file that has no name.
//!
//! Each page names the one before it and the one after it, so no list of them is kept in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rickbrain_journal::Error;

const NEXT_AT: usize = 0;
const PREVIOUS_AT: usize = size_of::<u64>();
/// What a page's own content comes after.
pub(super) const LINKS_BYTES: usize = 2 * size_of::<u64>();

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

/// Pages that are linked from `first` to `last`. Each is named by where it starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Chain {
    first: u64,
    last: u64,
    pages: u64,
}

#[derive(Clone, Copy)]
pub(super) enum End {
    First,
    Last,
}

impl Chain {
    pub(super) fn is_empty(self) -> bool {
        self.pages == 0
    }
}

#[derive(Default)]
struct Store {
    /// The first pages, one after another, so that a page costs no allocation.
    memory: Vec<u8>,
    /// Where the file's pages begin.
    memory_bytes_max: u64,
    /// Unless given, it is chosen when the file is made.
    folder: Option<PathBuf>,
    file: Option<File>,
    made_bytes: u64,
    /// It is only ever followed from its first page.
    free: Chain,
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
        let memory_bytes_max = budget.memory_pages.saturating_mul(budget.page_bytes) as u64;
        let store = Store { folder, memory_bytes_max, ..Store::default() };
        Self { budget, store: Arc::new(Mutex::new(store)) }
    }

    pub(super) fn append(&self, chain: &mut Chain, page: &mut [u8]) -> Result<(), SpillError> {
        let mut store = self.store();
        let start = store.allot(page.len())?;
        page[PREVIOUS_AT..LINKS_BYTES].copy_from_slice(&chain.last.to_le_bytes());
        store.write(start, page)?;
        match chain.is_empty() {
            true => chain.first = start,
            false => store.link(chain.last, start)?,
        }
        (chain.last, chain.pages) = (start, chain.pages + 1);
        Ok(())
    }

    /// Takes the page at one end off `unread`, which must have one. If `held` is given, which
    /// `unread` is the rest of, every page that has been read is freed.
    pub(super) fn take(
        &self,
        end: End,
        unread: &mut Chain,
        held: Option<&mut Chain>,
        page: &mut [u8],
    ) -> Result<(), SpillError> {
        let mut store = self.store();
        let (start, link_at) = match end {
            End::First => (&mut unread.first, NEXT_AT),
            End::Last => (&mut unread.last, PREVIOUS_AT),
        };
        store.read(*start, page)?;
        let link = page[link_at..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
        let taken = std::mem::replace(start, link);
        unread.pages -= 1;
        let Some(held) = held else { return Ok(()) };
        let pages = held.pages - unread.pages;
        let Chain { first, last, .. } = std::mem::replace(held, *unread);
        store.free(match end {
            End::First => Chain { first, last: taken, pages },
            End::Last => Chain { first: taken, last, pages },
        })
    }

    pub(super) fn free(&self, chain: Chain) {
        // If the file fails, those pages are not used again.
        let _ = self.store().free(chain);
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    fn allot(&mut self, page_bytes: usize) -> Result<u64, SpillError> {
        if self.free.is_empty() {
            let start = self.made_bytes;
            self.made_bytes += page_bytes as u64;
            if start < self.memory_bytes_max {
                self.memory.resize(self.made_bytes as usize, 0);
            }
            return Ok(start);
        }
        let (start, mut next) = (self.free.first, [0; size_of::<u64>()]);
        self.read(start + NEXT_AT as u64, &mut next)?;
        (self.free.first, self.free.pages) = (u64::from_le_bytes(next), self.free.pages - 1);
        Ok(start)
    }

    fn free(&mut self, chain: Chain) -> Result<(), SpillError> {
        if !chain.is_empty() {
            self.link(chain.last, self.free.first)?;
            (self.free.first, self.free.pages) = (chain.first, self.free.pages + chain.pages);
        }
        Ok(())
    }

    fn link(&mut self, page: u64, next: u64) -> Result<(), SpillError> {
        self.write(page + NEXT_AT as u64, &next.to_le_bytes())
    }

    fn write(&mut self, at: u64, bytes: &[u8]) -> Result<(), SpillError> {
        if let Some(offset) = at.checked_sub(self.memory_bytes_max) {
            return self.in_file(offset, |file| file.write_all(bytes));
        }
        self.memory[at as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    fn read(&mut self, at: u64, bytes: &mut [u8]) -> Result<(), SpillError> {
        if let Some(offset) = at.checked_sub(self.memory_bytes_max) {
            return self.in_file(offset, |file| file.read_exact(bytes));
        }
        bytes.copy_from_slice(&self.memory[at as usize..][..bytes.len()]);
        Ok(())
    }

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
