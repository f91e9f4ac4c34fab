//! Whether an M5 bar is sound enough to open a trade on.

use std::collections::VecDeque;

use rickbrain_config::{Config, Period};
use rickbrain_events::{Bar, Quality, Span, Timeframe, Timestamp};
use rickbrain_indicators::{Atr, Candle};
use serde::{Deserialize, Serialize};

use crate::forming::Forming;

/// Any market has a full window of missing bars within this, so a longer hole costs no more.
const HOLE_MAX: Span = Span::days(30);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Grader {
    previous: Option<Bar>,
    atr: Atr,
    /// Counts every bar that was due inside a session, whether it came or not.
    slot: usize,
    missing_slots: VecDeque<usize>,
    /// The broker's bar comes after ours has closed, so the next bar carries the doubt.
    mismatched: bool,
}

impl Grader {
    pub(crate) fn new() -> Self {
        let missing_slots = VecDeque::new();
        Self { previous: None, atr: Atr::default(), slot: 0, missing_slots, mismatched: false }
    }

    #[inline]
    pub(crate) fn compare_with_broker(&mut self, theirs: &Bar, config: &Config) {
        let Some(ours) = self.previous.as_ref().filter(|ours| ours.time == theirs.time) else {
            return;
        };
        let apart = [ours.high - theirs.high, ours.low - theirs.low, ours.close - theirs.close];
        let tolerance = self.atr.value().unwrap_or(0.0) * config.thresholds.data.mismatch_atr;
        self.mismatched = apart.iter().any(|distance| distance.abs().to_f64() > tolerance);
    }

    #[inline(always)]
    pub(crate) fn grade(&mut self, m5: &Forming, now: Timestamp, config: &Config) -> Quality {
        let limits = &config.thresholds.data;
        self.count_slots(&m5.bar, config);
        let candle = Candle::from(&m5.bar);
        let usual = self.atr.value().filter(|&atr| atr > 0.0);
        let missing = || self.missing_slots.len() as f64 / limits.gap_window_bars as f64;
        let quality = if std::mem::take(&mut self.mismatched) {
            Quality::Mismatch
        } else if usual.is_some_and(|atr| candle.high - candle.low > limits.outlier_atr * atr) {
            Quality::Outlier
        } else if now - m5.seen_until > Span::seconds(limits.stale_after_seconds) {
            Quality::Stale
        } else if missing() > limits.gap_max_fraction {
            Quality::Gap
        } else {
            Quality::Ok
        };
        self.atr.update(&candle);
        self.previous = Some(m5.bar);
        quality
    }

    #[inline(always)]
    fn count_slots(&mut self, bar: &Bar, config: &Config) {
        let window = config.thresholds.data.gap_window_bars;
        if let Some(from) = self.previous.as_ref().map(Bar::end).filter(|&end| end < bar.time) {
            self.count_hole(from, bar, config);
        }
        self.slot += 1;
        while self.missing_slots.front().is_some_and(|&slot| slot + window <= self.slot) {
            self.missing_slots.pop_front();
        }
    }

    #[cold]
    fn count_hole(&mut self, from: Timestamp, bar: &Bar, config: &Config) {
        let hole = Period { from: from.max(bar.time - HOLE_MAX), until: bar.time };
        let breaks = config.schedule(bar.symbol).map_or_else(Vec::new, |one| one.breaks(hole));
        let length = Timeframe::M5.span();
        let starts = std::iter::successors(Some(hole.from), |&start| Some(start + length));
        let missing = starts
            .take_while(|&start| start < hole.until)
            .map(|from| Period { from, until: from + length })
            .filter(|&slot| !breaks.iter().any(|closed| closed.overlaps(slot)));
        for _ in missing.take(config.thresholds.data.gap_window_bars) {
            self.slot += 1;
            self.missing_slots.push_back(self.slot);
        }
    }
}
