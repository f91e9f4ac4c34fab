//! The report's tables.

use std::collections::BTreeMap;

use maud::{Markup, html};
use rickbrain_audit::{Funnel, Month, Summary, Trade, exit_in_words};
use rickbrain_events::{HaltKind, Money, Span};

use super::{TradeLink, tone};
use crate::breach_in_words;
use crate::chart::MONTHS;
use crate::figures::{count, money, short_time, signed_money};
use crate::funnel::stages;
use crate::strategies::{changes, in_r, results};

/// A page stays quick with this many rows.
const ROWS_MAX: usize = 1_000;

fn growth(months: &[Month]) -> Markup {
    let profit = months.iter().fold(Money::ZERO, |sum, month| sum + month.profit);
    let opening = months.first().map_or(Money::ZERO, |month| month.opening);
    let text = match profit {
        Money::ZERO => "0".to_owned(),
        _ => format!("{:+.1}%", profit.ratio(opening).to_f64() * 100.0),
    };
    html! { b class=(tone(profit)) title=(signed_money(profit)) { (text) } }
}

/// A grid, which a phone can fold into two rows a year.
pub(super) fn months_table(months: &[Month]) -> Markup {
    html! {
        @for year in months.chunk_by(|a, b| a.year == b.year) {
            div.year {
                div.total { small { (year[0].year) } (growth(year)) }
                @for (number, name) in (1..).zip(MONTHS) {
                    @match year.iter().find(|month| month.month == number) {
                        Some(month) => div class=(tone(month.profit)) {
                            small { (name) } (growth(&[*month]))
                        },
                        None => div.absent { small { (name) } },
                    }
                }
            }
        }
    }
}

pub(super) fn guards_table(summary: &Summary) -> Markup {
    let limit = |kind| if kind == HaltKind::Daily { "daily" } else { "overall" };
    let halts = summary.halts.iter().map(|halt| {
        (halt.at, "Halt", format!("our {} guard closed everything", limit(halt.kind)), halt.equity)
    });
    let breaches = summary
        .breaches
        .iter()
        .map(|breach| (breach.at, "Breach", breach_in_words(breach), breach.equity));
    let mut rows: Vec<_> = breaches.chain(halts).take(ROWS_MAX).collect();
    rows.sort_by_key(|row| row.0);
    html! {
        @if rows.is_empty() {
            p.muted { "No halt of ours fired, and no rule of the firm's was broken." }
        } @else {
            div.scroll { table {
                thead { tr { th { "UTC" } th { "What happened" } th.number { "Equity" } } }
                tbody { @for (time, kind, what, equity) in rows {
                    tr {
                        td { (short_time(time)) }
                        td { b.loss[kind == "Breach"] { (kind) } ": " (what) }
                        td.number { (money(equity)) }
                    }
                } }
            } }
        }
    }
}

pub(super) fn costs_table(summary: &Summary) -> Markup {
    let Summary { profit, costs, .. } = *summary;
    let rows = [
        ("Before costs", Some(profit + costs.total())),
        ("Commission", Some(-costs.commission)),
        ("Swap", Some(-costs.swap)),
        ("Spread and slippage", costs.spread_and_slippage.map(|cost| -cost)),
    ];
    html! {
        table.narrow {
            tbody { @for (name, amount) in rows {
                tr { td { (name) } td.number { (amount.map_or("unknown".to_owned(), signed_money)) } }
            } }
            tfoot { tr { th { "After costs" } th class={ "number " (tone(profit)) } { (signed_money(profit)) } } }
        }
    }
}

pub fn strategies_table(summary: &Summary) -> Markup {
    html! {
        div.scroll tabindex="0" { table {
            thead { tr {
                th { "Strategy" } th { "Symbol" } th.number { "Trades" } th.number.minor { "Won" }
                th.number.minor { "Mean" } th.number { "Net" }
            } }
            tbody { @for row in results(&summary.strategies) {
                tr {
                    td { (row.strategy) } td { (row.symbol) }
                    td.number { (row.tally.trades) } td.number.minor { (row.tally.winners) }
                    td.number.minor { (in_r(row.tally.mean_r)) }
                    td class={ "number " (tone(row.tally.net_profit)) } { (signed_money(row.tally.net_profit)) }
                }
            } }
        } }
        @for one in &summary.strategies {
            @let changes = changes(&one.bridge);
            h3 { "What the bridge changed for " (one.strategy) }
            @if changes.is_empty() { p.muted { "Nothing." } }
            table { tbody { @for (times, what) in changes {
                tr { th.number { (count(times)) } td.wide { (what) } }
            } } }
        }
    }
}

pub fn funnel_table(funnel: &Funnel) -> Markup {
    html! {
        table { tbody { @for stage in stages(funnel) {
            tr {
                th.number { (count(stage.count)) }
                td.wide { (stage.label) " " span.muted.remark { (stage.remark) } }
            }
        } } }
    }
}

/// The newest first. With a `link`, each row leads to its story; without, it gives its trace id.
pub fn trades_table(trades: &[Trade], link: Option<TradeLink>) -> Markup {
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
            div.scroll tabindex="0" { table {
                thead { tr {
                    th { "Opened, UTC" } th { "Symbol" } th.number.minor { "Lots" }
                    th.number.minor { "Entry" } th.number.minor { "Exit" } th.number.minor { "Held" }
                    th.minor { "Closed by" } th.number { "Net" } th.number.minor { "Worst, best" }
                    th.minor { "Trace" }
                } }
                tbody { @for trade in trades.iter().rev().take(ROWS_MAX) {
                    (trade_row(trade, decimals[&trade.symbol], link))
                } }
            } }
        }
        @if trades.len() > ROWS_MAX {
            p.muted { "The latest " (count(ROWS_MAX as u64)) " of " (count(trades.len() as u64)) "." }
        }
    }
}

fn trade_row(trade: &Trade, decimals: usize, link: Option<TradeLink>) -> Markup {
    let (opened, trace) = (short_time(trade.opened_at), trade.trace_id.to_string());
    let hours = trade.hold().millis() as f64 / Span::hours(1).millis() as f64;
    html! {
        tr id={ "position-" (trade.position) } {
            td { @match link { Some(link) => a href=(link(trade)) { (opened) }, None => (opened) } }
            td { (trade.symbol) " " (trade.side) small.below { (trade.strategy) } }
            td.number.minor { (trade.volume) }
            td.number.minor { (format!("{:.decimals$}", trade.entry_price)) }
            td.number.minor { (format!("{:.decimals$}", trade.exit_price)) }
            td.number.minor { (format!("{hours:.1} h")) }
            td.minor { (exit_in_words(trade.exit_reason)) }
            td class={ "number " (tone(trade.net_profit)) } {
                (signed_money(trade.net_profit)) small.below { (in_r(trade.r_multiple)) }
            }
            td.number.minor { (in_r(trade.mae_r)) br; (in_r(trade.mfe_r)) }
            td.minor { code title=(trace) { (format!("{trace:.8}")) } }
        }
    }
}
