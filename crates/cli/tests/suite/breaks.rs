//! Holidays, early closes, and positions that are held over a break which the firm bans.

use rickbrain_events::Timestamp;

use crate::markets::*;
use crate::support::Scratch;

const WEEKENDS: &str = "--set close_on_friday_eod=true";
const LONG_BREAKS: &str = "--set close_before_long_break=true";

/// Gold's hours in `period` but for those of `missing`, and a buy at this time.
fn gold(period: [&str; 2], missing: [&str; 2], bought: &str) -> Scratch {
    let (scratch, mut times) = (Scratch::new(), sessions("XAUUSD", period, M5));
    times.retain(|time: &Timestamp| !(at(missing[0])..at(missing[1])).contains(time));
    scratch.bars("gold.csv", &times, None, |_| level(3_000.0, 1.0));
    scratch.orders(&format!("{bought}Z,XAUUSD,buy,2950,0.1"));
    scratch
}

fn run(rules: &str) -> String {
    format!("gold.csv --symbol XAUUSD --orders orders.csv {rules}")
}

#[test]
fn the_account_is_flat_before_a_holiday_or_an_early_close() {
    let easter =
        (["2026-04-01", "2026-04-07"], ["2026-04-02T21:00", "2026-04-05"], "2026-04-02T10:00");
    let black_friday =
        (["2025-11-28", "2025-12-02"], ["2025-11-28T18:45", "2025-11-30"], "2025-11-28T10:00");
    let labor_day = (
        ["2025-09-01", "2025-09-03"],
        ["2025-09-01T18:30", "2025-09-01T22:00"],
        "2025-09-01T10:00",
    );
    for ((period, missing, bought), rules, closed_at) in [
        (easter, WEEKENDS, "2026-04-02T20:40:00Z"),
        (easter, LONG_BREAKS, "2026-04-02T20:40:00Z"),
        (black_friday, WEEKENDS, "2025-11-28T17:50:00Z"),
        (labor_day, LONG_BREAKS, "2025-09-01T16:50:00Z"),
    ] {
        let (summary, trades) = gold(period, missing, bought).traded(&run(rules));
        assert_eq!(
            [&trades[0]["closed_at"], &trades[0]["exit_reason"]],
            [closed_at, "market_break"]
        );
        assert_eq!(summary["breaches"].as_array().unwrap().len(), 0, "{closed_at}");
    }
}

#[test]
fn a_position_that_no_price_could_close_is_a_breach_of_the_weekend_rule() {
    let scratch =
        gold(["2025-06-12", "2025-06-17"], ["2025-06-13T15:00", "2025-06-15"], "2025-06-13T10:00");
    let (summary, _) = scratch.traded(&run(WEEKENDS));
    let breach = &summary["breaches"][0];
    assert_eq!(
        [&breach["kind"], &breach["symbol"], &breach["at"]],
        ["weekend", "XAUUSD", "2025-06-13T20:55:00Z"]
    );
    let printed = scratch.exits(0, &format!("backtest {}", run(WEEKENDS))).out;
    assert!(printed.contains("THE ACCOUNT IS LOST") && printed.contains("held over the weekend"));
    assert_eq!(scratch.traded(&run("--no-record")).0["breaches"].as_array().unwrap().len(), 0);
}

#[test]
fn so_is_one_over_a_closure_that_no_calendar_knew() {
    let scratch = gold(
        ["2025-06-10", "2025-06-13"],
        ["2025-06-11T12:00", "2025-06-11T17:00"],
        "2025-06-11T10:00",
    );
    let (summary, _) = scratch.traded(&run(LONG_BREAKS));
    let breach = &summary["breaches"][0];
    assert_eq!([&breach["kind"], &breach["until"]], ["long_break", "2025-06-11T17:00:00Z"]);
    assert_eq!(scratch.traded(&run(WEEKENDS)).0["breaches"].as_array().unwrap().len(), 0);
    scratch.orders("2025-06-11T10:00Z,XAUUSD,buy,2950,0.1\n2025-06-11T16:59Z,XAUUSD,close,,");
    assert_eq!(scratch.traded(&run(LONG_BREAKS)).0["breaches"], summary["breaches"]);
}
