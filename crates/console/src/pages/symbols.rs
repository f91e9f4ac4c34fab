//! A line for each symbol, with those that matter now first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};
use rickbrain_audit::printable;
use rickbrain_bridge::Bridge;
use rickbrain_events::{Money, Symbol, Timestamp};
use rickbrain_report::figures::signed_money;
use rickbrain_report::html::tone;

use super::parts::{encoded, price};
use super::positions::{others, ours};
use super::{Nothing, Page, Scene};

#[derive(Default)]
pub(super) struct Activity {
    open: usize,
    waiting: usize,
    /// Of its latest entry or exit.
    last: Option<Timestamp>,
    trades: usize,
    profit: Money,
}

/// Held, then awaited, then by their latest trade, then by name.
pub(super) fn ranked(scene: &Scene<'_>, bridge: &Bridge) -> Vec<(Symbol, Activity)> {
    let history = &scene.model.history;
    let mut all: BTreeMap<Symbol, Activity> =
        history.symbols.values().map(|one| (one.symbol, Activity::default())).collect();
    for trade in history.trades() {
        let one = all.entry(trade.symbol).or_default();
        (one.trades, one.profit) = (one.trades + 1, one.profit + trade.net_profit);
        one.last = one.last.max(Some(trade.closed_at));
    }
    for open in ours(bridge).chain(others(bridge)) {
        let one = all.entry(open.symbol).or_default();
        (one.open, one.last) = (one.open + 1, one.last.max(Some(open.opened_at)));
    }
    bridge.waiting_entries().for_each(|entry| all.entry(entry.symbol).or_default().waiting += 1);
    let mut all: Vec<_> = all.into_iter().collect();
    all.sort_by(|(a, _), (b, _)| a.as_str().cmp(b.as_str()));
    all.sort_by_key(|(_, one)| Reverse((one.open > 0, one.waiting > 0, one.last)));
    all
}

pub(super) fn table(scene: &Scene<'_>, bridge: &Bridge, rows: &[(Symbol, Activity)]) -> Markup {
    html! { table {
        thead { tr {
            th { "Symbol" } th.number { "Bid" } th { "Now" } th.number { "Trades" } th.number { "Result" }
        } }
        tbody { @for &(symbol, ref one) in rows { tr {
            @let named = encoded(symbol.as_str());
            td { a href={ "/?symbol=" (named) "#chart" } { (printable(symbol.as_str())) } }
            td.number { @if let Some(quote) = bridge.last_quote(symbol) {
                (price(bridge, symbol, quote.bid))
                @if let Some(age) = scene.age(quote.time) { small.below.age { (age) " old" } }
            } }
            td {
                @if one.open > 0 { (one.open) " open " }
                @if one.waiting > 0 { (one.waiting) " waiting" }
            }
            td.number { @if one.trades > 0 { a href={ "/trades?symbol=" (named) } { (one.trades) } } }
            td class={ "number " (tone(one.profit)) } { @if one.trades > 0 { (signed_money(one.profit)) } }
        } } }
    } }
}

pub(crate) fn symbols(scene: &Scene<'_>, _: Nothing) -> Page {
    let body = html! { section #symbols {
        h1 { "Symbols" }
        @match scene.model.now.beliefs.bridge() {
            Some(bridge) => (table(scene, bridge, &ranked(scene, bridge))),
            None => p.muted { "None yet." },
        }
    } };
    Page::live("Symbols", body)
}
