//! What strategies noted, and the scientist's entropy: of each candle, the last value.

use rickbrain_audit::charts::{Candle, Note, SymbolChart, last_of_each};
use rickbrain_audit::{History, printable};
use rickbrain_events::{Span, Timeframe, Timestamp};
use serde_json::{Value, json};

use super::{held_during, timeframe_of};
use crate::Period;
use crate::chart::{Shape, packed};
use crate::html::within;

/// About what a packed candle takes of a page, and what a noted number does.
const CANDLE_BYTES: usize = 12;

/// Notes take their room from the candles, since they are thinned with those.
pub(super) fn room_for_candles(chart: &SymbolChart, period: Period, room: usize) -> usize {
    let taken = |note: &Note| {
        let texts = within(&note.texts, period);
        let bytes: usize = texts.iter().map(|(_, text)| text.len() + 2 * CANDLE_BYTES).sum();
        let mean = bytes / texts.len().max(1) / CANDLE_BYTES;
        within(&note.numbers, period).len().min(room) + mean * texts.len().min(room)
    };
    let taken: usize = chart.notes.named.iter().map(taken).sum();
    (room * room / (room + taken).max(1)).max(10)
}

/// A bar may end long after its last candle, if the market closes.
fn of_each<'a, T>(
    points: &'a [(Timestamp, T)],
    chart: &SymbolChart,
    candles: &'a [Candle],
) -> Vec<&'a (Timestamp, T)> {
    let Some((first, last)) = candles.first().zip(candles.last()) else { return Vec::new() };
    let next = chart.candles.get(chart.candles.partition_point(|one| one.start < last.end()));
    let to = next.map_or(Timestamp::NEVER, |next| next.start);
    let period = Period { from: first.start + Span::from_millis(1), to };
    last_of_each(within(points, period), candles).collect()
}

/// With its strategy's name, where several take notes.
fn name(chart: &SymbolChart, note: &Note) -> String {
    printable(&match chart.notes.named.iter().all(|other| other.strategy == note.strategy) {
        true => note.name.clone(),
        false => format!("{} ({})", note.name, note.strategy),
    })
}

fn series(name: &str, shape: Shape, points: &[&(Timestamp, f64)]) -> Value {
    let to_seven_digits = |value: f64| format!("{value:.6e}").parse().unwrap_or(value);
    json!({
        "name": name,
        "shape": shape.name(),
        "times": packed::times(points.iter().map(|point| point.0)),
        "values": points.iter().map(|point| to_seven_digits(point.1)).collect::<Vec<f64>>(),
    })
}

/// The script gives each note its colour, and the pane that its scale asks for.
pub(super) fn lines(history: &History, chart: &SymbolChart, candles: &[Candle]) -> Vec<Value> {
    let mut lines = Vec::new();
    for note in &chart.notes.named {
        let points = of_each(&note.numbers, chart, candles);
        if !points.is_empty() {
            let mut line = series(&name(chart, note), Shape::Line, &points);
            line["minutes"] = timeframe_of(history, note.strategy).0.into();
            lines.push(line);
        }
    }
    let entropy = of_each(&chart.entropy, chart, candles);
    if !entropy.is_empty() {
        let limits: Vec<_> =
            last_of_each(held_during(&chart.entropy_limits, candles), candles).collect();
        for (mut line, class) in [
            (series("entropy", Shape::Line, &entropy), "entropy"),
            (series("least for an entry", Shape::Steps, &limits), "daily kill"),
        ] {
            (line["class"], line["pane"]) = (class.into(), "entropy".into());
            line["minutes"] = Timeframe::M5.0.into();
            lines.push(line);
        }
    }
    lines
}

pub(super) fn texts(chart: &SymbolChart, candles: &[Candle]) -> Vec<Value> {
    let texts = |note: &Note| {
        let points =
            Some(of_each(&note.texts, chart, candles)).filter(|points| !points.is_empty())?;
        Some(json!({
            "name": name(chart, note),
            "times": packed::times(points.iter().map(|point| point.0)),
            "values": points.iter().map(|point| printable(&point.1)).collect::<Vec<_>>(),
        }))
    };
    chart.notes.named.iter().filter_map(texts).collect()
}
