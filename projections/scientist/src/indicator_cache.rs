//! Readings worked out once, for many backtests that differ only in what they make of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rickbrain_config::Thresholds;
use rickbrain_events::{Bar, BarClosed, Digest, Symbol, Timeframe, Timestamp};
use serde::{Deserialize, Serialize};

use crate::readings::{Hourly, Indicators, Readings};

/// One symbol's readings, kept small, since every trial goes through all of them.
#[derive(Debug, Default)]
pub(crate) struct Pages {
    /// In order of the M5 bars' start.
    bars: Vec<Page>,
    hours: Vec<Hourly>,
}

#[derive(Debug)]
struct Page {
    time: Timestamp,
    /// Entropy, swing distance, expansion and flow, each 0 unless it is known.
    values: [f64; 4],
    are_known: [bool; 4],
    /// Its place among `hours`.
    hour: u32,
}

impl Pages {
    fn push(&mut self, time: Timestamp, readings: Readings, is_new_hour: bool) {
        let Readings { entropy, swing_distance, expansion, flow, hourly } = readings;
        if is_new_hour || self.hours.is_empty() {
            self.hours.push(hourly);
        }
        let (all, hour) = ([entropy, swing_distance, expansion, flow], self.hours.len() as u32 - 1);
        let (values, are_known) =
            (all.map(Option::unwrap_or_default), all.map(|one| one.is_some()));
        self.bars.push(Page { time, values, are_known, hour });
    }

    /// `next` is where the bar is likely to be, and is left after it.
    #[inline(always)]
    fn read(&self, time: Timestamp, next: &mut usize, readings: &mut Readings) {
        let at = |index: usize| self.bars.get(index).filter(|page| page.time == time);
        let page = at(*next).or_else(|| {
            *next = self.bars.partition_point(|page| page.time < time);
            at(*next)
        });
        *next += 1;
        let Some(Page { values, are_known, hour, .. }) = page else {
            return *readings = Readings::default();
        };
        [readings.entropy, readings.swing_distance, readings.expansion, readings.flow] =
            std::array::from_fn(|index| are_known[index].then_some(values[index]));
        readings.hourly = self.hours[*hour as usize];
    }
}

/// Cheap to clone. A scientist is shown only the page of the bar that has just closed.
#[derive(Debug, Clone)]
pub struct IndicatorCache(BTreeMap<Symbol, Arc<Pages>>);

impl IndicatorCache {
    /// Thresholds of equal key have equal readings of the same bars.
    pub fn key(thresholds: &Thresholds) -> Digest {
        Digest::of_value(&Indicators::new(thresholds))
    }

    /// `bars` are of every timeframe, in the order in which the muscle closed them.
    pub fn of(bars: &[Bar], thresholds: &Thresholds) -> Self {
        let mut symbols = BTreeMap::new();
        for bar in bars {
            let (indicators, pages, is_new_hour) = (symbols.entry(bar.symbol))
                .or_insert_with(|| (Indicators::new(thresholds), Pages::default(), false));
            indicators.update(bar);
            *is_new_hour |= bar.timeframe == Timeframe::H1;
            if bar.timeframe == Timeframe::M5 {
                pages.push(bar.time, indicators.read(bar), std::mem::take(is_new_hour));
            }
        }
        Self(symbols.into_iter().map(|(symbol, (_, pages, _))| (symbol, Arc::new(pages))).collect())
    }

    pub(crate) fn gauge(&self, symbol: Symbol) -> Gauge {
        Gauge::Shared { pages: self.0.get(&symbol).cloned().unwrap_or_default(), next: 0 }
    }
}

/// Where one symbol's readings come from.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Gauge {
    Own(Box<Indicators>),
    /// No host has one, so no snapshot does.
    #[serde(skip)]
    Shared {
        pages: Arc<Pages>,
        next: usize,
    },
}

impl Gauge {
    pub(crate) fn own(thresholds: &Thresholds) -> Self {
        Self::Own(Box::new(Indicators::new(thresholds)))
    }

    pub(crate) fn reconfigure(&mut self, thresholds: &Thresholds) {
        if let Self::Own(indicators) = self {
            **indicators = indicators.rebuilt(thresholds);
        }
    }

    /// Sets the readings, if the bar can be decided on.
    #[inline(always)]
    pub(crate) fn close_bar(&mut self, closed: &BarClosed, readings: &mut Readings) {
        let bar = &closed.bar;
        let is_wanted = bar.timeframe == Timeframe::M5 && !closed.backfill;
        match self {
            Self::Own(indicators) => {
                indicators.update(bar);
                if is_wanted {
                    *readings = indicators.read(bar);
                }
            }
            Self::Shared { .. } if !is_wanted => {}
            Self::Shared { pages, next } => pages.read(bar.time, next, readings),
        }
    }
}
