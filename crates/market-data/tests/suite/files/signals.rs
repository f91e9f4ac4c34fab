use rickbrain_market_data::files::{SignalRow, read_signals};

use super::*;

const HEADER: &str = "timestamp,symbol,state,confidence\n";

fn signals(text: &str, zone: Option<&str>) -> Result<Vec<SignalRow>, FileError> {
    with_files(&[text], |paths| read_signals(&paths[0], &|_| options(zone).zone))
}

#[test]
fn signals_are_sorted_by_time_and_then_by_line() {
    let text = "Symbol;State;Confidence;Timestamp\nA;1;0,75;2025-01-03 12:00\n\n\
                B;0;1;2025-01-02 12:00\nC;1,0;0;2025-01-02 12:00\n";
    let row = |line, at, symbol, long, confidence| SignalRow {
        line,
        time: time(at),
        says_utc: false,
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
        assert_refused(
            signals(&format!("{HEADER}{sound}{row}"), Some("UTC")),
            &["line 202", cause],
        );
    }
    assert_refused(signals("timestamp,symbol,state\n", None), &["no `confidence` column"]);
    assert_refused(signals(&sound, None), &[HEADER.trim()]);
}

/// `NY` is on New York's clock, and any other symbol on Tokyo's.
fn times(rows: &[&str]) -> Result<Vec<Timestamp>, FileError> {
    let text =
        HEADER.to_owned() + &rows.iter().map(|row| format!("{row},1,1\n")).collect::<String>();
    let clocks = |symbol| {
        if symbol == Symbol::literal("NY") { "America/New_York" } else { "Asia/Tokyo" }.parse().ok()
    };
    let mut signals = with_files(&[text], |paths| read_signals(&paths[0], &clocks))?;
    signals.sort_by_key(|signal| signal.line);
    Ok(signals.iter().map(|signal| signal.time).collect())
}

#[test]
fn a_time_is_on_its_symbols_clock_unless_it_has_its_own() {
    for (row, at) in [
        ("2025-06-06 10:30,NY", "2025-06-06T14:30:00Z"),
        ("2025-06-06 10:30,JP", "2025-06-06T01:30:00Z"),
        ("2025-06-06 10:30+00:00,NY", "2025-06-06T10:30:00Z"),
        ("1749205800,NY", "2025-06-06T10:30:00Z"),
        ("2025-06-06,NY", "2025-06-07T04:00:00Z"),
        ("2025-11-02,NY", "2025-11-03T05:00:00Z"),
    ] {
        assert_eq!(times(&[row]).unwrap(), [time(at)], "{row}");
    }
    let unknown = signals(&format!("{HEADER}2025-06-06 10:30,A,1,1"), None);
    assert_refused(unknown, &["line 2", "clock of A's prices is not known", "--signals-tz"]);
    assert_refused(times(&["2025-03-09 02:30,NY"]), &["skips", "--signals-tz"]);
    assert_refused(
        times(&["2025-06-05 23:00,NY", "2025-06-06,NY"]),
        &["line 3", "line 2", "00:00"],
    );
}

#[test]
fn the_repeated_hour_is_the_later_one_unless_the_symbols_rows_step_back() {
    for (rows, expected) in [
        (&["01:30,NY"][..], &["06:30"][..]),
        (&["01:50,NY", "01:10,NY"], &["06:50", "06:10"]),
        (&["00:30,NY", "01:50,NY", "01:10,NY"], &["04:30", "05:50", "06:10"]),
        (&["01:10,NY", "01:50,NY", "00:30,NY"], &["06:10", "05:50", "04:30"]),
        (&["00:30,NY", "01:50,NY", "10:00,JP", "01:10,NY"], &["04:30", "05:50", "01:00", "06:10"]),
        (&["00:30,NY", "01:50,NY", "10:00,JP", "11:00,JP"], &["04:30", "06:50", "01:00", "02:00"]),
        (&["03:00,NY", "00:30,NY", "01:50,NY", "01:10,NY"], &["08:00", "04:30", "06:50", "06:10"]),
    ] {
        let rows = Vec::from_iter(rows.iter().map(|row| format!("2025-11-02 {row}")));
        let expected =
            Vec::from_iter(expected.iter().map(|at| time(&format!("2025-11-02T{at}:00Z"))));
        assert_eq!(times(&Vec::from_iter(rows.iter().map(String::as_str))).unwrap(), expected);
    }
}

#[test]
fn a_column_of_orders_is_refused_and_any_other_is_ignored() {
    let with = |title| signals(&format!("{},{title}\n1749205800,A,1,1,5", HEADER.trim()), None);
    for title in ["stop", "Stop Loss", "SL", "take_profit", "tp", "lots", "risk_pct", "limit"] {
        assert_refused(with(title), &[title, "--orders"]);
    }
    assert_eq!(with("close").unwrap(), with("volume").unwrap());
}
