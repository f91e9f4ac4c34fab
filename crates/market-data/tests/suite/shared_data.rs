//! Files as traders and vendors really saved them.
use std::path::PathBuf;

use rickbrain_events::{Bar, Price, Timestamp};
use rickbrain_market_data::files::{
    FileError, PriceSeries, ReadOptions, Rows, read_calendar, read_market,
};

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
    };
    read_market(&[data(name)], &options)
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
        assert_eq!(summary(&read(&format!("formats/{file}"), zone).unwrap()), expected, "{file}");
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
