//! A run as CSV: one row for each position, or for each standing.

use std::io;

use rickbrain_audit::{History, Trade};

const COLUMNS: [&str; 21] = [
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
    "strategy",
    "side",
    "r_multiple",
    "mae_r",
    "mfe_r",
    "target",
    "tag",
];

pub fn write_trades(trades: &[Trade], out: impl io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(COLUMNS)?;
    let in_r = |value: Option<f64>| value.map_or_else(String::new, |value| format!("{value:.4}"));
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
            as_text(trade.strategy.as_str()),
            trade.side.to_string(),
            in_r(trade.r_multiple),
            in_r(trade.mae_r),
            in_r(trade.mfe_r),
            trade.target.map_or_else(String::new, |target| target.to_string()),
            trade.tag.map_or_else(String::new, |tag| as_text(tag.as_str())),
        ])?;
    }
    csv.flush()
}

pub fn write_equity(history: &History, out: impl io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record([
        "time",
        "balance",
        "equity",
        "lowest_equity",
        "daily_floor",
        "overall_floor",
    ])?;
    for (time, one) in &history.standings {
        let amounts =
            [one.balance, one.equity, one.lowest_equity, one.daily.floor, one.overall.floor];
        csv.write_record(
            [time.to_string()].into_iter().chain(amounts.map(|amount| format!("{amount:.2}"))),
        )?;
    }
    csv.flush()
}

/// A spreadsheet would run a cell that starts like a formula.
pub fn as_text(cell: &str) -> String {
    let runs =
        cell.trim_start().starts_with(['=', '+', '-', '@']) || cell.starts_with(['\t', '\r']);
    if runs { format!("'{cell}") } else { cell.to_owned() }
}
