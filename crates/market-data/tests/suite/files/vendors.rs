use rickbrain_events::{Timeframe, Volume};
use rickbrain_market_data::files::ZoneReason;

use super::*;
use crate::files::archives::zip;
use crate::files::spellings::gzip;

const STOOQ: &str = "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>\n";

/// The header, then `row` twice, with its `#` as each of `times`.
fn file(header: &str, row: &str, times: [&str; 2]) -> String {
    header.to_owned() + &times.map(|time| row.replace('#', time) + "\n").concat()
}

/// Every first bar here has the same prices.
#[track_caller]
fn assert_first(content: impl AsRef<[u8]>, at: &str, volume: i64) {
    let market = read(content).unwrap();
    let bar = bars_of(&market)[0];
    assert_eq!((bar.time, bar.volume, bar.spread), (time(at), Volume::new(volume, 0), Price::ZERO));
    assert_eq!([bar.open, bar.high, bar.low, bar.close], ["10", "12", "9", "11"].map(price));
    assert_eq!((bars_of(&market).len(), market.notes.unusable_rows), (2, 0));
}

#[test]
fn stooq_is_on_warsaws_clock_but_for_its_days() {
    for (times, first) in [
        (["5,20250701,153000", "5,20250701,153500"], "2025-07-01T13:30:00Z"),
        (["60,20250701,160000", "60,20250701,170000"], "2025-07-01T13:00:00Z"),
        (["D,20250701,000000", "D,20250702,000000"], "2025-07-01"),
    ] {
        assert_first(file(STOOQ, "X.US,#,10,12,9,11,5,0", times), first, 5);
    }
    let finam =
        file(&STOOQ.replace(",<OPENINT>", ""), "X,5,20250701,#,10,12,9,11,5", ["1000", "1005"]);
    assert_eq!(read(finam).unwrap().zones[0].reason, ZoneReason::Assumed);
}

#[test]
fn tradestation_stamps_the_end_but_for_its_days() {
    let header = |last| format!("\"Date\",\"Time\",\"Open\",\"High\",\"Low\",\"Close\",{last}\n");
    let (minutes, days) =
        (["07/14/2025,09:35", "07/14/2025,09:40"], ["07/14/2025,16:00", "07/15/2025,16:00"]);
    for (last, times, first, volume) in [
        ("Up,Down", minutes, "2025-07-14T09:30:00Z", 7),
        ("Up,Down", days, "2025-07-14", 7),
        ("Vol,OI", days, "2025-07-14", 3),
        ("Vol,OI", minutes, "2025-07-14T09:35:00Z", 3),
    ] {
        assert_first(file(&header(last), "#,10,12,9,11,3,4", times), first, volume);
    }
    let indicators = file(&header("Volume,Up,Down"), "#,10,12,9,11,5,1,0", minutes);
    assert_first(indicators, "2025-07-14T09:35:00Z", 5);
}

#[test]
fn a_terminals_layouts_are_on_the_servers_clock() {
    let rates = "time,open,high,low,close,tick_volume,spread,real_volume\n";
    for (header, row, times, first) in [
        ("", "2025.07.01,#,10,12,9,11,5", ["12:00", "12:05"], "09:00"),
        ("", "2025.07.01 #,10,12,9,11,5,0", ["12:00", "12:05"], "09:00"),
        ("", "01.07.2025 #,10,12,9,11,5", ["12:00", "12:05"], "12:00"),
        (rates, "2025-07-01 #,10,12,9,11,5,0,0", ["12:00", "12:05"], "09:00"),
        (rates, "#,10,12,9,11,5,0,0", ["1751371200", "1751371500"], "09:00"),
        (rates, "2025-07-01 #:00+00:00,10,12,9,11,5,0,0", ["12:00", "12:05"], "09:00"),
        (rates, "2025-07-01T#:00Z,10,12,9,11,5,0,0", ["12:00", "12:05"], "12:00"),
        (rates, "2025-07-01 #:00+02:00,10,12,9,11,5,0,0", ["12:00", "12:05"], "10:00"),
    ] {
        assert_first(file(header, row, times), &format!("2025-07-01T{first}:00Z"), 5);
    }
    let ticks = read("time,bid,ask,time_msc,flags\n1751371200,1,2,1751371200007,6\n").unwrap();
    assert_eq!(ticks_of(&ticks)[0].time, time("2025-07-01T09:00:00.007Z"));
    let london = file(rates, "2025-03-30 #,10,12,9,11,5,0,0", ["00:55+00:00", "02:00+01:00"]);
    assert_refused(read(&london), &["line 3", "--tz"]);
    assert!(read_in(Some("Europe/London"), &[london]).is_ok());
}

#[test]
fn histdata_is_five_hours_behind_all_year() {
    let bars = |volume| file("", &format!("20250701 #;10;12;9;11;{volume}"), ["120000", "120100"]);
    assert_first(bars(0), "2025-07-01T17:00:00Z", 0);
    // With volumes it is NinjaTrader's.
    assert_first(bars(5), "2025-07-01T12:00:00Z", 5);
    let metatrader = file("", "2025.07.01,#,10,12,9,11,0", ["12:00", "12:01"]);
    assert_first(zip(&[("DAT_MT_XAUUSD_M1_2025.csv", metatrader)]), "2025-07-01T17:00:00Z", 0);
    let ticks = ["20250701 120000065,1.1,1.1002,0\n"];
    for (zone, at) in
        [(None, "2025-07-01T17:00:00.065Z"), (Some("UTC"), "2025-07-01T12:00:00.065Z")]
    {
        assert_eq!(ticks_of(&read_in(zone, &ticks).unwrap())[0].time, time(at));
    }
}

