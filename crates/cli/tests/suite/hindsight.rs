//! Files that know the close of the bar at whose start they are stamped.

use rickbrain_events::{Bar, Price, Span, Symbol, Timestamp};
use rickbrain_market_data::Synthetic;

use crate::markets::*;
use crate::support::Scratch;

const SIGNALS: &str =
    "coin.csv --symbol BTCUSD --signals signals.csv --set symbols.BTCUSD.commission_pct=0";

/// With the hours of that market: their start, open, low and close.
fn market(days: usize) -> (Scratch, Vec<(Timestamp, [Price; 3])>) {
    let synthetic =
        Synthetic::new(Symbol::literal("BTCUSD"), 7, at("2025-02-03"), Price::new(60_000, 0));
    let (scratch, bars) = (Scratch::new(), Vec::from_iter(synthetic.take(days * 288)));
    let row = |Bar { time, open, high, low, close, .. }: &Bar| {
        format!("{time},{open},{high},{low},{close}\n")
    };
    scratch.write(
        "coin.csv",
        format!("time,open,high,low,close\n{}", String::from_iter(bars.iter().map(row))),
    );
    let hour = |bars: &[Bar]| {
        (
            bars[0].time,
            [bars[0].open, bars.iter().map(|bar| bar.low).min().unwrap(), bars[11].close],
        )
    };
    (scratch, bars.chunks(12).map(hour).collect())
}

/// Long for each hour that rises.
fn write_signals(scratch: &Scratch, hours: &[(Timestamp, [Price; 3])], delay: Span) {
    let row = |&(time, [open, _, close]): &(Timestamp, [Price; 3])| {
        format!("{},BTCUSD,{},1\n", time + delay, u8::from(close > open))
    };
    scratch.signals(&String::from_iter(hours.iter().map(row)));
}

#[test]
fn signals_stamped_at_their_bars_start_open_the_summary_and_honest_ones_do_not() {
    let (scratch, hours) = market(20);
    write_signals(&scratch, &hours, H1);
    let honest = scratch.json(&format!("backtest {SIGNALS}"));
    assert_eq!(warning(&honest, "hindsight"), None);
    assert!(scratch.exits(0, &format!("backtest {SIGNALS}")).out.starts_with("Backtest of"));

    write_signals(&scratch, &hours, Span::ZERO);
    let leaking = scratch.json(&format!("backtest {SIGNALS} --report report.html"));
    assert_eq!(leaking["warnings"][0]["code"], "hindsight");
    assert_eq!(leaking["one_step_later"]["step_seconds"], 3_600.0);
    assert_eq!(leaking["one_step_later"]["profit"], honest["profit"]);
    let opening = "Hindsight: the profit lives in the first 1 h";
    assert!(scratch.exits(0, &format!("backtest {SIGNALS}")).out.starts_with(opening));
    assert!(std::fs::read_to_string(scratch.path("report.html")).unwrap().contains(opening));
}

#[test]
fn one_signal_just_before_the_only_jump_is_hindsight() {
    let (scratch, times) = (Scratch::new(), sessions("BTCUSD", ["2025-02-03", "2025-02-08"], M5));
    let price = |time| if time < at("2025-02-07T10:05") { 60_000.0 } else { 60_400.0 };
    scratch.bars("coin.csv", &times, None, |time| level(price(time), 200.0));
    for (time, is_leaking) in [("10:00", true), ("07:00", false)] {
        scratch.signals(&format!("2025-02-07 {time},BTCUSD,1,1"));
        let summary = scratch.json(&format!("backtest {SIGNALS}"));
        assert_eq!(warning(&summary, "hindsight").is_some(), is_leaking, "{time}");
    }
}

#[test]
fn a_limit_that_knows_its_bars_low_is_hindsight_too() {
    let (scratch, hours) = market(30);
    let run = format!("backtest coin.csv --symbol BTCUSD --orders orders.csv {}", free("BTCUSD"));
    for (delay, is_leaking) in [(Span::ZERO, true), (H1, false)] {
        let rows = hours.iter().step_by(4).map(|&(time, [_, low, _])| {
            let (time, stop) = (time + delay, low - Price::new(2_000, 0));
            format!("{time},BTCUSD,buy,{stop},{low},0.2,{0}\n{0},BTCUSD,close,,,,\n", time + H1)
        });
        let header = "timestamp,symbol,action,stop,limit,lots,expires";
        scratch.write("orders.csv", format!("{header}\n{}", String::from_iter(rows)));
        assert_eq!(warning(&scratch.json(&run), "hindsight").is_some(), is_leaking, "{delay}");
    }
}

#[test]
fn a_step_is_the_longest_interval_that_the_stamps_fall_on() {
    let scratch = Scratch::new();
    let every = |from: &str, hours: u32| {
        let times = (0..12).map(|index| at(from) + Span::hours(hours).times(index * index));
        Vec::from_iter(times.map(|time| time.to_string()))
    };
    let listed = |times: &[&str]| Vec::from_iter(times.iter().map(ToString::to_string));
    for (times, minutes) in [
        (listed(&["2025-01-03 10:30"]), 90),
        (listed(&["2025-01-03 10:35", "2025-01-03 11:00"]), 5),
        (listed(&["2025-01-02", "2025-01-09"]), 1_440),
        (every("2025-01-01T09:30", 1), 60),
        (every("2025-01-01T16:00", 48), 1_440),
        // H4 bars of the server, on both sides of its change to summer time.
        ([every("2025-01-02T02:00", 4), every("2025-07-02T01:00", 4)].concat(), 240),
    ] {
        scratch
            .signals(&String::from_iter(times.iter().map(|time| format!("{time},BTCUSD,1,1\n"))));
        let summary = scratch.json("backtest btc.csv --symbol BTCUSD --signals signals.csv");
        assert_eq!(summary["one_step_later"]["step_seconds"], f64::from(minutes * 60), "{times:?}");
    }
}

#[test]
fn the_lab_calls_no_file_out_of_sample_and_varies_nothing_that_cannot_matter() {
    let (scratch, hours) = market(18);
    let sweep = format!("lab sweep {SIGNALS} --holdout 0.4 --gap-days 0 --random-runs 0");
    for (delay, is_leaking) in [(Span::ZERO, true), (H1, false)] {
        write_signals(&scratch, &hours, delay);
        let printed = scratch.exits(0, &sweep).out;
        assert!(!printed.to_lowercase().contains("out of sample"), "{printed}");
        assert!(
            printed.contains("The best 1 of 1 trial") && !printed.contains("overfitting"),
            "{printed}"
        );
        let unseen = printed.lines().find(|line| line.contains("Test days unseen")).unwrap();
        assert_eq!([printed.contains("Hindsight"), !unseen.contains("pass")], [is_leaking; 2]);
    }
    scratch.refuses(
        &format!("{sweep} --vary gate.awake_bars=6,12"),
        &["gate.awake_bars", "--signals"],
    );
}
