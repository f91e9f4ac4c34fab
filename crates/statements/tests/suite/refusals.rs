//! What is in doubt or too large is refused, with its cause.

use crate::journals::JOURNAL;
use crate::support::*;

const TRADING: &str = "
    03.03 09:00 balance 10000.00
    03.03 10:00 EURUSD buy in 1 1.10000 0.00
    03.03 11:00 EURUSD sell out 0.5 1.09000 -500.00
    03.03 12:00 EURUSD sell out 0.5 1.10200 100.00";

#[test]
fn a_damaged_report_is_refused() {
    let mut table = deals(ENGLISH, TRADING);
    let page = html(&table);
    assert_refused(&page[..page.rfind("<tr").unwrap()], &["middle of a table"]);
    assert_refused(&workbook(&table)[..400], &["workbook is damaged"]);
    assert_refused(page.replace(">balance<", ">saldo<"), &["row 2", "`saldo`"]);
    assert_refused(page.replacen(">out<", ">aus<", 1), &["row 4", "`aus`"]);
    assert_refused(page.replace("2025.03.03 12:00:00", "####"), &["row 5", "`####`"]);
    assert_refused(page.replace(">in<", ">in/out<"), &["row 3", "whole history"]);
    table.remove(3);
    assert_refused(html(&table), &["row 4", "10100.00", "a deal is missing"]);
}

#[test]
fn a_damaged_journal_is_refused() {
    let last = JOURNAL.lines().last().unwrap();
    assert_refused(format!("{JOURNAL}{last}"), &["repeats trade 901"]);
    assert_refused(&JOURNAL[..JOURNAL.len() - 14], &["row 4", "13 cells"]);
    assert_refused(JOURNAL.replace(";-500;", ";;"), &["row 2", "empty"]);
    assert_refused(JOURNAL.replace(";sell;", ";vendre;"), &["row 2", "`vendre`"]);
    assert_refused(JOURNAL.replace("Profit", "Result"), &["`profit`"]);
    assert_refused(JOURNAL.replace("14 09:30", "14 08:30"), &["before the trade opened"]);
    assert_refused(JOURNAL.replace(';', ",").replace("1250.25", "1250,25"), &["row 4", "16 cells"]);
    assert_refused(JOURNAL.replace("2025-03-12", "03/12/2025"), &["day first or month first"]);
}

#[test]
fn so_is_what_is_no_statement() {
    for bytes in
        [&b""[..], b"<html><p>Hello</p></html>", b"time,open,high,low,close\n", &[0xFF; 99]]
    {
        assert_refused(bytes, &["holds no trades"]);
    }
    assert_refused(zip(&[("a.html", Vec::new())]), &["no XLSX"]);
}

#[test]
fn limits_hold() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(257 << 20).unwrap();
    assert!(rickbrain_statements::read(file.path()).unwrap_err().to_string().contains("256 MiB"));

    // Only the directory's word for the unpacked size is changed, so nothing large is made.
    let mut bomb = zip(&[("xl/worksheets/sheet1.xml", vec![b' '; 100])]);
    let entry = bomb.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_refused(bomb, &["256 MiB"]);

    assert_refused("a\n".repeat(500_001), &["500000 rows"]);
    assert_refused("a".repeat(70_000), &["64 KiB"]);
    let entries = "03.03 10:00 EURUSD buy in 1 1.10000 0.00\n".repeat(2_001);
    assert_refused(html(&deals(ENGLISH, &entries)), &["2000 trades open"]);
}
