//! `trace` for strategies other than the scientist, with halts in the way.

use serde_json::{Value, json};

use crate::stored::stored;
use crate::support::{BACKTEST, Scratch};

const SIGNALS: &str = "timestamp,symbol,state,confidence
2025-01-01 01:00,BTCUSD,1,0.9
2025-01-04 00:00,BTCUSD,1,0.9
2025-01-04 00:20,BTCUSD,0,0.9
";
/// The first buy waits for its price, and the fall at noon then costs more than a day may.
const ORDERS: &str = "timestamp,symbol,action,stop,limit
2025-01-02T08:00:00Z,BTCUSD,buy,59000,59900
2025-01-02T15:00:00Z,BTCUSD,buy,50000,
2025-01-03T08:00:00Z,BTCUSD,buy,50000,
2025-01-03T09:00:00Z,BTCUSD,close,,
";

fn with_signals() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("signals.csv", SIGNALS);
    scratch.json(&format!("{BACKTEST} --log log"));
    scratch
}

fn with_a_halt() -> Scratch {
    let scratch = Scratch::new();
    let row = |index: u32| {
        let (day, hour, minute) = (1 + index / 288, index / 12 % 24, index % 12 * 5);
        let price = match (day, hour) {
            (1, _) | (2, ..10) => 60_000,
            (2, ..12) => 59_800,
            _ => 54_000,
        };
        let (high, low) = (price + 10, price - 10);
        format!("2025-01-0{day}T{hour:02}:{minute:02}:00Z,{price},{high},{low},{price},1\n")
    };
    let rows: String = (0..3 * 288).map(row).collect();
    scratch.write("fall.csv", format!("timestamp,open,high,low,close,volume\n{rows}"));
    scratch.write("orders.csv", ORDERS);
    scratch.json("backtest fall.csv --symbol BTCUSD --orders orders.csv --log log");
    scratch
}

fn ask(scratch: &Scratch, id: &str) -> Value {
    scratch.json(&format!("trace {id} --log log"))
}

fn types(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|one| one["type"].as_str().unwrap()).collect()
}

#[test]
fn a_time_finds_a_signals_entry_and_its_refusal() {
    let scratch = with_signals();
    let entry = ask(&scratch, "2025.01.04T0:00");
    assert_eq!(
        (types(&entry["happened"]), &entry["why_not"]),
        (vec!["position_opened"], &json!([]))
    );
    assert_eq!(entry["trace_id"], ask(&scratch, "100001")["trace_id"]);
    let refusal = ask(&scratch, "2025-01-01T01:00");
    assert_eq!(types(&refusal["happened"]), ["signal_refused"]);
    assert_eq!(
        refusal["why_not"],
        json!(["No entry in BTCUSD: too little history for the H1 and H4 ATR."])
    );
    let printed = scratch.exits(0, "trace 2025-01-04T00:12 --log log").out;
    assert!(printed.starts_with("What happened at 2025-01-04 00:12 UTC"), "{printed}");
    assert!(printed.contains("Position 100001 of signals-file in BTCUSD was open"), "{printed}");
}

#[test]
fn a_bars_own_trace_does_not_deny_anothers_entry() {
    let scratch = with_signals();
    let period = "--from 2025-01-04 --limit 1";
    let bar = scratch.json(&format!("log show --log log --type bar_closed {period}"));
    let story = ask(&scratch, bar["trace_id"].as_str().unwrap());
    assert!(story["why_not"][0].as_str().unwrap().starts_with("This trace opened nothing"));
    assert_eq!(story["happened"][0]["position"], 100_001);
}

#[test]
fn a_tight_stop_stands_under_its_signal() {
    let story = ask(&with_signals(), "100001");
    let told = types(&story["records"]);
    assert!(told.windows(2).any(|pair| pair == ["signal", "exit_planned"]), "{told:?}");
    assert_eq!(types(&story["exit_causes"]), ["signal"]);
    assert_eq!(story["exit_causes"][0]["at"], "2025-01-04T00:20:00Z");
}

#[test]
fn a_waiting_entry_is_found_while_it_waits_and_when_it_fills() {
    let scratch = with_a_halt();
    let waiting = ask(&scratch, "2025-01-02T09:00");
    assert_eq!(types(&waiting["open"]), ["entry_waiting"]);
    assert!(waiting["why_not"][0].as_str().unwrap().ends_with("waiting for its price."));
    let filled = ask(&scratch, "2025-01-02T10:00");
    assert_eq!(types(&filled["happened"]), ["entry_waiting", "position_opened"]);
    assert_eq!(filled["trace_id"], waiting["open"][0]["trace_id"]);
}

#[test]
fn a_halt_leads_until_it_is_lifted() {
    let scratch = with_a_halt();
    for time in ["2025-01-02T13:00", "2025-01-02T15:00"] {
        let halted = ask(&scratch, time);
        assert_eq!(types(&halted["obstacles"]), ["daily_halt"]);
        let Value::Object(halt) = &halted["obstacles"][0] else { panic!("{halted}") };
        assert_eq!([&halt["at"], &halt["until"]], ["2025-01-02T12:00:00Z", "2025-01-02T23:00:00Z"]);
        assert_eq!(
            halted["why_not"],
            json!(["No entry in BTCUSD: trading was halted by the daily loss guard."])
        );
    }
    for time in ["2025-01-02T11:00", "2025-01-02T23:00"] {
        assert_eq!(ask(&scratch, time)["obstacles"], json!([]), "{time}");
    }
    let closed = ask(&scratch, "2025-01-03T09:00");
    assert_eq!(types(&closed["exit_causes"]), ["instruction"]);
}

#[test]
fn the_first_releases_log_shows_its_halt_and_no_other_obstacle() {
    let scratch = stored();
    let ask = |time| scratch.json(&format!("trace 2025-06-05T{time} --log paired/muscle/log"));
    assert_eq!(ask("12:00")["obstacles"], json!([]));
    assert_eq!(types(&ask("17:00:01")["obstacles"]), ["operator_halt"]);
}

#[test]
fn a_failed_search_says_what_would_do() {
    let scratch = with_signals();
    assert!(scratch.exits(1, "trace nothing --log log").err.contains("2025.03.04 10:05"));
    assert!(scratch.exits(2, "trace 01/02/2025 --log log").err.contains("either way round"));
    assert!(scratch.exits(1, "trace 2026-01-01 --log log").err.contains("runs from 2025-01-01"));
}
