//! Each exchange's closed days and early closes, as the breaks that they make.

use rickbrain_config::{Config, Period};
use rickbrain_events::{Span, Symbol, Timestamp};

use crate::{OWN, v, with};

fn at(time: &str) -> Timestamp {
    v(&format!("{time}:00Z"))
}

/// When the long break began that the symbol is in at this time.
fn closed_since(config: &Config, symbol: &str, time: &str) -> Option<Timestamp> {
    let (symbol, from): (Symbol, Timestamp) = (v(symbol), at(time));
    let config = config.covering([symbol]).unwrap();
    let instant = Period { from, until: from + Span::seconds(1) };
    config
        .schedule(symbol)
        .unwrap()
        .long_breaks(instant, Span::hours(2))
        .first()
        .map(|one| one.from)
}

#[test]
fn each_class_has_its_own_exchanges() {
    let config = with("").unwrap();
    for (symbol, time, since) in [
        ("AAPL", "2025-01-20T16:00", Some("2025-01-17T21:00")),
        ("AAPL", "2025-07-03T17:30", Some("2025-07-03T17:00")),
        ("AAPL", "2026-07-03T16:00", Some("2026-07-02T20:00")),
        ("AAPL", "2021-06-18T16:00", None),
        ("AAPL", "2021-12-31T16:00", None),
        ("US500.cash", "2025-01-20T16:00", None),
        ("US500.cash", "2025-01-20T19:00", Some("2025-01-20T18:00")),
        ("XAUUSD", "2022-12-26T12:00", Some("2022-12-23T21:50")),
        ("CORN.c", "2025-11-27T16:00", Some("2025-11-26T19:15")),
        ("EURUSD", "2025-04-18T12:00", None),
        ("EURUSD", "2025-12-25T12:00", Some("2025-12-24T21:55")),
        ("BTCUSD", "2025-12-25T12:00", None),
        ("GER40.cash", "2025-04-21T12:00", Some("2025-04-17T20:50")),
        ("BMW", "2025-12-24T10:00", Some("2025-12-23T16:30")),
        ("BMW", "2025-12-30T14:00", Some("2025-12-30T13:00")),
        ("LVMH", "2025-12-24T10:00", None),
        ("LVMH", "2025-12-24T14:00", Some("2025-12-24T13:00")),
        ("UK100.cash", "2025-08-25T12:00", Some("2025-08-22T20:50")),
        ("UK100.cash", "2021-12-28T12:00", Some("2021-12-24T12:30")),
        ("AUS200.cash", "2025-01-27T02:00", Some("2025-01-24T21:50")),
        ("HK50.cash", "2026-02-18T03:00", Some("2026-02-16T04:00")),
    ] {
        assert_eq!(closed_since(&config, symbol, time), since.map(at), "{symbol} {time}");
    }
}

#[test]
fn a_holiday_is_no_closed_market_to_an_exit() {
    let config = with("").unwrap();
    assert_eq!(config.schedule(v("XAUUSD")).unwrap().closed_until(at("2025-12-25T12:00")), None);
}

#[test]
fn a_block_of_its_own_takes_them_by_its_name_or_as_it_states() {
    let hours = format!("{OWN}, sessions: ['Mon-Fri 01:05-23:50']");
    let blocks =
        format!("DE40: {{ {hours} }}, WIDGET: {{ {hours} }}, XAUUSD: {{ holidays: none }}");
    let config = with(&format!("symbols: {{ {blocks} }}")).unwrap();
    let closed =
        |time| ["DE40", "WIDGET", "XAUUSD"].map(|one| closed_since(&config, one, time).is_some());
    assert_eq!(
        [closed("2025-04-18T12:00"), closed("2025-04-21T12:00")],
        [[true, true, false], [true, false, false]]
    );
}
