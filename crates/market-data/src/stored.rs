//! The market data that a log holds.

use rickbrain_events::{Calendar, CalendarAdded, Event, Imported, Release, Role, Symbol};
use rickbrain_journal::{Error, Log, StreamName};

use crate::rows::{BATCH_ROWS, Rows};
use crate::sorting_out::SortingOut;
use crate::{Row, Source, Spill};

#[derive(Default)]
pub struct Stored {
    pub sources: Vec<Source>,
    pub calendars: Vec<Calendar>,
}

/// The log's imports or, if it has none, what its muscle saw.
pub fn stored(log: &Log) -> Result<Stored, Error> {
    stored_of(log, &[], &Spill::default())
}

/// Only these symbols, unless there are none. What a muscle saw is read once, into `spill`.
pub fn stored_of(log: &Log, symbols: &[Symbol], spill: &Spill) -> Result<Stored, Error> {
    let mut streams = log.streams()?;
    // A branch repeats its stream up to the fork, and may be damaged.
    streams.retain(|name| name.branch().is_none());
    let of_role = |role| streams.iter().filter(move |name| name.id().role() == role);
    let mut found = Stored::default();
    for name in of_role(Role::Import) {
        if let Some(Event::Imported(about)) =
            log.records(name, 1)?.next_record()?.map(|first| first.event)
        {
            found.sources.push(source(log, name, about));
        }
    }
    if found.sources.is_empty() {
        for name in of_role(Role::Muscle) {
            survey(log, name, SortingOut::new(symbols, spill), &mut found)?;
        }
    }
    found.sources.retain(|source| symbols.is_empty() || symbols.contains(&source.about.symbol));
    Ok(found)
}

fn survey(
    log: &Log,
    name: &StreamName,
    mut series: SortingOut,
    found: &mut Stored,
) -> Result<(), Error> {
    let (mut records, mut ticks) = (log.records(name, 1)?, Vec::new());
    let mut added = Vec::<Release>::new();
    while let Some(event) = records.next_record()?.map(|record| record.event) {
        if let Some(row) = Row::of(&event) {
            series.push(row)?;
        } else if let Event::Calendar(calendar) = event {
            found.calendars.push(calendar);
        } else if let Event::CalendarAdded(CalendarAdded { calendar, .. }) = event {
            added.extend(calendar.releases);
        }
        records.take_ticks(BATCH_ROWS, |tick| ticks.push(tick))?;
        ticks.drain(..).try_for_each(|tick| series.push(Row::Tick(tick)))?;
    }
    // A backtest has one source, whose later word replaces its earlier. An empty period replaces none.
    if let Some(time) = added.first().map(|release| release.time) {
        found.calendars.push(Calendar { from: time, until: time, releases: added });
    }
    found.sources.extend(series.finish(name.id().bits())?);
    Ok(())
}

fn holds(about: &Imported, row: &Row) -> bool {
    match row {
        Row::Tick(tick) => about.minutes.is_none() && tick.symbol == about.symbol,
        Row::Bar(bar) => about.minutes == Some(bar.timeframe) && bar.symbol == about.symbol,
    }
}

fn source(log: &Log, name: &StreamName, about: Imported) -> Source {
    let (log, name, wanted) = (log.clone(), name.clone(), about.clone());
    Source::new(about, name.id().bits(), move || rows(&log, &name, wanted.clone()))
}

fn rows(log: &Log, name: &StreamName, wanted: Imported) -> Result<Rows, Error> {
    let mut records = log.records(name, 1)?;
    Ok(Rows::new(move |batch| {
        loop {
            match wanted.minutes {
                None => records.take_ticks(BATCH_ROWS, |tick| {
                    if tick.symbol == wanted.symbol {
                        batch.push(Row::Tick(tick));
                    }
                })?,
                Some(minutes) => records.take_bars(BATCH_ROWS, |bar| {
                    if (bar.symbol, bar.timeframe) == (wanted.symbol, minutes) {
                        batch.push(Row::Bar(bar));
                    }
                })?,
            }
            if batch.len() >= BATCH_ROWS {
                break;
            }
            let Some(record) = records.next_record()? else { break };
            batch.extend(Row::of(&record.event).filter(|row| holds(&wanted, row)));
        }
        Ok(())
    }))
}
