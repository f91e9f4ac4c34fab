//! MT5's history and its tester's report. Their tables are positions, orders, deals and what is
//! still open, of which only the deals are always there.

use std::collections::BTreeSet;

use rickbrain_events::{Money, Ticket};

use super::columns::Columns;
use super::{preamble, round_trips};
use crate::cells::{Cells, fault, side_of};
use crate::error::Fault;
use crate::pairing::{self, Direction, Execution};
use crate::sheet::{Row, Sheet};
use crate::statement::{Deal, DealKind, Fill, Form, Statement};

// Every table begins with these four columns.
const TIME: usize = 0;
const TICKET: usize = 1;
const SYMBOL: usize = 2;
const TYPE: usize = 3;
// A deal's go on with these. Then come commission, any fee, swap, profit, balance and comment.
const DIRECTION: usize = 4;
const VOLUME: usize = 5;
const PRICE: usize = 6;
const ORDER: usize = 7;
const COMMISSION: usize = 8;
const DEAL_COLUMNS_MIN: usize = 13;

const TRANSFERS: [&str; 3] = ["balance", "bonus", "compensation"];
const CHARGES: [&str; 9] =
    ["commission", "charge", "correction", "interest", "dividend", "tax", "agent", "cancel", "fee"];
/// Each amount in a row is rounded by itself.
const ROUNDING: Money = Money::new(2, 2);

struct Table<'a> {
    heading: &'a Row,
    rows: Vec<&'a Row>,
}

pub(super) fn read(sheet: &Sheet, cells: &mut Cells) -> Result<Option<Statement>, Fault> {
    let tables = tables(sheet);
    let has = |table: &Table, is_wanted: &dyn Fn(&Row) -> bool| {
        table.rows.iter().any(|row| is_wanted(row))
    };
    let is_position = |row: &Row| side_of(&row.word(TYPE)).is_some() && direction(row).is_none();
    let is_closed = |row: &Row| {
        let [time, price] = Columns::of_mt5_positions().closed;
        // An order has its state where a position has a price.
        is_position(row)
            && sheet.is_time(row.text(time))
            && row.text(price).starts_with(|first: char| first.is_ascii_digit())
    };
    let of_deals: Vec<usize> = (0..tables.len())
        .filter(|&index| has(&tables[index], &|row| direction(row).is_some()))
        .collect();
    let before = &tables[..of_deals.first().copied().unwrap_or(tables.len())];
    let closed = before.iter().find(|table| has(table, &is_closed)).map(|table| table.rows.clone());
    let mut closed = closed.unwrap_or_default();
    closed.retain(|row| is_position(row));
    let mut statement = Statement::new(Form::Mt5Report);
    let index = match of_deals[..] {
        [] if closed.is_empty() => return Ok(None),
        [] => {
            round_trips::add(&closed, &Columns::of_mt5_positions(), cells, &mut statement)?;
            return Ok(Some(statement));
        }
        [index] => index,
        [_, second, ..] => {
            let cause = "it breaks the table of deals in two; save the report again";
            return Err(Fault::at(tables[second].heading.number, cause));
        }
    };
    let executions = add_deals(&tables[index], cells, &mut statement)?;
    let open = tables.get(index + 1).map(|table| table.rows.clone()).unwrap_or_default();
    let open: Vec<&Row> = open.into_iter().filter(|row| is_position(row)).collect();
    let mut all = earlier_entries(closed.iter().chain(&open), &executions, cells)?;
    all.extend(&executions);
    statement.trades = pairing::trades(&all)?;
    // A report of a past period lists today's positions, which are none of its own.
    let held: BTreeSet<Ticket> = statement
        .trades
        .iter()
        .filter(|one| one.closed_at.is_none())
        .map(|one| one.position)
        .collect();
    let is_held = |row: &&Row| cells.ticket(row, TICKET).is_ok_and(|ticket| held.contains(&ticket));
    if !open.is_empty() && open.iter().all(is_held) {
        let floating = open.iter().map(|row| floating(row, cells)).sum::<Result<Money, _>>()?;
        statement.ending = preamble::ending(sheet, &statement, floating);
    }
    Ok(Some(statement))
}

/// Each run of rows that begin with a time and a number.
fn tables(sheet: &Sheet) -> Vec<Table<'_>> {
    let is_dated = |row: &Row| sheet.is_time(row.text(TIME)) && !row.text(TYPE).is_empty();
    let mut tables: Vec<Table> = Vec::new();
    for (above, row) in sheet.rows.iter().zip(sheet.rows.iter().skip(1)) {
        // A deal with a spoilt time must be refused, and not end its table.
        let [is_above, is_row] = [above, row].map(|row| is_dated(row) || direction(row).is_some());
        match tables.last_mut() {
            Some(table) if is_row && is_above => table.rows.push(row),
            _ if is_row => tables.push(Table { heading: above, rows: vec![row] }),
            _ => {}
        }
    }
    tables
}

