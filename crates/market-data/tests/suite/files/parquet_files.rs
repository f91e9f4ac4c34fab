use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{FloatType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rickbrain_market_data::files::read_signals;

use super::*;

/// Two row groups of two ticks. `second` names the column of milliseconds.
fn file(second: &str, bid_levels: [i16; 2]) -> Vec<u8> {
    let schema = format!(
        "message ticks {{ required int64 time (TIMESTAMP(MICROS,true)); required int64 {second}; \
         required int64 ask (DECIMAL(12,2)); optional float bid; }}"
    );
    let schema = Arc::new(parse_message_type(&schema).unwrap());
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties)).unwrap();
    for seconds in [1_735_689_600_i64, 1_735_689_601] {
        let mut group = writer.next_row_group().unwrap();
        let millis = seconds * 1_000;
        for values in [[millis * 1_000; 2], [millis + 7, millis + 8], [265_020, 265_030]] {
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<Int64Type>().write_batch(&values, None, None).unwrap();
            column.close().unwrap();
        }
        let mut column = group.next_column().unwrap().unwrap();
        column
            .typed::<FloatType>()
            .write_batch(&[2650.1, 2650.15], Some(&bid_levels), None)
            .unwrap();
        column.close().unwrap();
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

#[test]
fn typed_columns_keep_their_exact_values_and_the_precise_time_wins() {
    for (second, at) in
        [("time_msc", "2025-01-01T00:00:01.008Z"), ("other", "2025-01-01T00:00:01Z")]
    {
        let market = read(file(second, [1, 1])).unwrap();
        let last =
            Tick { symbol: SYMBOL, time: time(at), bid: price("2650.15"), ask: price("2650.3") };
        assert_eq!(ticks_of(&market)[3..], [last]);
    }
}

#[test]
fn a_null_is_an_empty_cell() {
    assert_refused(read(file("time_msc", [1, 0])), &["row 2, field `bid`", "empty"]);
}

#[test]
fn damage_at_any_byte_is_an_error_or_leaves_every_row() {
    let sound = file("time_msc", [1, 1]);
    for index in 0..sound.len() {
        for mask in [0x01, 0xff] {
            let mut bytes = sound.clone();
            bytes[index] ^= mask;
            if let Ok(market) = read(bytes) {
                assert_eq!(ticks_of(&market).len(), 4, "byte {index}");
            }
        }
    }
    assert_refused(read(&sound[..sound.len() - 9]), &["Parquet file is damaged"]);
}

#[test]
fn a_dictionary_cannot_claim_memory_for_values_that_it_lacks() {
    let mut bytes = file("other", [1, 1]);
    // The first dictionary's header says that it has one value. Now it says two billion.
    let count = bytes.windows(3).position(|field| field == [0x4c, 0x15, 0x02]).unwrap() + 2;
    bytes.splice(count..=count, [0xfe, 0xff, 0xff, 0xff, 0x0f]);
    assert_refused(read(bytes), &["damaged", "a dictionary is larger than its page"]);
}

/// `make.py` in that folder writes them.
fn fixture(name: &str) -> Vec<u8> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/parquet");
    std::fs::read(folder.join(name).with_extension("parquet")).unwrap()
}

#[test]
fn every_writer_gives_the_same_bars() {
    let text = "2025-07-01 12:00,10,12,9,11\n2025-07-01 12:05,10,12,9,11.25\n2025-07-01 12:10,10,12,9,11.5";
    for name in [
        "brotli",
        "checksums",
        "fastparquet",
        "utc",
        "new_york",
        "yfinance",
        "yfinance_by_ticker",
        "polars",
        "duckdb",
    ] {
        assert_eq!(read(fixture(name)).unwrap().rows, read(text).unwrap().rows, "{name}");
    }
}

#[test]
fn a_page_that_fails_its_checksum_refuses_the_file() {
    let mut bytes = fixture("checksums");
    let close = bytes.windows(8).position(|value| value == 11.25_f64.to_le_bytes()).unwrap();
    bytes[close + 4] ^= 1;
    assert_refused(read(bytes), &["damaged", "checksum"]);
}

#[test]
fn utc_instants_are_believed_unless_they_are_a_servers_clock() {
    for (name, zone, first, carries_offsets, clock) in [
        ("utc", None, "12:00", true, "UTC"),
        ("utc", Some("Asia/Tokyo"), "12:00", true, "Asia/Tokyo"),
        ("utc", Some("ny+7"), "09:00", false, "ny+7"),
        ("new_york", None, "12:00", true, "America/New_York"),
        ("new_york", Some("ny+7"), "12:00", true, "ny+7"),
        ("copy_rates", None, "09:00", false, "ny+7"),
        ("copy_rates", Some("Asia/Tokyo"), "03:00", false, "Asia/Tokyo"),
        ("brotli", Some("Asia/Tokyo"), "03:00", false, "Asia/Tokyo"),
    ] {
        let market = read_in(zone, &[fixture(name)]).unwrap();
        let found =
            (bars_of(&market)[0].time, market.zones[0].carries_offsets, market.zones[0].clock);
        let expected =
            (time(&format!("2025-07-01T{first}:00Z")), carries_offsets, clock.parse().ok());
        assert_eq!(found, expected, "{name} in {zone:?}");
    }
}

#[test]
fn a_date_among_signals_is_a_bare_date() {
    let read = |paths: &[PathBuf]| read_signals(&paths[0], &|_| "UTC".parse().ok());
    assert_eq!(with_files(&[fixture("dated_signal")], read).unwrap()[0].time, time("2025-07-02"));
}
