//! Rows read ahead in batches, so that the next one costs an index and is never copied.

use std::sync::Arc;

use rickbrain_journal::Error;

use crate::Row;

/// Few enough that those of a few hundred symbols stay in the processor's own caches.
pub(crate) const BATCH_ROWS: usize = 32;

/// Adds about [`BATCH_ROWS`] rows, and none at the end.
type Refill = Box<dyn FnMut(&mut Vec<Row>) -> Result<(), Error> + Send>;

pub(crate) struct Rows {
    batch: Vec<Row>,
    index: usize,
    refill: Refill,
}

impl Rows {
    pub(crate) fn new(
        refill: impl FnMut(&mut Vec<Row>) -> Result<(), Error> + Send + 'static,
    ) -> Self {
        Self { batch: Vec::new(), index: 0, refill: Box::new(refill) }
    }

    pub(crate) fn of(mut rows: impl Iterator<Item = Row> + Send + 'static) -> Self {
        Self::new(move |batch| {
            batch.extend(rows.by_ref().take(BATCH_ROWS));
            Ok(())
        })
    }

    /// From this index on.
    pub(crate) fn shared<T>(
        rows: Arc<Vec<T>>,
        mut next: usize,
        as_row: impl Fn(T) -> Row + Send + 'static,
    ) -> Self
    where
        T: Copy + Send + Sync + 'static,
    {
        Self::new(move |batch| {
            batch.extend(rows[next..].iter().take(BATCH_ROWS).map(|&row| as_row(row)));
            next += batch.len();
            Ok(())
        })
    }

    pub(crate) fn changed(mut self, change: impl Fn(&mut Row) + Send + 'static) -> Self {
        Self::new(move |batch| (self.refill)(batch).map(|()| batch.iter_mut().for_each(&change)))
    }

    /// None before the first step, and after the last row.
    #[inline]
    pub(crate) fn current(&self) -> Option<&Row> {
        self.batch.get(self.index)
    }

    #[inline(always)]
    pub(crate) fn step(&mut self) -> Result<(), Error> {
        self.index += 1;
        if self.index < self.batch.len() { Ok(()) } else { self.read_ahead() }
    }

    #[inline(never)]
    fn read_ahead(&mut self) -> Result<(), Error> {
        self.index = 0;
        self.batch.clear();
        (self.refill)(&mut self.batch)
    }
}

impl Iterator for Rows {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.step().map(|()| self.current().copied()).transpose()
    }
}
