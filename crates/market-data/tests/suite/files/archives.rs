use std::io::{Cursor, Write};

use rickbrain_market_data::files::{read_calendar, read_orders, read_signals, read_vix};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::*;
use crate::files::spellings::gzip;

pub(crate) fn zip(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content.as_ref()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 1).unwrap()
}

fn read_folder(files: &[(&str, impl AsRef<[u8]>)]) -> Result<PriceSeries, FileError> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    read_market(&[folder.path().into()], &options(None))
}

#[test]
fn a_zip_that_states_too_many_files_is_refused_before_its_directory_is_read() {
    let count = 5_000_000_u64.to_le_bytes();
    let end = [&b"PK\x03\x04PK\x06\x06"[..], &[0; 20], &count, &count, &[0; 16], b"PK\x06\x07"];
    assert_refused(read(end.concat()), &["more than 100000 files"]);
}

#[test]
fn a_zip_or_a_folder_is_the_tables_in_it() {
    let (early, late) = (bar_rows(0..3), bar_rows(3..6));
    let files = [
        ("year=2025/b.csv", late.as_str()),
        ("a.csv", &early),
        ("c.csv", BAR_HEADER),
        ("a.zip.CHECKSUM", "0f3a a.zip"),
        ("DAT_ASCII_XAUUSD_M1_2025.txt", "Gap of 74s found"),
        ("__MACOSX/._a.csv", "\0\u{5}"),
        (".cache/old.csv", "no table"),
        ("_SUCCESS", ""),
    ];
    for market in [read(zip(&files)).unwrap(), read_folder(&files).unwrap()] {
        assert_eq!(market.rows, read(bar_rows(0..6)).unwrap().rows);
        let names = market.zones.iter().map(|zone| zone.file.rsplit(['/', '\\']).next().unwrap());
        assert_eq!(names.collect::<Vec<_>>(), ["a.csv", "c.csv", "b.csv"]);
    }
    let packed = [("a", zip(&[("a.csv", &early)])), ("b", zstd(&late))];
    assert_eq!(bars_of(&read_folder(&packed).unwrap()).len(), 6);
}

#[test]
fn a_zip_or_a_folder_that_holds_something_else_is_refused() {
    let (early, late) = (bar_rows(0..3), bar_rows(3..6));
    let named = |symbol| format!("time,symbol,bid,ask\n1735689600,{symbol},1,2\n");
    let (gold, silver) = (named("XAU"), named("XAG"));
    for (files, words) in [
        ([("a.csv", early.as_str()), ("notes.txt", "buy low")], ["notes.txt", "not a known"]),
        ([("_SUCCESS", ""), (".hidden", "")], ["holds no table", ""]),
        ([("a.csv", BAR_HEADER), ("b.csv", BAR_HEADER)], ["a.csv", "no rows"]),
        ([("a.csv", &gold), ("b.csv", &silver)], ["`XAG`", "one symbol"]),
        ([("symbol=A/0.csv", &early), ("symbol=B/0.csv", &late)], ["`B`", "one symbol"]),
    ] {
        assert_refused(read(zip(&files)), &words);
        assert_refused(read_folder(&files), &words);
    }
    assert!(read_folder(&[(&("a/".repeat(7) + "x"), &early)]).is_ok());
    assert_refused(read_folder(&[(&("a/".repeat(8) + "x"), &early)]), &["8 folders deep"]);
    assert_refused(read(zip(&[("[Content_Types].xml", "<Types/>")])), &["workbook", "as CSV"]);
    assert_refused(read(zip(&[("a.gz", gzip(&early))])), &["a.gz", "inside another archive"]);
}

