//! One symbol's rows in memory, to be played many times.

use std::sync::Arc;

use rickbrain_events::{Imported, Span, Timestamp};
use rickbrain_journal::Error;

use crate::rows::Rows;
use crate::source::describe;
use crate::{Row, Source};

/// Cheap to clone.
#[derive(Clone)]
pub struct Series {
    pub about: Imported,
    /// As [`Source::digest`] of a file with these rows.
    pub digest: u64,
    rows: Arc<Vec<Row>>,
}

impl Series {
    /// None if there are no rows.
    pub fn new(rows: Vec<Row>) -> Option<Self> {
        let (about, digest) = describe(&rows, |row| row)?;
        Some(Self { about, digest, rows: Arc::new(rows) })
    }

    pub fn read(source: Source) -> Result<Option<Self>, Error> {
        let mut series = Self::new(source.rows()?.collect::<Result<_, _>>()?);
        series.iter_mut().for_each(|one| one.about.clock = source.about.clock);
        Ok(series)
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The rows that start from `from` up to, but not at, `to`.
    pub fn between(&self, from: Timestamp, to: Timestamp) -> &[Row] {
        let before_end = &self.rows[..self.rows.partition_point(|row| row.time() < to)];
        &before_end[before_end.partition_point(|row| row.time() < from)..]
    }

    /// Leaves out most of the rows before `time`, and none that a tape would play from there.
    pub fn since(&self, time: Timestamp) -> Source {
        let (rows, early) = (Arc::clone(&self.rows), time - Span::days(1));
        let first = rows.partition_point(|row| row.time() < early);
        let open = move || Ok(Rows::shared(Arc::clone(&rows), first, |row| row));
        Source::new(self.about.clone(), self.digest, open)
    }
}
