//! Files as traders and vendors really saved them.
use std::path::PathBuf;

use rickbrain_events::{Bar, Price, Timestamp, Volume};
use rickbrain_market_data::Spill;
use rickbrain_market_data::files::{FileError, ReadOptions, read_calendar, read_signals};

use crate::read_back::{PriceSeries, Rows, read_into};

fn data(name: &str) -> PathBuf {
    let shared = std::env::var_os("RICKBRAIN_SHARED").expect("RICKBRAIN_SHARED is not set");
    PathBuf::from(shared).join("data").join(name)
}

fn read(name: &str, zone: &str) -> Result<PriceSeries, FileError> {
    let options = ReadOptions {
        symbol: "TEST".parse().unwrap(),
        zone: (!zone.is_empty()).then(|| zone.parse().unwrap()),
        server_zone: "ny+7".parse().unwrap(),
        point: None,
        stamped: None,
    };
    read_into(&Spill::default(), &[data(name)], &options)
}

fn summary(market: &PriceSeries) -> (String, usize, Timestamp, Timestamp, Price) {
    match &market.rows {
        Rows::Bars(bars) => {
            let last = bars.last().unwrap();
            (last.timeframe.to_string(), bars.len(), bars[0].time, last.time, last.close)
        }
        Rows::Ticks(ticks) => {
            let last = ticks.last().unwrap();
            ("tick".to_owned(), ticks.len(), ticks[0].time, last.time, last.bid)
        }
    }
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn every_format_gives_what_is_expected() {
    let expected = std::fs::read_to_string(data("formats/expected.csv")).unwrap();
    assert!(expected.lines().count() > 1);
    for line in expected.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let [file, _, zone, timeframe, rows, first, last, price] = cells[..] else {
            panic!("{line}")
        };
        let expected = (
            timeframe.to_owned(),
            rows.parse().unwrap(),
            first.parse().unwrap(),
            last.parse().unwrap(),
            price.parse().unwrap(),
        );
        for zone in [zone, ""] {
            let market = read(&format!("formats/{file}"), zone).unwrap();
            assert_eq!(summary(&market), expected, "{file} in `{zone}`");
        }
    }
    let refusal = read("formats/refuse_year_56971.csv", "").unwrap_err().to_string();
    assert!(refusal.contains("line 2") && refusal.contains("microseconds as milliseconds"));
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn every_market_file_loads_whole() {
    for (file, zone, rows, repeats) in [
        ("btcusd_m5_2025.csv", "", 105_120, 0),
        ("btcusd_m5_2020_2024.csv.gz", "", 525_714, 0),
        ("ethusd_m5_2023_2025.csv.gz", "", 315_632, 0),
        ("xauusd_m5_2025_mt5.csv", "Europe/Athens", 58_230, 0),
        ("eurusd_ticks_2025_09_mt5.parquet", "ny+7", 434_926, 729),
        ("eurusd_ticks_2025_09_mt5.parquet", "", 434_926, 729),
        ("btcusd_ticks_2023_02_20.csv", "", 14_716, 0),
    ] {
        let market = read(&format!("market/{file}"), zone).unwrap();
        let found = (summary(&market).1, market.notes.repeats_kept, market.notes.unusable_rows);
        assert_eq!(found, (rows, repeats, 0), "{file}");
    }
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn only_the_hours_of_gold_have_daily_bars_among_them() {
    let index = std::fs::read_to_string(data("universe/index.csv")).unwrap();
    let mut mixed = Vec::new();
    for line in index.lines().skip(1) {
        let cells: Vec<&str> = line.split(',').collect();
        let market = read(&format!("universe/{}", cells[0]), cells[2]).unwrap();
        if let (Rows::Bars(bars), 1..) = (&market.rows, market.notes.daily_bars_dropped) {
            // The reader does not look at volumes, so they are a second witness.
            let day_ahead = |hours: &[Bar]| hours[1..].iter().map(|bar| bar.volume.raw()).sum();
            let left = bars.windows(24).filter(|hours| hours[0].volume.raw() > day_ahead(hours));
            mixed.push((cells[0], left.count()));
        }
    }
    assert_eq!(mixed, [("XAUUSD_H1.csv.gz", 0)]);
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn every_calendar_covers_its_period() {
    // Each holds one release of oil inventories, which counts for oil beside those of high impact.
    for (file, releases, from, until) in [
        ("high_impact_events_2020_2026.csv", 4_701, "2020-01-02", "2026-01-31"),
        ("ff_calendar_thisweek.csv", 18, "2022-07-10T04:00:00Z", "2022-07-17T04:00:00Z"),
        ("ff_calendar_thisweek.json", 14, "2022-08-14T04:00:00Z", "2022-08-21T04:00:00Z"),
    ] {
        let calendar =
            read_calendar(&data(&format!("context/{file}")), &Default::default()).unwrap();
        let found = (calendar.releases.len(), calendar.from, calendar.until);
        assert_eq!(found, (releases, from.parse().unwrap(), until.parse().unwrap()), "{file}");
    }
}

fn fault(name: &str, zone: &str) -> Result<PriceSeries, FileError> {
    read(&format!("../faults/inputs/{name}"), zone)
}

fn bars(name: &str, zone: &str) -> Vec<Bar> {
    let market = fault(name, zone).unwrap();
    assert_eq!(market.notes.unusable_rows, 0, "{name}");
    let Rows::Bars(bars) = market.rows else { panic!("{name} has ticks") };
    bars
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn vendors_files_give_their_bars() {
    for (file, timeframe, count, close) in [
        ("yfinance_multirow.csv", "M1", 57, None),
        ("histdata.zip", "M1", 300, None),
        ("databento.csv", "D1", 39, None),
        ("investing.csv", "D1", 59, Some("1.083")),
        ("freqtrade.json", "M5", 50, Some("150")),
        ("quoted_rows.csv", "M5", 59, Some("1.19307")),
        ("empty_minutes.csv", "M1", 4, None),
    ] {
        let bars = bars(file, "");
        let last = bars.last().unwrap();
        assert_eq!((last.timeframe.to_string().as_str(), bars.len()), (timeframe, count), "{file}");
        assert!(close.is_none_or(|close| last.close == close.parse().unwrap()), "{file}");
    }
    let time = |text: &str| text.parse::<Timestamp>().unwrap();
    assert_eq!(bars("yfinance_multirow.csv", "")[56].time, time("2025-07-23T14:26:00Z"));
    assert_eq!(bars("stooq_5min.txt", "")[0].time, time("2026-01-26T14:30:00Z"));
    assert_eq!(fault("dividend.csv", "").unwrap().notes.dividends, 1);

    let cell = |file: &str, line: usize, column: usize| -> Volume {
        let text = std::fs::read_to_string(data(&format!("../faults/inputs/{file}"))).unwrap();
        text.lines().nth(line).unwrap().split(',').nth(column).unwrap().parse().unwrap()
    };
    let (file, first) = ("tradestation_m5.txt", time("2025-05-23T13:30:00Z"));
    let bar = bars(file, "America/New_York")[0];
    assert_eq!((bar.time, bar.volume), (first, cell(file, 1, 6) + cell(file, 1, 7)));
    let bar = bars("kraken_api_rows.csv", "")[0];
    assert_eq!((bar.volume, bar.spread), (cell("kraken_api_rows.csv", 0, 6), Price::ZERO));
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn what_would_be_misread_is_refused() {
    for (file, cause) in [
        ("trades_bitstamp.csv", "look like trades"),
        ("tiny.csv", "8 decimals"),
        ("tinier.csv", "8 decimals"),
        ("one_bit_changed.parquet", "checksum"),
        ("negative.csv", "negative price"),
    ] {
        let refusal = fault(file, "").unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
#[ignore = "needs RICKBRAIN_SHARED"]
fn signals_are_on_the_clock_of_their_prices() {
    let clock = fault("zone_prices_ny.csv", "America/New_York").unwrap().zones[0].clock;
    for (file, at) in [
        ("zone_signals_ny.csv", "2025-06-06T14:30:00Z"),
        ("zone_signals_offset.csv", "2025-06-06T14:30:00Z"),
        ("zone_signals_date_only.csv", "2025-06-07T04:00:00Z"),
    ] {
        let signals = read_signals(&data(&format!("../faults/inputs/{file}")), &|_| clock).unwrap();
        assert_eq!(signals[0].time, at.parse().unwrap(), "{file}");
    }
}
