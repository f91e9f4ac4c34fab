//! What the order of a file's rows says about their times.

use rickbrain_events::{Span, Timestamp};

use crate::files::error::FileError;
use crate::spill::{Fields, Packed, Sorter, Spill, SpillError, Spool, Spooler};

/// A row with where it came from.
#[derive(Clone, Copy)]
pub(crate) struct Placed<T> {
    pub(crate) value: T,
    pub(crate) number: u32,
    pub(crate) file_index: u32,
    /// In a repeated hour, how much later its digits come again. Otherwise zero.
    pub(crate) repeat: Span,
}

/// One file's rows.
pub(crate) type Part<T> = Spool<Placed<T>>;

impl<T: Packed> Packed for Placed<T> {
    const FIELDS: usize = T::FIELDS + 2;

    #[inline]
    fn fields(&self) -> Fields {
        let mut fields = self.value.fields();
        fields[T::FIELDS] = i64::from(self.file_index) << 32 | i64::from(self.number);
        fields[T::FIELDS + 1] = self.repeat.millis();
        fields
    }

    #[inline]
    fn with(&self, fields: &Fields) -> Self {
        let (place, repeat) = (fields[T::FIELDS], Span::from_millis(fields[T::FIELDS + 1]));
        let (number, file_index) = (place as u32, (place >> 32) as u32);
        Self { value: self.value.with(fields), number, file_index, repeat }
    }
}

pub(crate) trait Timed: Packed {
    /// Whether two rows with the same clock digits cannot be of the same instant.
    fn excludes(&self, _other: &Self) -> bool {
        false
    }
}

/// A file's rows as they come, each at the first instant that its digits can mean.
pub(crate) struct Sequence<T> {
    spill: Spill,
    rows: Spooler<Placed<T>>,
    steps_back: u64,
    steps_on: u64,
    has_repeated_hour: bool,
}

impl<T: Timed> Sequence<T> {
    pub(crate) fn new(spill: &Spill) -> Self {
        let (spill, rows) = (spill.clone(), Spooler::new(spill));
        Self { spill, rows, steps_back: 0, steps_on: 0, has_repeated_hour: false }
    }

    #[inline]
    pub(crate) fn push(&mut self, row: Placed<T>) -> Result<(), SpillError> {
        if let Some(before) = self.rows.last() {
            self.steps_back += u64::from(row.time() < before.time());
            self.steps_on += u64::from(row.time() > before.time());
        }
        self.has_repeated_hour |= row.repeat != Span::ZERO;
        self.rows.push(row)
    }

    pub(crate) fn came_sorted(&self) -> bool {
        self.steps_back == 0 && !self.has_repeated_hour
    }

    pub(crate) fn sorted(self) -> Result<Part<T>, FileError> {
        if self.came_sorted() {
            return Ok(self.rows.finish()?);
        }
        self.sorted_after(|row| Ok(Some(row)))
    }

    /// `amend` changes or drops each row. It gets them oldest first, as far as the file's order
    /// goes: a newest-first file is turned round.
    pub(crate) fn sorted_after(
        self,
        mut amend: impl FnMut(Placed<T>) -> Result<Option<Placed<T>>, FileError>,
    ) -> Result<Part<T>, FileError> {
        let (rows, mut sorter, mut night) = (self.rows.finish()?, Sorter::new(&self.spill), None);
        let take = |row: Result<Placed<T>, SpillError>| {
            let amended = amend(Night::settle(&mut night, row?))?;
            amended.map_or(Ok(()), |row| sorter.push(row)).map_err(FileError::from)
        };
        // One step back may be the repeated hour itself.
        if self.steps_back > self.steps_on + u64::from(self.has_repeated_hour) {
            rows.into_rows_backward().try_for_each(take)?;
        } else {
            rows.into_rows().try_for_each(take)?;
        }
        Ok(sorter.finish()?)
    }
}

/// Tells the two passes of a repeated hour apart: the second starts where the clock steps back.
struct Night<T> {
    /// The last row in that hour, at its first instant.
    last: T,
    last_second_instant: Timestamp,
    has_stepped_back: bool,
}

impl<T: Timed> Night<T> {
    #[inline]
    fn settle(night: &mut Option<Self>, row: Placed<T>) -> Placed<T> {
        if row.repeat == Span::ZERO {
            return row;
        }
        let (time, second_instant) = (row.time(), row.time() + row.repeat);
        let same = night.as_ref().filter(|night| {
            (second_instant - night.last_second_instant).millis().abs() < Span::days(1).millis()
        });
        let has_stepped_back =
            same.is_some_and(|night| night.has_stepped_back || time < night.last.time());
        let is_twin =
            same.is_some_and(|night| time == night.last.time() && row.value.excludes(&night.last));
        *night =
            Some(Self { last: row.value, last_second_instant: second_instant, has_stepped_back });
        if has_stepped_back || is_twin { row.at(second_instant) } else { row }
    }
}
