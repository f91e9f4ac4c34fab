//! MT5's reports: their languages, their tables, and what their deals mean.

use rickbrain_events::{Side, Ticket};
use rickbrain_statements::{Doubt, Rule, Setting, Verdict};

use crate::support::*;

const TRADING: &str = "
    03.03 09:00 balance 10000.00
    03.03 10:00 EURUSD buy in 1 1.10000 0.00 -3.00 -0.50 0.00
    03.04 10:00 EURUSD sell out 0.4 1.10500 200.00 -1.20 -0.20 -2.00
    03.05 10:00 EURUSD sell out 0.6 1.09800 -120.00 -1.80 -0.30 -6.00
    03.05 12:00 commission -5.00
    03.06 10:00 XAUUSD sell in 0.1 2900.00 0.00
    03.06 11:00 XAUUSD buy out 0.1 2780.00 1200.00";

#[test]
fn every_language_gives_the_same_totals_as_a_page_and_as_a_workbook() {
    for heading in [
        ENGLISH,
        "Время|Сделка|Символ|Тип|Направление|Объем|Цена|Ордер|Комиссия|Сбор|Своп|Прибыль|Баланс|Комментарий",
        "Zeit|Trade|Symbol|Typ|Richtung|Volumen|Preis|Auftrag|Kommission|Gebühr|Swap|Gewinn|Kontostand|Kommentar",
        "Fecha/Hora|Transacción|Símbolo|Tipo|Dirección|Volumen|Precio|Orden|Comisión|Tasa|Swap|Beneficio|Balance|Comentario",
        "Horário|Oferta|Ativo|Tipo|Direção|Volume|Preço|Ordem|Comissão|Taxa|Swap|Lucro|Saldo|Comentário",
        "时间|成交|交易品种|类型|趋势|交易量|价位|订单|手续费|费用|库存费|盈利|结余|注释",
        "時間|約定|銘柄|タイプ|新規・決済|数量|価格|注文|手数料|料金|スワップ|損益|残高|コメント",
    ] {
        let table = [rows("口座:|1001 (EUR, Demo, demo, Hedge)"), deals(heading, TRADING)].concat();
        for bytes in [utf16(&html(&table)), html(&table).into_bytes(), workbook(&table)] {
            let statement = read(bytes).unwrap();
            assert_eq!(totals(&statement), (3, money("1260"), money("133.10")), "{heading}");
            assert_eq!(statement.starting_balance(), Some(money("10000")));
            assert_eq!(review(&statement, "ftmo-swing").currency.unwrap().as_str(), "EUR");
        }
    }
}

#[test]
fn grouped_thousands_decimal_commas_and_hidden_cells_change_nothing() {
    let (table, expected) = (deals(ENGLISH, TRADING), totals(&history(TRADING)));
    for (group, mark) in [(" ", "."), ("&nbsp;", ","), (".", ","), (",", ".")] {
        let spell =
            |cell: &String| match cell.split_once('.').filter(|_| cell.parse::<f64>().is_ok()) {
                Some((whole, rest)) if whole.trim_start_matches('-').len() > 3 => {
                    let (thousands, units) = whole.split_at(whole.len() - 3);
                    format!("{thousands}{group}{units}{mark}{rest}")
                }
                Some((whole, rest)) => format!("{whole}{mark}{rest}"),
                None => cell.clone(),
            };
        let page = html(&table.iter().map(|row| row.iter().map(spell).collect()).collect());
        let page = page.replace("<td>in</td>", "<td>in</td><td class=\"hidden\">7</td>");
        assert_eq!(totals(&read(page).unwrap()), expected, "{group}{mark}");
    }
}

#[test]
fn a_testers_report_has_no_fee_and_its_comments_may_be_numbers() {
    let mut table =
        deals(ENGLISH, &TRADING.replace("-0.50", "0").replace("-0.20", "0").replace("-0.30", "0"));
    for (index, row) in table.iter_mut().enumerate() {
        row.remove(9);
        row[12] += if index > 0 { "16.59" } else { "" };
    }
    assert_eq!(totals(&read(workbook(&table)).unwrap()).1, money("1261"));
}

#[test]
fn deposits_and_withdrawals_are_neither_profit_nor_loss() {
    let statement = history(
        "03.03 08:00 balance 4000.00
         03.03 09:00 balance 6000.00
         03.03 10:00 EURUSD buy in 1 1.10000 0.00
         03.03 11:00 balance 5000.00
         03.03 11:30 credit 3000.00
         03.03 12:00 EURUSD sell out 1 1.09900 -100.00
         03.04 11:00 balance -9000.00
         03.05 10:00 EURUSD buy in 1 1.10000 0.00
         03.05 12:00 EURUSD sell out 1 1.10030 30.00",
    );
    assert_eq!(totals(&statement), (2, money("-70"), money("100")));
    let review = review(&statement, "ftmo-swing min_trading_days=0");
    assert_eq!((review.verdict, review.profit), (Verdict::Unfinished, money("-700")));
    assert!(review.warnings[0].contains("2 transfers of -4000.00"), "{:?}", review.warnings);
}

