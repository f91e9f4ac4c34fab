//! Statements as the terminal writes them, from a few words for each deal.

use std::io::{Cursor, Write};

use rickbrain_config::{Config, Preset};
use rickbrain_events::{Money, Timestamp, Zone};
use rickbrain_statements::{Error, Review, Setting, Statement};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub(crate) type Rows = Vec<Vec<String>>;

pub(crate) const ENGLISH: &str =
    "Time|Deal|Symbol|Type|Direction|Volume|Price|Order|Commission|Fee|Swap|Profit|Balance|Comment";

pub(crate) fn money(text: &str) -> Money {
    text.parse().unwrap()
}

/// A minute in UTC.
pub(crate) fn at(text: &str) -> Timestamp {
    format!("{text}:00Z").parse().unwrap()
}

pub(crate) fn rows(lines: &str) -> Rows {
    lines.lines().map(|line| line.trim().split('|').map(str::to_owned).collect()).collect()
}

/// Each line is `MM.DD HH:MM` of 2025, then a type and an amount, or else
/// `symbol type direction volume price profit`, and perhaps `commission fee swap`. The deal on the
/// first line is number 1, as is its order.
pub(crate) fn deals(heading: &str, lines: &str) -> Rows {
    let (mut table, mut balance) = (rows(heading), Money::ZERO);
    for (line, number) in lines.trim().lines().zip(1..) {
        let words: Vec<&str> = line.split_whitespace().collect();
        let (what, profit, costs) = match words[2..] {
            [kind, amount] => (format!("|{kind}||||"), amount, &[][..]),
            _ => (format!("{}|{number}", words[2..7].join("|")), words[7], &words[8..]),
        };
        let costs = if costs.is_empty() { &["0.00"; 3] } else { costs };
        balance += costs.iter().chain([&profit]).map(|text| money(text)).sum();
        let (time, costs) = (format!("2025.{} {}:00", words[0], words[1]), costs.join("|"));
        table.extend(rows(&format!("{time}|{number}|{what}|{costs}|{profit}|{balance:.2}|")));
    }
    table
}

pub(crate) fn html(rows: &Rows) -> String {
    let row = |cells: &Vec<String>| {
        format!("<tr align=right><td>{}</td></tr>\n", cells.join("</td><td>"))
    };
    format!(
        "<!DOCTYPE html><html><body><table>\n{}</table></body></html>",
        rows.iter().map(row).collect::<String>()
    )
}

pub(crate) fn utf16(text: &str) -> Vec<u8> {
    [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect()
}

pub(crate) fn zip(parts: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        writer.start_file(*name, SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// As MT5 saves one: in UTF-16, with shared texts and no empty cells.
pub(crate) fn workbook(rows: &Rows) -> Vec<u8> {
    let (mut sheet, mut texts) = (String::new(), Vec::new());
    for (cells, row) in rows.iter().zip(1..) {
        sheet += &format!("<row r=\"{row}\">");
        for (text, column) in cells.iter().zip('A'..).filter(|(text, _)| !text.is_empty()) {
            sheet += &if text.parse::<f64>().is_ok() {
                format!("<c r=\"{column}{row}\"><v>{text}</v></c>")
            } else {
                texts.push(format!("<si><t>{}</t></si>", text.replace('&', "&amp;")));
                format!("<c r=\"{column}{row}\" t=\"s\"><v>{}</v></c>", texts.len() - 1)
            };
        }
        sheet += "</row>";
    }
    zip(&[
        ("xl/sharedStrings.xml", utf16(&format!("<sst>{}</sst>", texts.concat()))),
        (
            "xl/worksheets/sheet1.xml",
            utf16(&format!("<worksheet><sheetData>{sheet}</sheetData></worksheet>")),
        ),
    ])
}

pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Result<Statement, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    rickbrain_statements::read(file.path())
}

pub(crate) fn history(lines: &str) -> Statement {
    read(html(&deals(ENGLISH, lines))).unwrap()
}

/// A preset's name, and then any `key=value`.
pub(crate) fn config(words: &str) -> Config {
    let mut words = words.split(' ');
    let preset: Preset = words.next().unwrap().parse().unwrap();
    let change = |word: &str| {
        let (key, value) = word.split_once('=').unwrap();
        (key.to_owned(), value.parse().unwrap_or_else(|_| value.into()))
    };
    Config::parse(&preset.text()).unwrap().with(&words.map(change).collect::<Vec<_>>()).unwrap()
}

pub(crate) fn in_utc() -> Setting {
    Setting { zone: Some(Zone::UTC), ..Setting::default() }
}

pub(crate) fn review(statement: &Statement, rules: &str) -> Review {
    statement.review(&config(rules), &in_utc()).unwrap()
}

/// Trades, net profit and balance drawdown.
pub(crate) fn totals(statement: &Statement) -> (usize, Money, Money) {
    let review = review(statement, "ftmo-swing");
    (review.trades, review.net_profit, review.balance_drawdown)
}

#[track_caller]
pub(crate) fn assert_refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    let message = read(bytes).unwrap_err().to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not in: {message}");
}
