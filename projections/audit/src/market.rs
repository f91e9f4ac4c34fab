//! One symbol's course: what prices it had, and from when it could trade.

use rickbrain_config::Period;
use rickbrain_events::{Bar, BarClosed, Price, Quality, Span, Symbol, Tick, Timeframe, Timestamp};

const HOUR: Span = Span::hours(1);
/// Fourteen true ranges, and the close before them.
const ATR_BARS: u64 = 15;

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SymbolHistory {
    pub symbol: Symbol,
    pub backfill_bars: u64,
    /// Bars that were not of `ok` quality, on which no trade could open.
    pub unsound_bars: u64,
    /// The longest of its bars, where M5 bars cannot be made of them.
    pub coarse: Option<Timeframe>,
    /// Its spells of an hour or more without a price, and where its prices end.
    pub gaps: Vec<Period>,
    pub covered_until: Option<Timestamp>,
    /// When it had the H4 bars for a signal's stop, and the H1 bars for the scientist's regime.
    pub has_atr_from: Option<Timestamp>,
    pub has_regime_from: Option<Timestamp>,
    h4_bars: u64,
    h1_bars: u64,
    /// Of the bar that is being played as quotes: the time of the first, and their spread.
    pub(crate) path: Option<(Timestamp, Price)>,
    pub(crate) first_bid: Option<Price>,
    pub(crate) bid: Price,
    pub(crate) bid_time: Timestamp,
}

impl SymbolHistory {
    pub(crate) fn new(symbol: Symbol) -> Self {
        Self {
            symbol,
            backfill_bars: 0,
            unsound_bars: 0,
            coarse: None,
            gaps: Vec::new(),
            covered_until: None,
            has_atr_from: None,
            has_regime_from: None,
            h4_bars: 0,
            h1_bars: 0,
            path: None,
            first_bid: None,
            bid: Price::ZERO,
            bid_time: Timestamp::EPOCH,
        }
    }

    /// A gap ends at a bar's first quote, where a position may close before the bar is known.
    #[inline(always)]
    pub(crate) fn take_quote(&mut self, quote: &Tick, is_on_path: bool) {
        if !is_on_path || self.path.is_none() {
            self.cover(quote.time, quote.time);
            self.path = self.path.or(is_on_path.then_some((quote.time, quote.ask - quote.bid)));
        }
    }

    /// Gives the bar's `path`, if it was quoted.
    pub(crate) fn end_path(&mut self, bar: &Bar) -> Option<(Timestamp, Price)> {
        self.cover(bar.time, bar.end());
        self.path.take()
    }

    #[inline(always)]
    fn cover(&mut self, from: Timestamp, until: Timestamp) {
        let covered = self.covered_until.unwrap_or(from);
        if from - covered >= HOUR {
            self.gaps.push(Period { from: covered, until: from });
        }
        self.covered_until = Some(covered.max(until));
    }

    pub(crate) fn close_longer_bar(&mut self, bar: &Bar, neutral_hours: u64) {
        let is_h4 = bar.timeframe == Timeframe::H4;
        (self.h4_bars, self.h1_bars) =
            (self.h4_bars + u64::from(is_h4), self.h1_bars + u64::from(!is_h4));
        if self.h4_bars >= ATR_BARS {
            self.has_atr_from.get_or_insert(bar.end());
        }
        // The first bar has no return, and the regime is neutral through that many.
        if self.h1_bars > neutral_hours + 1 {
            self.has_regime_from.get_or_insert(bar.end());
        }
    }

    pub(crate) fn take_coarse_bar(&mut self, bar: &Bar, backfill: bool) {
        self.coarse = self.coarse.max(Some(bar.timeframe));
        self.close_bar(&BarClosed { bar: *bar, vwap: bar.close, quality: Quality::Ok, backfill });
    }

    pub(crate) fn close_bar(&mut self, closed: &BarClosed) {
        if closed.backfill {
            self.backfill_bars += 1;
            return;
        }
        self.unsound_bars += u64::from(closed.quality != Quality::Ok);
    }
}