#[test]
fn two_symbols_that_only_the_names_or_the_prices_tell_apart_are_refused() {
    let (early, late) = (bar_rows(0..3), bar_rows(3..6));
    let dearer = late.replace(",10,12,9,11,", ",100,120,90,110,");
    for (names, late, words) in [
        (["BTCUSD_2020.csv", "ETHUSD_2021.csv"], &late, ["`ETHUSD`", "`BTCUSD`"]),
        (["eurusd.csv", "gbpusd.csv"], &late, ["`GBPUSD`", "`EURUSD`"]),
        (["EURUSD5.csv", "EURTRY5.csv"], &late, ["`EURTRY`", "`EURUSD`"]),
        (["US30/2020.csv", "US500/2021.csv"], &late, ["`US500.cash`", "`US30.cash`"]),
        (["BTCUSDT-5m-2025-01.csv", "ETHUSDT-5m-2025-02.csv"], &late, ["`ETHUSD`", "`BTCUSD`"]),
        (["cheap.csv", "dear.csv"], &dearer, ["starts at 100", "ends at 11"]),
    ] {
        let files = [(names[0], &early), (names[1], late)];
        assert_refused(read(zip(&files)), &words);
        assert_refused(read_folder(&files), &[words[0], words[1], "one symbol at a time"]);
    }
    for (names, late) in [
        (["XAUUSD_2020.csv", "XAUUSD_2021.csv"], &late),
        (["GOLD_M5_JAN.csv", "xauusd_m5_feb.csv"], &late),
        (["january.csv", "february.csv"], &late),
        (["BTCUSD_old.csv", "BTCUSDT-5m-2025-01.csv"], &late),
        // A reverse split between two days' files.
        (["GE_2021-07-30.csv", "GE_2021-08-02.csv"], &dearer),
    ] {
        let market = read_folder(&[(names[0], &early), (names[1], late)]).unwrap();
        assert_eq!(bars_of(&market).len(), 6, "{names:?}");
    }
}

#[test]
fn every_reader_unpacks() {
    let packs: [fn(&str) -> Vec<u8>; 2] = [zstd, |text| zip(&[("a.csv", text)])];
    for pack in packs {
        let files = [
            "timestamp,symbol,state,confidence\n2025-01-02T00:00:00Z,A,1,1\n",
            "timestamp,symbol,action\n2025-01-02T00:00:00Z,A,close\n",
            "DATE,CLOSE\n2025-01-02,17.5\n",
            "DateTime,Currency,Impact,Event\n2025-01-02T13:30:00Z,USD,High,CPI\n",
        ];
        let counts = with_files(&files.map(pack), |paths| {
            [
                read_signals(&paths[0], &|_| None).unwrap().len(),
                read_orders(&paths[1], &|_| None).unwrap().len(),
                read_vix(&paths[2]).unwrap().len(),
                read_calendar(&paths[3], &Default::default()).unwrap().releases.len(),
            ]
        });
        assert_eq!(counts, [1; 4]);
    }
    let two = zip(&[("a.csv", "x"), ("b.csv", "y")]);
    assert_refused(with_files(&[two], |paths| read_vix(&paths[0])), &["holds 2 files"]);
}

#[test]
fn damage_never_passes_for_the_end_of_the_file() {
    let packed = zstd(&bar_rows(0..5_000));
    assert_refused(read(&packed[..packed.len() - 1]), &["Zstandard data is cut off"]);
    let (sound, rows) = (zip(&[("a.csv", bar_rows(0..5))]), read(bar_rows(0..5)).unwrap().rows);
    for index in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[index] ^= 0x10;
        assert!(read(bytes).ok().is_none_or(|market| market.rows == rows), "byte {index}");
    }
}

#[test]
fn a_bomb_is_refused() {
    let blanks = zstd(&(" ".repeat(60_000) + "\n")).repeat(2_000);
    assert_refused(read(blanks), &["200 times its size"]);
    // The directory's entry states the unpacked size.
    let mut bytes = zip(&[("a.csv", bar_rows(0..5))]);
    let size = bytes.windows(4).position(|magic| magic == b"PK\x01\x02").unwrap() + 24;
    for stated in [1_u32 << 30, 20] {
        bytes[size..size + 4].copy_from_slice(&stated.to_le_bytes());
        assert_refused(read(&bytes), &["200 times its size"]);
    }
}
