use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rickbrain_market_data::files::{read_calendar, read_signals};

use super::*;
use crate::files::spellings::gzip;

#[test]
fn what_is_not_a_table_says_what_it_is() {
    let packed = gzip(&bar_rows(0..5_000));
    for (content, cause) in [
        (&b""[..], "is empty"),
        (b"\n \r\n", "is empty"),
        (BAR_HEADER.as_bytes(), "a header but no rows"),
        (b"\x7fELF\x02\x01\x00\x00", "binary data"),
        (b"PK\x03\x04", "zip archive"),
        (b"\xd0\xcf\x11\xe0", "workbook"),
        (b"<html>Too many requests</html>", "not a known header"),
        (b"PAR1 and no more", "Parquet file is damaged"),
        (&packed[..packed.len() / 2], "gzip data is cut off"),
        (&packed[..packed.len() - 1], "gzip data is cut off"),
        (&gzip(&"9".repeat(1 << 20)), "longer than 64 KiB"),
        (",".repeat(5_000).as_bytes(), "more than 2000 cells"),
    ] {
        assert_refused(read(content), &["0.csv", cause]);
    }
    let folder = tempfile::tempdir().unwrap();
    assert_refused(read_market(&[folder.path().into()], &options(None)), &["holds no table"]);
    assert_refused(read_market(&[folder.path().join("a")], &options(None)), &["cannot be read"]);
    assert_refused(read_market(&[], &options(None)), &["no market file"]);
}

#[test]
fn a_flood_of_bad_rows_is_not_read_to_its_end() {
    assert_refused(read(BAR_HEADER.to_owned() + &"x\n".repeat(200_000)), &["100001 of 100001"]);
}

#[test]
fn a_message_cannot_steer_the_terminal_or_fill_it() {
    let text = format!("time,bid,ask\n1735689600,\u{1b}[2J\u{202e}{},2\n", "x".repeat(9_000));
    let message = read(text).unwrap_err().to_string();
    assert!(message.contains(r"`\u{1b}[2J\u{202e}xx") && message.len() < 400, "{message}");
}

const SAMPLES: [&str; 5] = [
    "time,open,high,low,close,spread\n13/03/2025 2:30 PM,2,3,1,2.5,4\n13/03/2025 2:35 PM,2,3,1,2,1\n",
    "20250313 143000123;1,25;1,26;0\n1741876200.5;\"1,2\";1,21;0\n",
    "timestamp,symbol,state,confidence\n2025-10-26T03:30:00+02:00,A,1,0.5\n",
    "Title,Country,Date,Time,Impact\nCPI,USD,07-13-2022,All Day,High\n",
    r#"[{"title":"CPI","country":"USD","date":"2022-07-13T08:30:00-04:00","impact":"High"}]"#,
];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        cases: 300,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_edited_file_gives_sound_rows_or_a_printable_message(
        sample in prop::sample::select(&SAMPLES[..]),
        edits in prop::collection::vec((any::<prop::sample::Index>(), "[-+.,;:/\"e09é\r\n\u{1b} ]{0,3}|9{5,30}"), 1..4),
    ) {
        let mut bytes = sample.as_bytes().to_vec();
        for (index, text) in edits {
            let index = index.index(bytes.len());
            bytes.splice(index..=index, text.bytes());
        }
        let errors = with_files(&[bytes], |paths| {
            let market = read_market(paths, &options(Some("Europe/Athens")));
            if let Ok(PriceSeries { rows: Rows::Bars(bars), .. }) = &market {
                assert!(bars.iter().all(|bar| bar.low.is_positive() && bar.low <= bar.high));
            }
            [market.err(), read_signals(&paths[0], &|_| "ny+7".parse().ok()).err(), read_calendar(&paths[0], &Default::default()).err()]
        });
        for message in errors.iter().flatten().map(ToString::to_string) {
            prop_assert!(message.contains("0.csv") && !message.contains(char::is_control));
        }
    }
}
