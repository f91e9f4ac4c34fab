//! A file of bars, ticks, signals, orders or releases: text, gzip or Parquet.
#![no_main]

use std::io::Write;
use std::sync::{Arc, LazyLock};

use flate2::write::GzEncoder;
use parquet::basic::Compression;
use parquet::data_type::{DoubleType, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use rickbrain_events::Symbol;
use rickbrain_fuzz::{join, sow};
use rickbrain_market_data::files::{
    ReadOptions, read_calendar, read_market, read_orders, read_signals,
};
use rickbrain_market_data::{Budget, Row, Series, Source, Spill};
use tempfile::NamedTempFile;

/// The first byte chooses the reader and, for prices, the zone.
const ZONES: [Option<&str>; 3] = [None, Some("Europe/Athens"), Some("ny+7")];
const SIGNALS: u8 = 3;
const CALENDAR: u8 = 4;
const ORDERS: u8 = 5;

const PRICES: [&str; 7] = [
    "time,open,high,low,close,spread\n13/03/2025 2:30 PM,2,3,1,2.5,4\n13/03/2025 2:35 PM,2,3,1,2,1\n",
    "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n\
     2025.10.26\t02:55:00\t2.1\t3.1\t1.1\t2.2\t9\t0\t5\r\n2025.10.26\t03:00:00\t2.2\t3.1\t1.1\t2.3\t9\t0\t5\r\n",
    "<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>\t<VOLUME>\t<FLAGS>\n\
     2025.03.13\t14:30:00.123\t1.25\t1.26\t\t\t6\n2025.03.13\t14:30:00.456\t1.24\t\t\t\t2\n",
    "20250313 143000123;1,25;1,26;0\n20250313 143001123;\"1,2\";1,21;0\n",
    "1735689600000,10,12,9,11,5,1735689899999,1,1,1,1,0\n1735689900000,10,12,9,11,5,1735690199999,1,1,1,1,0\n",
    "date,symbol,open,high,low,close,volume\n2025-03-13T14:35:00+02:00,A,\"1,002.5\",1003,1001,1002,1e3\n\
     2025-03-13T14:30:00+02:00,A,1002,1003,1001,1002,NaN\n",
    "timestamp,bid,ask\n1741876200.5,1.2,1.21\n1741876201.5,1.2,1.21\n",
];
const OTHERS: [(u8, &str); 4] = [
    (
        ORDERS,
        "timestamp,symbol,action,stop,limit,expires,tag\n2025-10-26,A,sell,2.5,2,2025-10-27,x\n",
    ),
    (SIGNALS, "timestamp,symbol,state,confidence\n2025-10-26T03:30:00+02:00,A,1,0.5\n"),
    (CALENDAR, "Title,Country,Date,Time,Impact\nCPI,USD,07-13-2022,12:30pm,High\n"),
    (
        CALENDAR,
        r#"[{"title":"CPI","country":"USD","date":"2022-07-13T08:30:00-04:00","impact":"High"}]"#,
    ),
];

/// A few rows then fill several pages and runs.
const SMALL_PAGES: Budget =
    Budget { memory_pages: 1 << 16, page_bytes: 120, run_rows: 3, merge_ways: 2 };

static FILE: LazyLock<NamedTempFile> = LazyLock::new(|| NamedTempFile::new().unwrap());

libfuzzer_sys::fuzz_target!(init: sow("market_files", seeds()), |input: &[u8]| {
    if let [choice, content @ ..] = input
        && let Err(message) = read(*choice, content)
    {
        assert!(!message.contains(char::is_control) && message.len() < 4_000, "{message:?}");
    }
});

fn seeds() -> Vec<Vec<u8>> {
    let mut prices: Vec<_> = PRICES.map(Vec::from).into();
    let utf16 =
        ["\u{feff}", PRICES[1]].concat().encode_utf16().flat_map(u16::to_le_bytes).collect();
    prices.extend([utf16, gzip(PRICES[0])]);
    prices.extend([Compression::UNCOMPRESSED, Compression::SNAPPY].map(parquet));
    let zones = (0..ZONES.len() as u8).cycle();
    let files = zones.zip(prices).chain(OTHERS.map(|(reader, text)| (reader, text.into())));
    let valid = files.inspect(|(choice, content)| read(*choice, content).unwrap());
    valid.map(|(choice, content)| join(choice, &[content])).collect()
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn parquet(compression: Compression) -> Vec<u8> {
    let schema = "message ticks { required int64 time (TIMESTAMP(MILLIS,true)); \
                  required int64 ask (DECIMAL(12,2)); optional double bid; }";
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let properties = Arc::new(WriterProperties::builder().set_compression(compression).build());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for values in [[1_735_689_600_007, 1_735_689_600_008], [265_020, 265_030]] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(&values, None, None).unwrap();
        column.close().unwrap();
    }
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<DoubleType>().write_batch(&[2650.1, 2650.15], Some(&[1, 1]), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

/// Rows that are accepted are sound and in order.
fn read(choice: u8, content: &[u8]) -> Result<(), String> {
    let path = FILE.path();
    std::fs::write(path, content).unwrap();
    let clocks = |_| "Europe/Athens".parse().ok();
    let outcome = match choice {
        SIGNALS => read_signals(path, &clocks).map(drop),
        ORDERS => read_orders(path, &clocks).map(drop),
        CALENDAR => read_calendar(path, &Default::default()).map(drop),
        _ => {
            let zone = ZONES[usize::from(choice) % ZONES.len()].map(|zone| zone.parse().unwrap());
            let (symbol, server_zone) = (Symbol::literal("XAUUSD"), "ny+7".parse().unwrap());
            let options = ReadOptions { symbol, zone, server_zone, point: None, stamped: None };
            let spill = Spill::new(SMALL_PAGES, None);
            read_market(&[path.into()], &options, &spill).map(|market| check(market.source))
        }
    };
    outcome.map_err(|error| error.to_string())
}

fn check(source: Source) {
    let series = Series::read(source).unwrap().unwrap();
    assert!(series.rows().is_sorted_by(|one, next| match one {
        Row::Tick(_) => one.time() <= next.time(),
        Row::Bar(_) => one.time() < next.time(),
    }));
    for row in series.rows() {
        match row {
            Row::Tick(tick) => assert!(tick.bid.is_positive(), "{tick:?}"),
            Row::Bar(bar) => assert!(bar.low.is_positive() && bar.low <= bar.high, "{bar:?}"),
        }
    }
}
