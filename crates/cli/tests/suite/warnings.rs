//! What a run's prices, calendars and files leave out.

use rickbrain_events::Timestamp;

use crate::markets::*;
use crate::support::Scratch;

const MONTH: [&str; 2] = ["2025-09-08", "2025-10-04"];
const BOTH: &str = "gold.csv coin.csv --symbol XAUUSD --symbol BTCUSD --orders orders.csv";

/// A month of the coin, gold wherever it is `kept`, and a buy of gold on the 16th.
fn scratch(kept: impl Fn(Timestamp) -> bool) -> Scratch {
    let (scratch, mut times) = (Scratch::new(), sessions("XAUUSD", MONTH, H1));
    times.retain(|&time| kept(time));
    scratch.bars("gold.csv", &times, None, |_| level(3_000.0, 1.0));
    scratch.bars("coin.csv", &sessions("BTCUSD", MONTH, H1), None, |_| level(90_000.0, 50.0));
    scratch.orders("2025-09-16T10:00Z,XAUUSD,buy,2950,0.1");
    scratch
}

fn codes(summary: &serde_json::Value) -> Vec<&str> {
    summary["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["code"].as_str().unwrap())
        .collect()
}

#[test]
fn nothing_is_held_past_the_end_of_its_prices() {
    let scratch = scratch(|time| time < at("2025-09-17T12:00"));
    let (summary, trades) = scratch.traded(&format!("{BOTH} --log run"));
    assert_eq!(
        [&trades[0]["closed_at"], &trades[0]["exit_reason"]],
        ["2025-09-17T12:00:00Z", "end_of_data"]
    );
    let (alone, _) = scratch.traded("gold.csv --symbol XAUUSD --orders orders.csv");
    assert!(summary["profit"] == alone["profit"] && alone["costs"]["swap"] != 0.0);
    let said = warning(&summary, "prices_end_early").unwrap();
    assert!(said.contains("XAUUSD's prices end early, at 2025-09-17T12:00:00Z"), "{said}");
    assert!(scratch.exits(0, "compare --log run").out.contains("Difference          0.00"));
}

#[test]
fn a_late_start_and_a_hole_are_named_and_weekends_are_not() {
    assert_eq!(codes(&scratch(|_| true).traded(BOTH).0), ["news_not_applied"]);
    let hole = at("2025-09-23")..at("2025-09-26");
    let scratch = scratch(|time| time >= at("2025-09-15") && !hole.contains(&time));
    let (summary, _) = scratch.traded(BOTH);
    assert_eq!(codes(&summary), ["news_not_applied", "prices_start_late", "prices_have_hole"]);
    let printed = scratch.exits(0, &format!("backtest {BOTH}")).out;
    assert!(
        printed.contains(
            "XAUUSD's prices have a hole from 2025-09-23T00:00:00Z to 2025-09-26T00:00:00Z"
        )
    );
    let (later, _) = scratch.traded(&format!("{BOTH} --from 2025-09-29 --to 2025-11-01"));
    assert_eq!(codes(&later), ["news_not_applied", "prices_end_early", "prices_end_early"]);
}

#[test]
fn a_daily_file_without_a_holidays_half_day_has_no_hole() {
    let scratch = Scratch::new();
    let rows = ["08-28", "08-29", "09-02", "09-03"].map(|day| format!("2025-{day},60,61,59,60\n"));
    scratch.write("days.csv", format!("date,open,high,low,close\n{}", rows.concat()));
    scratch.orders("");
    let run = "days.csv --symbol US500.cash --tz America/New_York --orders orders.csv";
    assert_eq!(codes(&scratch.traded(run).0), ["news_not_applied"]);
}

#[test]
fn news_rules_without_a_calendar_are_named_before_the_result() {
    let scratch = scratch(|_| true);
    let printed = scratch.exits(0, &format!("backtest {BOTH}")).out;
    assert!(printed.find("news rules were not applied").unwrap() < printed.find("Result").unwrap());
    let none = "--set news_blackout_before_min=0 --set news_blackout_after_min=0";
    assert!(codes(&scratch.traded(&format!("{BOTH} {none}")).0).is_empty());
    for (last, said) in
        [("2025-10-03", None), ("2025-09-19", Some("from 2025-09-20 to 2025-10-04"))]
    {
        let rows = ["2025-09-08", last].map(|day| format!("{day}T12:30:00+00:00,USD,High,Jobs\n"));
        scratch.write("news.csv", format!("DateTime,Currency,Impact,Event\n{}", rows.concat()));
        let (summary, _) = scratch.traded(&format!("{BOTH} --calendar news.csv"));
        let found = warning(&summary, "news_not_applied");
        assert!(
            found.is_some() == said.is_some() && found.zip(said).is_none_or(|(a, b)| a.contains(b)),
            "{found:?}"
        );
    }
}

#[test]
fn rows_of_other_symbols_or_times_are_counted_and_a_misspelt_symbol_is_refused() {
    let scratch = scratch(|_| true);
    scratch.orders("2025-09-16T10:00Z,xauusd,buy,2950,0.1\n2025-09-16T10:00Z,EURUSD,close,,\n2024-09-16T10:00Z,BTCUSD,close,,");
    let printed = scratch.exits(0, &format!("backtest {BOTH}")).out;
    for part in [
        "1 of 3 rows could not trade: this run has no prices for EURUSD",
        "1 of 3 rows could not trade: before",
        "Trades          1,",
    ] {
        assert!(printed.contains(part), "{printed}");
    }
    scratch.orders("2025-09-16T10:00Z,BTCUSD,close,,\n2025-09-16T11:00Z,GOLD,buy,2950,0.1");
    scratch.refuses(&format!("backtest {BOTH}"), &["line 3", "if that is XAUUSD"]);
    scratch.orders("2025-09-16T10:00Z,BTCUSD,close,,\n2025-09-16T11:00Z,ＢＴＣ,close,,");
    scratch.refuses(&format!("backtest {BOTH}"), &["line 3", "no symbol's name"]);
    scratch.write(
        "signals.csv",
        "timestamp,symbol,state,confidence,take_profit\n2025-01-04 00:00,BTCUSD,1,1,7\n",
    );
    scratch.refuses(
        "backtest btc.csv --symbol BTCUSD --signals signals.csv",
        &["take_profit", "--orders"],
    );
}
