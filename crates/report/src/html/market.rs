//! Charts of one symbol.

use std::cmp::Reverse;

use maud::Markup;
use rickbrain_audit::{GatePoint, PricePoint, Trade, exit_in_words};
use rickbrain_events::{Price, Regime, Side, Span};

use super::{TradeLink, tone, within};
use crate::Period;
use crate::chart::{Chart, Key, Mark, Scale, Shape};
use crate::figures::{short_time, signed_money};

/// More would cover the line.
const MARKED_TRADES_MAX: usize = 300;
/// The strip of regimes has this many cells at most.
const STRIP_CELLS: i64 = 400;
const REGIMES: [(Regime, &str, &str); 3] = [
    (Regime::Bull, "regime bull", "bull"),
    (Regime::Neutral, "regime neutral", "neutral"),
    (Regime::Bear, "regime bear", "bear"),
];

pub fn price_chart<'a>(
    prices: &[PricePoint],
    gates: &[GatePoint],
    trades: impl Iterator<Item = &'a Trade>,
    period: Period,
    link: TradeLink,
) -> Markup {
    let prices = within(prices, period, |point| point.end);
    let path = |price: fn(&PricePoint) -> Price| -> Vec<_> {
        prices.iter().map(|point| (point.end, price(point).to_f64())).collect()
    };
    let range = [path(|point| point.low), path(|point| point.high)];
    let scale = Scale::of(range.iter().flatten().map(|&(_, price)| price), "");
    let mut chart = Chart::new(period, scale);
    chart.band("range", range);
    chart.line("price", path(|point| point.close));
    let name = if scale.is_logarithmic() { "bid, on a log scale" } else { "bid" };
    let mut legend = vec![(Key::Line, "price", name)];

    let spans = regime_spans(within(gates, period, |point| point.end), period);
    for (regime, class, name) in REGIMES.into_iter().filter(|_| !spans.is_empty()) {
        chart.strip(class, spans.iter().filter(|span| span.0 == regime).map(|span| span.1));
        legend.push((Key::Fill, class, name));
    }

    let mut trades: Vec<_> = trades
        .filter(|trade| period.contains(trade.opened_at) || period.contains(trade.closed_at))
        .collect();
    let entries = if trades.len() > MARKED_TRADES_MAX {
        trades.sort_by_key(|trade| Reverse(trade.net_profit.abs()));
        trades.truncate(MARKED_TRADES_MAX);
        format!("entry (the {MARKED_TRADES_MAX} largest results only)")
    } else {
        "entry".to_owned()
    };
    let marks = trades.iter().flat_map(|trade| marks(trade, link));
    marks.filter(|mark| period.contains(mark.at.0)).for_each(|mark| chart.mark(mark));
    if !trades.is_empty() {
        legend.push((Key::Mark(Shape::Up), "entry", entries.as_str()));
        let has_shorts = trades.iter().any(|trade| trade.side == Side::Short);
        legend.extend(has_shorts.then_some((Key::Mark(Shape::Down), "entry", "short entry")));
        legend.extend([
            (Key::Mark(Shape::Dot), "gain", "exit with a gain"),
            (Key::Mark(Shape::Dot), "loss", "exit with a loss"),
        ]);
    }
    chart.draw("Price, regime and trades", "tall", &legend)
}

fn marks(trade: &Trade, link: TradeLink) -> [Mark<'static>; 2] {
    let Trade { opened_at, closed_at, volume, entry_price, exit_price, net_profit, .. } = *trade;
    let (reason, result) = (exit_in_words(trade.exit_reason), signed_money(net_profit));
    let (shape, verb) = match trade.side {
        Side::Long => (Shape::Up, "bought"),
        Side::Short => (Shape::Down, "sold"),
    };
    [
        Mark {
            at: (opened_at, entry_price.to_f64()),
            shape,
            class: "entry",
            title: format!("{}: {verb} {volume} at {entry_price}", short_time(opened_at)),
            link: Some(link(trade)),
        },
        Mark {
            at: (closed_at, exit_price.to_f64()),
            shape: Shape::Dot,
            class: tone(net_profit),
            title: format!("{}: {result}, by {reason} at {exit_price}", short_time(closed_at)),
            link: Some(link(trade)),
        },
    ]
}

/// Each cell of the strip shows the regime that held for most of it.
fn regime_spans(gates: &[GatePoint], period: Period) -> Vec<(Regime, Period)> {
    let cell_ms = ((period.to - period.from).millis() / STRIP_CELLS).max(1);
    let cell = |point: &GatePoint| (point.end - period.from).millis() / cell_ms;
    let mut spans: Vec<(Regime, Period)> = Vec::new();
    for points in gates.chunk_by(|a, b| cell(a) == cell(b)) {
        let share = |regime: &Regime| points.iter().filter(|one| one.regime == *regime).count();
        let regime = REGIMES.map(|one| one.0).into_iter().max_by_key(share);
        let (regime, to) = (regime.unwrap_or(Regime::Neutral), points[points.len() - 1].end);
        // The first cell reaches back by the hour that its point stands for.
        let from = spans.last().map_or(points[0].end - Span::hours(1), |last| last.1.to);
        match spans.last_mut().filter(|last| last.0 == regime) {
            Some(last) => last.1.to = to,
            None => spans.push((regime, Period { from, to })),
        }
    }
    spans
}

pub fn entropy_chart(gates: &[GatePoint], period: Period) -> Markup {
    let gates = within(gates, period, |point| point.end);
    let entropy = || gates.iter().filter_map(|point| Some((point.end, point.entropy?)));
    let limit = || gates.iter().map(|point| (point.end, point.entropy_limit));
    let scale = Scale::of(entropy().chain(limit()).map(|(_, value)| value).chain([1.0]), "");
    let mut chart = Chart::new(period, scale);
    chart.line("entropy", entropy());
    chart.steps("daily kill", limit());
    let legend =
        [(Key::Line, "entropy", "entropy"), (Key::Line, "daily kill", "least for an entry")];
    chart.draw("Entropy", "short", &legend)
}
