//! Prices and the calendar, as they arrive and as the data projection grades them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Currency, Price, Span, Symbol, Timestamp, Volume, Zone};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Tick {
    pub symbol: Symbol,
    pub time: Timestamp,
    pub bid: Price,
    pub ask: Price,
}

impl Tick {
    /// A price dated further ahead of our clock is a fault, and would make every true one late.
    pub const AHEAD_MAX: Span = Span::minutes(2);

    /// Whether anything may act on it, when it arrives at `now`.
    #[inline]
    pub fn is_usable_at(&self, now: Timestamp) -> bool {
        self.is_usable() && self.time <= now + Self::AHEAD_MAX
    }

    /// Crossed and non-positive quotes are recorded, but nothing acts on them.
    pub fn is_usable(&self) -> bool {
        self.bid.is_positive() && self.bid <= self.ask
    }
}

/// The length of a bar in minutes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Timeframe(pub u16);

impl Timeframe {
    pub const M1: Self = Self(1);
    pub const M5: Self = Self(5);
    pub const H1: Self = Self(60);
    pub const H4: Self = Self(240);
    pub const D1: Self = Self(1_440);
    /// Those that a strategy may decide on.
    pub const OF_CHARTS: [Self; 6] = [Self::M5, Self(15), Self(30), Self::H1, Self::H4, Self::D1];

    pub const fn span(self) -> Span {
        Span::minutes(self.0 as u32)
    }

    /// Whether M5 bars cannot be made of it.
    #[inline]
    pub const fn is_coarse(self) -> bool {
        !matches!(self, Self::M1 | Self::M5)
    }

    /// The start and the end of the bar that holds `time`, on a chart that keeps `zone`.
    pub fn period(self, time: Timestamp, zone: Zone) -> (Timestamp, Timestamp) {
        if self <= Self::M5 {
            return (time.floor_to(self.span()), time.floor_to(self.span()) + self.span());
        }
        let wall = time + zone.offset(time);
        let start = wall.floor_to(self.span());
        if self <= Self::H1 {
            return (time - (wall - start), time - (wall - start) + self.span());
        }
        // Summer time makes one of these an hour shorter or longer.
        let reached = |wall: Timestamp| zone.reaches(wall.to_utc().naive_utc());
        (reached(start), reached(start + self.span()))
    }
}

/// One of [`Timeframe::OF_CHARTS`].
impl std::str::FromStr for Timeframe {
    type Err = crate::ParseError;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let mut charts = Self::OF_CHARTS.into_iter();
        (charts.find(|chart| chart.to_string().eq_ignore_ascii_case(text)))
            .ok_or_else(|| crate::ParseError::new(text, "a timeframe: M5, M15, M30, H1, H4 or D1"))
    }
}

impl fmt::Display for Timeframe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            minutes if minutes % 1_440 == 0 => write!(formatter, "D{}", minutes / 1_440),
            minutes if minutes % 60 == 0 => write!(formatter, "H{}", minutes / 60),
            minutes => write!(formatter, "M{minutes}"),
        }
    }
}

/// Bid prices over one period.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Bar {
    pub symbol: Symbol,
    #[serde(rename = "minutes")]
    pub timeframe: Timeframe,
    /// When the period starts.
    pub time: Timestamp,
    pub open: Price,
    pub high: Price,
    pub low: Price,
    pub close: Price,
    /// Zero where the feed has none.
    pub volume: Volume,
    /// The least spread in the period, as MT5 reports it; zero where the feed has none.
    pub spread: Price,
}

impl Bar {
    #[inline]
    pub fn end(&self) -> Timestamp {
        self.time + self.timeframe.span()
    }
}

/// Only `Ok` may open a trade. Worse grades sort later.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Quality {
    Ok,
    Gap,
    Stale,
    Outlier,
    Mismatch,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BarClosed {
    pub bar: Bar,
    pub vwap: Price,
    pub quality: Quality,
    /// History that warms the indicators up and never trades.
    pub backfill: bool,
}

/// A scheduled release that is of high impact, or that the firm names.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Release {
    pub time: Timestamp,
    /// Later than `time` where only the day is known: the release may come at any moment between.
    pub latest: Timestamp,
    /// `ALL` concerns every currency, and `OIL` only oil.
    pub currency: Currency,
    pub title: String,
}

/// Every such release from `from` up to `until`. It replaces what was known of that period.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Calendar {
    pub from: Timestamp,
    pub until: Timestamp,
    pub releases: Vec<Release>,
}

/// A calendar beside the terminal's. It replaces only what the same source had said of its period.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CalendarAdded {
    /// A file's name, or `url`.
    pub source: String,
    pub calendar: Calendar,
}
