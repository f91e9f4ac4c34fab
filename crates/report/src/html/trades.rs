//! The table of trades. `script/tables.js` sorts and filters it.

use std::collections::BTreeMap;

use maud::{Markup, html};
use rickbrain_audit::{Trade, exit_in_words, printable};
use rickbrain_events::Span;

use super::{TradeLink, tone};
use crate::chart::seconds;
use crate::figures::{count, short_time, signed_money};

/// A row takes about 400 bytes.
const ROWS_MAX: usize = 20_000;

/// Each with the name by which it filters, if it does.
const COLUMNS: [(&str, Option<&str>); 13] = [
    ("Opened, UTC", None),
    ("Symbol", Some("symbol")),
    ("Side", Some("side")),
    ("Strategy", Some("strategy")),
    ("Lots", None),
    ("Entry", None),
    ("Exit", None),
    ("Hours", None),
    ("Closed by", Some("exit")),
    ("Net", Some("result")),
    ("R", None),
    ("Worst R", None),
    ("Best R", None),
];

/// The newest first. With a `link`, each row leads to its story; without, to its chart, and it
/// gives its trace id.
pub fn trades_table(trades: &[Trade], link: Option<TradeLink>) -> Markup {
    table(trades, link, None)
}

/// The same, to be sorted and filtered. The page's address may name the filters.
pub fn all_trades_table(trades: &[Trade], link: Option<TradeLink>) -> Markup {
    html! {
        (table(&trades[trades.len().saturating_sub(ROWS_MAX)..], link, Some("all-trades")))
        @if trades.len() > ROWS_MAX {
            p.muted { "The latest " (count(ROWS_MAX as u64)) " of " (count(trades.len() as u64)) "." }
        }
    }
}

fn table(trades: &[Trade], link: Option<TradeLink>, id: Option<&str>) -> Markup {
    let mut decimals = BTreeMap::new();
    for trade in trades {
        let most: &mut usize = decimals.entry(trade.symbol).or_default();
        for price in [trade.entry_price, trade.exit_price].map(|price| price.to_string()) {
            *most = price.split_once('.').map_or(0, |(_, fraction)| fraction.len()).max(*most);
        }
    }
    html! {
        @if trades.is_empty() {
            p.muted { "None." }
        } @else {
            table.trades id=[id] data-sorts[id.is_some()] {
                thead { tr {
                    @for (name, filter) in COLUMNS { th data-filter=[filter] { (name) } }
                    @if link.is_none() { th { "Trace" } }
                } }
                tbody { @for trade in trades.iter().rev() { (row(trade, decimals[&trade.symbol], link)) } }
            }
        }
    }
}

/// A cell sorts by its `data-key`, or else by its text.
fn row(trade: &Trade, decimals: usize, link: Option<TradeLink>) -> Markup {
    let (hold, trace) = (trade.hold().millis(), trade.trace_id.to_string());
    let target = link.map_or_else(|| "#markets".to_owned(), |link| link(trade));
    html! {
        tr id={ "position-" (trade.position) } {
            td data-key=(seconds(trade.opened_at)) { a href=(target) { (short_time(trade.opened_at)) } }
            td { (printable(trade.symbol.as_str())) }
            td { (trade.side) }
            td { (printable(trade.strategy.as_str())) }
            td { (trade.volume) }
            td { (format!("{:.decimals$}", trade.entry_price)) }
            td { (format!("{:.decimals$}", trade.exit_price)) }
            td data-key=(hold / 1_000) { (format!("{:.1}", hold as f64 / Span::hours(1).millis() as f64)) }
            td { (exit_in_words(trade.exit_reason)) }
            td class=(tone(trade.net_profit)) { (signed_money(trade.net_profit)) }
            @for value in [trade.r_multiple, trade.mae_r, trade.mfe_r] {
                td data-key=[value.map(|value| format!("{value:.4}"))] {
                    (value.map_or("n/a".to_owned(), |value| format!("{value:+.2}")))
                }
            }
            @if link.is_none() { td title=(trace) { (format!("{trace:.8}")) } }
        }
    }
}
