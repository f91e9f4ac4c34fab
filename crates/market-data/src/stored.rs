//! The market data that a log holds.

use rickbrain_events::{Calendar, CalendarAdded, Event, Imported, Release, Role};
use rickbrain_journal::{Error, Log, StreamName};

use crate::rows::{BATCH_ROWS, Rows};
use crate::{Row, Source};

#[derive(Default)]
pub struct Stored {
    pub sources: Vec<Source>,
    pub calendars: Vec<Calendar>,
}

/// The log's imports or, if it has none, what its muscle saw.
pub fn stored(log: &Log) -> Result<Stored, Error> {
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
        of_role(Role::Muscle).try_for_each(|name| survey(log, name, &mut found))?;
    }
    Ok(found)
}

/// A host's stream mixes symbols, in the order in which their bars ended. Each gets its own reader.
fn survey(log: &Log, name: &StreamName, found: &mut Stored) -> Result<(), Error> {
    let (mut series, mut added) = (Vec::<Imported>::new(), Vec::<Release>::new());
    for record in log.records(name, 1)? {
        let event = record?.event;
        if let Some(row) = Row::of(&event) {
            match series.iter_mut().find(|about| holds(about, &row)) {
                Some(about) => {
                    (about.rows, about.last) = (about.rows + 1, about.last.max(row.time()))
                }
                None => series.push(row.describe()),
            }
        } else if let Event::Calendar(calendar) = event {
            found.calendars.push(calendar);
        } else if let Event::CalendarAdded(CalendarAdded { calendar, .. }) = event {
            added.extend(calendar.releases);
        }
    }
    // A backtest has one source, whose later word replaces its earlier. An empty period replaces none.
    if let Some(time) = added.first().map(|release| release.time) {
        found.calendars.push(Calendar { from: time, until: time, releases: added });
    }
    for about in series {
        found.sources.push(source(log, name, about));
    }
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
        while batch.len() < BATCH_ROWS
            && let Some(record) = records.next_record()?
        {
            batch.extend(Row::of(&record.event).filter(|row| holds(&wanted, row)));
            records.take_ticks(BATCH_ROWS, |tick| {
                if wanted.minutes.is_none() && tick.symbol == wanted.symbol {
                    batch.push(Row::Tick(tick));
                }
            })?;
        }
        Ok(())
    }))
}
