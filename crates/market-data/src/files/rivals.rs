//! One bar for each time. Where bars for one time differ, nothing tells which is right, so none of
//! them is used.

use rickbrain_events::Bar;

use crate::files::error::Fault;
use crate::files::market_file::MarketFile;
use crate::files::sequence::Placed;
use crate::spill::{Spill, SpillError, Spooler};

pub(crate) struct OneForEachTime<Keep> {
    spill: Spill,
    keep: Keep,
    repeats_dropped: u64,
    /// The first row of the latest time.
    first: Option<Placed<Bar>>,
    /// The first that differs from it.
    rival: Option<Placed<Bar>>,
    /// Those that equal it, until there is a rival.
    copies: Spooler<Placed<Bar>>,
}

impl<Keep: FnMut(&Bar) -> Result<(), SpillError>> OneForEachTime<Keep> {
    pub(crate) fn new(spill: &Spill, keep: Keep) -> Self {
        let copies = Spooler::new(spill);
        Self { spill: spill.clone(), keep, repeats_dropped: 0, first: None, rival: None, copies }
    }

    /// Takes rows in order of time.
    #[inline]
    pub(crate) fn push(
        &mut self,
        row: Placed<Bar>,
        files: &mut [MarketFile],
    ) -> Result<(), SpillError> {
        let Some(first) = self.first.as_ref().filter(|first| first.value.time == row.value.time)
        else {
            self.end_time()?;
            self.first = Some(row);
            return Ok(());
        };
        match (&self.rival, row.value == first.value) {
            (None, true) => self.copies.push(row)?,
            (Some(rival), true) => reject(&row, rival, files),
            (Some(_), false) => reject(&row, first, files),
            (None, false) => {
                reject(&row, first, files);
                reject(first, &row, files);
                let copies = std::mem::replace(&mut self.copies, Spooler::new(&self.spill));
                for copy in copies.finish()?.into_rows() {
                    reject(&copy?, &row, files);
                }
                self.rival = Some(row);
            }
        }
        Ok(())
    }

    fn end_time(&mut self) -> Result<(), SpillError> {
        self.repeats_dropped += self.copies.clear();
        match (&self.first, self.rival.take()) {
            (Some(first), None) => (self.keep)(&first.value),
            _ => Ok(()),
        }
    }

    /// Returns the number of copies that were dropped.
    pub(crate) fn finish(mut self) -> Result<u64, SpillError> {
        self.end_time()?;
        Ok(self.repeats_dropped)
    }
}

fn reject(row: &Placed<Bar>, other: &Placed<Bar>, files: &mut [MarketFile]) {
    let table = &files[other.file_index as usize].table;
    let mut place = table.place(other.number).to_string();
    if other.file_index != row.file_index {
        place = format!("{place} of {}", table.path.display());
    }
    let cause = format!("{place} has a different bar for the same time, {}", row.value.time);
    files[row.file_index as usize].tally.reject(row.number, Fault::new(cause));
}
