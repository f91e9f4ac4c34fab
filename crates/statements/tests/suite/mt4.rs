//! MT4's statement.

use rickbrain_statements::Form;

use crate::support::*;

const ENGLISH: &str = "Ticket|Open Time|Type|Size|Item|Price|S / L|T / P|Close Time|Price|Commission|Taxes|Swap|Profit";
const DEPOSIT: &str = "1|2025.03.03 08:00:00|balance|Deposit|5 000.00\n";
/// In order of opening, which is not that of closing.
const TICKETS: &str = "\
    2|2025.03.03 09:00:00|buy|1.00|eurusd|1.10000|0|0|2025.03.06 09:00:00|1.09900|-7.00|-1.00|-2.00|-100.00
    |12345|a comment
    3|2025.03.03 10:00:00|sell stop|1.00|eurusd|1.05000|0|0|2025.03.03 11:00:00|1.10000|cancelled
    4|2025.03.04 09:00:00|sell|0.50|eurusd|1.10000|0|0|2025.03.04 10:00:00|1.09400|-3.50|0.00|0.00|300.00
    5|2025.03.05 09:00:00|sell|0.50|eurusd|1.10000|0|0|2025.03.05 10:00:00|1.10080|-3.50|0.00|0.00|-40.00
    6|2025.03.05 11:00:00|credit|Credit In|1 000.00
    Open Trades:
    7|2025.03.06 10:00:00|buy|0.10|eurusd|1.10000|0|0|&nbsp;|1.09900|-0.70|0.00|0.00|-10.00";

fn page(heading: &str, deposit: &str, [profit, balance]: [&str; 2]) -> String {
    html(&rows(&format!(
        "Account: 1|Name: A|Currency: USD|Leverage: 1:100|2025 March 7, 12:00\n{heading}\n{deposit}{TICKETS}
         Deposit/Withdrawal:|5 000.00|Credit Facility:|0.00
         Closed Trade P/L:|{profit}|Floating P/L:|-10.70|Margin:|110.00
         Balance:|{balance}|Equity:|5 132.30|Free Margin:|5 022.30"
    )))
}

#[test]
fn its_trades_are_booked_as_they_close_in_any_language() {
    let russian = "Тикет|Время открытия|Тип|Объем|Символ|Цена|S / L|T / P|Время закрытия|Цена|Комиссия|Налоги|Своп|Прибыль";
    for heading in [ENGLISH, russian] {
        let text = page(heading, DEPOSIT, ["143.00", "5 143.00"]);
        // MT4 saves in a code page, whose bytes are no UTF-8.
        let code_page = text.chars().map(|letter| u8::try_from(letter).unwrap_or(0xE0));
        let statement = read(code_page.collect::<Vec<_>>()).unwrap();
        assert_eq!(totals(&statement), (3, money("143"), money("153.50")));
        let review = review(&statement, "ftmo-swing");
        assert_eq!((review.form, review.open_trades), (Form::Mt4Statement, 1));
        assert_eq!((review.starting_balance, review.to), (money("5000"), at("2025-03-07T12:00")));
        assert_eq!(review.warnings, [""; 0]);
    }
}

#[test]
fn a_period_without_its_deposit_is_counted_back_from_the_summary() {
    let statement = read(page(ENGLISH, "", ["143.00", "8 143.00"])).unwrap();
    assert_eq!(statement.starting_balance(), Some(money("8000")));
    let edited = read(page(ENGLISH, "", ["43.00", "8 043.00"])).unwrap();
    assert_eq!(edited.starting_balance(), None);
    assert!(review(&edited, "ftmo-swing").warnings[0].contains("closed profit of 43.00"));
}
