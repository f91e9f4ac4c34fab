//! One symbol's prices, from wherever they come.

use std::sync::Arc;

use rickbrain_events::{Bar, Event, Imported, Price, Span, Symbol, Tick, Timestamp, Zone};
use rickbrain_journal::Error;

use crate::digest::Description;
use crate::rows::{BATCH_ROWS, Rows};
use crate::spill::{Packed, Spool};

/// Serialised as the tick or the bar alone, so that both have the same digest.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Row {
    Tick(Tick),
    Bar(Bar),
}

impl Row {
    pub(crate) fn of(event: &Event) -> Option<Self> {
        match event {
            Event::Tick(tick) => Some(Self::Tick(*tick)),
            Event::Bar(bar) => Some(Self::Bar(*bar)),
            _ => None,
        }
    }

    pub fn symbol(&self) -> Symbol {
        match self {
            Self::Tick(Tick { symbol, .. }) | Self::Bar(Bar { symbol, .. }) => *symbol,
        }
    }

    pub fn time(&self) -> Timestamp {
        match self {
            Self::Tick(Tick { time, .. }) | Self::Bar(Bar { time, .. }) => *time,
        }
    }

    /// The first instant that this row says nothing of.
    pub fn end(&self) -> Timestamp {
        match self {
            Self::Tick(tick) => tick.time + Span::from_millis(1),
            Self::Bar(bar) => bar.end(),
        }
    }

    /// False for a crossed or zero quote.
    pub fn is_usable(&self) -> bool {
        !matches!(self, Self::Tick(tick) if !tick.is_usable())
    }

    /// The first bid.
    pub fn open(&self) -> Price {
        match self {
            Self::Tick(Tick { bid, .. }) | Self::Bar(Bar { open: bid, .. }) => *bid,
        }
    }

    /// The last bid.
    pub fn close(&self) -> Price {
        match self {
            Self::Tick(Tick { bid, .. }) | Self::Bar(Bar { close: bid, .. }) => *bid,
        }
    }

    pub(crate) fn describe(&self) -> Imported {
        let minutes = if let Self::Bar(bar) = self { Some(bar.timeframe) } else { None };
        let (symbol, time, clock) = (self.symbol(), self.time(), Some(Zone::UTC));
        Imported { symbol, minutes, rows: 1, first: time, last: time, clock }
    }
}

type Opener = dyn Fn() -> Result<Rows, Error> + Send + Sync;

/// Rows in order of time. It is cheap to clone, and each clone is read from the start.
#[derive(Clone)]
pub struct Source {
    pub about: Imported,
    /// The same for the same rows, whichever file they came from.
    pub digest: u64,
    open: Arc<Opener>,
}

impl Source {
    pub(crate) fn new(
        about: Imported,
        digest: u64,
        open: impl Fn() -> Result<Rows, Error> + Send + Sync + 'static,
    ) -> Self {
        Self { about, digest, open: Arc::new(open) }
    }

    pub(crate) fn rows(&self) -> Result<Rows, Error> {
        (self.open)()
    }

    /// From the start, a few at a time.
    pub fn read(&self) -> Result<impl Iterator<Item = Result<Row, Error>> + use<>, Error> {
        self.rows()
    }

    /// None if there are no ticks.
    pub fn of_ticks(ticks: Vec<Tick>) -> Option<Self> {
        Self::of_rows(ticks, Row::Tick)
    }

    /// None if there are no bars.
    pub fn of_bars(bars: Vec<Bar>) -> Option<Self> {
        Self::of_rows(bars, Row::Bar)
    }

    pub(crate) fn of_spool<T: Packed + Send + Sync + 'static>(
        about: Imported,
        digest: u64,
        spool: Spool<T>,
        as_row: impl Fn(T) -> Row + Copy + Send + Sync + 'static,
    ) -> Self {
        Self::new(about, digest, move || {
            let mut rows = spool.rows();
            Ok(Rows::new(move |batch| {
                for row in rows.by_ref().take(BATCH_ROWS) {
                    batch.push(as_row(row?));
                }
                Ok(())
            }))
        })
    }

    fn of_rows<T>(rows: Vec<T>, as_row: fn(T) -> Row) -> Option<Self>
    where
        T: Copy + Send + Sync + 'static,
    {
        let (about, digest) = describe(&rows, as_row)?;
        let rows = Arc::new(rows);
        Some(Self::new(about, digest, move || Ok(Rows::shared(Arc::clone(&rows), 0, as_row))))
    }
}

/// What the rows are, and their digest.
pub(crate) fn describe<T: Copy>(rows: &[T], as_row: fn(T) -> Row) -> Option<(Imported, u64)> {
    let mut description = Description::default();
    rows.iter().for_each(|&row| description.add(as_row(row)));
    description.finish()
}
