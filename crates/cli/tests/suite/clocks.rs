//! What the times in a trader's files mean.

use rickbrain_events::Span;

use crate::markets::*;
use crate::support::Scratch;

const NEW_YORK: &str = "America/New_York";
const RUN: &str = "coin.csv --symbol BTCUSD --tz America/New_York";

fn coin_in_new_york() -> Scratch {
    let (scratch, times) = (Scratch::new(), sessions("BTCUSD", ["2025-07-07", "2025-07-13"], M5));
    scratch.bars("coin.csv", &times, Some(NEW_YORK), |_| level(90_000.0, 150.0));
    scratch
}

#[test]
fn signals_and_orders_are_on_their_prices_clock_and_a_date_is_its_end() {
    let scratch = coin_in_new_york();
    scratch.exits(0, &format!("import {RUN} --log prices"));
    for (written, option, acts_at) in [
        ("2025-07-10 10:30", "", "2025-07-10T14:30:00Z"),
        ("2025-07-10T10:30:00Z", "", "2025-07-10T10:30:00Z"),
        ("2025-07-10 10:30", " --signals-tz +02:00", "2025-07-10T08:30:00Z"),
        ("2025-07-10", "", "2025-07-11T04:00:00Z"),
    ] {
        scratch.signals(&format!("{written},BTCUSD,1,1"));
        scratch.orders(&format!("{written},BTCUSD,buy,88000,0.1"));
        for prices in [RUN, "--from-log prices"] {
            for file in ["--signals signals.csv", "--orders orders.csv"] {
                let (_, trades) = scratch.traded(&format!("{prices} {file}{option}"));
                assert_eq!(trades[0]["opened_at"], acts_at, "{written} {prices} {file}");
            }
        }
    }
}

#[test]
fn prices_on_two_clocks_leave_that_of_their_signals_in_doubt() {
    let scratch = coin_in_new_york();
    scratch.signals("2025-07-10 10:30,BTCUSD,1,1");
    let both = "backtest coin.csv btc.csv --symbol BTCUSD --tz America/New_York --tz UTC";
    scratch.refuses(&format!("{both} --signals signals.csv"), &["line 2", "--signals-tz"]);
}

#[test]
fn a_label_that_is_overridden_for_the_prices_is_doubted_for_their_signals() {
    let (scratch, run) =
        (Scratch::new(), "btc.csv --symbol BTCUSD --signals signals.csv --tz=-05:00");
    scratch.signals("2025-01-04 10:00:00+00:00,BTCUSD,1,1");
    scratch
        .refuses(&format!("backtest {run}"), &["line 2", "without an offset", "--signals-tz UTC"]);
    assert_eq!(
        scratch.traded(&format!("{run} --signals-tz UTC")).1[0]["opened_at"],
        "2025-01-04T10:00:00Z"
    );
}

#[test]
fn a_fridays_date_acts_at_the_next_open_even_after_a_holiday() {
    let scratch = Scratch::new();
    let mut times = sessions("AAPL", ["2025-05-05", "2025-05-29"], M5);
    // Memorial Day.
    times.retain(|time| time.floor_to(Span::days(1)) != at("2025-05-26"));
    scratch.bars("share.csv", &times, Some(NEW_YORK), |_| level(200.0, 0.5));
    scratch.signals("2025-05-23,AAPL,1,1");
    scratch.orders("2025-05-23,AAPL,buy,190,10");
    for file in ["--signals signals.csv", "--orders orders.csv"] {
        let (_, trades) =
            scratch.traded(&format!("share.csv --symbol AAPL --tz {NEW_YORK} {file}"));
        assert_eq!(trades[0]["opened_at"], "2025-05-27T13:35:00Z", "{file}");
    }
}

#[test]
fn a_zone_that_the_sessions_contradict_is_refused_by_the_better_one() {
    let scratch = Scratch::new();
    let write = |symbol, to, clock| {
        let times = sessions(symbol, ["2025-01-06", to], H1);
        scratch.bars("h1.csv", &times, clock, |_| level(100.0, 1.0));
        format!("import h1.csv --symbol {symbol} --log prices")
    };
    for (symbol, clock) in [("XAUUSD", "ny+7"), ("EURUSD", "ny+7"), ("AAPL", NEW_YORK)] {
        let import = write(symbol, "2025-04-28", Some(clock));
        scratch.refuses(&import, &["h1.csv", "read as UTC", &format!("--tz {clock}")]);
        scratch.refuses(&format!("{import} --tz +09:00"), &[&format!("--tz {clock}")]);
        scratch.exits(0, &format!("{import} --tz {clock}"));
    }
    let gold = write("XAUUSD", "2025-03-03", Some("ny+7"));
    scratch.exits(0, &format!("{gold} --tz +01:00"));
    scratch.refuses(&gold, &["--tz ny+7"]);
    scratch.exits(0, &write("XAUUSD", "2025-02-26", Some("ny+7")));
    scratch.exits(0, &format!("{} --tz +09:00", write("BTCUSD", "2025-04-28", Some("UTC"))));
}

#[test]
fn minutes_that_a_feed_has_before_the_open_do_not_hide_a_wrong_zone() {
    let (scratch, hours) = (Scratch::new(), sessions("XAUUSD", ["2025-01-06", "2025-03-08"], H1));
    let times: Vec<_> =
        hours.iter().flat_map(|&hour| (0..12).map(move |bar| hour + M5.times(bar))).collect();
    scratch.bars("m5.csv", &times, Some("ny+7"), |_| level(100.0, 1.0));
    scratch.refuses("import m5.csv --symbol XAUUSD --log prices", &["--tz ny+7"]);
    scratch.exits(0, "import m5.csv --symbol XAUUSD --log prices --tz ny+7");
}

#[test]
fn neither_stated_offsets_nor_hours_beyond_the_sessions_are_held_against_a_zone() {
    let (scratch, period) = (Scratch::new(), ["2025-01-06", "2025-04-28"]);
    let late: Vec<_> =
        sessions("XAUUSD", period, H1).iter().map(|&time| time + Span::hours(5)).collect();
    scratch.bars("stated.csv", &late, None, |_| level(100.0, 1.0));
    scratch.exits(0, "import stated.csv --symbol XAUUSD --log prices");
    scratch
        .bars("all_day.csv", &sessions("EURUSD", period, H1), Some("UTC"), |_| level(100.0, 1.0));
    scratch.exits(0, "import all_day.csv --symbol AAPL --log prices");
}

#[test]
fn bars_can_be_said_to_be_stamped_at_their_end() {
    let scratch = Scratch::new();
    scratch.bars(
        "ends.csv",
        &sessions("BTCUSD", ["2025-07-07T01:00", "2025-07-08"], H1),
        None,
        |_| level(9.0, 1.0),
    );
    let imported = scratch.json("import ends.csv --symbol BTCUSD --stamped end --log prices");
    assert_eq!(imported["first"], "2025-07-07T00:00:00Z");
    scratch.orders("2025-07-07T00:00:00Z,BTCUSD,buy,5,1");
    let run =
        format!("ends.csv --symbol BTCUSD --stamped end --orders orders.csv {}", free("BTCUSD"));
    assert_eq!(scratch.traded(&run).1[0]["closed_at"], "2025-07-07T23:00:00Z");
}
