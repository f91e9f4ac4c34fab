//! Readings worked out once, for many backtests that differ only in what they make of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rickbrain_config::Thresholds;
use rickbrain_events::{Bar, BarClosed, Digest, Symbol, Timeframe, Timestamp};
use serde::{Deserialize, Serialize};

use crate::readings::{Indicators, Readings};

/// In order of the M5 bars' start.
type Pages = Arc<Vec<(Timestamp, Readings)>>;

/// Cheap to clone. A scientist is shown only the page of the bar that has just closed.
#[derive(Debug, Clone)]
pub struct IndicatorCache(BTreeMap<Symbol, Pages>);

impl IndicatorCache {
    /// Thresholds of equal key have equal readings of the same bars.
    pub fn key(thresholds: &Thresholds) -> Digest {
        Digest::of_value(&Indicators::new(thresholds))
    }

    /// `bars` are of every timeframe, in the order in which the muscle closed them.
    pub fn of(bars: &[Bar], thresholds: &Thresholds) -> Self {
        let mut symbols = BTreeMap::new();
        for bar in bars {
            let (indicators, pages) =
                symbols.entry(bar.symbol).or_insert_with(|| (Indicators::new(thresholds), vec![]));
            indicators.update(bar);
            if bar.timeframe == Timeframe::M5 {
                pages.push((bar.time, indicators.read(bar)));
            }
        }
        Self(symbols.into_iter().map(|(symbol, (_, pages))| (symbol, Arc::new(pages))).collect())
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
        pages: Pages,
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
            Self::Shared { pages, next } => {
                let page = |index: usize| pages.get(index).filter(|(time, _)| *time == bar.time);
                if page(*next).is_none() {
                    *next = pages.partition_point(|(time, _)| *time < bar.time);
                }
                *readings = page(*next).map_or_else(Readings::default, |&(_, read)| read);
                *next += 1;
            }
        }
    }
}
