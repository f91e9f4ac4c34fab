//! One row for each position.

use std::io;

use rickbrain_audit::Trade;

const COLUMNS: [&str; 14] = [
    "symbol",
    "opened_at",
    "closed_at",
    "volume",
    "entry_price",
    "initial_stop",
    "exit_price",
    "net_profit",
    "exit_reason",
    "trace_id",
    "position",
    "commission",
    "swap",
    "spread_and_slippage",
];

pub fn write_trades(trades: &[Trade], out: impl io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(COLUMNS)?;
    for trade in trades {
        csv.write_record([
            as_text(trade.symbol.as_str()),
            trade.opened_at.to_string(),
            trade.closed_at.to_string(),
            trade.volume.to_string(),
            trade.entry_price.to_string(),
            trade.initial_stop.to_string(),
            trade.exit_price.to_string(),
            format!("{:.2}", trade.net_profit),
            <&str>::from(trade.exit_reason).to_owned(),
            trade.trace_id.to_string(),
            trade.position.to_string(),
            format!("{:.2}", trade.costs.commission),
            format!("{:.2}", trade.costs.swap),
            trade.costs.spread_and_slippage.map_or_else(String::new, |cost| format!("{cost:.2}")),
        ])?;
    }
    csv.flush()
}

/// A spreadsheet would run a cell that starts like a formula.
pub fn as_text(cell: &str) -> String {
    let runs =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    if runs { format!("'{cell}") } else { cell.to_owned() }
}
