//! Results by strategy and by symbol. A name leads to its trades.

use std::cmp::Reverse;

use maud::{Markup, html};
use rickbrain_audit::{BuyAndHold, Summary, Tally, printable};

use super::tone;
use crate::figures::{count, signed_money, signed_percent};
use crate::strategies::{changes, in_r};

pub fn results_tables(summary: &Summary) -> Markup {
    let mut symbols: Vec<_> = summary.by_symbol.iter().collect();
    symbols.sort_by_key(|(_, tally)| Reverse(tally.net_profit));
    let held = |symbol| summary.buy_and_hold.iter().find(|held| held.symbol == symbol);
    html! {
        @if summary.strategies.is_empty() { p.muted { "No strategy has asked for anything." } } @else {
            table #by-strategy .results data-sorts {
                thead { tr { th { "Strategy" } (heads()) } }
                tbody { @for one in &summary.strategies {
                    tr { (cells("strategy", one.strategy.as_str(), &one.total)) }
                } }
            }
        }
        @if !symbols.is_empty() {
            table #by-symbol .results data-sorts {
                thead { tr { th { "Symbol" } (heads()) th.number.minor { "Buy and hold" } } }
                tbody { @for (&symbol, tally) in symbols { tr {
                    (cells("symbol", symbol.as_str(), tally))
                    td.number.minor { @match held(symbol) {
                        Some(&BuyAndHold { total_return, .. }) => (signed_percent(total_return)),
                        None => "n/a",
                    } }
                } } }
            }
        }
        @for one in &summary.strategies {
            @let changes = changes(&one.bridge);
            h3 { "What the bridge changed for " (printable(one.strategy.as_str())) }
            @if changes.is_empty() { p.muted { "Nothing." } }
            table { tbody { @for (times, what) in changes {
                tr { th.number { (count(times)) } td.wide { (what) } }
            } } }
        }
    }
}

fn heads() -> Markup {
    html! { @for name in ["Trades", "Won", "Mean", "Net"] { th.number { (name) } } }
}

fn cells(filter: &str, name: &str, tally: &Tally) -> Markup {
    html! {
        td { a href="#trades" data-shows=(filter) { (printable(name)) } }
        td.number { (count(tally.trades as u64)) }
        td.number { (count(tally.winners as u64)) }
        td.number data-key=[tally.mean_r.map(|mean| format!("{mean:.4}"))] { (in_r(tally.mean_r)) }
        td class={ "number " (tone(tally.net_profit)) } { (signed_money(tally.net_profit)) }
    }
}
