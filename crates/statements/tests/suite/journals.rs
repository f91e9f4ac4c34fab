//! FTMO's journal, as its site and a spreadsheet save it.

use rickbrain_statements::{Doubt, Setting, Verdict};

use crate::support::*;

pub(crate) const JOURNAL: &str = "\
Ticket;Open;Type;Volume;Symbol;Price;SL;TP;Close;Price;Swap;Commissions;Profit;Pips;\"Trade duration in seconds\"
903;\"2025-03-14 09:00:00\";sell;2.5;US30.cash;41000.5;0;0;\"2025-03-14 09:30:00\";41200.5;0;0;-500;-200;1800
902;\"2025-03-13 09:00:00\";buy;1;EURUSD;1.08;0;0;\"2025-03-14 08:00:00\";1.079;-4.5;-5;-100;-10;82800
901;\"2025-03-12 09:00:00\";buy;0.5;XAUUSD;2900;0;0;\"2025-03-12 10:00:00\";2925;0;-2.5;1250.25;25;3600
";

#[test]
fn it_is_read_however_it_was_saved() {
    let (heading, body) = JOURNAL.split_once('\n').unwrap();
    let german = "Ticket;Öffnen;Typ;Lots;Symbol;Preis;SL;TP;Schließung;Preis;Swap;Kommission;Gewinn;Pips;Dauer";
    let each_line =
        |change: fn(&str) -> String| JOURNAL.lines().map(change).collect::<Vec<_>>().join("\r\n");
    let table = rows(&JOURNAL.replace('"', "").replace(';', "|"));
    let mut day_numbers = table.clone();
    day_numbers[3][1] = "45728.375".to_owned();
    let texts = [
        JOURNAL.to_owned(),
        JOURNAL.replace(';', ","),
        JOURNAL.replace(";-500;", ";(500.00);").replace("903;", "903.0;"),
        JOURNAL.replace(';', "\t").to_uppercase(),
        format!("{german}\n{}", body.replace('.', ",").replace("US30,", "US30.")),
        format!(
            "My account, March\n\n{heading}\n;;;\n{body}{heading}\nTotal;;;;;;;;;;;;650.25;;\n"
        ),
        JOURNAL.replace("2025-03-12", "12.03.2025").replace("2025-03-13", "13.03.2025"),
        JOURNAL.replace("2025-03-12", "03/12/2025").replace("2025-03-13", "03/13/2025"),
        each_line(|line| line.split(';').rev().collect::<Vec<_>>().join(";")),
        each_line(|line| format!("\"{}\"", line.replace('"', "\"\""))),
    ];
    let others = [utf16(JOURNAL), workbook(&table), workbook(&day_numbers)];
    let plain = review(&read(JOURNAL).unwrap(), "ftmo-swing");
    assert_eq!(
        (plain.trades, plain.net_profit, plain.balance_drawdown),
        (3, money("638.25"), money("609.50"))
    );
    for (index, bytes) in texts.map(String::into_bytes).into_iter().chain(others).enumerate() {
        let found = review(&read(bytes).unwrap(), "ftmo-swing");
        assert_eq!(
            (found.net_profit, found.balance_drawdown, found.from),
            (plain.net_profit, plain.balance_drawdown, plain.from),
            "{index}"
        );
    }
}

#[test]
fn its_balance_is_given_or_else_in_doubt() {
    let (statement, config) = (read(JOURNAL).unwrap(), config("ftmo-swing"));
    let guessed = statement.review(&config, &Setting::default()).unwrap();
    assert_eq!(
        (guessed.verdict, &guessed.doubts[0].doubt),
        (Verdict::Unfinished, &Doubt::NoStartingBalance)
    );
    // By default it is on the server's clock.
    assert_eq!(guessed.from, at("2025-03-12T06:00"));
    let setting = Setting { starting_balance: Some(money("10000")), ..Setting::default() };
    assert_eq!(statement.review(&config, &setting).unwrap().verdict, Verdict::Breached);
}
