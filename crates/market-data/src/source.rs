//! One symbol's prices, from wherever they come.

use rickbrain_events::{Bar, Event, Imported, Price, Span, Symbol, Tick, Timestamp, binary};

use crate::rows::Rows;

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
        Imported { symbol: self.symbol(), minutes, rows: 1, first: self.time(), last: self.time() }
    }
}

/// Rows in order of time.
pub struct Source {
    pub about: Imported,
    /// The same for the same rows, whichever file they came from.
    pub digest: u64,
    pub(crate) rows: Rows,
}

impl Source {
    /// None if there are no ticks.
    pub fn of_ticks(ticks: Vec<Tick>) -> Option<Self> {
        Self::of_rows(ticks, Row::Tick)
    }

    /// None if there are no bars.
    pub fn of_bars(bars: Vec<Bar>) -> Option<Self> {
        Self::of_rows(bars, Row::Bar)
    }

    fn of_rows<T>(rows: Vec<T>, as_row: fn(T) -> Row) -> Option<Self>
    where
        T: Copy + Send + serde::Serialize + 'static,
    {
        let (about, digest) = describe(&rows, as_row)?;
        let rows = Rows::of(rows.into_iter().map(as_row));
        Some(Self { about, digest, rows })
    }
}

/// What the rows are, and their digest.
pub(crate) fn describe<T>(rows: &[T], as_row: fn(T) -> Row) -> Option<(Imported, u64)>
where
    T: Copy + serde::Serialize,
{
    let (first, last) = (as_row(*rows.first()?), as_row(*rows.last()?));
    let about = Imported { rows: rows.len() as u64, last: last.time(), ..first.describe() };
    let (mut hasher, mut bytes) = (blake3::Hasher::new(), Vec::new());
    for chunk in rows.chunks(4_096) {
        bytes.clear();
        binary::append(&chunk, &mut bytes);
        hasher.update(&bytes);
    }
    let mut digest = [0; 8];
    hasher.finalize_xof().fill(&mut digest);
    Some((about, u64::from_be_bytes(digest) >> 4))
}
