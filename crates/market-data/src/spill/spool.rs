//! A sequence of rows that is written once, and read any number of times from either end.
//!
//! A page has its count of rows, and its first row is packed against the spool's first. So each
//! page can be read alone.

use std::sync::Arc;

use crate::spill::packed::{Packed, ROW_BYTES_MAX, pack, unpack};
use crate::spill::pages::{Chain, End, LINKS_BYTES, Spill, SpillError};

/// The links, and then the count.
const HEAD_BYTES: usize = LINKS_BYTES + size_of::<u32>();
pub(super) const PAGE_BYTES_MIN: usize = HEAD_BYTES + ROW_BYTES_MAX;

/// Gives its pages back when it is dropped.
struct Pages {
    spill: Spill,
    held: Chain,
}

impl Drop for Pages {
    fn drop(&mut self) {
        self.spill.free(self.held);
    }
}

/// Writes a [`Spool`]. Its rows must be of one series, as [`Packed::with`] has it.
pub(crate) struct Spooler<T> {
    pages: Pages,
    page: Vec<u8>,
    used_bytes: usize,
    page_rows: u32,
    rows: u64,
    ends: Option<(T, T)>,
}

impl<T: Packed> Spooler<T> {
    pub(crate) fn new(spill: &Spill) -> Self {
        let pages = Pages { spill: spill.clone(), held: Chain::default() };
        let page = vec![0; spill.budget.page_bytes];
        Self { pages, page, used_bytes: HEAD_BYTES, page_rows: 0, rows: 0, ends: None }
    }

    pub(crate) fn last(&self) -> Option<&T> {
        self.ends.as_ref().map(|(_, last)| last)
    }

    #[inline]
    pub(crate) fn push(&mut self, row: T) -> Result<(), SpillError> {
        loop {
            if let Some(room) = self.page[self.used_bytes..].first_chunk_mut() {
                let (first, last) = self.ends.get_or_insert((row, row));
                self.used_bytes += pack(&row, if self.page_rows == 0 { first } else { last }, room);
                (*last, self.page_rows, self.rows) = (row, self.page_rows + 1, self.rows + 1);
                return Ok(());
            }
            self.turn_page()?;
        }
    }

    #[cold]
    fn turn_page(&mut self) -> Result<(), SpillError> {
        self.page[LINKS_BYTES..HEAD_BYTES].copy_from_slice(&self.page_rows.to_le_bytes());
        self.pages.spill.append(&mut self.pages.held, &mut self.page)?;
        (self.used_bytes, self.page_rows) = (HEAD_BYTES, 0);
        Ok(())
    }

    /// Forgets the rows, and returns how many there were.
    pub(crate) fn clear(&mut self) -> u64 {
        if !self.pages.held.is_empty() {
            self.pages.spill.free(std::mem::take(&mut self.pages.held));
        }
        (self.used_bytes, self.page_rows, self.ends) = (HEAD_BYTES, 0, None);
        std::mem::take(&mut self.rows)
    }

    pub(crate) fn finish(mut self) -> Result<Spool<T>, SpillError> {
        if self.page_rows > 0 {
            self.turn_page()?;
        }
        Ok(Spool { pages: Arc::new(self.pages), rows: self.rows, ends: self.ends })
    }
}

/// Cheap to clone. The last clone gives each page back as it is read, so rows that pass from one
/// spool to the next take their room once.
#[derive(Clone)]
pub(crate) struct Spool<T> {
    pages: Arc<Pages>,
    rows: u64,
    ends: Option<(T, T)>,
}

impl<T: Packed> Spool<T> {
    pub(crate) fn len(&self) -> u64 {
        self.rows
    }

    pub(crate) fn ends(&self) -> Option<(T, T)> {
        self.ends
    }

    pub(crate) fn rows(&self) -> Forward<T> {
        self.clone().into_rows()
    }

    pub(crate) fn into_rows(self) -> Forward<T> {
        let (page, unread) = (vec![0; self.pages.spill.budget.page_bytes], self.pages.held);
        let ends = self.ends.map(|(first, _)| (first, first));
        Forward { pages: self.pages, unread, page, used_bytes: 0, page_rows: 0, ends }
    }

    pub(crate) fn into_rows_backward(self) -> Backward<T> {
        Backward { reader: self.into_rows(), page_rows: Vec::new() }
    }
}

pub(crate) struct Forward<T> {
    pages: Arc<Pages>,
    unread: Chain,
    page: Vec<u8>,
    used_bytes: usize,
    /// Those not yet read.
    page_rows: u32,
    /// The spool's first row, and the one that the next is packed against.
    ends: Option<(T, T)>,
}

impl<T: Packed> Forward<T> {
    /// Leaves no rows on the page if there is none to open.
    #[cold]
    fn open_page(&mut self, end: End) -> Result<(), SpillError> {
        let (unread, page) = (&mut self.unread, &mut self.page);
        if unread.is_empty() {
            return Ok(());
        }
        match Arc::get_mut(&mut self.pages) {
            Some(Pages { spill, held }) => spill.take(end, unread, Some(held), page)?,
            None => self.pages.spill.take(end, unread, None, page)?,
        }
        let count = page[LINKS_BYTES..].first_chunk();
        self.page_rows = count.map_or(0, |&count| u32::from_le_bytes(count));
        self.used_bytes = HEAD_BYTES;
        self.ends = self.ends.map(|(first, _)| (first, first));
        Ok(())
    }

    #[inline(always)]
    fn next_on_page(&mut self) -> Option<T> {
        self.page_rows = self.page_rows.checked_sub(1)?;
        let (_, before) = self.ends.as_mut()?;
        let (row, bytes) = unpack(self.page[self.used_bytes..].first_chunk()?, before);
        (*before, self.used_bytes) = (row, self.used_bytes + bytes);
        Some(row)
    }
}

impl<T: Packed> Iterator for Forward<T> {
    type Item = Result<T, SpillError>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        if self.page_rows == 0
            && let Err(error) = self.open_page(End::First)
        {
            return Some(Err(error));
        }
        self.next_on_page().map(Ok)
    }
}

pub(crate) struct Backward<T> {
    reader: Forward<T>,
    page_rows: Vec<T>,
}

impl<T: Packed> Iterator for Backward<T> {
    type Item = Result<T, SpillError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.page_rows.is_empty() {
            if let Err(error) = self.reader.open_page(End::Last) {
                return Some(Err(error));
            }
            self.page_rows.extend(std::iter::from_fn(|| self.reader.next_on_page()));
        }
        self.page_rows.pop().map(Ok)
    }
}
