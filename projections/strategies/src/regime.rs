//! The built-in `regime`: long while the jump model says bull, behind one wide stop.
//!
//! It was chosen in hindsight, so nothing here can be set but the timeframe.

use rickbrain_config::{RegimeModel, RegimeReader, Thresholds};
use rickbrain_events::{
    ChartNeed, Directive, EntryPlan, Factor, Price, Regime, Timeframe, Timestamp,
};
use rickbrain_indicators::{Atr, Candle, Chart};
use serde::{Deserialize, Serialize};
use serde_json::json;

const STOP_ATRS: Factor = Factor::new(3, 0);
/// The ATR is defined from this many bars, and has forgotten all but the last `ATR_BARS`.
const ATR_BARS_MIN: u32 = 15;
const ATR_BARS: usize = 200;
/// Six of the longest half-life, so that it hardly matters where the model began to read.
pub(crate) const BARS_KEPT: u32 = 1_000;

/// It decides on the first, and takes its stop from the last.
pub(crate) fn needs(timeframe: Timeframe) -> Vec<ChartNeed> {
    // One close makes no return, and the model is neutral for this many returns.
    let history = RegimeModel::default().neutral_hours as u32 + 2;
    let for_stop = ChartNeed { timeframe: Timeframe::H4, history: ATR_BARS_MIN };
    let for_stop = Some(for_stop).filter(|_| timeframe != Timeframe::H4);
    [ChartNeed { timeframe, history }].into_iter().chain(for_stop).collect()
}

/// The model, as far as it has read one chart.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reading {
    reader: RegimeReader,
    /// The chart's timeframe and revision.
    source: (Timeframe, u64),
    until: Timestamp,
    close: Price,
    regime: Regime,
}

impl Reading {
    /// Goes on from `former`, unless the chart is no longer the one that it read.
    pub(crate) fn up_to(time: Timestamp, chart: &Chart, former: Option<Self>) -> Self {
        let source = (chart.timeframe(), chart.revision());
        let leads_here = |one: &Self| {
            let last_read = chart.closed(one.until).next_back();
            one.source == source && last_read.is_some_and(|last| last.end == one.until)
        };
        let mut reading = former.filter(leads_here).unwrap_or_else(|| Self {
            // Neither an edit of `thresholds.json` nor a trained model reaches this rule.
            reader: RegimeReader::new(&Thresholds::default()),
            source,
            until: Timestamp::EPOCH,
            close: Price::ZERO,
            regime: Regime::Neutral,
        });
        for next in chart.closed(time).skip(chart.closed(reading.until).len()) {
            reading.regime = reading.reader.update(next.bar.close.to_f64());
            (reading.until, reading.close) = (next.end, next.bar.close);
        }
        reading
    }

    /// What it wants, and its reasons as a JSON object. An entry on its way counts as `is_in`.
    pub(crate) fn answer(&self, h4: &Chart, is_in: bool) -> (Option<Directive>, String) {
        let sortinos = self.reader.sortinos().map(|one| Some((one? * 1e3).round() / 1e3));
        let mut notes = json!({ "regime": self.regime, "sortinos": sortinos });
        let directive = match (self.regime == Regime::Bull, is_in) {
            (true, false) => atr(h4, self.until).map(|atr| {
                notes["atr_h4"] = json!(atr);
                buy(self.close - atr * STOP_ATRS)
            }),
            (false, true) => Some(Directive::Close { fraction: Factor::ONE }),
            (true, true) | (false, false) => None,
        };
        (directive, notes.to_string())
    }
}

fn atr(chart: &Chart, time: Timestamp) -> Option<Price> {
    let (mut atr, closed) = (Atr::default(), chart.closed(time));
    let forgotten = closed.len().saturating_sub(ATR_BARS);
    closed.skip(forgotten).for_each(|one| atr.update(&Candle::from(&one.bar)));
    atr.value().map(Price::from_f64)
}

fn buy(stop: Price) -> Directive {
    let (target, size, level, expires, tag, entropy) = Default::default();
    Directive::Buy(EntryPlan { stop, target, size, level, expires, tag, entropy })
}
