//! Drawdown, the tester's figures, and the run with stops at their worst.

use rickbrain_events::Timestamp;

use crate::markets::*;
use crate::support::Scratch;

/// A day of the euro at 1.1, but for some bars. A lot gains 1,000 for each 0.01.
fn euro(bars: &[(&str, [f64; 4])]) -> Scratch {
    let (scratch, times) =
        (Scratch::new(), sessions("EURUSD", ["2025-06-04", "2025-06-04T18:00"], M5));
    let prices = |time: Timestamp| {
        let special = bars.iter().find(|(clock, _)| at(&format!("2025-06-04T{clock}")) == time);
        special.map_or(level(1.1, 0.0), |&(_, prices)| prices)
    };
    scratch.bars("euro.csv", &times, None, prices);
    scratch
}

fn run() -> String {
    format!("euro.csv --symbol EURUSD --orders orders.csv {}", free("EURUSD"))
}

#[test]
fn a_fall_counts_from_a_high_between_two_standings_but_not_from_a_later_one() {
    let (high, low) = ([1.1, 1.12, 1.1, 1.1], [1.1, 1.1, 1.097, 1.1]);
    for (bars, fall, peak) in [
        ([("10:10", high), ("13:20", low)], 2_300.0, 102_000.0),
        ([("10:10", high), ("10:20", low)], 2_300.0, 102_000.0),
        ([("10:10", low), ("10:20", high)], 2_000.0, 102_000.0),
    ] {
        let scratch = euro(&bars);
        scratch.orders("2025-06-04T10:00Z,EURUSD,buy,1.095,1");
        let (summary, _) = scratch.traded(&run());
        assert_eq!(
            [&summary["equity_drawdown"], &summary["equity_drawdown_absolute"]],
            [fall, 300.0]
        );
        assert!((summary["max_drawdown_intraday"].as_f64().unwrap() + fall / peak).abs() < 1e-7);
        assert_eq!(summary["balance_drawdown"], 0.0);
    }
}

#[test]
fn the_testers_figures_count_each_closing_deal_and_an_entrys_commission() {
    let scratch = euro(&[("11:00", level(1.11, 0.0)), ("12:00", level(1.096, 0.0))]);
    scratch.write(
        "orders.csv",
        "timestamp,symbol,action,stop,lots,fraction\n2025-06-04T10:00Z,EURUSD,buy,1.095,1,\n\
         2025-06-04T11:00Z,EURUSD,close,,,0.5\n2025-06-04T12:00Z,EURUSD,close,,,\n",
    );
    let (summary, _) =
        scratch.traded(&format!("{} --set symbols.EURUSD.commission_per_lot=10", run()));
    // The deals are -10, +495 and -205.
    let names = [
        "trades",
        "closing_deals",
        "gross_profit",
        "gross_loss",
        "expected_payoff",
        "balance_drawdown",
        "balance_drawdown_absolute",
    ];
    assert_eq!(
        names.map(|name| summary[name].as_f64().unwrap()),
        [1.0, 2.0, 495.0, -215.0, 140.0, 205.0, 10.0]
    );
    assert!((summary["profit_factor"].as_f64().unwrap() - 495.0 / 215.0).abs() < 1e-7);
}

#[test]
fn the_run_with_stops_at_their_worst_stands_beside_the_result() {
    let scratch = euro(&[("11:00", [1.1, 1.1, 1.08, 1.1])]);
    scratch.orders("2025-06-04T10:00Z,EURUSD,buy,1.095,1");
    let (summary, _) = scratch.traded(&run());
    assert_eq!([&summary["profit"], &summary["stops_at_worst"]["profit"]], [-500.0, -2_000.0]);
    let printed = scratch.exits(0, &format!("backtest {}", run())).out;
    assert!(printed.contains("Worst stops     -2,000.00 (-2.00%)"), "{printed}");
    let (stressed, _) = scratch.traded(&format!("{} --stops-at-low", run()));
    assert!(stressed["profit"] == -2_000.0 && stressed["stops_at_worst"].is_null());
}
