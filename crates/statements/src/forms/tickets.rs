//! MT4's statement, FTMO's journal and our own trades: one table, with a row for each ticket.

use rickbrain_events::Money;

use super::columns::Columns;
use super::{preamble, round_trips};
use crate::cells::{Cells, fault, side_of};
use crate::error::Fault;
use crate::sheet::{Container, Row, Sheet};
use crate::statement::{Deal, DealKind, Form, Statement};

const HEADING_CELLS_MIN: usize = 10;

pub(super) fn read(sheet: &Sheet, cells: &mut Cells) -> Result<Option<Statement>, Fault> {
    let has_time = |row: &Row| row.filled().any(|(_, text)| sheet.is_time(text));
    let is_heading = |row: &Row| row.filled().count() >= HEADING_CELLS_MIN && !has_time(row);
    let mut rows = sheet.rows.iter().skip_while(|row| !is_heading(row));
    let Some(heading) = rows.next() else { return Ok(None) };
    let Some(columns) = Columns::under(heading, sheet.container)? else { return Ok(None) };
    let (mut statement, mut trades) = (Statement::new(columns.form), Vec::new());
    for row in rows {
        let kind = row.word(columns.side);
        let is_pending = ["limit", "stop"].iter().any(|ending| kind.ends_with(ending));
        if side_of(&kind).is_some() {
            require_width(row, heading, &columns, sheet.container)?;
            trades.push(row);
        } else if kind == "balance" {
            // MT4 runs the cells between together.
            let amount = columns.profit.min(row.width().saturating_sub(1));
            let (time, net) = (cells.time(row, columns.opened[0])?, cells.money(row, amount)?);
            statement.deals.push(Deal { time, kind: DealKind::Transfer, net });
        } else if !is_pending && kind != "credit" && is_ticket(row, &columns, sheet) {
            return Err(fault(row, columns.side, "is neither `buy`, `sell` nor `balance`"));
        }
    }
    // Of trades that close in one second, the older comes first, however the file is sorted.
    trades.sort_by_cached_key(|row| cells.ticket(row, columns.ticket).ok());
    let floating = round_trips::add(&trades, &columns, cells, &mut statement)?;
    statement.ending = floating.and_then(|floating| preamble::ending(sheet, &statement, floating));
    statement.sort();
    statement.opening_balance = Some(Money::ZERO);
    if columns.form == Form::Mt4Statement {
        take_summary(sheet, cells, &mut statement);
    }
    Ok(Some(statement))
}

/// A title or a total is none. Outside MT4, a trade whose cells have slipped is one.
fn is_ticket(row: &Row, columns: &Columns, sheet: &Sheet) -> bool {
    let is_time = |text: &str| text.contains(':') && sheet.is_time(text);
    match columns.form {
        Form::Mt4Statement => is_time(row.text(columns.opened[0])),
        _ => {
            let has_side = (0..row.width()).any(|column| side_of(&row.word(column)).is_some());
            let is_dated = sheet.is_time(row.text(columns.opened[0]));
            has_side
                || (is_dated && row.text(columns.ticket).parse::<u64>().is_ok())
                || row.filled().filter(|(_, text)| is_time(text)).count() > 1
        }
    }
}

/// A decimal comma without quotes splits a cell, and a broken download cuts one.
fn require_width(
    row: &Row,
    heading: &Row,
    columns: &Columns,
    container: Container,
) -> Result<(), Fault> {
    let last = columns
        .commissions
        .iter()
        .fold(columns.profit.max(columns.swap), |last, &one| last.max(one));
    let is_cut = row.cells.len() < heading.width().min(last + 2);
    if container == Container::Delimited && (is_cut || row.width() > heading.cells.len()) {
        let (found, wanted) = (row.cells.len(), heading.width());
        let cause =
            format_args!("it has {found} cells under a heading of {wanted}; export it again");
        return Err(Fault::at(row.number, cause));
    }
    Ok(())
}

/// MT4's summary has two rows of three labelled amounts, which begin with the closed profit and the
/// balance. A statement of a period has no other word of what the account held.
fn take_summary(sheet: &Sheet, cells: &Cells, statement: &mut Statement) {
    let first_of_three = |row: &Row| {
        let amounts: Vec<_> =
            row.filled().map(|(column, _)| cells.money(row, column).ok()).collect();
        match amounts[..] {
            [None, Some(first), None, Some(_), None, Some(_)] => Some(first),
            _ => None,
        }
    };
    let mut firsts =
        sheet.rows.iter().filter(|row| row.filled().count() == 6).filter_map(first_of_three);
    let Some((profit, balance)) = firsts.next().zip(firsts.next()) else { return };
    if profit != statement.net_profit() {
        let warning = format!(
            "Its summary has a closed profit of {profit:.2}, which its rows do not add up to."
        );
        return statement.warnings.push(warning);
    }
    let opening = balance - statement.deals.iter().map(|deal| deal.net).sum();
    if opening.is_positive() {
        statement.opening_balance = Some(opening);
        statement.warnings.push(
            "Its starting balance is counted back from its summary, which is right only if no \
             trade came after its period. Otherwise give --balance."
                .to_owned(),
        );
    }
}
