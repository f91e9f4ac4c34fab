//! Finds the statement in a sheet. Headings are in the user's language, so tables are known by
//! their shape and by the words that MetaTrader never translates: `buy`, `sell`, `in`, `out`.

mod columns;
mod mt5;
mod preamble;
mod round_trips;
mod tickets;

use crate::cells::Cells;
use crate::error::Fault;
use crate::limits::{OPEN_TRADES_MAX, SYMBOLS_MAX};
use crate::pairing::too_many_open;
use crate::sheet::Sheet;
use crate::statement::Statement;

pub(crate) fn read(sheet: &Sheet) -> Result<Statement, Fault> {
    let mut cells = Cells::of(sheet)?;
    let found = match mt5::read(sheet, &mut cells)? {
        Some(statement) => Some(statement),
        None => tickets::read(sheet, &mut cells)?,
    };
    let mut statement = found.filter(|one| !one.trades.is_empty()).ok_or_else(|| {
        Fault::new(
            "it holds no trades. Give an MT5 history or tester report (HTML or XLSX), an MT4 \
             statement, FTMO's journal or a backtest's --trades",
        )
    })?;
    statement.has_offsets = cells.has_offsets == Some(true);
    statement.sort();
    preamble::add_to(&mut statement, sheet);
    if statement.symbols().len() > SYMBOLS_MAX {
        return Err(Fault::new(format_args!("it has more than {SYMBOLS_MAX} symbols")));
    }
    if most_open(&statement) > OPEN_TRADES_MAX { Err(too_many_open()) } else { Ok(statement) }
}

fn most_open(statement: &Statement) -> usize {
    let mut closes: Vec<_> = statement.trades.iter().filter_map(|trade| trade.closed_at).collect();
    closes.sort();
    let open = statement.trades.iter().zip(1_usize..).map(|(trade, opened)| {
        opened.saturating_sub(closes.partition_point(|&time| Some(time) <= trade.opened_at))
    });
    open.max().unwrap_or(0)
}
