//! One symbol on a tape: its hours, its spread, and the bar that is being played.

use rickbrain_config::{Config, Period, SymbolSpec};
use rickbrain_events::{Bar, Price, Span, Symbol, Timestamp};

use crate::merge::turn;
use crate::path::{Leg, Path};

/// Breaks are looked up so far ahead at a time.
const BREAKS_AHEAD: Span = Span::days(14);

pub(crate) struct Track {
    spec: Option<SymbolSpec>,
    /// In order: every one that reaches from the latest bar's start to `breaks_known_until`.
    breaks: Vec<Period>,
    breaks_known_until: Timestamp,
    pub(crate) path: Option<Path>,
    /// Its bar has quotes, but goes straight to its close since nothing waits for them.
    pub(crate) is_dormant: bool,
}

impl Track {
    pub(crate) fn new(symbol: Symbol, config: &Config) -> Self {
        Self {
            spec: config.spec(symbol).cloned(),
            breaks: Vec::new(),
            breaks_known_until: Timestamp::EPOCH,
            path: None,
            is_dormant: false,
        }
    }

    /// The bar that is being played goes on as it began.
    pub(crate) fn take_spec(&mut self, spec: Option<&SymbolSpec>) {
        self.spec = spec.cloned().or(self.spec.take());
        self.breaks_known_until = Timestamp::EPOCH;
    }

    #[inline(always)]
    pub(crate) fn begin(&mut self, bar: Bar, is_backfill: bool, config: &Config) -> &mut Path {
        let spread = self.spread_of(&bar);
        let breaks = if is_backfill { &[] } else { self.breaks_during(&bar, config) };
        let is_quoted = !is_backfill && !is_inside(&bar, breaks);
        let path = match bar.timeframe.is_coarse() && is_quoted {
            true => Path::coarse(bar, spread, breaks),
            false => Path::fine(bar, spread),
        };
        let path = self.path.insert(path);
        if !is_quoted {
            path.head_for(Leg::Closed);
        }
        path
    }

    #[inline(always)]
    pub(crate) fn is_in_break(&mut self, bar: &Bar, config: &Config) -> bool {
        is_inside(bar, self.breaks_during(bar, config))
    }

    /// A file's spread is the least that was seen, so it may only raise the cost.
    #[inline(always)]
    pub(crate) fn spread_of(&self, bar: &Bar) -> Price {
        bar.spread.max(self.spec.as_ref().map_or(Price::ZERO, |spec| spec.spread_at(bar.open)))
    }

    #[inline(always)]
    fn breaks_during(&mut self, bar: &Bar, config: &Config) -> &[Period] {
        if bar.end() > self.breaks_known_until {
            let ahead = Period { from: bar.time, until: bar.end() + BREAKS_AHEAD };
            self.breaks = config.schedule(bar.symbol).map_or_else(Vec::new, |on| on.breaks(ahead));
            self.breaks_known_until = ahead.until;
        }
        while self.breaks.first().is_some_and(|closed| closed.until <= bar.time) {
            self.breaks.remove(0);
        }
        &self.breaks[..self.breaks.iter().take_while(|closed| closed.from < bar.end()).count()]
    }
}

/// An exchange's file has bars while the broker is closed. Their prices could neither fill an order
/// nor breach a floor.
#[inline(always)]
fn is_inside(bar: &Bar, breaks: &[Period]) -> bool {
    breaks.first().is_some_and(|closed| closed.from <= bar.time && bar.end() <= closed.until)
}

/// A track's index has these bits of a turn.
const INDEX_BITS: u32 = 29;
const AGE_BITS: u32 = 32;

/// Sorts paths by when their legs are due, then by leg, by the start of their bars, and by symbol.
#[inline(always)]
pub(crate) fn turn_of(path: &Path, track: usize) -> u128 {
    // No bar is as long as 2³² ms.
    let youth = u32::MAX - (path.due - path.bar.time).millis() as u32;
    turn(path.due, ((path.leg as u64) << AGE_BITS | u64::from(youth)) << INDEX_BITS | track as u64)
}

#[inline(always)]
pub(crate) fn track_of(turn: u128) -> usize {
    turn as usize % (1 << INDEX_BITS)
}

#[inline(always)]
pub(crate) fn is_closing(turn: u128) -> bool {
    turn as u64 >> (AGE_BITS + INDEX_BITS) == Leg::Closed as u64
}
