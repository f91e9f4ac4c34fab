//! Rows that each hold a whole trade.

use std::collections::BTreeMap;

use rickbrain_events::{Factor, Money, Timestamp};

use super::columns::Columns;
use crate::cells::{Cells, fault};
use crate::error::Fault;
use crate::lot_values::{HALF_CENT, LotValues, Sample, explains};
use crate::sheet::Row;
use crate::statement::{Deal, DealKind, Fill, Form, Statement, Terms, Trade};

/// Our `r_multiple` has four decimals.
const MULTIPLE_ROUNDING: Factor = Factor::new(5, 5);

/// Adds their deals and trades. Says what the open ones stand at, if there are any.
pub(super) fn add(
    rows: &[&Row],
    columns: &Columns,
    cells: &mut Cells,
    statement: &mut Statement,
) -> Result<Option<Money>, Fault> {
    let (mut samples, mut floating, mut seen) = (Vec::new(), None, BTreeMap::new());
    let mut results = Vec::new();
    for row in rows {
        let (position, symbol) =
            (cells.ticket(row, columns.ticket)?, Cells::symbol(row, columns.symbol)?);
        let (side, volume) = (Cells::side(row, columns.side)?, cells.lots(row, columns.volume)?);
        let (opened_at, entry) =
            (cells.time(row, columns.opened[0])?, cells.price(row, columns.opened[1])?);
        // MT4 lists open trades in the same columns, with the market's price.
        let is_open = columns.form == Form::Mt4Statement && row.text(columns.closed[0]).is_empty();
        let closed_at = (!is_open).then(|| cells.time(row, columns.closed[0])).transpose()?;
        if closed_at.is_some_and(|time| time < opened_at) {
            return Err(fault(row, columns.closed[0], "is before the trade opened"));
        }
        let exit = cells.price(row, columns.closed[1])?;
        let [profit, commission, swap] = amounts(row, columns, cells)?;
        let net = profit + commission + swap;
        if let Some(earlier) = seen.insert((position, closed_at, volume, exit), row.number) {
            let cause =
                format_args!("it repeats trade {position} of row {earlier}; delete one of the two");
            return Err(Fault::at(row.number, cause));
        }

        let fill = Fill { position, symbol, side, price: entry };
        statement.deals.push(Deal {
            time: opened_at,
            kind: DealKind::Entry(fill),
            net: Money::ZERO,
        });
        let kind = DealKind::Exit(Fill { side: side.opposite(), price: exit, ..fill });
        match closed_at {
            Some(time) => statement.deals.push(Deal { time, kind, net }),
            None => *floating.get_or_insert(Money::ZERO) += net,
        }
        let moved = Money::of(side.gain(entry, exit), volume, Factor::ONE);
        let sample = match columns.risk {
            None => Sample { profit, moved, blur: HALF_CENT },
            // Ours has only the last exit's price, so the risk tells what a lot is worth.
            Some([stop, multiple]) => {
                let multiple = Factor::from_raw(cells.costs(row, [multiple])?.raw());
                let risked = side.gain(cells.price(row, stop)?, entry);
                let blur = HALF_CENT + (net * MULTIPLE_ROUNDING).over(multiple).abs();
                Sample { profit: net, moved: Money::of(risked, volume, multiple), blur }
            }
        };
        samples.push((symbol, closed_at.unwrap_or(Timestamp::NEVER), sample));
        results.push((profit, moved));
        // MT4 charges both ways at the entry, and MT5 each way as it comes.
        let owed =
            if columns.form == Form::Mt4Statement { commission } else { commission * Factor::HALF };
        statement.trades.push(Trade {
            position,
            symbol,
            side,
            volume,
            opened_at: Some(opened_at),
            closed_at,
            entry_price: Some(entry),
            exit_price: closed_at.and(Some(exit)),
            net_profit: closed_at.and(Some(net.to_cents())),
            terms: Terms { swap, owed, ..Terms::default() },
        });
    }
    let values = LotValues::of(samples);
    for (trade, (profit, moved)) in statement.trades.iter_mut().zip(results) {
        let value = values.at(trade.symbol, trade.closed_at.unwrap_or(Timestamp::NEVER));
        let is_unexplained = value.is_some_and(|value| !explains(moved * value, profit));
        trade.terms.lot_value = value;
        trade.terms.closed_in_parts = columns.risk.is_some() && is_unexplained;
    }
    Ok(floating)
}

/// Profit before costs, commission and swap. A cost is negative.
fn amounts(row: &Row, columns: &Columns, cells: &Cells) -> Result<[Money; 3], Fault> {
    let profit = cells.money(row, columns.profit)?;
    let commission = cells.costs(row, columns.commissions.iter().copied())?;
    let swap = cells.costs(row, [columns.swap])?;
    Ok(match columns.form {
        // Ours has the net result, and what was paid.
        Form::OwnTrades => [profit + commission + swap, -commission, -swap],
        _ => [profit, commission, swap],
    })
}
