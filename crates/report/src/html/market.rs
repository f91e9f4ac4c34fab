//! The chart of one symbol: candles, notes and positions.

mod notes;
mod positions;

use maud::{Markup, html};
use rickbrain_audit::History;
use rickbrain_audit::charts::{Candle, Charts, SymbolChart, last_of_each};
use rickbrain_events::{Price, Strategy, Symbol, Timeframe, Timestamp, Zone};
use serde_json::{Value, json};

use super::TradeLink;
use crate::Period;
use crate::chart::detail::{self, Detail};
use crate::chart::{Figure, packed, seconds};
use positions::Position;

const DECIMALS_MAX: u32 = 8;

/// What a chart shows, and how much it may carry.
#[derive(Clone, Copy)]
pub struct Framing<'a> {
    pub period: Period,
    pub focus: Focus,
    /// Notes count against it too.
    pub candles_max: usize,
    /// An instant to mark.
    pub present: Option<Timestamp>,
    pub link: Option<TradeLink>,
    /// A page with this chart, to which the script adds `&focus_from=` and `&focus_to=` in seconds.
    pub finer_at: Option<&'a str>,
}

/// Where the finer candles go, if there is no room for them throughout.
#[derive(Clone, Copy)]
pub enum Focus {
    Nowhere,
    OnTrades,
    On(Period),
}

pub fn price_chart(history: &History, charts: &Charts, symbol: Symbol, framing: Framing) -> Markup {
    let Framing { period, present, .. } = framing;
    let chart = charts.of(symbol).filter(|one| !detail::within(&one.candles, period).is_empty());
    let Some(chart) = chart else { return html! { p.muted { "No bar closed in this period." } } };
    let mut held = positions::of(history, charts, symbol);
    let timeframe = own_timeframe(history, chart, &held);
    held.retain(|one| one.span().overlaps(period));
    let all_held = held.len();
    positions::keep_the_foremost(&mut held, framing);
    let focus = match framing.focus {
        Focus::Nowhere => Vec::new(),
        Focus::OnTrades => held.iter().map(Position::span).collect(),
        Focus::On(period) => vec![period],
    };
    let server = history.config.rules.server_zone;
    let candles_max = notes::room_for_candles(chart, period, framing.candles_max);
    let candles =
        Detail { period, focus: &focus, timeframe, candles_max, server }.choose(&chart.candles);
    let is_whole = candles == detail::within(&chart.candles, period) && held.len() == all_held;
    let stated = history.config.spec(symbol).map(|spec| spec.digits);
    let digits = digits(&candles).max(stated.unwrap_or(0)).min(DECIMALS_MAX);

    let outline: Vec<_> = candles.iter().map(|one| (one.end(), one.close.to_f64())).collect();
    let (id, name) = (format!("price-{symbol}"), format!("{symbol}, bid"));
    Figure { id: &id, name: &name, size: "tall", period, outline: &outline }.of(json!({
        "digits": digits,
        "minutes": timeframe.0,
        "candles": packed_candles(&candles, digits),
        "offsets": offsets(&candles, server),
        "lines": notes::lines(history, chart, &candles),
        "texts": notes::texts(chart, &candles),
        "has_more_notes": chart.notes.has_more_names,
        "regimes": regimes(chart, &candles),
        "positions": positions::data(&held, framing),
        "positions_left_out": all_held - held.len(),
        "present": present.map(seconds),
        "finer_at": framing.finer_at.filter(|_| !is_whole),
    }))
}

/// What a program has declared. All else decides on M5 bars.
fn timeframe_of(history: &History, strategy: Strategy) -> Timeframe {
    let need = history.declared.get(&strategy).and_then(|declared| declared.charts.first());
    need.map_or(Timeframe::M5, |need| need.timeframe)
}

/// The shortest among the strategies that did anything here, or else among all.
fn own_timeframe(history: &History, chart: &SymbolChart, held: &[Position]) -> Timeframe {
    let of = |strategy| timeframe_of(history, strategy);
    let noting = chart.notes.named.iter().map(|note| note.strategy);
    let active = held.iter().map(|one| one.course.opened.strategy).chain(noting).map(of);
    let scientist = (!chart.regimes.is_empty()).then_some(Timeframe::M5);
    let any = || history.declared.keys().copied().map(of).min();
    active.min().or(scientist).or_else(any).unwrap_or(Timeframe::M5)
}

fn unit(digits: u32) -> i64 {
    Price::new(1, digits).raw()
}

/// The fewest decimals that lose nothing.
fn digits(candles: &[Candle]) -> u32 {
    let prices = candles.iter().flat_map(|one| [one.open, one.high, one.low, one.close]);
    prices.fold(0, |digits, price| {
        (digits..DECIMALS_MAX).find(|&more| price.raw() % unit(more) == 0).unwrap_or(DECIMALS_MAX)
    })
}

/// Six numbers for each, all small: the seconds since the last one ended, the change of its
/// minutes, its open from the last close, and its high, low and close from its open.
fn packed_candles(candles: &[Candle], digits: u32) -> String {
    let (mut ended, mut minutes, mut closed) = (0, 0, Price::ZERO);
    packed::numbers(candles.iter().flat_map(|one| {
        let [open, high, low, close] =
            [one.open - closed, one.high - one.open, one.open - one.low, one.close - one.open]
                .map(|change| change.raw() / unit(digits));
        let (pause, longer) = (seconds(one.start) - ended, i64::from(one.timeframe.0) - minutes);
        (ended, minutes, closed) = (seconds(one.end()), one.timeframe.0.into(), one.close);
        [pause, longer, open, high, low, close]
    }))
}

/// From when the server's clock is how many seconds ahead, so that the script can merge by it.
fn offsets(candles: &[Candle], server: Zone) -> Vec<[i64; 2]> {
    let offset = |one: &Candle| [seconds(one.start), server.offset(one.start).millis() / 1_000];
    let mut offsets: Vec<_> = candles.iter().map(offset).collect();
    offsets.dedup_by_key(|one| one[1]);
    offsets
}

fn regimes(chart: &SymbolChart, candles: &[Candle]) -> Vec<Value> {
    let changes = last_of_each(held_during(&chart.regimes, candles), candles);
    changes.map(|(time, regime)| json!([seconds(*time), regime.to_string()])).collect()
}

/// Of values that hold until their next.
fn held_during<'a, T>(changes: &'a [(Timestamp, T)], candles: &[Candle]) -> &'a [(Timestamp, T)] {
    let Some((first, last)) = candles.first().zip(candles.last()) else { return &[] };
    let until = |time| changes.partition_point(|one| one.0 <= time);
    &changes[until(first.start).saturating_sub(1)..until(last.end())]
}
