use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{FloatType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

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
