use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use rickbrain_events::{Timeframe, Volume};

use super::*;

const CLEAN: &str = "time,open,high,low,close,volume
2025-03-13 14:30:00,2650.5,2652.25,2649,2651,12
2025-03-13 14:35:00,2651,2653,2650.75,2652.5,7
";

fn expected() -> Vec<Bar> {
    let bar = |at, prices: [&str; 4], volume| {
        let [open, high, low, close] = prices.map(price);
        let (volume, spread) = (Volume::new(volume, 0), Price::ZERO);
        let (symbol, timeframe) = (SYMBOL, Timeframe::M5);
        Bar { symbol, timeframe, time: time(at), open, high, low, close, volume, spread }
    };
    vec![
        bar("2025-03-13T14:30:00Z", ["2650.5", "2652.25", "2649", "2651"], 12),
        bar("2025-03-13T14:35:00Z", ["2651", "2653", "2650.75", "2652.5"], 7),
    ]
}

fn with_times(first: &str, second: &str) -> String {
    CLEAN.replace("2025-03-13 14:30:00", first).replace("2025-03-13 14:35:00", second)
}

pub(crate) fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_of_saving_gives_the_same_bars() {
    let german = CLEAN.replace(',', ";").replace('.', ",");
    let headerless = CLEAN.replace(BAR_HEADER, "");
    for text in [
        CLEAN.to_owned(),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_uppercase(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', ",\n,,,,,,\n \n"),
        CLEAN.replace("2652.25", "\"2,652.25\"").replace("2649", "2.649e3"),
        CLEAN.replace("time,", ","),
        CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\t"))).collect(),
        CLEAN
            .lines()
            .map(|line| format!("\"{}\"\n", line.replace("2651", "\"\"2,651\"\"")))
            .collect(),
        CLEAN.replace("time,", "Date,Time,").replace("13 14", "13,14"),
        format!("\u{feff}sep=,\nGold, five minutes\nDate,2025-04-01\n\n{CLEAN}{BAR_HEADER}"),
        german.replace(";26", ";2.6"),
        german.replace(";26", ";2\u{a0}6"),
        german.replace("time;open;high;low;close;volume", "Gold"),
        german,
        headerless.replace("2025-03-13 ", "2025-03-13,"),
        headerless.lines().rev().collect::<Vec<_>>().join("\n"),
        headerless,
    ] {
        assert_eq!(bars_of(&read(&text).unwrap()), expected(), "{text}");
    }
    let units = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    let little: Vec<u8> = units().flat_map(u16::to_le_bytes).collect();
    let big = units().flat_map(u16::to_be_bytes).collect();
    for bytes in [little, big, gzip(CLEAN), [gzip(&CLEAN[..50]), gzip(&CLEAN[50..])].concat()] {
        assert_eq!(bars_of(&read(bytes).unwrap()), expected());
    }
}

#[test]
fn every_spelling_of_a_time_gives_the_same_bars() {
    for (first, second) in [
        ("2025-03-13T14:30:00Z", "2025-03-13T20:05:00.000+05:30"),
        ("2025-03-13 09:30-0500", "2025-03-13 15:35:00+01"),
        ("2025.03.13 14:30", "2025/03/13 14:35:00 UTC"),
        ("13.03.2025 14:30:00", "13.03.2025 16:35:00.000 GMT+0200"),
        ("13/03/2025 14:30", "13/3/2025 14:35"),
        ("3/13/2025 2:30 PM", "03/13/2025 2:35:00pm"),
        ("13-Mar-2025 14:30", "\"March 13, 2025 14:35\""),
        ("20250313 143000", "20250313T143500000"),
        ("20250313143000", "202503131435"),
        ("1741876200", "1741876500000"),
        ("1741876200000000", "1741876500000000000"),
        ("1741876200.0", "1741876500000.0"),
    ] {
        assert_eq!(bars_of(&read(with_times(first, second)).unwrap()), expected(), "{first}");
    }
}

#[test]
fn day_and_month_are_never_guessed() {
    let dotted = read(with_times("01.02.2025 14:30", "01.02.2025 14:35")).unwrap();
    assert_eq!(bars_of(&dotted)[0].time, time("2025-02-01T14:30:00Z"));
    for (first, second, cause) in [
        ("01/02/2025 14:30", "01/02/2025 14:35", "day first or month first"),
        ("01-02-2025 14:30", "01-02-2025 14:35", "day first or month first"),
        ("13/02/2025 14:30", "02/13/2025 14:35", "opposite order"),
        ("02.12.2025 23:55", "02.13.2025 00:00", "dotted dates are day first"),
        ("13.02.25 14:30", "13.02.25 14:35", "four-digit year"),
    ] {
        assert_refused(read(with_times(first, second)), &[cause, "2025-03-01"]);
    }
}

#[test]
fn the_last_row_can_settle_the_order_of_day_and_month() {
    for format in ["%m/%d/%Y %H:%M", "%d/%m/%Y %H:%M"] {
        let start = time("2025-02-01");
        let row = |index: i64| {
            let at = Timestamp::from_millis(start.millis() + index * 300_000).to_utc();
            format!("{},10,12,9,11,5\n", at.format(format))
        };
        let market = read((0..=12 * 288).map(row).collect::<String>()).unwrap();
        assert_eq!((bars_of(&market)[0].time, market.notes.gaps), (start, 0));
    }
}

#[test]
fn mangled_times_name_their_cause() {
    for (text, cause) in [
        ("57167-10-25 00:00:00", "microseconds as milliseconds"),
        ("1970-01-21 03:51:16", "too small a unit"),
        ("9999999999", "year 2286"),
        ("1.74188E+12", "exponent"),
        ("45729.60417", "day number"),
        ("2025-02-30 14:30", "not a date"),
        ("2025-03-13 14:30 EST", "not a date"),
        ("20250313 10500", "not a date"),
    ] {
        assert_refused(read(with_times(text, text)), &["0.csv, line 2, field `time`", cause]);
    }
}

#[test]
fn a_comma_before_three_digits_needs_another_number_to_explain_it() {
    let file = |last: &str| {
        format!("time;bid;ask\n1741876200;150,123;150,125\n1741876201;150,124;{last}\n")
    };
    assert_refused(read(file("150,126")), &["line 2", "`150,123`", "decimal points"]);
    assert_eq!(ticks_of(&read(file("150,13")).unwrap())[0].bid, price("150.123"));
    assert_eq!(ticks_of(&read(file("150,126.5")).unwrap())[0].bid, price("150123"));
    let yen = read(file("150,126").replace(',', ".")).unwrap();
    assert_eq!(ticks_of(&yen)[0].bid, price("150.123"));
    assert_refused(read(CLEAN.replace('.', ",")), &["line 2", "8 cells instead of 6"]);
}

#[test]
fn columns_are_never_guessed_against_a_header() {
    assert_refused(read(CLEAN.replace("close", "fin")), &["line 1", "no `close` column"]);
    assert_refused(read(CLEAN.replace("volume", "Close")), &["names two columns"]);
    assert_refused(
        read(CLEAN.replace(BAR_HEADER, "Zeit,a,b,d,e,f\n")),
        &["line 1", "name the columns"],
    );
}

#[test]
fn a_point_that_may_part_thousands_is_judged_by_the_symbols_digits() {
    let file = "time;open;high;low;close\n2025-01-01 00:00;64.596;64.700;64.500;64.610\n\
                2025-01-01 00:05;64.610;64.700;64.500;64.620\n";
    let with_point = |point| {
        let options = ReadOptions { point: Some(price(point)), ..options(None) };
        with_files(&[file], |paths| read_market(paths, &options))
    };
    assert_refused(with_point("0.01"), &["line 2", "`open`", "`64.596`", "thousands point"]);
    assert_eq!(bars_of(&with_point("0.001").unwrap())[0].open, price("64.596"));
    assert!(read(file).unwrap().notes.to_string().contains("64.596 is taken as a decimal point"));
}

#[test]
fn a_spread_named_as_a_price_is_never_points() {
    let file = "time,open,high,low,close,spread_price\n1735689600,10.5,12,9,11,15\n1735689900,10,12,9,11,15\n";
    assert_eq!(bars_of(&read(file).unwrap())[0].spread, price("15"));
}