fn direction(row: &Row) -> Option<Direction> {
    side_of(&row.word(TYPE))?;
    match row.word(DIRECTION).as_str() {
        "in" => Some(Direction::In),
        "out" | "outby" => Some(Direction::Out),
        "inout" => Some(Direction::Reversal),
        _ => None,
    }
}

/// Each row's balance must follow from the one before, which proves that the columns are understood.
fn add_deals(
    table: &Table,
    cells: &mut Cells,
    statement: &mut Statement,
) -> Result<Vec<Execution>, Fault> {
    let width = table.heading.width();
    if width < DEAL_COLUMNS_MIN {
        let cause = format_args!(
            "the table of deals has {width} columns, and MT5 writes {DEAL_COLUMNS_MIN} or more"
        );
        return Err(Fault::at(table.heading.number, cause));
    }
    let [swap, profit, balance] = [4, 3, 2].map(|from_right| width - from_right);
    let (mut executions, mut balance_before, mut credit) = (Vec::new(), None, Money::ZERO);
    for row in &table.rows {
        let time = cells.time(row, TIME)?;
        let (swap_paid, gross) = (cells.costs(row, [swap])?, cells.money(row, profit)?);
        let net = cells.costs(row, COMMISSION..swap)? + swap_paid + gross;
        let stated = cells.money(row, balance)?;
        let before = balance_before.replace(stated);
        let kind = row.word(TYPE);
        if kind == "credit" {
            // It is not the trader's money, whether or not the column of balances counts it.
            credit += before.map_or(Money::ZERO, |before| stated - before);
            balance_before = before.and(balance_before);
            continue;
        }
        let expected = before.unwrap_or(stated - net) + net;
        if (expected - stated).abs() > ROUNDING {
            let cause = format!(
                "should be a balance of {expected:.2}: a deal is missing or changed; save the report again"
            );
            return Err(fault(row, balance, &cause));
        }
        statement.opening_balance.get_or_insert(stated - net - credit);
        let is_among = |words: &[&str]| words.iter().any(|word| kind.contains(word));
        let kind = match (side_of(&kind), direction(row)) {
            (Some(side), Some(direction)) => {
                let (position, symbol) = (
                    cells.ticket(row, ORDER).or_else(|_| cells.ticket(row, TICKET))?,
                    Cells::symbol(row, SYMBOL)?,
                );
                let fill = Fill { position, symbol, side, price: cells.price(row, PRICE)? };
                let volume = cells.lots(row, VOLUME)?;
                executions.push(Execution {
                    row: row.number,
                    time,
                    fill,
                    direction,
                    volume,
                    profit: gross,
                    swap: swap_paid,
                    net,
                });
                if direction == Direction::In {
                    DealKind::Entry(fill)
                } else {
                    DealKind::Exit(fill)
                }
            }
            (Some(_), None) => {
                return Err(fault(row, DIRECTION, "is not `in`, `out`, `in/out` or `out by`"));
            }
            _ if is_among(&TRANSFERS) => DealKind::Transfer,
            _ if is_among(&CHARGES) => DealKind::Charge,
            _ => return Err(fault(row, TYPE, "is no type of deal that is known here")),
        };
        statement.deals.push(Deal { time, kind, net });
    }
    executions.sort_by_key(|one| one.time);
    Ok(executions)
}

/// The entries of positions that are older than the first deal.
fn earlier_entries<'a>(
    positions: impl Iterator<Item = &'a &'a Row>,
    executions: &[Execution],
    cells: &mut Cells,
) -> Result<Vec<Execution>, Fault> {
    let (columns, mut entries) = (Columns::of_mt5_positions(), Vec::new());
    for row in positions {
        let time = cells.time(row, TIME)?;
        if executions.first().is_some_and(|first| time < first.time) {
            let (position, symbol) = (cells.ticket(row, TICKET)?, Cells::symbol(row, SYMBOL)?);
            let (side, price) = (Cells::side(row, TYPE)?, cells.price(row, columns.opened[1])?);
            let (fill, volume) =
                (Fill { position, symbol, side, price }, cells.lots(row, columns.volume)?);
            let [profit, swap, net] = [Money::ZERO; 3];
            entries.push(Execution {
                row: row.number,
                time,
                fill,
                direction: Direction::In,
                volume,
                profit,
                swap,
                net,
            });
        }
    }
    entries.sort_by_key(|one| one.time);
    Ok(entries)
}

/// Swap and profit follow the market's price, with an empty cell between them in a workbook.
fn floating(row: &Row, cells: &Cells) -> Result<Money, Fault> {
    const MARKET_PRICE: usize = 8;
    let after = row.filled().map(|(column, _)| column).filter(|&column| column > MARKET_PRICE);
    cells.costs(row, after.take(2))
}