#[test]
fn trades_are_not_taken_for_quotes() {
    let rows = |first: &str, rest: &str| {
        format!("1735689600,{first}\n{}", format!("1735689601,{rest}\n").repeat(30))
    };
    assert_refused(read(rows("5.8,5.9", "5.8,20")), &["trades", "time,bid,ask"]);
    assert_refused(read(rows("5.8,5.9,1", "5.8,0.25,1")), &["trades"]);
    assert_refused(read(rows("5.8,5.9", "5.9,5.8")), &["time,ask,bid"]);
    assert_eq!(ticks_of(&read(rows("5.8,9", "5.8,5.81")).unwrap()).len(), 31);
}

#[test]
fn krakens_rows_are_told_from_those_of_mt5() {
    let rows = |last| file("", &format!("#,10,12,9,11,{last}"), ["1735689600", "1735689900"]);
    assert_first(rows("10.7,3.0,41"), "2025-01-01", 3);
    assert_first(rows("10,41"), "2025-01-01", 10);
    let mt5 = bars_of(&read(rows("300,0,2")).unwrap())[0];
    assert_eq!((mt5.volume, mt5.spread), (Volume::new(300, 0), price("2")));
    for doubtful in ["10,3,41", "0.5,5.35,41"] {
        assert_refused(read(rows(doubtful)), &["Kraken", "add a header"]);
    }
}

#[test]
fn investing_calls_its_close_price_and_abridges_its_volumes() {
    let header = "\u{feff}\"Date\",\"Price\",\"Open\",\"High\",\"Low\",\"Vol.\",\"Change %\"\n";
    for (text, volume) in
        [("73.28K", 73_280), ("1.2M", 1_200_000), ("2.50B", 2_500_000_000), ("-", 0), ("120.5B", 0)]
    {
        let row = format!("\"#\",\"11.0\",\"10.0\",\"12.0\",\"9.0\",\"{text}\",\"-0.1%\"");
        assert_first(file(header, &row, ["07/15/2025", "07/14/2025"]), "2025-07-14", volume);
    }
}

#[test]
fn yfinance_has_three_header_lines_and_its_dividends_are_counted() {
    let (names, tickers) =
        ("Price,Close,High,Low,Open,Volume\n", "Ticker,7203.T,7203.T,7203.T,7203.T,7203.T\n");
    for header in [
        format!("{names}{tickers}Date,,,,,\n"),
        format!("{tickers}{names}Date,,,,,\n"),
        "Date,Close,High,Low,Open,Volume\n,A,A,A,A,A\n".to_owned(),
    ] {
        let text = file(&header, "#,11,12,9,10,5", ["2025-07-14", "2025-07-15"]);
        assert_first(text + &header, "2025-07-14", 5);
    }
    let header = "Date,Open,High,Low,Close,Dividends\n";
    for (paid, count) in [("0.0", 0), ("0.25", 1), ("0.25 USD", 1), ("0e-8", 0)] {
        let text = format!("{header}2025-07-14,10,12,9,11,{paid}\n2025-07-15,10,12,9,11,\n");
        assert_eq!(read(text).unwrap().notes.dividends, count, "{paid}");
    }
}

#[test]
fn databento_has_decimals_or_billionths() {
    let header = "ts_event,rtype,publisher_id,open,high,low,close,volume\n";
    let pretty =
        file(header, "2025-07-#T00:00:00.000000000Z,35,1,10.000000000,12,9,11,5", ["01", "02"]);
    let row = "#000000000,35,1,10000000000,12000000000,9000000000,11000000000,5";
    for text in [pretty, file(header, row, ["1751328000", "1751414400"])] {
        assert_first(text, "2025-07-01", 5);
    }
}

#[test]
fn freqtrades_json_is_one_long_line() {
    let rows = bar_rows(0..5_000).trim_end().replace('\n', "],[");
    let json = format!("[[1735689300000,null,null,null,null,0],[{rows}]]");
    for content in [json.clone().into_bytes(), gzip(&json)] {
        assert_eq!(read(content).unwrap().rows, read(bar_rows(0..5_000)).unwrap().rows);
    }
    for (text, cause) in [
        (&json[..json.len() - 1], "EOF"),
        (&format!("{json}{json}"), "trailing"),
        ("[]", "no rows"),
        ("[{\"open\":1}]", "not a JSON array of rows"),
        ("[[1,2]]", "not a known header"),
        (&format!("[[\"{}\"]]", "9".repeat(1 << 17)), "longer than 64 KiB"),
    ] {
        assert_refused(read(text), &["0.csv", cause]);
    }
}

#[test]
fn a_row_without_prices_is_a_gap_that_still_shows_the_timeframe() {
    for nothing in [",,,,0.0", "NaN,NaN,NaN,NaN,NaN", "null,null,null,null,null"] {
        let gaps = bar_rows(1..1_200).replace("10,12,9,11,5", nothing);
        let text = format!("{BAR_HEADER}{}{gaps}{}", bar_rows([0]), bar_rows([1_200]));
        assert_first(&text, "2025-01-01", 5);
        let market = read(&text).unwrap();
        assert_eq!((bars_of(&market)[0].timeframe, market.notes.gaps), (Timeframe::M5, 1));
        assert_refused(read(format!("{BAR_HEADER}{gaps}")), &["no rows with prices"]);
        assert_refused(read(text + "1735689300,10,8,9,11,5\n"), &["1 of 3"]);
    }
    // The decimal mark shows only after a long gap.
    let late = bar_rows(0..1_200).replace(",10,12,9,11,5", ";;;;;0")
        + &bar_rows(1_200..1_202).replace(",10,12,9,11,5", ";1,234;1,25;1,2;1,234;5");
    let market = read(BAR_HEADER.replace(',', ";") + &late).unwrap();
    assert_eq!(bars_of(&market)[0].open, price("1.234"));
}
