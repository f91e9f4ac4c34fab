use rickbrain_market_data::files::{SignalRow, read_signals};

use super::*;

const HEADER: &str = "timestamp,symbol,state,confidence\n";

fn signals(text: &str, zone: Option<&str>) -> Result<Vec<SignalRow>, FileError> {
    with_files(&[text], |paths| read_signals(&paths[0], options(zone).zone))
}

#[test]
fn signals_are_sorted_by_time_and_then_by_line() {
    let text = "Symbol;State;Confidence;Timestamp\nA;1;0,75;2025-01-03 12:00\n\n\
                B;0;1;2025-01-02 12:00\nC;1,0;0;2025-01-02 12:00\n";
    let row = |line, at, symbol, long, confidence| SignalRow {
        line,
        time: time(at),
        symbol: Symbol::literal(symbol),
        long,
        confidence,
    };
    let expected = [
        row(4, "2025-01-02T10:00:00Z", "B", false, 1.0),
        row(5, "2025-01-02T10:00:00Z", "C", true, 0.0),
        row(2, "2025-01-03T10:00:00Z", "A", true, 0.75),
    ];
    assert_eq!(signals(text, Some("+02:00")).unwrap(), expected);
    assert_eq!(signals(HEADER, None).unwrap(), []);
}

#[test]
fn one_bad_row_refuses_the_file() {
    let sound = "2025-01-02T00:00:00Z,A,1,0.5\n".repeat(200);
    for (row, cause) in [
        ("2025-01-03,A,-1,0.5", "field `state`: short_not_supported"),
        ("2025-01-03,A,2,0.5", "field `state`"),
        ("2025-01-03,A,1,80", "field `confidence`"),
        ("2025-01-03,A,1,NaN", "field `confidence`"),
        ("2025-01-03,,1,0.5", "field `symbol`"),
        ("01/03/2025,A,1,0.5", "day first or month first"),
        ("2025-01-03,A,1,0,5", "5 cells instead of 4"),
    ] {
        assert_refused(signals(&format!("{HEADER}{sound}{row}"), None), &["line 202", cause]);
    }
    assert_refused(signals("timestamp,symbol,state\n", None), &["no `confidence` column"]);
    assert_refused(signals(&sound, None), &[HEADER.trim()]);
}
