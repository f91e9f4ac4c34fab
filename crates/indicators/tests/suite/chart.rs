//! Charts are cut on the server's clock.

use rickbrain_events::{Bar, Price, Span, Symbol, Timeframe, Timestamp, Volume, Zone};
use rickbrain_indicators::Chart;

fn at(time: &str) -> Timestamp {
    format!("2025-03-{time}:00:00Z").parse().unwrap()
}

fn server() -> Zone {
    "ny+7".parse().unwrap()
}

/// Every price of it is `level`.
fn bar(timeframe: Timeframe, time: Timestamp, level: i64) -> Bar {
    let (symbol, price) = (Symbol::literal("BTCUSD"), Price::new(level, 0));
    let (volume, spread) = (Volume::new(1, 0), Price::ZERO);
    Bar {
        symbol,
        timeframe,
        time,
        open: price,
        high: price,
        low: price,
        close: price,
        volume,
        spread,
    }
}

fn of_hours(timeframe: Timeframe, history: usize, from: &str, count: u32) -> Chart {
    let mut chart = Chart::new(timeframe, history);
    for hour in 0..count {
        chart.take(&bar(Timeframe::H1, at(from) + Span::hours(hour), hour.into()), server());
    }
    chart
}

/// Each bar's start, end, open and close.
fn shown(chart: &Chart, time: Timestamp) -> Vec<(Timestamp, Timestamp, f64, f64)> {
    let closed = chart.closed(time);
    closed
        .map(|one| (one.bar.time, one.end, one.bar.open.to_f64(), one.bar.close.to_f64()))
        .collect()
}

#[test]
fn the_day_on_which_summer_time_begins_has_23_hours() {
    let chart = of_hours(Timeframe::D1, 5, "07T22", 50);
    let days = [(at("07T22"), at("08T22"), 0.0, 23.0), (at("08T22"), at("09T21"), 24.0, 46.0)];
    assert_eq!(shown(&chart, at("10T00")), days);
    assert_eq!(shown(&chart, at("09T20")), days[..1]);
}

#[test]
fn a_daily_file_keeps_its_own_days() {
    let mut chart = Chart::new(Timeframe::D1, 5);
    chart.take(&bar(Timeframe::D1, at("04T05"), 7), server());
    assert_eq!(shown(&chart, at("06T00")), [(at("04T05"), at("05T05"), 7.0, 7.0)]);
}

#[test]
fn a_piece_counts_once_and_a_late_one_revises_its_bar() {
    let mut chart = of_hours(Timeframe::H4, 5, "03T22", 3);
    chart.take(&bar(Timeframe::H1, at("04T00"), 99), server());
    chart.close_until(at("04T02"));
    assert_eq!((shown(&chart, at("04T02"))[0].3, chart.revision()), (2.0, 0));
    chart.take(&bar(Timeframe::H1, at("04T01"), 3), server());
    assert_eq!((shown(&chart, at("04T02"))[0].3, chart.revision()), (3.0, 1));
}

#[test]
fn a_terminals_history_replaces_its_own_time_alone() {
    let mut chart = of_hours(Timeframe::H1, 10, "04T02", 3);
    let theirs = ["04T03", "04T01", "04T02"].map(|time| bar(Timeframe::H1, at(time), 50));
    chart.take_history(&theirs, server());
    let closes: Vec<f64> = shown(&chart, at("05T00")).iter().map(|bar| bar.3).collect();
    assert_eq!(closes, [50.0, 50.0, 50.0, 2.0]);
}

#[test]
fn bars_are_counted_beyond_those_that_are_kept() {
    let mut chart = of_hours(Timeframe::H1, 2, "04T00", 3);
    let before = chart.count_at(at("04T02"));
    (3..20).for_each(|hour| {
        chart.take(&bar(Timeframe::H1, at("04T00") + Span::hours(hour), 1), server())
    });
    assert_eq!(chart.count_at(at("04T20")) - before, 18);
    assert!(chart.closed(at("04T20")).len() < 5);
}
