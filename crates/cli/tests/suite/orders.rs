//! A file of instructions, from the command line to the trades file.

use crate::support::Scratch;

const ORDERS: &str = "backtest h1.csv --symbol BTCUSD --orders orders.csv --set allow_short=true \
                      --set symbols.BTCUSD.spread=0 --set symbols.BTCUSD.slippage=0 \
                      --set symbols.BTCUSD.commission_pct=0";

/// Hours of 4 March 2025, from 08:00.
fn scratch(orders: &str) -> Scratch {
    let prices = ["1000,1010,990,1000", "1000,1020,960,970", "970,980,890,900", "900,950,900,940"];
    let row = |(hour, prices)| format!("2025-03-04T{hour:02}:00:00Z,{prices}\n");
    let scratch = Scratch::new();
    let rows: String = (8..).zip(prices).map(row).collect();
    scratch.write("h1.csv", format!("timestamp,open,high,low,close\n{rows}"));
    scratch.write("orders.csv", format!("timestamp,symbol,action,stop,target,lots,tag\n{orders}"));
    scratch
}

#[test]
fn a_short_is_reported_with_its_result_and_excursions_in_r() {
    let scratch = scratch(
        "2025-03-04 09:00,BTCUSD,sell,1050,900,2,=cmd\n2025-03-04 10:00,BTCUSD,sell,1050,,,\n",
    );
    let summary = scratch.json(&format!("{ORDERS} --trades trades.csv --log run"));
    let result = &summary["strategies"][0];
    assert_eq!(result["strategy"], "orders-file");
    assert_eq!(result["symbols"]["BTCUSD"]["net_profit"], 200.0);
    assert_eq!(result["refused"]["position_open"], 1);
    let trades = std::fs::read_to_string(scratch.path("trades.csv")).unwrap();
    assert!(trades.contains(",2,1000,1050,900,200.00,target,"), "{trades}");
    assert!(trades.ends_with(",orders-file,short,2.0000,-0.4000,2.0000,900,'=cmd\n"), "{trades}");
    assert_eq!(scratch.json("replay --log run")["identical"], true);
}

#[test]
fn what_cannot_run_is_refused_before_it_starts() {
    let scratch = scratch("2025-03-04 09:00,XAUUSD,close,,,,\n");
    for (arguments, cause) in [
        (ORDERS, "line 2, `symbol`: this run has no prices for XAUUSD"),
        ("backtest h1.csv --symbol BTCUSD", "cannot make the M5 bars"),
        ("backtest h1.csv --symbol BTCUSD --strategy brakeout", "none of scientist, regime"),
        ("backtest h1.csv --symbol BTCUSD --strategy regime --param timeframe=D1", "is H1 or H4"),
        ("backtest h1.csv --symbol BTCUSD --strategy regime --param stop=2", "is fixed"),
        ("backtest btc.csv --symbol BTCUSD --param lookback=3", "no program of this run has it"),
    ] {
        let said = scratch.exits(2, arguments).err;
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn the_lab_takes_no_file_of_orders() {
    let scratch = scratch("2025-03-04 09:00,BTCUSD,close,,,,\n");
    let said = scratch.exits(2, &ORDERS.replace("backtest", "lab sweep")).err;
    assert!(said.contains("is for `backtest`"), "{said}");
}

#[test]
fn config_check_names_each_strategy_and_the_rates_that_its_symbols_need() {
    let scratch = Scratch::new();
    scratch.exits(0, "init home");
    let listed = "- { name: mine, program: strategies/breakout.py, symbols: [GER40.cash] }";
    scratch.write("home/strategies.yaml", listed);
    let said = scratch.exits(0, "config check --config home").out;
    assert!(said.contains("mine: strategies/breakout.py, on GER40.cash, risking up to 1000.00"));
    assert!(said.contains("The rate from EUR to USD"), "{said}");
}
