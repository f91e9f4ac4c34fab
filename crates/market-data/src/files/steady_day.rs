//! A zone's offset, looked up once for a day's rows. No zone changes twice within a day, so a day
//! whose ends agree has one offset.

use rickbrain_events::{Span, Timestamp, Zone};

const DAY: Span = Span::days(1);

#[derive(Default)]
pub(crate) struct SteadyDay {
    /// The last row's, by its digits.
    start: Timestamp,
    /// Looked up at the day's second row, so a shuffled file pays nothing for it.
    offset: Option<Option<Span>>,
}

impl SteadyDay {
    /// None where the zone must be asked.
    #[inline]
    pub(crate) fn offset(&mut self, zone: Zone, digits: Timestamp) -> Option<Span> {
        if !(self.start..self.start + DAY).contains(&digits) {
            *self = Self { start: digits.floor_to(DAY), offset: None };
            return None;
        }
        *self.offset.get_or_insert_with(|| {
            let offset_at = |digits: Timestamp| {
                let (first, last) = zone.instants(digits.to_utc().naive_utc())?;
                (first == last).then(|| digits - first)
            };
            // A leap second's digits lie in the next day.
            let early = offset_at(self.start - Span::seconds(1));
            early.filter(|_| early == offset_at(self.start + DAY))
        })
    }
}
