//! Markets that did not happen, made from one that did.

use std::borrow::Cow;

use rickbrain_events::{Bar, Price, Span, Symbol, Tick, Timestamp};
use rickbrain_market_data::{Row, Series};
use serde::{Deserialize, Serialize};

use crate::{Period, Prices};

/// Price comes back, so that later trades still happen and later gaps still find them.
const GAP_FADES_IN: Span = Span::days(1);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Scenario {
    History,
    /// The spreads that the rows themselves state are doubled.
    WideSpreads,
    /// In order of time. Stops fill at the bar's low, too.
    Gapped(Vec<Gap>),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Gap {
    pub(crate) symbol: Symbol,
    pub(crate) at: Timestamp,
    /// As a fraction of the price. It is negative for a gap up.
    pub(crate) depth: f64,
}

impl Scenario {
    /// At least `period` of it.
    pub(crate) fn make<'a>(&self, history: &'a Prices, period: Period) -> Cow<'a, Prices> {
        match self {
            Self::History => Cow::Borrowed(history),
            Self::WideSpreads => Cow::Owned(changed(history, period, |row, _| widened(row))),
            Self::Gapped(gaps) => Cow::Owned(changed(history, period, |row, step| {
                scaled(row, gaps.iter().map(|gap| gap.factor(row)).product(), step)
            })),
        }
    }
}

impl Gap {
    fn factor(&self, row: &Row) -> f64 {
        let faded = (row.time() - self.at).millis() as f64 / GAP_FADES_IN.millis() as f64;
        let applies = row.symbol() == self.symbol && (0.0..1.0).contains(&faded);
        if applies { 1.0 - self.depth * (1.0 - faded) } else { 1.0 }
    }
}

fn changed(history: &Prices, period: Period, change: impl Fn(&Row, Price) -> Row) -> Prices {
    let each = history.series.iter().filter_map(|series| {
        let step = price_step(series);
        Series::new(
            series.between(period.from, period.to).iter().map(|row| change(row, step)).collect(),
        )
    });
    Prices { series: each.collect(), ..history.clone() }
}

fn widened(row: &Row) -> Row {
    match *row {
        Row::Tick(tick) => Row::Tick(Tick { ask: tick.ask + (tick.ask - tick.bid), ..tick }),
        Row::Bar(bar) => Row::Bar(Bar { spread: bar.spread + bar.spread, ..bar }),
    }
}

/// Spreads stay as they were.
fn scaled(row: &Row, factor: f64, step: Price) -> Row {
    let scale = |price: Price| {
        let steps = (price.raw() as f64 * factor / step.raw() as f64).round() as i64;
        if factor == 1.0 { price } else { Price::from_raw(steps.max(1).saturating_mul(step.raw())) }
    };
    match *row {
        Row::Tick(tick) => {
            let bid = scale(tick.bid);
            Row::Tick(Tick { bid, ask: bid + (tick.ask - tick.bid), ..tick })
        }
        Row::Bar(bar) => {
            let [open, high, low, close] = [bar.open, bar.high, bar.low, bar.close].map(scale);
            Row::Bar(Bar { open, high, low, close, ..bar })
        }
    }
}

/// The largest power of ten that the series' prices are multiples of.
fn price_step(series: &Series) -> Price {
    let sample = series.rows().iter().step_by(series.rows().len() / 1_000 + 1);
    let fits = |step: &i64| sample.clone().all(|row| row.close().raw() % step == 0);
    Price::from_raw((0..=8).rev().map(|zeros| 10_i64.pow(zeros)).find(fits).unwrap_or(1))
}

#[cfg(test)]
mod tests {
    use rickbrain_market_data::Synthetic;

    use super::*;

    const COIN: Symbol = rickbrain_events::constant!(Symbol, "BTCUSD");

    fn history() -> (Prices, Period) {
        let from: Timestamp = "2025-01-01".parse().unwrap();
        let source =
            Synthetic::new(COIN, 1, from, Price::new(60_000, 0)).until(from + Span::days(70));
        let prices = Prices::new(vec![source], Vec::new(), None).unwrap();
        let period = prices.period(None, None).unwrap();
        (prices, period)
    }

    #[test]
    fn a_gap_opens_at_its_depth_and_is_gone_a_day_later() {
        let (prices, period) = history();
        let at = period.from + Span::days(3);
        let gapped =
            Scenario::Gapped(vec![Gap { symbol: COIN, at, depth: 0.1 }]).make(&prices, period);
        let share = |row: usize| {
            let [now, was] =
                [&*gapped, &prices].map(|one| one.series[0].rows()[row].open().to_f64());
            (now / was * 1e4).round() / 1e4
        };
        assert_eq!([863, 864, 864 + 144, 864 + 288].map(share), [1.0, 0.9, 0.95, 1.0]);
    }
}
