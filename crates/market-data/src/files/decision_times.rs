//! The times of signals and orders. None is ever read earlier than the trader could have meant.

use std::collections::BTreeMap;

use rickbrain_events::{Symbol, Timestamp, Zone};

use crate::files::error::{Fault, FileError};
use crate::files::stamp::Stamp;
use crate::files::table::Table;

/// The clock of each symbol's prices, where it is known.
pub(crate) type Clocks<'a> = &'a dyn Fn(Symbol) -> Option<Zone>;

/// The instants that a time can mean. They differ in the hour that autumn repeats.
#[derive(Clone, Copy)]
pub(crate) struct Instants {
    first: Timestamp,
    pub(crate) last: Timestamp,
}

/// Reads one column of times.
pub(crate) struct DecisionTimes<'a> {
    clocks: Clocks<'a>,
    title: &'a str,
    /// The first row of each sort.
    bare_date: Option<u32>,
    time_of_day: Option<u32>,
}

impl<'a> DecisionTimes<'a> {
    pub(crate) fn new(clocks: Clocks<'a>, title: &'a str) -> Self {
        Self { clocks, title, bare_date: None, time_of_day: None }
    }

    pub(crate) fn read(
        &mut self,
        stamp: Stamp,
        symbol: Symbol,
        row: u32,
    ) -> Result<Instants, Fault> {
        let sort = if stamp.is_date_only { &mut self.bare_date } else { &mut self.time_of_day };
        sort.get_or_insert(row);
        let only = |time| Ok(Instants { first: time, last: time });
        if let Some(offset) = stamp.offset {
            return only(Timestamp::from(stamp.wall.and_utc()) - offset);
        }
        let Some(zone) = (self.clocks)(symbol) else {
            let cause = format!(
                "the time has no offset, and the clock of {symbol}'s prices is not known; name the \
                 zone with --signals-tz, or write times like 2025-03-01T14:30:00Z"
            );
            return Err(Fault::new(cause).in_field(self.title));
        };
        if stamp.is_date_only {
            return only(zone.next_midnight(zone.start_of(stamp.wall.date())));
        }
        let (first, last) = zone.instants(stamp.wall).ok_or_else(|| {
            let complaint =
                format!("is in the hour that {zone} skips in spring; check --signals-tz");
            Fault::of(&stamp.wall.to_string(), complaint).in_field(self.title)
        })?;
        Ok(Instants { first, last })
    }

    /// Refuses a column in which a bare date could be either end of its day.
    pub(crate) fn check(&self, table: &Table) -> Result<(), FileError> {
        let (Some(bare), Some(timed)) = (self.bare_date, self.time_of_day) else { return Ok(()) };
        let cause = format!(
            "this is a bare date, but {} has a time of day, so it may mean the day's end or a 00:00 \
             that a spreadsheet dropped; give every row a time of day, or none",
            table.place(timed)
        );
        Err(table.refuse(bare, &Fault::new(cause).in_field(self.title)))
    }
}

/// One instant for each row: the later one, unless the order of its symbol's rows rules that out.
pub(crate) fn settle(rows: &[(Symbol, Instants)]) -> Vec<Timestamp> {
    let mut times: Vec<Timestamp> = rows.iter().map(|(_, instants)| instants.last).collect();
    let mut by_symbol = BTreeMap::<Symbol, Vec<usize>>::new();
    for (index, (symbol, _)) in rows.iter().enumerate() {
        by_symbol.entry(*symbol).or_default().push(index);
    }
    for indexes in by_symbol.values() {
        let if_newest_first = latest_in_order(rows, indexes.iter().copied());
        let if_oldest_first = latest_in_order(rows, indexes.iter().rev().copied());
        for &index in indexes {
            let readings = [&if_newest_first, &if_oldest_first].into_iter().flatten();
            let latest =
                readings.map(|early| early.get(&index).copied().unwrap_or(times[index])).max();
            times[index] = latest.unwrap_or(times[index]);
        }
    }
    times
}

/// The rows that must take their first instant, if time is to run backwards through
/// `newest_first`. `None` if it cannot.
fn latest_in_order(
    rows: &[(Symbol, Instants)],
    newest_first: impl Iterator<Item = usize>,
) -> Option<BTreeMap<usize, Timestamp>> {
    let (mut next, mut early) = (Timestamp::NEVER, BTreeMap::new());
    for index in newest_first {
        let Instants { first, last } = rows[index].1;
        next = [last, first].into_iter().find(|&time| time <= next)?;
        if next != last {
            early.insert(index, first);
        }
    }
    Some(early)
}
