//! The last day's M5 bars, from which a chart that is new gets the start of the bar that is forming.
//! A terminal's history has closed bars only.

use std::collections::VecDeque;

use rickbrain_events::{Bar, BySymbol, Span, Symbol, Timeframe, Zone};
use serde::{Deserialize, Serialize};

/// The day on which summer time ends.
const LONGEST_BAR: Span = Span::hours(25);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Today(BySymbol<VecDeque<Bar>>);

impl Today {
    pub(crate) fn take(&mut self, bar: &Bar) {
        let bars = self.0.get_or_insert_with(bar.symbol, VecDeque::new);
        bars.push_back(*bar);
        while bars.front().is_some_and(|first| first.time < bar.end() - LONGEST_BAR) {
            bars.pop_front();
        }
    }

    /// Those that the latest bar of this timeframe is made of.
    pub(crate) fn pieces(
        &self,
        symbol: Symbol,
        timeframe: Timeframe,
        server: Zone,
    ) -> impl Iterator<Item = &Bar> {
        let bars = self.0.get(symbol);
        let start = bars.and_then(VecDeque::back).map(|last| timeframe.period(last.time, server).0);
        bars.into_iter().flatten().filter(move |bar| Some(bar.time) >= start)
    }
}