#[test]
fn a_reversal_closes_one_side_and_opens_the_other() {
    let statement = history(
        "03.03 09:00 balance 10000.00
         03.03 10:00 EURUSD buy in 1 1.10000 0.00
         03.04 10:00 EURUSD sell in/out 3 1.10100 100.00
         03.05 10:00 EURUSD buy out 2 1.10400 -600.00",
    );
    assert_eq!(totals(&statement), (2, money("-500"), money("600")));
    let review = review(&statement, "ftmo-swing");
    let [trade] = review.breaches[0].trades[..] else { panic!("{review:?}") };
    assert_eq!((trade.side, trade.volume.to_f64(), trade.position), (Side::Short, 2.0, Ticket(3)));
    assert_eq!(review.days_traded, 2);
}

#[test]
fn a_close_is_paired_with_the_entry_that_explains_its_profit() {
    let statement = history(
        "03.03 09:00 balance 10000.00
         03.03 10:00 EURUSD buy in 1 1.10000 0.00
         03.04 10:00 EURUSD buy in 1 1.09000 0.00
         03.05 10:00 EURUSD sell out 1 1.09100 100.00
         03.06 10:00 EURUSD sell out 1 1.09200 -800.00",
    );
    let review = review(&statement, "ftmo-swing");
    let positions: Vec<_> = review.breaches[0].trades.iter().map(|trade| trade.position).collect();
    assert_eq!(positions, [Ticket(2)]);
}

const POSITIONS: &str = "Позиции
    Время|Позиция|Символ|Тип|Объем|Цена|S / L|T / P|Время|Цена|Комиссия|Своп|Прибыль
    2025.02.27 10:00:00|77|EURUSD|buy|1|1.11000|||2025.03.03 11:00:00|1.10400|0.00|0.00|-600.00
    Ордера
    Время|Ордер|Символ|Тип|Объем|Цена|S / L|T / P|Время|Состояние|Комментарий
    2025.03.03 11:00:00|2|EURUSD|sell|1 / 1|market|||2025.03.03 11:00:00|filled|";

#[test]
fn a_report_of_a_period_starts_at_its_balance_and_knows_older_positions() {
    let mut table = deals(
        ENGLISH,
        "01.01 00:00 balance 10000.00\n03.03 11:00 EURUSD sell out 1 1.10400 -600.00",
    );
    table.remove(1);
    let bare = review(&read(html(&table)).unwrap(), "ftmo-swing");
    assert_eq!(
        (bare.starting_balance, bare.breaches[0].trades[0].opened_at),
        (money("10000"), None)
    );
    let whole = review(&read(html(&[rows(POSITIONS), table].concat())).unwrap(), "ftmo-swing");
    let trade = whole.breaches[0].trades[0];
    assert_eq!((trade.position, trade.opened_at), (Ticket(77), Some(at("2025-02-27T10:00"))));
    assert_eq!((whole.trades, whole.days_traded), (1, 0));
}

#[test]
fn positions_alone_are_read_but_give_no_balance() {
    let statement = read(html(&rows(POSITIONS))).unwrap();
    assert_eq!(totals(&statement), (1, money("-600"), money("600")));
    assert_eq!(review(&statement, "ftmo-swing").doubts[0].doubt, Doubt::NoStartingBalance);
    let setting = Setting { starting_balance: Some(money("10000")), ..in_utc() };
    assert_eq!(
        statement.review(&config("ftmo-swing"), &setting).unwrap().verdict,
        Verdict::Breached
    );
}

#[test]
fn an_open_position_is_no_trade_yet_but_its_stated_loss_counts() {
    let open = "Open Positions
        Time|Position|Symbol|Type|Volume|Price|S / L|T / P|Market Price|Swap||Profit|Comment
        2025.03.03 10:00:00|2|EURUSD|buy|1|1.10000|||1.09500|-12.00||-500.00|12";
    let table =
        deals(ENGLISH, "03.03 09:00 balance 10000.00\n03.03 10:00 EURUSD buy in 1 1.10000 0.00");
    let statement =
        read(workbook(&[rows("Date:|2025.03.05 15:00"), table, rows(open)].concat())).unwrap();
    let review = review(&statement, "ftmo-swing");
    assert_eq!((review.trades, review.open_trades, review.net_profit), (0, 1, money("0")));
    assert_eq!(
        review.breaches[0].rule,
        Rule::Daily { equity: money("94880"), floor: money("95000") }
    );
    assert_eq!(review.breaches[0].at, at("2025-03-05T15:00"));
}
